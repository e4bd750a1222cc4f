"""Everything an operator can set, from FACEKEEP_* variables."""

import math
import os
import re
from pathlib import Path
from typing import Annotated, Any

import platformdirs
from pydantic import (
    AfterValidator,
    Field,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from facekeep.errors import SetupError
from facekeep.names import BackendName

TOPIC_LEVEL = r"^[A-Za-z0-9_-]{1,64}$"
FullPath = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


def usable_cores(cgroups: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores this process may run on, within its container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        if all((cgroups / name).exists() for name in names):
            quota, period = " ".join((cgroups / name).read_text() for name in names).split()
            if quota.isdigit():
                return min(cores or 1, math.ceil(int(quota) / int(period)))
    return cores or 1


def unquoted(value: str) -> str:
    """Docker passes on the quotes that stand around a value in an env file."""
    quoted = re.fullmatch(r"(['\"])(.*)\1", value := value.strip())
    return quoted[2] if quoted else value


def _web_address(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#@]+[^\s?#]*", text):
        raise ValueError("must look like https://facekeep.example.com")
    return text.rstrip("/")


def _origin(text: str) -> str:
    """As a browser sends it."""
    if not (parts := re.fullmatch(r"(https?)://([a-z0-9_.-]+|\[[0-9a-f:]+\])(:\d+)?/?", text)):
        raise ValueError(
            "must name each origin, such as https://app.example.com, with no * or path"
        )
    scheme, host, port = parts.groups("")
    usual = (scheme, port) in (("http", ":80"), ("https", ":443"))
    return f"{scheme}://{host}{'' if usual else port}"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FACEKEEP_", frozen=True)

    data_dir: FullPath = Field(default_factory=lambda: platformdirs.user_data_path("facekeep"))
    models_dir: FullPath = Field(default_factory=lambda: platformdirs.user_cache_path("facekeep"))
    database_url: SecretStr | None = None
    api_key: SecretStr | None = None
    facenet_weights: str = "vggface2"
    arcface_weights: str = "w600k_mbf"
    # The first is the default for new galleries. None: the usual ones, as far as installed.
    backends: Annotated[tuple[BackendName, ...] | None, NoDecode] = Field(
        default=None, min_length=1
    )
    prior_file: FullPath | None = None
    onnx_provider: str = "CPUExecutionProvider"
    threads: int = Field(default_factory=usable_cores, ge=1)
    queue_per_thread: int = Field(default=32, ge=1)
    statement_seconds: float = Field(default=25, gt=0)
    upload_idle_seconds: float = Field(default=15, gt=0)
    visit_gap_seconds: float = Field(default=30, gt=0, le=3600)
    # By default, `facekeep serve` puts the address that it listens on here.
    public_url: Annotated[str, AfterValidator(_web_address)] = "http://127.0.0.1:8000"
    cors_origins: Annotated[tuple[Annotated[str, AfterValidator(_origin)], ...], NoDecode] = ()
    mqtt_url: SecretStr | None = None
    mqtt_prefix: str = Field(default="facekeep", pattern=TOPIC_LEVEL)
    mqtt_discovery_prefix: str = Field(default="homeassistant", pattern=TOPIC_LEVEL)

    @model_validator(mode="before")
    @classmethod
    def _unquote(cls, values: dict[str, Any]) -> dict[str, Any]:
        bare = {k: unquoted(v) if isinstance(v, str) else v for k, v in values.items()}
        return {name: value for name, value in bare.items() if value != ""}

    @field_validator("backends", "cors_origins", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        return value.lower().replace(",", " ").split() if isinstance(value, str) else value


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        faults = (
            f"FACEKEEP_{str(one['loc'][0]).upper()}: {one['msg'].removeprefix('Value error, ')}"
            for one in error.errors()
        )
        raise SetupError("\n".join(faults)) from error

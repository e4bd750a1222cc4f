import pytest

from facekeep.settings import usable_cores
from tests.support.photos import write_tree


@pytest.mark.parametrize(
    "files",
    [
        {"cpu.max": b"50000 100000\n"},
        {"cpu/cpu.cfs_quota_us": b"100000\n", "cpu/cpu.cfs_period_us": b"100000\n"},
    ],
)
def test_threads_follow_a_container_s_cpu_quota(tmp_path, files):
    assert usable_cores(write_tree(tmp_path, files)) == 1

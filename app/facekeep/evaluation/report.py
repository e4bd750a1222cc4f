"""Results as tables and plots."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from rich import box
from rich.console import Console
from rich.table import Table

from facekeep.evaluation.open_set import TRADE_OFF_RATES

NUMBERS = ("threshold", "ms", "seconds", "thousand")  # every other float is a share


def print_table(title: str, rows: list[dict[str, Any]]) -> None:
    if not rows:
        print(f"{title}: there are too few people or photos.")
        return
    columns = [name for name, value in rows[0].items() if not isinstance(value, dict)]
    table = Table(*(name.replace("_", " ") for name in columns), title=title, box=box.MARKDOWN)
    for row in rows:
        table.add_row(*(_cell(name, row[name]) for name in columns))
    console = Console(markup=False)
    console.width = console.width if console.is_terminal else 200
    console.print(table)


def _cell(name: str, value: Any) -> str:
    if value is None:
        return ""
    if isinstance(value, str | int):
        return str(value)
    return f"{value:.3f}" if name.endswith(NUMBERS) else f"{value:.2%}"


def plot_open_set(rows: list[dict[str, Any]], folder: Path) -> None:
    rows = [row for row in rows if row["setting"] == rows[0]["setting"]]
    largest = max(rows, key=lambda row: (row["people"], row["photos"]))
    figure = Figure((6.4, 4), layout="constrained")
    axes = figure.subplots()
    for policy, rights in largest["trade_off"].items():
        axes.plot(100 * TRADE_OFF_RATES, [100 * right for right in rights], label=policy)
    for label, prefix in (("calibrated, at its own cut", ""), ("paper", "paper_")):
        point = 100 * largest[f"{prefix}strangers_named"], 100 * largest[f"{prefix}right"]
        axes.plot(*point, "o", label=label)
    axes.set(xscale="log", xlabel="Strangers named (%)", ylabel="Named rightly (%)")
    axes.set_title(f"{largest['people']} people, {largest['photos']} photos each")
    _finish(figure, folder / "trade-off.png")

    figure = Figure((6.4, 4), layout="constrained")
    axes = figure.subplots()
    rows = [row for row in rows if row["photos"] == largest["photos"]]
    for label, prefix in (("calibrated", ""), ("fixed", "default_fixed_"), ("paper", "paper_")):
        named = [100 * row[f"{prefix}strangers_named"] for row in rows]
        axes.plot([row["people"] for row in rows], named, "o-", label=label)
    axes.axhline(100 * largest["setting"], color="grey", linestyle="--", label="the setting")
    axes.set(xscale="log", xlabel="People in the gallery", ylabel="Strangers named (%)")
    axes.set_yscale("symlog", linthresh=1)
    axes.set_ylim(0, 100)
    _finish(figure, folder / "gallery-size.png")


def _finish(figure: Figure, path: Path) -> None:
    [axes] = figure.axes
    axes.grid(alpha=0.3)
    axes.legend()
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    figure.savefig(path, dpi=110)

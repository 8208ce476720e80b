"""Figures with their spread, and the Markdown tables that show them."""

import contextlib
import http.client
import os
import platform
import statistics
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import psutil

from bench.process import BenchError

FAILURES = (BenchError, OSError, http.client.HTTPException, psutil.Error)
"""What costs one row its figure, and not the run."""


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


@dataclass(frozen=True)
class Figure:
    median: float
    low: float
    high: float
    unit: str = ""

    @classmethod
    def of(cls, values: Iterable[float], unit: str = "") -> Self:
        ordered = sorted(values)
        return cls(statistics.median(ordered), ordered[0], ordered[-1], unit)

    def __str__(self) -> str:
        spread = f" ({_number(self.low)} to {_number(self.high)})" if self.low != self.high else ""
        return f"{_number(self.median)}{self.unit}{spread}"


type Row = dict[str, str | Figure]


@dataclass(frozen=True)
class Table:
    title: str
    rows: list[Row]

    def markdown(self) -> str:
        columns = list(dict.fromkeys(column for row in self.rows for column in row))
        columns.sort(key=lambda column: column == "Failed")
        lines = [columns, ["---"] * len(columns)]
        lines += [[str(row.get(column, "")).replace("|", "\\|") for column in columns] for row in self.rows]
        return f"### {self.title}\n\n" + "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


@contextlib.contextmanager
def new_row(rows: list[Row], labels: Row) -> Iterator[Row]:
    """Adds a row for the block to fill. If the block fails, the row says why."""
    row = dict(labels)
    rows.append(row)
    try:
        yield row
    except FAILURES as error:
        row["Failed"] = str(error) or repr(error)


def at_least(figure: Figure, bound: float) -> str:
    return f"{bound:.3g}{figure.unit} {'met' if figure.median >= bound else 'MISSED'}"


def at_most(figure: Figure, bound: float) -> str:
    return f"{bound:.3g}{figure.unit} {'met' if figure.median <= bound else 'MISSED'}"


def hardware() -> str:
    cpu_info = Path("/proc/cpuinfo")
    lines = cpu_info.read_text().splitlines() if cpu_info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return (
        f"{names[0] if names else platform.machine()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}, "
        f"Python {platform.python_version()}"
    )

"""Counters, gauges and histograms as plain numbers, so that updates are cheap and workers can be summed.

A module declares its metrics at import. `admin/exposition.py` turns a snapshot into Prometheus text.
"""

from bisect import bisect_left
from typing import Any, Generic, Literal, TypeVar

Kind = Literal["counter", "gauge", "histogram"]
# Metric name -> label values -> [value], or a histogram's count per bucket followed by its sum.
Snapshot = dict[str, dict[tuple[str, ...], list[float]]]

SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)


class Cell:
    """One series of a counter or a gauge: change `value` directly."""

    __slots__ = ("value",)

    def __init__(self) -> None:
        self.value: float = 0

    def numbers(self) -> list[float]:
        return [self.value]


class Buckets:
    """One series of a histogram."""

    __slots__ = ("_bounds", "_numbers")

    def __init__(self, bounds: tuple[float, ...]) -> None:
        self._bounds = bounds
        self._numbers: list[float] = [0] * (len(bounds) + 2)

    def observe(self, value: float) -> None:
        self._numbers[bisect_left(self._bounds, value)] += 1
        self._numbers[-1] += value

    def numbers(self) -> list[float]:
        return self._numbers.copy()


Series = TypeVar("Series", Cell, Buckets)


class Metric(Generic[Series]):
    kind: Kind
    bounds: tuple[float, ...] = ()

    def __init__(self, name: str, meaning: str, *label_names: str) -> None:
        self.name = name
        self.meaning = meaning
        self.label_names = label_names
        self.series: dict[tuple[str, ...], Series] = {}
        REGISTRY[name] = self

    def labels(self, *values: str) -> Series:
        series = self.series.get(values)
        if series is None:
            series = self.series[values] = self._new_series()
        return series

    def _new_series(self) -> Series:
        raise NotImplementedError


class Counter(Metric[Cell]):
    kind: Kind = "counter"

    def _new_series(self) -> Cell:
        return Cell()


class Gauge(Counter):
    kind: Kind = "gauge"


class Histogram(Metric[Buckets]):
    kind: Kind = "histogram"

    def __init__(
        self, name: str, meaning: str, *label_names: str, bounds: tuple[float, ...] = SECONDS
    ) -> None:
        super().__init__(name, meaning, *label_names)
        self.bounds = bounds

    def _new_series(self) -> Buckets:
        return Buckets(self.bounds)


REGISTRY: dict[str, Metric[Any]] = {}


def snapshot() -> Snapshot:
    return {
        name: {labels: series.numbers() for labels, series in list(metric.series.items())}
        for name, metric in REGISTRY.items()
    }


def add(total: Snapshot, other: Snapshot) -> None:
    """Add `other` to `total`, series by series."""
    for name, series in other.items():
        summed = total.setdefault(name, {})
        for labels, numbers in series.items():
            summed[labels] = [
                a + b for a, b in zip(summed.get(labels, [0] * len(numbers)), numbers, strict=True)
            ]

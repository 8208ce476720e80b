"""Our registry of metrics, and snapshots of it that can be summed over workers. A module declares its own."""

from collections.abc import Iterable, Iterator, Sequence

import msgspec
from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Metric,
    disable_created_metrics,
    generate_latest,
)

disable_created_metrics()  # type: ignore[no-untyped-call]
REGISTRY = CollectorRegistry()
_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)


def counter(name: str, meaning: str, *labels: str) -> Counter:
    return Counter(name, meaning, labels, registry=REGISTRY)


def gauge(name: str, meaning: str, *labels: str) -> Gauge:
    return Gauge(name, meaning, labels, registry=REGISTRY)


def histogram(name: str, meaning: str, *labels: str, buckets: Sequence[float] = _SECONDS) -> Histogram:
    return Histogram(name, meaning, labels, registry=REGISTRY, buckets=buckets)


class Family(msgspec.Struct):
    """It describes itself, so a supervisor can serve a metric that only its workers declare."""

    kind: str
    meaning: str
    # By the sample's name and labels.
    samples: dict[tuple[str, tuple[tuple[str, str], ...]], float]


Snapshot = dict[str, Family]


def snapshot(metrics: Iterable[Metric] | None = None) -> Snapshot:
    return {
        metric.name: Family(
            metric.type,
            metric.documentation,
            {(sample.name, tuple(sample.labels.items())): sample.value for sample in metric.samples},
        )
        for metric in metrics or REGISTRY.collect()
        if metric.samples
    }


def summed(snapshots: Iterable[Snapshot]) -> Snapshot:
    total: Snapshot = {}
    for each in snapshots:
        for name, family in each.items():
            samples = total.setdefault(name, Family(family.kind, family.meaning, {})).samples
            for key, value in family.samples.items():
                samples[key] = samples.get(key, 0) + value
    return total


class _Collector:
    def __init__(self, families: Snapshot) -> None:
        self._families = families

    def collect(self) -> Iterator[Metric]:
        for name, family in sorted(self._families.items()):
            metric = Metric(name, family.meaning, family.kind)
            for (sample, labels), value in family.samples.items():
                metric.add_sample(sample, dict(labels), value)
            yield metric


def render(families: Snapshot) -> bytes:
    return generate_latest(_Collector(families))

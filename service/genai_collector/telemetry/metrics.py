"""Our registry of metrics, and snapshots of it that can be summed over workers. A module declares its own."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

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
# For metrics whose label names the config chooses, so that one name can be declared again.
_MORE_REGISTRIES: list[CollectorRegistry] = []
_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)


def another_registry() -> CollectorRegistry:
    _MORE_REGISTRIES.append(CollectorRegistry())
    return _MORE_REGISTRIES[-1]


def counter(name: str, meaning: str, *labels: str, registry: CollectorRegistry = REGISTRY) -> Counter:
    return Counter(name, meaning, labels, registry=registry)


def gauge(name: str, meaning: str, *labels: str) -> Gauge:
    return Gauge(name, meaning, labels, registry=REGISTRY)


def histogram(
    name: str,
    meaning: str,
    *labels: str,
    buckets: Sequence[float] = _SECONDS,
    registry: CollectorRegistry = REGISTRY,
) -> Histogram:
    return Histogram(name, meaning, labels, registry=registry, buckets=buckets)


# A sample's name and labels.
type Series = tuple[str, tuple[tuple[str, str], ...]]


class Family(msgspec.Struct):
    """It describes itself, so a supervisor can serve a metric that only its workers declare."""

    kind: str
    meaning: str
    samples: dict[Series, float]


type Snapshot = dict[str, Family]


def snapshot(metrics: Iterable[Metric] | None = None) -> Snapshot:
    if metrics is None:
        return summed(snapshot(each.collect()) for each in (REGISTRY, *_MORE_REGISTRIES))
    return {
        metric.name: Family(
            metric.type,
            metric.documentation,
            {(sample.name, tuple(sample.labels.items())): sample.value for sample in metric.samples},
        )
        for metric in metrics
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


class _Collector(NamedTuple):
    families: Snapshot
    zero_at: Mapping[Series, float]

    def collect(self) -> Iterator[Metric]:
        for name, family in sorted(self.families.items()):
            metric = Metric(name, family.meaning, family.kind)
            for series, value in family.samples.items():
                sample, labels = series[0], dict(series[1])
                if series in self.zero_at:
                    metric.add_sample(sample, labels, 0, self.zero_at[series])
                metric.add_sample(sample, labels, value)
            yield metric


def render(families: Snapshot, zero_at: Mapping[Series, float]) -> bytes:
    """A series in `zero_at` gets an earlier sample too."""
    return generate_latest(_Collector(families, zero_at))

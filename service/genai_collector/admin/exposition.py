"""A snapshot of the metrics as Prometheus text."""

from collections.abc import Iterator
from itertools import accumulate

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.utils import floatToGoString

from ..metrics import REGISTRY, Snapshot


class _Families:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def collect(self) -> Iterator[Metric]:
        for name, series in sorted(self._snapshot.items()):
            if not series:
                continue
            metric = REGISTRY[name]
            if metric.kind == "histogram":
                histogram = HistogramMetricFamily(name, metric.meaning, labels=metric.label_names)
                bounds = [*map(floatToGoString, metric.bounds), "+Inf"]
                for labels, (*counts, total) in series.items():
                    histogram.add_metric(labels, list(zip(bounds, accumulate(counts), strict=True)), total)
                yield histogram
            else:
                kind = CounterMetricFamily if metric.kind == "counter" else GaugeMetricFamily
                family = kind(name, metric.meaning, labels=metric.label_names)
                for labels, (value,) in series.items():
                    family.add_metric(labels, value)
                yield family


def render(snapshot: Snapshot) -> bytes:
    return generate_latest(_Families(snapshot))

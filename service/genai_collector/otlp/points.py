"""The data points of a metric, opened for reading and editing."""

from collections.abc import Iterator
from typing import Any

from . import views_pb2 as views
from .record import Record

# In the order of OTLP's numbers for the types, from 1.
POINT_TYPES: dict[str, Any] = {
    "gauge": views.NumberPoint,
    "sum": views.NumberPoint,
    "histogram": views.HistogramPoint,
    "exponential_histogram": views.ExponentialHistogramPoint,
    "summary": views.SummaryPoint,
}


def type_of(metric: Record) -> str:
    """Empty for a metric with no data."""
    return next(filter(metric.message.HasField, POINT_TYPES), "")


def each_point(metric: Record) -> Iterator[Record]:
    """Changes are written when the last has been taken. A metric that loses all its points is dropped."""
    if not (kind := type_of(metric)):
        return
    encoded = getattr(metric.message, kind).data_points
    points = [Record(POINT_TYPES[kind].FromString(each), metric.header, each) for each in encoded]
    yield from points
    if any(point.changed or point.dropped for point in points):
        encoded[:] = [point.encode() for point in points if not point.dropped]
        metric.changed, metric.dropped = True, not encoded


def with_points(metric: Record, points: list[bytes]) -> bytes:
    """The metric as it is now, with only these points."""
    copy = views.Metric.FromString(metric.encode())
    getattr(copy, type_of(metric)).data_points[:] = points
    return copy.SerializeToString()

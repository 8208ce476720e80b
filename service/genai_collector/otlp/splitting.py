"""Divides and joins requests. Every piece keeps the resource and scope of its items."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from itertools import count

from . import views_pb2 as views
from .batch import Batch, Payload, ScopeItems, assemble, count_among, count_items, count_points, points_of
from .record import Header
from .signals import METRICS, Signal


def partition[Key: Hashable](
    batch: Batch, assign: Callable[[ScopeItems], Iterable[Key]]
) -> dict[Key, Payload]:
    """Sort records, as they arrived, into requests by key. `assign` returns a key for each record of a scope."""
    by_key: dict[Key, dict[Header, list[bytes]]] = defaultdict(lambda: defaultdict(list))
    for scope in batch.scopes:
        for key, record in zip(assign(scope), scope.encoded, strict=True):
            by_key[key][scope.header].append(record)
    return {
        key: Payload(
            assemble(scopes.items(), b"" if position else batch.unknown_fields),
            sum(count_among(batch.signal, records) for records in scopes.values()),
        )
        for position, (key, scopes) in enumerate(by_key.items())
    }


def halve(signal: Signal, payload: Payload) -> list[Payload]:
    """Two pieces with half the items each, of a payload that has at least two."""
    batch, half, indexes = Batch(signal, payload), payload.items // 2, count()
    boundary = _metrics_before(batch, half) if signal is METRICS else half
    return list(partition(batch, lambda scope: [next(indexes) < boundary for _ in scope.encoded]).values())


def _metrics_before(batch: Batch, points: int) -> int:
    """How many metrics hold the first `points` data points, once the one that holds the last has been cut there."""
    metrics = 0
    for scope in batch.scopes:
        for index, encoded in enumerate(scope.encoded):
            metrics += 1
            size = count_points(encoded)
            if size > points:
                scope.encoded[index : index + 1] = (
                    _with_points(encoded, 0, points),
                    _with_points(encoded, points, size),
                )
            if (points := points - size) <= 0:
                return metrics
    return metrics


def _with_points(encoded: bytes, start: int, stop: int) -> bytes:
    metric = views.Metric.FromString(encoded)
    for kind in points_of(metric):
        size = len(kind.data_points)
        kind.data_points[:] = kind.data_points[max(start, 0) : max(stop, 0)]
        start, stop = start - size, stop - size
    return metric.SerializeToString()


def join(payloads: Collection[Payload]) -> Payload:
    """Concatenated requests are one request."""
    if len(payloads) == 1:
        return next(iter(payloads))
    return Payload(b"".join([each.data for each in payloads]), sum(each.items for each in payloads))


def counted(signal: Signal, data: bytes) -> Payload:
    return Payload(data, count_items(signal, views.Request.FromString(data)))


def merge(signal: Signal, payloads: Collection[Payload]) -> Payload:
    """As `join`, and a resource or scope that several of them have is written once."""
    joined = join(payloads)
    resources: dict[bytes, Header] = {}
    scopes: dict[tuple[bytes, bytes], tuple[Header, list[bytes]]] = {}
    for scope in Batch(signal, joined).scopes:
        header = scope.header
        header.parent = resources.setdefault(header.parent.arrived, header.parent)
        scopes.setdefault((header.parent.arrived, header.arrived), (header, []))[1].extend(scope.encoded)
    return Payload(assemble(scopes.values()), joined.items)

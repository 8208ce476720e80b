"""Divides and joins requests. Every piece keeps the resource and scope of its items."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from itertools import count
from typing import TypeVar

from . import views_pb2 as views
from .batch import Payload, count_items, count_points
from .signals import METRICS, Signal
from .wire import delimited

Key = TypeVar("Key", bound=Hashable)


def partition(request: views.Request, assign: Callable[[list[bytes]], Iterable[Key]]) -> dict[Key, bytes]:
    """Sort items into requests by key, using up `request`.

    `assign` is given each scope's items, and returns a key for each.
    """
    pieces: dict[Key, list[bytes]] = defaultdict(list)
    for resource in request.resources:
        scopes = resource.scopes[:]
        resource.ClearField("scopes")
        resource_header = resource.SerializeToString()
        scopes_by_key: dict[Key, list[bytes]] = defaultdict(list)
        for scope in scopes:
            items = scope.items[:]
            scope.ClearField("items")
            scope_header = scope.SerializeToString()
            items_by_key: dict[Key, list[bytes]] = defaultdict(list)
            for key, item in zip(assign(items), items, strict=False):
                items_by_key[key].append(item)
            del items
            for key in list(items_by_key):
                body = views.ScopeGroup(items=items_by_key.pop(key)).SerializeToString()
                scopes_by_key[key].append(delimited(b"\x12", scope_header + body))
        for key in list(scopes_by_key):
            pieces[key].append(delimited(b"\x0a", b"".join([resource_header, *scopes_by_key.pop(key)])))
    request.ClearField("resources")
    if pieces:
        next(iter(pieces.values())).append(request.SerializeToString())  # The request's unknown fields.
    return {key: b"".join(pieces.pop(key)) for key in list(pieces)}


def halve(signal: Signal, payload: Payload) -> list[Payload]:
    """Two pieces with half the items each, of a payload that has at least two."""
    request = views.Request.FromString(payload.data)
    half = payload.items // 2
    boundary = _metrics_before(request, half) if signal is METRICS else half
    indexes = count()
    first, second = partition(request, lambda items: [next(indexes) < boundary for _ in items]).values()
    return [Payload(first, half), Payload(second, payload.items - half)]


def _metrics_before(request: views.Request, points: int) -> int:
    """How many metrics hold the first `points` data points, once the one that holds the last has been cut there."""
    metrics = 0
    for scope in (scope for resource in request.resources for scope in resource.scopes):
        for index, encoded in enumerate(scope.items):
            metrics += 1
            size = count_points(encoded)
            if size > points:
                scope.items[index : index + 1] = (
                    _with_points(encoded, 0, points),
                    _with_points(encoded, points, size),
                )
            if (points := points - size) <= 0:
                return metrics
    return metrics


def _with_points(encoded: bytes, start: int, stop: int) -> bytes:
    metric = views.Metric.FromString(encoded)
    for _, kind in metric.ListFields():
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

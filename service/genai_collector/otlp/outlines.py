"""Sorts the spans or log records of a batch by trace, without opening their attributes."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from . import views_pb2 as views
from .batch import Batch, Payload, ScopeItems, assemble
from .record import Header
from .signals import TRACES

# A record's scope, its index there, and its `SpanOutline` or `LogOutline`.
Outlined = tuple[ScopeItems, int, Any]


def by_trace(batch: Batch) -> dict[bytes, list[Outlined]]:
    parse: Callable[[bytes], Any] = (
        views.SpanOutline if batch.signal is TRACES else views.LogOutline
    ).FromString
    traces: dict[bytes, list[Outlined]] = defaultdict(list)
    for scope in batch.scopes:
        for index, outline in enumerate(map(parse, scope.encoded)):
            traces[outline.trace_id].append((scope, index, outline))
    return traces


def payload_of(records: Iterable[Outlined]) -> Payload:
    """A request of these records, as they arrived."""
    scopes: dict[Header, list[bytes]] = defaultdict(list)
    for scope, index, _ in records:
        scopes[scope.header].append(scope.encoded[index])
    return Payload(assemble(scopes.items()), sum(map(len, scopes.values())))

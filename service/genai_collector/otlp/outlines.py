"""The spans or log records of a batch, numbered through, and read only as far as their traces go."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from itertools import accumulate, chain, compress, count, pairwise, starmap
from operator import attrgetter
from typing import Any

from ..util.search import Markers
from . import views_pb2 as views
from .batch import Batch, Payload, ScopeItems, assemble
from .record import Header, Record
from .signals import TRACES


class Outlines:
    def __init__(self, batch: Batch) -> None:
        view = views.SpanOutlines if batch.signal is TRACES else views.LogOutlines
        self.batch = batch
        self.encoded = list(chain.from_iterable(scope.encoded for scope in batch.scopes))
        self.messages: list[Any] = view.FromString(batch.payload.data).resources.scopes.items[:]
        self.trace_ids: list[bytes] = list(map(attrgetter("trace_id"), self.messages))
        self._starts = [0, *accumulate(len(scope.encoded) for scope in batch.scopes)]

    def by_scope(self) -> Iterator[tuple[ScopeItems, slice]]:
        return zip(self.batch.scopes, starmap(slice, pairwise(self._starts)), strict=True)

    def by_trace(self) -> dict[bytes, list[int]]:
        numbers: dict[bytes, list[int]] = defaultdict(list)
        for number, trace_id in enumerate(self.trace_ids):
            numbers[trace_id].append(number)
        return numbers

    def of_traces(self, trace_ids: Container[bytes]) -> list[int]:
        return list(compress(count(), map(trace_ids.__contains__, self.trace_ids)))

    def marked(self, markers: Markers | None) -> Iterable[int]:
        return markers.among(self.encoded) if markers else range(len(self.encoded))

    def open(self, number: int) -> Record:
        place = bisect_right(self._starts, number) - 1
        return self.batch.scopes[place].open(number - self._starts[place])

    def payload(self, numbers: list[int]) -> Payload:
        """A request of these records, as they arrived."""
        if len(numbers) == len(self.encoded):
            return self.batch.payload
        scopes = self.batch.scopes
        records: dict[Header, list[bytes]] = defaultdict(list)
        for number in numbers:
            records[scopes[bisect_right(self._starts, number) - 1].header].append(self.encoded[number])
        return Payload(assemble(records.items()), len(numbers))

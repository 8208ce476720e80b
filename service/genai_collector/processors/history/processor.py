"""Remembers the input of the spans that have gone on, and has later spans refer to them."""

from collections.abc import Hashable
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import NamedTuple

from ...component.authentication import Authenticator
from ...component.host import Host
from ...component.interfaces import Stage
from ...genai import names
from ...otlp import values
from ...otlp.batch import Batch, Payload
from ...otlp.crowding import ITEM_TYPES, is_crowded
from ...otlp.record import Record
from ...otlp.signals import TRACES
from ...telemetry.metrics import counter
from ...util.jsontext import Unreadable
from ...util.prefixes import Prefix, PrefixMemory
from ...util.search import Markers, hash64
from ...util.threads import offload_if_large
from . import HistorySettings, copies
from .lists import ATTRIBUTES, REFERENCE_KEYS, Entries

OMITTED = counter(
    "genai_collector_history_omitted_total",
    "Messages, instructions and tools that were left out, by attribute.",
    "processor",
    "attribute",
)
SAVED = counter(
    "genai_collector_history_saved_bytes_total", "Bytes that leaving them out saved.", "processor"
)

_MARKERS = Markers([names.INPUT_MESSAGES, names.SYSTEM_INSTRUCTIONS, names.TOOL_DEFINITIONS])
_NO_CALLS = (b"invoke_agent", b"create_agent", b"invoke_workflow", b"execute_tool")
_REFERENCES = frozenset(chain.from_iterable(REFERENCE_KEYS.values()))
_MEMORY_BYTES = 24 << 20
_MOST_PER_ATTRIBUTE = 128


class _Carrier(NamedTuple):
    """A span whose attribute starts with a prefix. One refers only to a lesser one, so references form no cycle."""

    size: int
    start_time: int
    span_id: bytes


class History(Stage):
    def __init__(self, settings: HistorySettings, host: Host) -> None:
        self._host = host
        self._authenticators = [each for each in host.extensions.values() if isinstance(each, Authenticator)]
        self._acknowledged = PrefixMemory(_MEMORY_BYTES, _MOST_PER_ATTRIBUTE)
        self._omitted = {attribute: OMITTED.labels(host.name, attribute) for attribute in ATTRIBUTES}
        self._saved = SAVED.labels(host.name)

    async def consume(self, batches: list[Batch]) -> None:
        assert self._host.downstream
        metadata, results = batches[0].metadata, []
        tenant = hash64(repr([each.headers_to_pass(metadata) for each in self._authenticators]))
        # The spans of one request are acknowledged together, so they may refer to each other.
        in_request = PrefixMemory(_MEMORY_BYTES, _MOST_PER_ATTRIBUTE)
        while batches:
            batch = batches.pop(0)
            payload = await offload_if_large(
                batch.payload.size, partial(self._shorten, batch, tenant, in_request)
            )
            self._saved.inc(max(batch.payload.size - payload.size, 0))
            results.append(Batch(TRACES, payload, metadata))
        await self._host.downstream.consume(results)
        self._acknowledged.take_over(in_request)

    def _shorten(self, arrived: Batch, tenant: int, in_request: PrefixMemory) -> Payload:
        batch = Batch(TRACES, arrived.payload)  # Another pipeline may have been given the same one.
        spans = filter(
            _is_model_call, batch.records(_MARKERS, partial(is_crowded, ITEM_TYPES[TRACES], depth=1))
        )
        for span in sorted(spans, key=_order):
            # A backend may file each service's spans apart.
            place = tenant, hash64(span.header.parent.arrived), span.message.trace_id
            shortened = [
                attribute
                for attribute in ATTRIBUTES
                if span.keys.count(attribute) == 1
                and self._leave_out(span, attribute, (place, attribute), in_request)
            ]
            if shortened:
                copies.remove(span)
        return batch.close()

    def _leave_out(self, span: Record, attribute: str, key: Hashable, in_request: PrefixMemory) -> bool:
        """Returns whether there was anything to leave out."""
        whole = Entries.of(span.value(attribute))
        key, own = (
            (key, whole.is_text),
            _Carrier(len(whole.data), span.message.start_time_unix_nano, span.message.span_id),
        )
        known = [self._longest(memory, key, whole, own) for memory in (self._acknowledged, in_request)]
        prefix, rest = max(filter(None, known), key=lambda found: found[0].length, default=(None, whole))
        count, carrier = prefix.value if prefix else (0, None)
        with suppress(Unreadable):
            ends = rest.ends()
            shift = len(whole.data) - len(rest.data)
            # Also all but the last: emitters mark the latest message for a cache, and unmark it on the next call.
            for number in range(
                max(len(ends) - 2 if attribute == names.INPUT_MESSAGES else len(ends) - 1, 0), len(ends)
            ):
                in_request.add(key, Prefix.of(whole.data, ends[number] + shift, (count + number + 1, own)))
            if carrier:
                rest.write_to(span.edit(attribute))
                count_key, span_key = REFERENCE_KEYS[attribute]
                span.set(count_key, count)
                span.set(span_key, carrier.span_id.hex())
                self._omitted[attribute].inc(count)
                return True
        return False

    def _longest(
        self, memory: PrefixMemory, key: Hashable, whole: Entries, own: _Carrier
    ) -> tuple[Prefix, Entries] | None:
        for prefix in memory.starting(key, whole.data):
            carrier = prefix.value[1]
            if carrier < own and carrier.span_id != own.span_id and (rest := whole.after(prefix.length)):
                return prefix, rest
        return None


def _is_model_call(span: Record) -> bool:
    """One that another collector has shortened is left as it is."""
    has_ids = any(span.message.trace_id) and any(span.message.span_id)
    return has_ids and span.text(names.OPERATION_NAME) not in _NO_CALLS and _REFERENCES.isdisjoint(span.keys)


def _order(span: Record) -> tuple[int, int, bytes]:
    return (
        values.length(span.value(names.INPUT_MESSAGES)),
        span.message.start_time_unix_nano,
        span.message.span_id,
    )

"""Prices the model calls of a batch, and counts each once."""

from collections import defaultdict
from hashlib import blake2b

from opentelemetry.proto.resource.v1.resource_pb2 import Resource

from ...config.usage import UsageSettings
from ...density import DENSE
from ...genai import names
from ...otlp import values
from ...otlp.batch import Batch, Group
from ...otlp.item import Item
from ...otlp.views_pb2 import Span
from ..base import Context
from ..crowding import ITEM_TYPES, is_crowded
from . import meters
from .call import Call, label, read_call
from .ledger import Amounts, Report, ledger_for
from .prices import Prices

_MARKERS = (b"gen_ai.",)

# A call, where it was seen, and its cost if that is known.
Seen = tuple[Report, Call, float | None]


class Usage:
    def __init__(self, settings: UsageSettings, context: Context) -> None:
        self._prices = Prices(settings.prices, context.name)
        self._ledger = ledger_for(context.data_dir)
        self._max_label_sets = settings.max_label_sets

    def process(self, batch: Batch) -> None:
        seen: list[Seen] = []
        for group, indexes in batch.marked(_MARKERS):
            encoded, kind = group.encoded, ITEM_TYPES[batch.signal]
            indexes = [
                each
                for each in indexes
                if len(encoded[each]) <= DENSE or not is_crowded(kind, encoded[each], 1)
            ]
            seen += self._priced_calls(group, indexes)
        if seen:
            self._count(seen)

    def _priced_calls(self, group: Group, indexes: list[int]) -> list[Seen]:
        """Each step runs over all items before the next, which is faster than taking one through all."""
        is_unread = is_crowded(Resource, b"".join(group.resource_view.resource), 1)
        service, library = (
            "" if is_unread else label(group.resource.encoded("service.name")),
            group.scope_name,
        )
        items = list(map(group.peek, indexes))
        calls = map(read_call, items)
        found = [(index, item, call) for index, item, call in zip(indexes, items, calls, strict=True) if call]
        costs = [self._cost(call) for _, _, call in found]
        seen = []
        for (index, item, call), cost in zip(found, costs, strict=True):
            if cost is not None and names.COST_USD not in item.keys:
                group.append(index, names.COST_USD, values.encode(cost), "usage")
            own, parent = _ids(item, group.arrived[index])
            seen.append((Report(own, parent, service, library), call, cost))
        return seen

    def _cost(self, call: Call) -> float | None:
        return self._prices.cost(call) if call.cost is None and any(call.tokens) else call.cost

    def _count(self, seen: list[Seen]) -> None:
        with self._ledger.locked():
            news = [self._ledger.enter(report, call, cost or 0) for report, call, cost in seen]
        alike: dict[tuple[meters.Labels, str, bool], list[tuple[Amounts, int]]] = defaultdict(list)
        for (report, call, cost), new in zip(seen, news, strict=True):
            if new and any(new):
                model = call.response_model or call.request_model
                labels = (report.service, call.provider, model, call.operation)
                is_priced = cost is not None or not any(call.tokens)
                alike[labels, call.outcome, is_priced].append((new, call.end - call.start))
        for (labels, outcome, is_priced), calls in alike.items():
            meters.count(labels, outcome, is_priced, calls, self._max_label_sets)


def _ids(item: Item, arrived: bytes) -> tuple[bytes, bytes]:
    """What identifies an item and its parent. One with no id of its own is known by its bytes."""
    message = item.message
    trace, span = message.trace_id, message.span_id
    if type(message) is Span and any(span):
        parent = message.parent_span_id
        return trace + span, parent and trace + parent
    return blake2b(arrived, digest_size=16).digest(), trace + span if any(span) else b""

"""Prices the model calls of a batch, and counts each once."""

from hashlib import blake2b

from ...config.usage import UsageSettings
from ...genai import names
from ...otlp import values
from ...otlp.batch import Batch, Group
from ...otlp.item import Item
from ...otlp.signals import TRACES
from ..base import Context
from . import meters
from .call import Call, label, read_call
from .ledger import Report, ledger_for
from .prices import Prices

_MARKERS = (b"gen_ai.",)


class Usage:
    def __init__(self, settings: UsageSettings, context: Context) -> None:
        self._prices = Prices(settings.prices, context.name)
        self._ledger = ledger_for(context.data_dir)
        self._max_label_sets = settings.max_label_sets

    def process(self, batch: Batch) -> None:
        seen: list[tuple[Report, Call, float | None]] = []
        for group, _ in batch.containing(_MARKERS):
            service = label(group.resource.encoded("service.name"))
            for index, item in sorted(group.opened.items()):
                if not item.dropped and (call := read_call(item)):
                    own, parent = _ids(batch, group, index)
                    seen.append(
                        (Report(own, parent, service, group.scope_name), call, self._price(item, call))
                    )
        if not seen:
            return
        with self._ledger.locked():
            news = [self._ledger.enter(report, call, cost or 0) for report, call, cost in seen]
        for (report, call, cost), new in zip(seen, news, strict=True):
            if new and any(new):
                labels = (
                    report.service,
                    call.provider,
                    call.response_model or call.request_model,
                    call.operation,
                )
                is_priced = cost is not None or not any(call.tokens)
                seconds = (call.end - call.start) / 1e9
                meters.count(labels, new, call.outcome, seconds, is_priced, self._max_label_sets)

    def _price(self, item: Item, call: Call) -> float | None:
        if call.cost is not None or not any(call.tokens):
            return call.cost
        cost = self._prices.cost(call)
        if cost is not None and names.COST_USD not in item.keys:
            item.append(names.COST_USD, values.encode(cost))
            item.fired.append("usage")
        return cost


def _ids(batch: Batch, group: Group, index: int) -> tuple[bytes, bytes]:
    """What identifies an item and its parent. One with no id of its own is known by its bytes."""
    message = group.opened[index].message
    trace, span = message.trace_id, message.span_id
    if batch.signal is TRACES and any(span):
        parent = message.parent_span_id
        return trace + span, parent and trace + parent
    return blake2b(group.arrived[index], digest_size=16).digest(), trace + span if any(span) else b""

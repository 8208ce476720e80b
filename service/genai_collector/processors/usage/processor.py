"""Prices the model calls of a batch, and counts each once."""

from collections import defaultdict
from functools import partial
from itertools import groupby
from operator import attrgetter

from opentelemetry.proto.trace.v1.trace_pb2 import ResourceSpans

from ...component.host import Host
from ...component.interfaces import Transform
from ...genai import names, recognition
from ...otlp import values
from ...otlp.batch import Batch
from ...otlp.crowding import ITEM_TYPES, is_crowded
from ...otlp.record import Record
from . import UsageSettings, meters
from .call import ModelCall, label, read_call, service_of
from .ledger import Amounts, CallSite, Ledger, ids_of, table_for
from .prices import Prices
from .rates import undated

# A call, where it was seen, its cost if that is known, and the values of the user's own labels.
type Seen = tuple[CallSite, ModelCall, float | None, meters.Labels]


class Usage(Transform):
    def __init__(self, settings: UsageSettings, host: Host) -> None:
        self._prices = Prices(settings.prices, host.name)
        self._table = table_for(host.data_dir)
        self._ledger = Ledger(self._table)
        self._max_label_sets = settings.max_label_sets
        self._label_keys = settings.labels
        self._cost_keys = list(filter(None, [names.COST_USD, settings.cost_attribute]))
        self._meters = meters.meters_for(settings.label_names)

    def apply(self, batch: Batch) -> None:
        records = batch.records(recognition.MARKERS, partial(is_crowded, ITEM_TYPES[batch.signal], depth=1))
        seen: list[Seen] = []
        for header, in_scope in groupby(records, attrgetter("header")):
            held = list(in_scope)
            is_unread = is_crowded(ResourceSpans, header.parent.arrived, 2)
            service = "" if is_unread else service_of(held[0])
            seen += self._priced_calls(held, service, header.record.name)
        if seen:
            self._count(seen)

    def _priced_calls(self, records: list[Record], service: str, library: str) -> list[Seen]:
        """Each step runs over all records before the next, which is faster than taking one through all."""
        found = [(record, call) for record in records if (call := read_call(record))]
        costs = [self._prices.cost(call) for _, call in found]
        seen = []
        for (record, call), cost in zip(found, costs, strict=True):
            for key in self._cost_keys:
                if cost is not None and key not in record.keys:
                    record.append(key).double_value = cost
                    record.fired += ["usage"] * ("usage" not in record.fired)
            own_labels = tuple([_own_label(record, key) for key in self._label_keys])
            seen.append((CallSite(*ids_of(record), service, library), call, cost, own_labels))
        return seen

    def _count(self, seen: list[Seen]) -> None:
        with self._table.locked():
            news = [self._ledger.enter(report, call, cost or 0) for report, call, cost, _ in seen]
        alike: dict[tuple[meters.Labels, str, bool], list[tuple[Amounts, int]]] = defaultdict(list)
        for (report, call, cost, own_labels), new in zip(seen, news, strict=True):
            if new and any(new):
                # A failed call has no response, and shares its labels with the good ones all the same.
                model = undated(call.request_model or call.response_model)
                labels = (report.service, call.provider, model, call.operation, *own_labels)
                is_priced = cost is not None or not (
                    any(call.tokens) or (call.outcome != "error" and call.operation)
                )
                alike[labels, call.outcome, is_priced].append((new, call.end - call.start))
        for (labels, outcome, is_priced), calls in alike.items():
            self._meters.count(labels, outcome, is_priced, calls, self._max_label_sets)


def _own_label(record: Record, key: str) -> str:
    value = (record if key in record.keys else record.resource).value(key)
    return str(values.read(value)).lower() if values.type_of(value) in (int, float, bool) else label(value)

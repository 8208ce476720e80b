"""Drops resources, scopes, records, events and data points, and counts them."""

from ...component.host import Host
from ...component.interfaces import Transform
from ...otlp.batch import Batch
from ...ottl.program import drop
from ...telemetry.metrics import counter
from ..attributes.matching import selector
from . import FilterSettings

FILTERED = {
    signal: counter(
        f"otelcol_processor_filter_{noun}_filtered_total", "Items that a filter dropped.", "filter"
    )
    for signal, noun in {"traces": "spans", "logs": "logs", "metrics": "datapoints"}.items()
}


class Filter(Transform):
    def __init__(self, settings: FilterSettings, host: Host) -> None:
        self._name = host.name
        self._programs = settings.programs(f"{host.name}: ")
        selections = {"traces": settings.spans, "logs": settings.logs, "metrics": settings.metrics}
        self._selectors = {
            signal: selector(each.include, each.exclude) for signal, each in selections.items()
        }

    def apply(self, batch: Batch) -> None:
        signal, before = batch.signal.name, batch.count()
        if is_selected := self._selectors[signal]:
            for record in batch.each():
                record.dropped = not is_selected(record)
        for program in self._programs[signal]:
            for item, found in program.items(batch):
                if program.matches(item):
                    drop(batch, found)
        FILTERED[signal].labels(self._name).inc(before - batch.count())

"""`history`: leaves out of a model call the input that an earlier span of its trace has carried."""

from ...component.factory import Factory
from ...config.settings import ComponentSettings, Neighbours

# These neither drop a span, nor edit its messages, nor part it from its trace.
_MAY_FOLLOW = {
    "resource",
    "resourcedetection",
    "resource_detection",
    "usage",
    "forward",
    "batch",
    "memory_limiter",
}


class HistorySettings(ComponentSettings, frozen=True):
    def check_place(self, neighbours: Neighbours) -> None:
        if unsafe := sorted(neighbours.after - _MAY_FOLLOW):
            raise ValueError(
                f"refers to spans that {unsafe[0]} could change, drop or send elsewhere, so put it later"
            )
        if any(exporter.sending_queue.when_full == "drop" for exporter in neighbours.exporters):
            raise ValueError("refers to spans that an exporter with `when_full: drop` could lose")


FACTORY = Factory(HistorySettings, "processor:History", ("traces",))

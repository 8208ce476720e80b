"""`tail_sampling`: keeps or drops whole traces."""

from typing import Annotated, Any

from ...component.factory import SPANS_AND_LOGS, Factory
from ...config.settings import Bytes, Ignored, Neighbours, PositiveSeconds, Seconds, Settings
from ..holding import HoldingSettings
from .settings import Policy

_ON_DISK = Ignored("traces are held on disk, up to max_held_bytes")


class DecisionCache(Settings, frozen=True):
    sampled_cache_size: int = 0
    non_sampled_cache_size: int = 0


class TailSamplingSettings(HoldingSettings, frozen=True):
    policies: list[Policy] = []
    decision_wait: PositiveSeconds | None = None
    decision_wait_after_root_received: Seconds | None = None
    decision_cache: DecisionCache = DecisionCache()
    sample_on_first_match: bool = False
    maximum_trace_size_bytes: Bytes = 0
    num_traces: Annotated[Any, _ON_DISK] = None
    expected_new_traces_per_sec: Annotated[Any, _ON_DISK] = None
    block_on_overflow: Annotated[Any, _ON_DISK] = None
    tail_storage: Annotated[Any, _ON_DISK] = None
    drop_pending_traces_on_shutdown: Annotated[Any, _ON_DISK] = None
    num_shards: Annotated[Any, Ignored("workers share the held traces")] = None
    sampling_strategy: Annotated[Any, Ignored("a trace is decided as soon as its outcome is sure")] = None

    def __post_init__(self) -> None:
        names = [policy.name for policy in self.policies]
        if not names:
            raise ValueError("policies: name at least one, or every trace would be dropped")
        if not all(names) or len(set(names)) < len(names):
            raise ValueError("policies: each needs a name of its own")

    def check_place(self, neighbours: Neighbours) -> None:
        if "traces" not in neighbours.signals:
            raise ValueError("decides on spans, so a traces pipeline must list it too")


FACTORY = Factory(TailSamplingSettings, "processor:TailSampling", SPANS_AND_LOGS, holds_data=True)

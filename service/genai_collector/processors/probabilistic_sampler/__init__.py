"""`probabilistic_sampler`: keeps a share of the traces, the same ones that the Go Collector would."""

from typing import Literal

from ...component.factory import SPANS_AND_LOGS, Factory
from ...config.settings import ComponentSettings


class SamplerSettings(ComponentSettings, frozen=True):
    sampling_percentage: float = 0
    mode: Literal["hash_seed", "proportional", "equalizing"] = "hash_seed"
    hash_seed: int = 0
    fail_closed: bool = True
    sampling_precision: int = 4
    # For log records.
    attribute_source: Literal["traceID", "record"] = "traceID"
    from_attribute: str = ""
    sampling_priority: str = ""

    def __post_init__(self) -> None:
        if self.sampling_percentage < 0:
            raise ValueError("sampling_percentage cannot be negative")
        if not 1 <= self.sampling_precision <= 14:
            raise ValueError("sampling_precision is from 1 to 14")
        if not 0 <= self.hash_seed < 1 << 32:
            raise ValueError("hash_seed is from 0 to 4294967295")


FACTORY = Factory(SamplerSettings, "processor:Sampler", SPANS_AND_LOGS)

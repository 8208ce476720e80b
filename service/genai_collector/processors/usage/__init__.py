"""`usage`: prices model calls, and counts their tokens, cost and duration.

`call` reads one span or log record, `ledger` says how much of it is news, and `prices` what it cost.
"""

import math
import re

import msgspec

from ...component.factory import SPANS_AND_LOGS, Factory
from ...config.settings import ComponentSettings, Settings
from ...genai import names

_CONTENT = (*names.MESSAGE_ATTRIBUTES, names.TOOL_CALL_ARGUMENTS, names.TOOL_CALL_RESULT)
LABELS = ("service", "provider", "model", "operation")


class PriceSettings(Settings, frozen=True):
    """US dollars per million tokens. Cached tokens cost as much as other input unless priced here."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None

    def __post_init__(self) -> None:
        if not all(price is None or 0 <= price < math.inf for price in msgspec.structs.astuple(self)):
            raise ValueError("a price must be zero or more")


class UsageSettings(ComponentSettings, frozen=True):
    # By `model` or `provider/model`.
    prices: dict[str, PriceSettings] = msgspec.field(default_factory=dict)
    max_label_sets: int = 1000
    # Attributes of a call or of its resource.
    labels: list[str] = []
    # Where a backend reads a call's cost, if that is not `gen_ai.cost.usd`.
    cost_attribute: str = ""

    @property
    def label_names(self) -> tuple[str, ...]:
        return tuple(re.sub(r"\W|^(?=\d)", "_", key, flags=re.ASCII) for key in self.labels)

    def __post_init__(self) -> None:
        taken = [*LABELS, "outcome", "le", ""]
        for name in self.label_names:
            if name in taken or name.startswith("__"):
                raise ValueError(f"labels: the name {name!r} is taken")
            taken.append(name)
        if any(key.startswith(_CONTENT) for key in self.labels):
            raise ValueError("labels: the content of a conversation cannot be a label")
        if self.max_label_sets < 1:
            raise ValueError("max_label_sets must be at least 1")


FACTORY = Factory(UsageSettings, "processor:Usage", SPANS_AND_LOGS)

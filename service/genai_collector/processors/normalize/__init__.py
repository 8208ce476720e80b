"""`normalize`: brings GenAI messages and attributes to one shape."""

from typing import get_args

import msgspec

from ...component.factory import SPANS_AND_LOGS, Factory
from ...config.settings import ComponentSettings
from ...genai.dialects import DialectName
from ...genai.rules.general import NullScope
from ...genai.rules.spelling import SpellingName


class NormalizeSettings(ComponentSettings, frozen=True):
    spelling: SpellingName = "canonical"
    strip_nulls: NullScope = "envelope"
    dialects: list[DialectName] = msgspec.field(default_factory=lambda: list(get_args(DialectName)))
    exclude_dialects: list[DialectName] = msgspec.field(default_factory=list)
    remove_originals: bool = False
    rename_spans: bool = False
    repair_truncated: bool = False
    split_tool_results: bool = False
    # For readers that know only JSON text, and hide an answer that has no finish reason.
    strict_messages: bool = False
    # An attribute of the user's own -> the attribute that takes its value.
    mappings: dict[str, str] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        for key, target in self.mappings.items():
            if not key or not target:
                raise ValueError("a mapping needs two attribute names")
            if target in self.mappings:
                raise ValueError(f"{target!r} is both the target of a mapping and the source of one")


FACTORY = Factory(NormalizeSettings, "processor:Normalize", SPANS_AND_LOGS)

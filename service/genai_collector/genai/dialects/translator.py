"""Picks the dialects that a span's keys call for, and runs them."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from .. import names, tools
from ..rewriter import Rewriter
from . import (
    google_adk,
    litellm,
    logfire,
    openinference,
    openlit,
    openllmetry,
    providers,
    pydantic_ai,
    semconv,
    strands,
    vercel,
)
from .keys import Keys
from .messages import from_text
from .reading import Dialect, Reading
from .source import Source

# Where two offer the same attribute, the earlier counts. OpenLIT's correction needs the cache counts of semconv.
DIALECTS = (
    openinference.DIALECT,
    litellm.DIALECT,
    openllmetry.DIALECT,
    vercel.DIALECT,
    logfire.DIALECT,
    pydantic_ai.DIALECT,
    strands.DIALECT,
    google_adk.DIALECT,
    semconv.DIALECT,
    openlit.DIALECT,
)
MAPPINGS = "mappings"
_ROLE_OF_TEXT = {names.INPUT_MESSAGES: "user", names.OUTPUT_MESSAGES: "assistant"}


class Step(NamedTuple):
    dialect: Dialect
    # Those of its aliases that can have an effect, as (key, target).
    aliases: tuple[tuple[str, str], ...]


def _read_offered_tools(reading: Reading) -> None:
    for target in _ROLE_OF_TEXT:
        if reading.lacks(names.TOOL_DEFINITIONS):
            reading.offer(names.TOOL_DEFINITIONS, tools.offered_in(reading.value(target)))


# Part of the rule for flat messages, so it cannot be switched off.
OFFERED_TOOLS = Step(Dialect("axflow", lambda keys: True, read=_read_offered_tools), ())


class Translator:
    def __init__(
        self,
        enabled: Collection[str],
        mappings: Mapping[str, str],
        rewriter: Rewriter,
        removes_originals: bool,
    ) -> None:
        self._dialects = [dialect for dialect in DIALECTS if dialect.name in enabled]
        self._events = [semconv.EVENTS] if semconv.EVENTS.name in enabled else []
        self._mappings = [Dialect(MAPPINGS, lambda keys: keys.any_of(*mappings), mappings)]
        self._rewriter = rewriter
        self._removes_originals = removes_originals

    def dialect_steps(self, keys: Keys) -> tuple[Step, ...]:
        return self._steps(self._dialects, keys)

    def event_steps(self, keys: Keys) -> tuple[Step, ...]:
        """What to add where the record, or one of its events, has a name in `semconv.EVENT_NAMES`."""
        return self._steps(self._events, keys)

    def mapping_steps(self, keys: Keys) -> tuple[Step, ...]:
        return self._steps(self._mappings, keys)

    def _steps(self, dialects: list[Dialect], keys: Keys) -> tuple[Step, ...]:
        steps = []
        for dialect in dialects:
            if dialect.matches(keys):
                aliases = tuple(
                    (key, target)
                    for key, target in dialect.aliases.items()
                    if key in keys and (self._removes_originals or target not in keys)
                )
                if aliases or dialect.read:
                    steps.append(Step(dialect, aliases))
        return tuple(steps)

    def reading(self, source: Source, keys: Keys) -> Reading:
        return Reading(source, keys, self._rewriter, self._removes_originals)


def run(steps: tuple[Step, ...], reading: Reading) -> None:
    """Fill `reading`. After an exception, its `dialect` names the one that failed."""
    for dialect, aliases in steps:
        reading.dialect = dialect.name
        for key, target in aliases:
            if reading.wants(target):
                value = reading.get(key)
                if target in _ROLE_OF_TEXT:
                    value = from_text(value, _ROLE_OF_TEXT[target])
                elif target == names.PROVIDER_NAME:
                    value = providers.conventional(value)
                reading.offer(target, value, key)
        if dialect.read:
            dialect.read(reading)

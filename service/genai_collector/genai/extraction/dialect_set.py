"""Picks the dialects that a span's keys call for, and runs them."""

from collections.abc import Collection, Mapping
from importlib import import_module
from typing import NamedTuple, get_args

from ...util.search import Markers
from .. import names
from ..dialects import (
    DialectName,
    semconv,
)
from ..rules.rewriter import Rewriter
from ..vendors import tools
from . import api_payloads, providers
from .dialect import Dialect
from .extraction import Extraction
from .keys import Keys
from .messages import from_text
from .source import Source

DIALECTS: list[Dialect] = [
    import_module(f"..dialects.{name}", __package__).DIALECT for name in get_args(DialectName)
]
MAPPINGS = "mappings"
_ROLE_OF_TEXT = {names.INPUT_MESSAGES: "user", names.OUTPUT_MESSAGES: "assistant"}


class Step(NamedTuple):
    dialect: Dialect
    # Those of its aliases that can have an effect, as (key, target).
    aliases: tuple[tuple[str, str], ...]


def _read_offered_tools(extraction: Extraction) -> None:
    for target in _ROLE_OF_TEXT:
        if extraction.lacks(names.TOOL_DEFINITIONS):
            extraction.offer(names.TOOL_DEFINITIONS, tools.offered_in(extraction.value(target)))


# Part of the rule for flat messages, so it cannot be switched off.
OFFERED_TOOLS = Step(Dialect("axflow", (), read=_read_offered_tools), ())


class DialectSet:
    def __init__(
        self,
        enabled: Collection[str],
        mappings: Mapping[str, str],
        rewriter: Rewriter,
        removes_originals: bool,
    ) -> None:
        self._dialects = [dialect for dialect in DIALECTS if dialect.name in enabled]
        self._events = [semconv.EVENTS] if semconv.EVENTS.name in enabled else []
        self._mappings = [Dialect(MAPPINGS, tuple(mappings), aliases=mappings)]
        # A span that there is something to do for holds one of these.
        self.markers = Markers(
            ["gen_ai.", *(each for one in self._dialects + self._mappings for each in one.prefixes)]
        )
        self._rewriter = rewriter
        self._removes_originals = removes_originals

    def dialect_steps(self, keys: Keys) -> tuple[Step, ...]:
        return self._steps([each for each in self._dialects if each.matches(keys)], keys)

    def event_steps(self, keys: Keys) -> tuple[Step, ...]:
        """What to add where the record, or one of its events, has a name in `semconv.EVENT_NAMES`."""
        return self._steps([each for each in self._events if each.confirm(keys)], keys)

    def mapping_steps(self, keys: Keys) -> tuple[Step, ...]:
        return self._steps(self._mappings, keys)

    def _steps(self, dialects: list[Dialect], keys: Keys) -> tuple[Step, ...]:
        steps = []
        for dialect in dialects:
            aliases = tuple(
                (key, target)
                for key, target in dialect.aliases.items()
                if key in keys and (self._removes_originals or target not in keys)
            )
            if aliases or dialect.read or dialect.request or dialect.response:
                steps.append(Step(dialect, aliases))
        return tuple(steps)

    def extraction(self, source: Source, keys: Keys) -> Extraction:
        return Extraction(source, keys, self._rewriter, self._removes_originals)


def run(steps: tuple[Step, ...], extraction: Extraction) -> None:
    """Fill `extraction`. After an exception, its `dialect` names the one that failed."""
    for dialect, aliases in steps:
        extraction.dialect = dialect.name
        for key, target in aliases:
            if extraction.wants(target):
                value = extraction.get(key)
                if target in _ROLE_OF_TEXT:
                    value = from_text(value, _ROLE_OF_TEXT[target])
                elif target == names.PROVIDER_NAME:
                    value = providers.conventional(value)
                extraction.offer(target, value, key)
        if dialect.request and dialect.request in extraction.keys and extraction.lacks(names.INPUT_MESSAGES):
            api_payloads.offer_request(extraction, extraction.json(dialect.request))
        if dialect.response and dialect.response in extraction.keys:
            response = api_payloads.read_response(extraction.json(dialect.response))
            api_payloads.offer_response(extraction, response)
            extraction.offer_usage(response.usage)
        if dialect.read:
            dialect.read(extraction)

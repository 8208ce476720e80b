"""Picks the dialects that a span's keys call for, and runs them."""

from collections.abc import Callable, Collection, Mapping
from importlib import import_module
from typing import NamedTuple, get_args

from ...util.lockstep import Phases
from ...util.search import Markers
from .. import names
from ..dialects import (
    DialectName,
)
from ..rules.rewriter import Rewriter
from ..vendors import counts, tools
from . import api_payloads
from .dialect import Dialect
from .extraction import Extraction
from .keys import Keys
from .source import Source

DIALECTS: list[Dialect] = [
    import_module(f"..dialects.{name}", __package__).DIALECT for name in get_args(DialectName)
]
MAPPINGS = "mappings"


class Step(NamedTuple):
    dialect: Dialect
    # Those of its aliases that can have an effect, as (key, target).
    aliases: tuple[tuple[str, str], ...]
    read: Callable[[Extraction], Phases | None] | None
    # How the keys start that it has dealt with.
    claims: tuple[str, ...] = ()


def _read_offered_tools(extraction: Extraction) -> None:
    for target in (names.INPUT_MESSAGES, names.OUTPUT_MESSAGES):
        if extraction.lacks(names.TOOL_DEFINITIONS):
            extraction.offer(names.TOOL_DEFINITIONS, tools.offered_in(extraction.value(target)))


# Part of the rule for flat messages, so it cannot be switched off.
OFFERED_TOOLS = Step(Dialect("axflow"), (), _read_offered_tools)


def markers_of(dialects: list[Dialect], *others: str) -> Markers:
    return Markers(
        ["gen_ai.", *(text for each in dialects for text in (*each.prefixes, *each.markers)), *others]
    )


class DialectSet:
    def __init__(
        self,
        enabled: Collection[str],
        mappings: Mapping[str, str],
        rewriter: Rewriter,
        removes_originals: bool,
    ) -> None:
        self._dialects = [dialect for dialect in DIALECTS if dialect.name in enabled]
        self._mappings = [Dialect(MAPPINGS, tuple(mappings), aliases=mappings)]
        self._rewriter = rewriter
        self._removes_originals = removes_originals
        self.is_empty = not self._dialects
        self.event_names = frozenset(name for dialect in self._dialects for name in dialect.events)
        # A record that there is something to do for holds one of these.
        self.markers = markers_of(self._dialects + self._mappings)
        self.log_markers = markers_of(
            self._dialects + self._mappings, *(text for each in self._dialects for text in each.log_markers)
        )

    def steps(self, keys: Keys, scope: str, events: frozenset[str]) -> tuple[Step, ...]:
        """`events` are those of `event_names` that the record or its events have."""
        return self._steps(
            [
                each
                for each in self._dialects
                if each.matches(keys) or scope.startswith(each.scopes) or not events.isdisjoint(each.events)
            ],
            keys,
            events,
        )

    def scope_of(self, name: str) -> str:
        """As much of a scope's name as matters, so that most scopes share their plans."""
        return next(
            (
                start
                for dialect in self._dialects
                for start in dialect.scopes
                if start and name.startswith(start)
            ),
            "",
        )

    def mapping_steps(self, keys: Keys) -> tuple[Step, ...]:
        return self._steps(self._mappings, keys, frozenset())

    def _steps(self, dialects: list[Dialect], keys: Keys, events: frozenset[str]) -> tuple[Step, ...]:
        steps = []
        for dialect in dialects:
            aliases = tuple(
                pair for pair in dialect.aliases_in(keys) if self._removes_originals or pair[1] not in keys
            )
            read = dialect.read if dialect.read and dialect.needs_reading(keys, events) else None
            if aliases or read or dialect.request or dialect.response or dialect.counts_cache_beside:
                steps.append(
                    Step(dialect, aliases, read, (*dialect.namespaces, *(key for key, _ in aliases)))
                )
        return tuple(steps)

    def extraction(self, source: Source, keys: Keys) -> Extraction:
        return Extraction(source, keys, self._rewriter, self._removes_originals)


def run(steps: tuple[Step, ...], extraction: Extraction) -> Phases:
    """Fill `extraction`. After an exception, its `dialect` names the one that failed."""
    for dialect, aliases, read, claims in steps:
        extraction.dialect = dialect.name
        for key, target in aliases:
            if extraction.wants(target):
                _offer_alias(extraction, key, target)
        if dialect.request and dialect.request in extraction.keys and extraction.lacks(names.INPUT_MESSAGES):
            request = api_payloads.remembered_request(extraction, dialect.request)
            api_payloads.offer_request(extraction, request or extraction.json(dialect.request))
        if dialect.response and dialect.response in extraction.keys:
            api_payloads.offer_output(extraction, extraction.json(dialect.response), with_usage=True)
        if read:
            yield
            yield from read(extraction) or ()
        extraction.claimed += claims
    yield


def _offer_alias(extraction: Extraction, key: str, target: str) -> None:
    if target in counts.TARGETS:
        extraction.offer_count(target, extraction.get(key), key)
    elif target == names.INPUT_MESSAGES:
        api_payloads.offer_input_at(extraction, key, key)
    elif target == names.OUTPUT_MESSAGES:
        api_payloads.offer_output(extraction, extraction.dump(key), key)
    elif target == names.PROVIDER_NAME:
        extraction.offer_provider(extraction.get(key), key)
    else:
        extraction.offer(target, extraction.get(key), key)

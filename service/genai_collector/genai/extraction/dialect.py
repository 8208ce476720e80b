"""What a dialect declares. Which spans are opened, which are GenAI, and what `usage` counts all follow from it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from ...util.lockstep import Phases
from .extraction import Extraction
from .keys import Keys
from .source import Source


@dataclass(frozen=True)
class Dialect:
    name: str
    # How its keys start. It reads a span that has one of them.
    prefixes: tuple[str, ...] = ()
    # A closer test, where not every such span is the dialect's.
    confirm: Callable[[Keys], bool] = bool
    # A key of the dialect -> the target attribute that takes its value. The first that is present counts.
    aliases: Mapping[str, str] = field(default_factory=dict)
    # Offers whatever takes more than the fields here. A long one is quicker in phases.
    read: Callable[[Extraction], Phases | None] | None = None
    # For aliases too many to list: the target of a key, if it has one.
    alias_of: Callable[[str], str | None] | None = None
    # Whether `read` can find anything, given the keys and the events.
    needs_reading: Callable[[Keys, frozenset[str]], bool] = lambda keys, events: True
    # The keys that hold a model API's whole request and whole response.
    request: str = ""
    response: str = ""
    # Patterns of the other keys that repeat a call's input messages, and its tools. `history` removes them.
    input_copies: tuple[str, ...] = ()
    tool_copies: tuple[str, ...] = ()
    # Prefixes that make a span GenAI, although they do not make it one to read.
    namespaces: tuple[str, ...] = ()
    # It also reads the records whose scope's name starts so, and those with an event that is named so.
    scopes: tuple[str, ...] = ()
    events: Collection[str] = ()
    # Texts that such a record holds, in case none of its keys is a GenAI library's.
    markers: tuple[str, ...] = ()
    log_markers: tuple[str, ...] = ()
    # Whether the emitter's input count leaves out the cached tokens.
    counts_cache_beside: Callable[[Source], bool] | None = None
    # Whether a span only repeats the counts of the calls under it; None if it does not say.
    wraps_calls: Callable[[Source], bool | None] | None = None
    # Whether a span only announces a call that another one will report.
    announces_call: Callable[[Keys], bool] | None = None

    def matches(self, keys: Keys) -> bool:
        return keys.any_under(*self.prefixes) and self.confirm(keys)

    def aliases_in(self, keys: Keys) -> list[tuple[str, str]]:
        """Each key that has a target, with that."""
        found = [(key, target) for key, target in self.aliases.items() if key in keys]
        if alias_of := self.alias_of:
            found += [(key, target) for key in keys if (target := alias_of(key)) and target != key]
        return found

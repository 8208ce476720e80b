"""What a dialect declares. Which spans are opened, which are GenAI, and what `usage` counts all follow from it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from .extraction import Extraction
from .keys import Keys
from .source import Source


@dataclass(frozen=True)
class Dialect:
    name: str
    # How its keys start. It reads only a span that has one of them.
    prefixes: tuple[str, ...]
    # A closer test, where not every such span is the dialect's.
    confirm: Callable[[Keys], bool] = bool
    # A key of the dialect -> the target attribute that takes its value. The first that is present counts.
    aliases: Mapping[str, str] = field(default_factory=dict)
    # Offers whatever takes more than the fields here.
    read: Callable[[Extraction], None] | None = None
    # The keys that hold a model API's whole request and whole response.
    request: str = ""
    response: str = ""
    # Prefixes that make a span GenAI, although they do not make it one to read.
    namespaces: tuple[str, ...] = ()
    # Whether a span only repeats the counts of the calls under it; None if it does not say.
    wraps_calls: Callable[[Source], bool | None] | None = None
    # Whether a span only announces a call that another one will report.
    announces_call: Callable[[Keys], bool] | None = None

    def matches(self, keys: Keys) -> bool:
        return keys.any_under(*self.prefixes) and self.confirm(keys)

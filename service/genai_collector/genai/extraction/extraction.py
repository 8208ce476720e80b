"""What the dialects make of one span or log record. Nothing is written until all of them have succeeded."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ...util import jsontext
from ...util.jsontext import Unreadable
from .. import names
from ..rules.coercion import PAYLOAD_ATTRIBUTES, TYPE_OF, as_count, coerce
from ..rules.rewriter import Rewriter
from ..vendors import usage
from ..vendors.fields import Fields, objects
from .keys import Keys, Layout
from .source import Source

# An attribute's key, or the position of a span event and a key of that.
Origin = str | tuple[int, str]


class Offer(NamedTuple):
    dialect: str
    target: str
    value: Any
    # The attributes that say nothing beyond `value`.
    origins: tuple[Origin, ...]


class Extraction:
    def __init__(self, source: Source, keys: Keys, rewriter: Rewriter, removes_originals: bool) -> None:
        self.source = source
        self.keys = keys
        self.get = source.get
        # The name of the dialect at work.
        self.dialect = ""
        # The attributes to write, and the dialects that found them.
        self.found: dict[str, Any] = {}
        self.contributors: dict[str, None] = {}
        # Kept only when originals are to be removed.
        self.offers: list[Offer] = []
        # (dialect, reason) for each attribute that had to be passed over.
        self.unreadable: list[tuple[str, str]] = []
        self._filled = set(keys.counts)
        self._rewriter = rewriter
        self._removes_originals = removes_originals

    def lacks(self, target: str) -> bool:
        return target not in self._filled

    def wants(self, target: str) -> bool:
        """Whether an offer for `target` could have any effect."""
        return self._removes_originals or target not in self._filled

    def value(self, target: str) -> Any:
        """What `target` will hold, parsed if it is a message attribute."""
        if target in self.found:
            return self.found[target]
        return self.json(target) if target in names.MESSAGE_ATTRIBUTES else self.get(target)

    def json(self, key: str, source: Source | None = None) -> Any:
        """An attribute parsed, whether it is JSON text or structured; None if it is absent or unreadable."""
        source = source or self.source
        text = source.text(key)
        return source.get(key) if text is None else self.attempt(jsontext.loads, text)

    def attempt(self, read: Callable[..., Any], *arguments: Any) -> Any:
        """Call `read`. One attribute that was cut short must not cost the others."""
        try:
            return read(*arguments)
        except Unreadable as error:
            self.unreadable.append((self.dialect, error.reason))
            return None

    def fill(self, entries: list[Layout]) -> list[Fields]:
        """The entries of an indexed list, with values in place of keys."""
        get = self.get
        return [
            {name: get(held) if type(held) is str else self.fill(held) for name, held in entry.items()}
            for entry in entries
        ]

    def shaped(self, target: str, value: Any) -> Any:
        """`value` in the shape or type of `target`; None if it has no such form, or says nothing."""
        if value and type(value) is str and TYPE_OF.get(target) is str:
            return value
        if target not in names.MESSAGE_ATTRIBUTES:
            value = coerce(target, value)
            return None if value in ("", []) and target not in PAYLOAD_ATTRIBUTES else value
        if not value or not (value := self.attempt(self._rewriter.value, target, value, [])):
            return None
        if target in (names.INPUT_MESSAGES, names.OUTPUT_MESSAGES):
            for message in value:
                if type(message) is dict and message.get("parts"):
                    return value
            return None
        return value

    def offer(self, target: str, value: Any, *origins: Origin) -> None:
        """Fill `target`, unless the emitter or an earlier offer has. `value` may be in a vendor's shape."""
        if value is None:
            return
        if target not in self._filled:
            self.revise(target, value, *origins)
        elif self._removes_originals and origins:
            self.offers.append(Offer(self.dialect, target, self.shaped(target, value), origins))

    def revise(self, target: str, value: Any, *origins: Origin) -> None:
        """Replace `target` with a value that completes it."""
        value = self.shaped(target, value)
        if value is not None:
            self.keep(target, value)
        if self._removes_originals and origins:
            self.offers.append(Offer(self.dialect, target, value, origins))

    def keep(self, target: str, value: Any) -> None:
        """Set `target` to a value that `shaped` returned."""
        self.found[target] = value
        self._filled.add(target)
        self.contributors[self.dialect] = None

    def offer_output(self, messages: list[Any], *origins: Origin) -> None:
        """Offer output messages, and the finish reasons that they hold."""
        self.offer(names.OUTPUT_MESSAGES, messages, *origins)
        if self.lacks(names.FINISH_REASONS):
            reasons = [message.get("finish_reason") for message in objects(messages)]
            self.offer(names.FINISH_REASONS, [reason for reason in reasons if reason])

    def with_finish_reason(self, answers: list[Fields]) -> list[Fields]:
        """Give a lone answer the reason that the span has."""
        if len(answers) == 1 and "finish_reason" not in answers[0]:
            reasons = self.value(names.FINISH_REASONS)
            if reasons and type(reasons) is list:
                answers[0]["finish_reason"] = reasons[0]
        return answers

    def offer_usage(self, block: Any) -> None:
        """Offer the counts and the cost in a provider's usage block."""
        if type(block) is dict:
            for target, number in (usage.token_counts(block) | usage.provider_cost_attributes(block)).items():
                self.offer(target, number)
            self.add_cache_to_input(usage.uncached_input(block))

    def add_cache_to_input(self, uncached: int | None) -> None:
        """Correct the input count if it is `uncached`, a number known to leave the cache out."""
        if uncached is None or not self.lacks(names.UNCACHED_INPUT_TOKENS):
            return
        cached = sum(
            as_count(self.value(key)) or 0 for key in (names.CACHE_READ_TOKENS, names.CACHE_CREATION_TOKENS)
        )
        if cached and self.value(names.INPUT_TOKENS) == uncached:
            self.revise(names.INPUT_TOKENS, uncached + cached)
            self.revise(names.UNCACHED_INPUT_TOKENS, uncached)

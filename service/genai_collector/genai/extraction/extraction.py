"""What the dialects make of one span or log record. Nothing is written until all of them have succeeded."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any, NamedTuple

from msgspec import Raw

from ...util import jsontext
from ...util.jsontext import Unreadable
from .. import names
from ..rules.coercion import PAYLOAD_ATTRIBUTES, TYPE_OF, as_count, coerce
from ..rules.rewriter import Rewriter
from ..vendors import content_blocks, providers, usage
from ..vendors.chat_messages import ROLES
from ..vendors.fields import Fields, objects, with_rest
from .keys import Keys, Layout
from .messages import is_dump, undumped
from .source import Source

# An attribute's key, or the position of a span event and a key of that.
type Origin = str | tuple[int, str]
# Where the emitter's own count goes when it has to be corrected.
KEPT_AS = {names.INPUT_TOKENS: names.UNCACHED_INPUT_TOKENS, names.OUTPUT_TOKENS: names.ANSWER_TOKENS}
USUAL_TIERS = ("", "auto", "default", "standard", "standard_only", "on_demand", "scale")
_HOLD_JSON = frozenset(names.MESSAGE_ATTRIBUTES)
_HOLD_TEXT = frozenset(key for key, kind in TYPE_OF.items() if kind is str)
_role = itemgetter("role")
_USUAL_ROLE = {names.INPUT_MESSAGES: "user", names.OUTPUT_MESSAGES: "assistant"}


class Offer(NamedTuple):
    dialect: str
    target: str
    value: Any
    # The attributes that say nothing beyond `value`.
    origins: tuple[Origin, ...]


class Finished(NamedTuple):
    """Messages or tools that have the target shape and are remembered, so that nothing may edit them."""

    entries: list[Fields]
    # The JSON of each, by its `id`.
    texts: dict[int, Raw]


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
        # How the keys start that the dialects so far know, and have read if they should be.
        self.claimed: tuple[str, ...] = ()
        # These are held, so that no other object gets an `id` in `_texts`.
        self._finished: list[Finished] = []
        self._texts: dict[int, Raw] = {}
        self.rewriter = rewriter
        self._filled = dict(keys)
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

    def adopt(self, finished: Finished) -> list[Fields]:
        """Its entries, which will be neither shaped nor encoded again."""
        self._finished.append(finished)
        self._texts |= finished.texts
        return finished.entries.copy()

    def to_write(self) -> dict[str, Any]:
        """`found`, with text in place of what has been written before."""
        if not self._texts:
            return self.found
        return self.found | {
            target: list(map(self._texts.get, map(id, entries), entries, strict=True))
            for target in _HOLD_JSON
            if (entries := self.found.get(target))
        }

    def json(self, key: str, source: Source | None = None) -> Any:
        """An attribute parsed, whether it is JSON text or structured; None if it is absent or unreadable."""
        source = source or self.source
        text = source.text(key)
        return source.get(key) if text is None else self.attempt(jsontext.loads, text)

    def dump(self, key: str, source: Source | None = None) -> Any:
        """An attribute that may be JSON, a Python repr or plain text. JSON that was cut is counted, and is None."""
        text = (source := source or self.source).text(key)
        if not text or not text.startswith((b'"', b"[", b"{")):
            return undumped(source.get(key))
        try:
            return undumped(jsontext.loads(text))
        except Unreadable as error:
            if error.reason == "not_json" or not is_dump(text.decode()):
                return undumped(text.decode())
            self.unreadable.append((self.dialect, error.reason))
            return None

    def attempt(self, read: Callable[..., Any], *arguments: Any) -> Any:
        """Call `read`. One attribute that was cut short must not cost the others."""
        try:
            return read(*arguments)
        except Unreadable as error:
            self.unreadable.append((self.dialect, error.reason))
            return None

    def fill(self, entries: list[Layout]) -> list[Fields]:
        """The entries of an indexed list, with values in place of keys."""
        get, filled = self.get, list(map(dict.copy, entries))
        for entry in filled:
            for name, held in entry.items():
                entry[name] = get(held) if type(held) is str else self.fill(held)
        return filled

    def shaped(self, target: str, value: Any) -> Any:
        """`value` in the shape or type of `target`; None if it has no such form, or says nothing."""
        if target not in _HOLD_JSON:
            value = coerce(target, value)
            return None if value in ("", []) and target not in PAYLOAD_ATTRIBUTES else value
        if self._texts and type(value) is list and value and id(value[-1]) in self._texts:
            return self._with_start_shaped(value) if target == names.INPUT_MESSAGES else value
        if not value or not (value := self.attempt(self.rewriter.value, target, value, [])):
            return None
        return value if target not in _USUAL_ROLE or _are_messages(value, _USUAL_ROLE[target]) else None

    def _with_start_shaped(self, messages: list[Any]) -> list[Any] | None:
        start = next(place for place, message in enumerate(messages) if id(message) in self._texts)
        head = self.attempt(self.rewriter.value, names.INPUT_MESSAGES, messages[:start], [])
        return (
            None
            if head is None or not _are_messages([*head, messages[start]], "user", True)
            else head + messages[start:]
        )

    def offer(self, target: str, value: Any, *origins: Origin) -> None:
        """Fill `target`, unless the emitter or an earlier offer has. `value` may be in a vendor's shape."""
        if value is None or (target in self._filled and not (self._removes_originals and origins)):
            return
        if not (type(value) is str and value and target in _HOLD_TEXT):
            value = self.shaped(target, value)
        if value is not None and target not in self._filled:
            self.keep(target, value)
        if origins and self._removes_originals:
            self.offers.append(Offer(self.dialect, target, value, origins))

    def offer_count(self, target: str, value: Any, key: str) -> None:
        """As `offer`, for any of the counts."""
        if self._removes_originals:
            self.offer(target, as_count(value), key)
        elif target not in self._filled and (count := as_count(value)) is not None:
            self.keep(target, count)

    def revise(self, target: str, value: Any, *origins: Origin) -> None:
        """Replace `target` with a value that completes it."""
        if (value := self.shaped(target, value)) is not None:
            self.keep(target, value)
        if self._removes_originals and origins:
            self.offers.append(Offer(self.dialect, target, value, origins))

    def keep(self, target: str, value: Any) -> None:
        """Set `target` to a value that `shaped` returned."""
        if target == names.INPUT_MESSAGES and target not in self.keys and "developer" in map(_role, value):
            # Readers of the target shape know only four roles.
            value[:] = [each | {"role": "system"} if _role(each) == "developer" else each for each in value]
        self.found[target] = value
        self._filled[target] = 1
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
        """Offer the counts and the cost in a usage block, and complete the span's counts from it."""
        if type(block) is not dict:
            return
        inclusive, reported = usage.token_counts(block)
        for target, number in (inclusive | usage.provider_cost_attributes(block)).items():
            if target not in self._filled:
                self.keep(target, number)
            elif target in KEPT_AS and number != reported.get(target) == self.value(target):
                self.correct(target, int(number))
        self.offer_service_tier("fast" if block.get("speed") == "fast" else block.get("service_tier"))

    def offer_provider(self, name: Any, *origins: Origin) -> None:
        self.offer(
            names.PROVIDER_NAME, providers.conventional(name, providers.address_in(self.get)), *origins
        )

    def offer_service_tier(self, tier: Any) -> None:
        if type(tier) is str and tier not in USUAL_TIERS:
            self.offer(names.SERVICE_TIER, tier)

    def correct(self, target: str, count: int) -> None:
        """Replace the input or the output count, and keep the emitter's."""
        if self.lacks(KEPT_AS[target]):
            self.keep(KEPT_AS[target], self.value(target))
            self.keep(target, count)


def _are_messages(entries: list[Any], usual_role: str, has_parts: bool = False) -> bool:
    """Whether they are fit to write. Each part is given a type, and each message a known role."""
    for message in entries:
        if type(message) is not dict or type(parts := message.get("parts")) is not list:
            return False
        if type(role := message.get("role")) is not str or role not in ROLES:
            message["role"] = usual_role
            with_rest(message, {"role": role})
        if parts:
            message["parts"], has_parts = content_blocks.with_types(parts), True
    return has_parts

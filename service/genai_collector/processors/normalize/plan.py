"""What `normalize` has to do to a record, worked out once for each distinct tuple of attribute keys."""

from functools import partial
from itertools import compress

from ...genai import names
from ...genai.extraction.dialect_set import DialectSet, Step
from ...genai.extraction.keys import Keys
from ...genai.rules.coercion import TYPE_OF
from ...genai.tokens import TokenCheck
from ...otlp import values
from ...util.caching import BoundedCache

MAX_BYTES = 16 << 20
# Roughly what a key costs beyond its text, in the tuple, the counts and a parsed layout.
_BYTES_PER_KEY = 300
_BYTES_PER_PLAN = 2000
_MOST_VARIANTS = 16
_HOLD_MESSAGES = frozenset(names.MESSAGE_ATTRIBUTES)


class Plan:
    __slots__ = (
        "_dialects",
        "_keys_after",
        "_token_check_after",
        "fields",
        "is_typed",
        "keys",
        "lacks_tools",
        "mappings",
        "messages",
        "steps",
        "token_check",
    )

    def __init__(self, keys: tuple[str, ...], dialects: DialectSet) -> None:
        self._dialects = dialects
        self.keys = Keys(keys)
        self.messages = list(compress(enumerate(keys), map(_HOLD_MESSAGES.__contains__, keys)))
        # Which attributes have a fixed type, and for each of those the field of a value of that type.
        self.is_typed = list(map(TYPE_OF.__contains__, keys))
        self.fields = [values.FIELD_OF[TYPE_OF[key]] for key in compress(keys, self.is_typed)]
        self.lacks_tools = names.TOOL_DEFINITIONS not in keys
        self.mappings = dialects.mapping_steps(self.keys)
        self.token_check = TokenCheck.for_keys(keys)
        self._keys_after, self._token_check_after = keys, self.token_check
        # By the scope, and the events that dialects know.
        self.steps: dict[tuple[str, frozenset[str]], tuple[Step, ...]] = {}

    def token_check_after(self, keys: tuple[str, ...]) -> TokenCheck | None:
        """For the keys that a dialect has added to. It mostly adds the same ones."""
        if keys != self._keys_after:
            self._keys_after, self._token_check_after = keys, TokenCheck.for_keys(keys)
        return self._token_check_after

    def work_out_steps(self, variant: tuple[str, frozenset[str]]) -> tuple[Step, ...]:
        if len(self.steps) >= _MOST_VARIANTS:
            self.steps.clear()
        steps = self.steps[variant] = self._dialects.steps(self.keys, *variant)
        return steps


class Plans(BoundedCache[tuple[str, ...], Plan]):
    def __init__(self, dialects: DialectSet) -> None:
        super().__init__(partial(Plan, dialects=dialects), _size_of, MAX_BYTES)


def _size_of(keys: tuple[str, ...]) -> int:
    return _BYTES_PER_PLAN + 2 * sum(map(str.__sizeof__, keys)) + _BYTES_PER_KEY * len(keys)

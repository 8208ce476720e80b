"""What `normalize` has to do to a record, worked out once for each distinct tuple of attribute keys."""

from functools import partial
from itertools import compress

from ...genai import names, tokens
from ...genai.extraction.dialect_set import DialectSet, Step
from ...genai.extraction.keys import Keys
from ...genai.rules.coercion import TYPE_OF
from ...otlp import values
from ...util.caching import BoundedCache

MAX_BYTES = 16 << 20
# Roughly what a key costs beyond its text, in the tuple, the counts and a parsed layout.
_BYTES_PER_KEY = 300
_BYTES_PER_PLAN = 2000
_MOST_VARIANTS = 16
_KNOWN = frozenset({*names.MESSAGE_ATTRIBUTES, *TYPE_OF})


class Plan:
    __slots__ = (
        "_dialects",
        "has_token_parts",
        "keys",
        "lacks_tools",
        "mappings",
        "messages",
        "steps",
        "typed",
    )

    def __init__(self, keys: tuple[str, ...], dialects: DialectSet) -> None:
        self._dialects = dialects
        self.keys = Keys(keys)
        known = list(compress(enumerate(keys), map(_KNOWN.__contains__, keys)))
        self.messages = [(place, key) for place, key in known if key in names.MESSAGE_ATTRIBUTES]
        # Where the attributes are that have a fixed type, each with the field of a value of that type.
        self.typed = [(place, values.FIELD_OF[TYPE_OF[key]]) for place, key in known if key in TYPE_OF]
        self.lacks_tools = names.TOOL_DEFINITIONS not in self.keys
        self.has_token_parts = self.keys.any_of(*tokens.PARTS)
        self.mappings = dialects.mapping_steps(self.keys)
        # By the scope, and the events that dialects know.
        self.steps: dict[tuple[str, frozenset[str]], tuple[Step, ...]] = {}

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

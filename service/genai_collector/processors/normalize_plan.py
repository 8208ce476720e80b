"""What `normalize` has to do to a span, worked out once for each distinct tuple of attribute keys."""

from functools import partial

from ..caching import BoundedCache
from ..genai import names
from ..genai.coercion import TYPE_OF
from ..genai.dialects.keys import Keys
from ..genai.dialects.translator import Translator
from ..otlp import values

MAX_BYTES = 16 << 20
# Roughly what a key costs beyond its text, in the tuple, the counts and a parsed layout.
_BYTES_PER_KEY = 300
_BYTES_PER_PLAN = 2000

_KINDS = {
    str: (values.STRING, "string_value"),
    int: (values.INT, "int_value"),
    float: (values.DOUBLE, "double_value"),
    list: (values.ARRAY, "array_value"),
}


class Plan:
    __slots__ = ("dialects", "events", "keys", "mappings", "messages", "typed")

    def __init__(self, keys: tuple[str, ...], translator: Translator) -> None:
        self.keys = Keys(keys)
        self.messages = [(index, key) for index, key in enumerate(keys) if key in names.MESSAGE_ATTRIBUTES]
        # Each typed attribute's position, and the first byte and field of a value of the right type.
        self.typed = [(index, *_KINDS[TYPE_OF[key]]) for index, key in enumerate(keys) if key in TYPE_OF]
        self.mappings = translator.mapping_steps(self.keys)
        self.dialects = translator.dialect_steps(self.keys)
        self.events = translator.event_steps(self.keys)


class Plans(BoundedCache[tuple[str, ...], Plan]):
    def __init__(self, translator: Translator) -> None:
        super().__init__(partial(Plan, translator=translator), _size_of, MAX_BYTES)


def _size_of(keys: tuple[str, ...]) -> int:
    return _BYTES_PER_PLAN + 2 * sum(map(str.__sizeof__, keys)) + _BYTES_PER_KEY * len(keys)

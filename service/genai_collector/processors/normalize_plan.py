"""What `normalize` has to do to a span, worked out once for each distinct tuple of attribute keys."""

from ..genai import names
from ..genai.coercion import TYPE_OF
from ..genai.dialects.keys import Keys
from ..genai.dialects.translator import Translator
from ..otlp import values

MAX_PLANS = 4096
MAX_BYTES = 16 << 20
# Roughly what a key costs beyond its text, in the tuple, the counts and a parsed layout.
_BYTES_PER_KEY = 400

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


class Plans(dict[tuple[str, ...], Plan]):
    """A cache that starts afresh when it is full, so that a hit costs one lookup and no bookkeeping."""

    def __init__(self, translator: Translator) -> None:
        self._translator = translator
        self._bytes = 0

    def __missing__(self, keys: tuple[str, ...]) -> Plan:
        plan = Plan(keys, self._translator)
        size = 2 * sum(map(len, keys)) + _BYTES_PER_KEY * len(keys)
        if size <= MAX_BYTES // 4:
            if len(self) >= MAX_PLANS or self._bytes + size > MAX_BYTES:
                self.clear()
                self._bytes = 0
            self[keys] = plan
            self._bytes += size
        return plan

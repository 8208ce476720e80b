"""A message attribute as a run of entries, whether it is JSON text or a structured list."""

from itertools import accumulate
from typing import NamedTuple

from ...genai import names
from ...otlp import values
from ...otlp.views_pb2 import Value, ValueList
from ...util import jsonlists
from ...util.jsontext import Unreadable

ATTRIBUTES = (names.INPUT_MESSAGES, names.SYSTEM_INSTRUCTIONS, names.TOOL_DEFINITIONS)
PREFIX = "genai_collector.history."
# By attribute: the keys that say how many of its first entries are left out, and which span has those.
REFERENCE_KEYS = {
    attribute: (f"{PREFIX}{name}.omitted", f"{PREFIX}{name}.span_id")
    for attribute, name in zip(ATTRIBUTES, ("messages", "instructions", "tools"), strict=True)
}


class Entries(NamedTuple):
    data: bytes
    is_text: bool

    @classmethod
    def of(cls, value: Value) -> Entries:
        return (
            cls(value.array_value, False) if value.HasField("array_value") else cls(value.string_value, True)
        )

    def write_to(self, value: Value) -> None:
        setattr(value, "string_value" if self.is_text else "array_value", self.data)

    def ends(self) -> list[int]:
        """Where each entry ends. Raises `Unreadable` if this is no list."""
        if self.is_text:
            return jsonlists.entry_ends(self.data)
        entries = values.entries(Value(array_value=self.data)).values
        ends = list(accumulate(ValueList(values=[entry]).ByteSize() for entry in entries))
        if ends[-1:] != [len(self.data)] and self.data:
            raise Unreadable("wrong_shape")
        return ends

    def after(self, end: int) -> Entries | None:
        data = jsonlists.after(self.data, end) if self.is_text else self.data[end:]
        return None if data is None else Entries(data, self.is_text)

    def behind(self, start: bytes) -> Entries:
        """Undoes `after`."""
        return Entries(
            jsonlists.joined(start, self.data) if self.is_text else start + self.data, self.is_text
        )

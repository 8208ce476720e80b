"""Converts a large OTLP/JSON request a run at a time, which bounds memory and lets other threads run."""

import codecs
import io
from typing import Any

from google.protobuf import message_factory
from google.protobuf.descriptor import Descriptor
from google.protobuf.descriptor import FieldDescriptor as Field

from ...util.jsonscan import Scanner
from . import fields, json_shortcut, json_text, limits, wire
from .json_fields import Table, WrongField, table_of, write_message
from .limits import Tally
from .wire import BadData, varint

NOT_AN_OBJECT = "invalid OTLP/JSON: the document is not an object"

_ITEM_LISTS = {"spans", "log_records", "metrics"}
_ENVELOPE_LISTS = _ITEM_LISTS | {
    f"{owner}_{signal}" for owner in ("resource", "scope") for signal in ("spans", "logs", "metrics")
}


class LargeRequest:
    """Steps into large objects, lists and strings, and gives the runs between them to the usual writers."""

    def __init__(self, body: bytes, faults: set[str]) -> None:
        self._scanner = Scanner(body, len(codecs.BOM_UTF8) * body.startswith(codecs.BOM_UTF8))
        self._faults = faults
        self._output = io.BytesIO()
        self._items = Tally(limits.MAX_ELEMENTS, limits.TOO_MANY_ITEMS)
        self._nested = Tally(limits.MAX_NESTED_ELEMENTS, limits.TOO_MANY_NESTED)

    def convert(self, descriptor: Descriptor) -> bytes:
        if self._scanner.peek() != b"{":
            raise BadData(NOT_AN_OBJECT)
        self._object(descriptor)
        self._scanner.expect(b"")
        return self._output.getvalue()

    def _object(self, descriptor: Any) -> None:
        scanner, table = self._scanner, table_of(descriptor)
        direct = Tally(limits.MAX_ELEMENTS, limits.TOO_MANY_ATTRIBUTES)
        for run in scanner.runs():
            if run:
                self._output.write(write_message(table, self._loads(run)))
                continue
            key = self._loads(scanner.key())
            field = descriptor.fields_by_name.get(key) or descriptor.fields_by_camelcase_name.get(key)
            if not field or key not in table:
                for text in scanner.skip():
                    self._loads(text)
            elif not field.is_repeated or scanner.peek() != b"[":
                self._value(field, key, table, is_entry=False)
            else:
                for entries in scanner.runs():
                    if entries and field.name in _ITEM_LISTS and self._by_shortcut(field, entries):
                        continue
                    if entries:
                        self._count(field, parsed := self._loads(entries), direct)
                        self._output.write(write_message(table, {key: parsed}))
                    else:
                        self._count(field, [None], direct)
                        self._value(field, key, table, is_entry=True)

    def _by_shortcut(self, field: Any, items: bytes) -> bool:
        owner = message_factory.GetMessageClass(field.containing_type)
        data = json_shortcut.decode_message(owner, b'{"%b":%b}' % (field.json_name.encode(), items))
        if data is not None:
            self._items.add(len(fields.entries(fields.parse(data), field.number)))
            self._output.write(data)
        return data is not None

    def _count(self, field: Any, entries: list[Any], direct: Tally) -> None:
        """Refuse early what `validate` would refuse. It has the last word on what is not counted here."""
        if field.name in _ENVELOPE_LISTS:
            self._items.add(_count_items(field, entries))
            self._nested.left = limits.MAX_NESTED_ELEMENTS
        elif field.message_type:
            self._nested.add(len(entries))
            if field.name != "values":
                direct.add(len(entries))

    def _value(self, field: Any, key: str, table: Table, is_entry: bool) -> None:
        scanner, output = self._scanner, self._output
        first, start = scanner.peek(), output.tell()
        if first == b"{" and field.message_type and is_entry == field.is_repeated:
            try:
                self._object(field.message_type)
            except WrongField as error:
                error.path.append(key)
                raise
        elif first == b'"' and field.type == Field.TYPE_STRING and is_entry == field.is_repeated:
            for piece in scanner.string():
                output.write(self._loads(b'"%b"' % piece).encode())
        elif first in (b"{", b"["):
            raise WrongField(key, table[key][1])
        else:
            value = (
                "".join(map(self._loads, scanner.skip())) if first == b'"' else self._loads(scanner.scalar())
            )
            output.write(write_message(table, {key: [value] if is_entry else value}))
            return
        self._insert(start, varint(field.number << 3 | wire.DELIMITED) + varint(output.tell() - start))

    def _insert(self, position: int, head: bytes) -> None:
        end = self._output.tell()
        self._output.write(head)
        with self._output.getbuffer() as view:
            view[position + len(head) :] = view[position:end]
            view[position : position + len(head)] = head

    def _loads(self, text: bytes) -> Any:
        return json_text.loads(text, self._faults)


def _count_items(field: Any, entries: list[Any]) -> int:
    """The entries of a list of resources, scopes or items, and those of such lists in them."""
    count = len(entries)
    for inner in field.message_type.fields:
        if inner.name in _ENVELOPE_LISTS:
            for entry in entries:
                found = type(entry) is dict and (entry.get(inner.json_name) or entry.get(inner.name))
                if type(found) is list:
                    count += _count_items(inner, found)
    return count

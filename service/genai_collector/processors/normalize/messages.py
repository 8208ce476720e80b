"""Runs the rules on one message attribute, whether it is JSON text or a structured value."""

from collections.abc import Callable
from typing import Any

from ...genai import names, parts
from ...genai.rules import repeated
from ...genai.rules.rewriter import Rewriter
from ...otlp import values
from ...otlp.record import Record
from ...otlp.views_pb2 import Value
from ...util.caching import BoundedCache
from ...util.jsontext import Unreadable

_MAX_REMEMBERED_SIZE = 32 << 10
# The shortcut goes through less as quickly as it could be looked up.
_SHORTEST_RECALLED = 8 << 10
_REMEMBERED_BYTES = 4 << 20
_TOOL_PAYLOADS = {kind: parts.PAYLOAD_OF[kind] for kind in (*parts.CALLS, *parts.RESPONSES)}
_BESIDE_A_PAYLOAD = frozenset({"type", "id", "name"})


class MessageRewriter:
    def __init__(
        self, rewriter: Rewriter, strips_payloads: bool, on_unreadable: Callable[[str], None]
    ) -> None:
        self._on_unreadable = on_unreadable
        self._rewriter = rewriter
        self._asker = object()
        self._strips_payloads = strips_payloads
        # An application offers the same tools on call after call. Each is held as it came and rewritten.
        self._tools = BoundedCache(self._rewrite_tools, lambda tools: 3 * len(tools[1]), _REMEMBERED_BYTES)

    def rewrite(self, record: Record, places: list[tuple[int, str]], fired: list[str]) -> None:
        """Edit the attributes at `places`, and append the rules that did so to `fired`."""
        attributes = record.attributes
        for index, key in places:
            value = attributes[index].value
            text = value.string_value
            try:
                if (
                    key == names.TOOL_DEFINITIONS
                    and 0 < len(held := text or value.array_value) <= _MAX_REMEMBERED_SIZE
                ):
                    rewritten, applied = self._tools[bool(text), held]
                    if applied:
                        setattr(value, "string_value" if text else "array_value", rewritten)
                        fired += applied
                elif not text and not value.HasField("string_value"):
                    self._rewrite_structured(key, value, fired)
                else:
                    if (
                        len(text) >= _SHORTEST_RECALLED
                        and key == names.INPUT_MESSAGES
                        and (recall := record.recall(self._asker, text))
                    ):
                        rewritten = repeated.rewrite(self._rewriter, recall, fired)
                    else:
                        rewritten = self._rewriter.text(key, text, fired)
                    if rewritten is not text:
                        text, recall = b"", None
                        value.string_value = rewritten
            except Unreadable as error:
                self._on_unreadable(error.reason)

    def _rewrite_tools(self, tools: tuple[bool, bytes]) -> tuple[bytes, list[str]]:
        (is_text, held), fired = tools, list[str]()
        if is_text:
            return self._rewriter.text(names.TOOL_DEFINITIONS, held, fired), fired
        self._rewrite_structured(names.TOOL_DEFINITIONS, value := Value(array_value=held), fired)
        return value.array_value, fired

    def _rewrite_structured(self, key: str, value: Value, fired: list[str]) -> None:
        applied: list[str] = []
        skips_payloads = key in (names.INPUT_MESSAGES, names.OUTPUT_MESSAGES) and not self._strips_payloads
        try:
            rewritten = self._rewriter.value(
                key, _each(value, _message) if skips_payloads else values.read(value), applied
            )
            if applied:
                values.write(value, rewritten)
        except RecursionError:
            raise Unreadable("too_deep") from None
        fired += applied


def _each(value: Value, read_object: Callable[[list[Any]], Any]) -> Any:
    """Read a list, with `read_object` for the members of the objects in it."""
    if not value.HasField("array_value"):
        return values.read(value)
    return [
        read_object(values.members(entry).values[:]) if entry.HasField("kvlist_value") else values.read(entry)
        for entry in values.entries(value).values[:]
    ]


def _message(members: list[Any]) -> dict[str, Any]:
    return {
        (key := member.key): _each(member.value, _part) if key == "parts" else values.read(member.value)
        for member in members
    }


def _part(members: list[Any]) -> dict[str, Any]:
    """A tool's arguments or result stay encoded: they are most of the work, and no rule looks inside."""
    part = {member.key: member.value for member in members}
    payload_key = _TOOL_PAYLOADS.get(part["type"].string_value.decode()) if "type" in part else None
    is_plain = payload_key is not None and part.keys() - _BESIDE_A_PAYLOAD == {payload_key}
    return {
        key: value
        if is_plain and key == payload_key and values.type_of(value)
        else value.string_value.decode() or values.read(value)
        for key, value in part.items()
    }

"""Runs the rules on a message attribute that is a structured OTLP value."""

from functools import partial
from typing import Any

from ..caching import BoundedCache
from ..genai import names
from ..genai.jsontext import Unreadable
from ..genai.rewriter import MAX_REMEMBERED_SIZE, REMEMBERED_BYTES, Rewriter, size_when_remembered
from ..otlp import values
from ..otlp.views_pb2 import MemberList, Value, ValueList

_PAYLOAD_OF = {"tool_call": "arguments", "tool_call_response": "response"}
_BESIDE_A_PAYLOAD = frozenset({"type", "id", "name"})


class StructuredRewriter:
    def __init__(self, rewriter: Rewriter, strips_payloads: bool) -> None:
        self._rewriter = rewriter
        self._strips_payloads = strips_payloads
        # An application offers the same tools on call after call.
        self._remembered = BoundedCache(
            partial(self._rewrite, names.TOOL_DEFINITIONS), size_when_remembered, REMEMBERED_BYTES
        )

    def rewrite(self, key: str, encoded: bytes) -> tuple[bytes, list[str]]:
        """The new value, and the rules that fired. Raises `Unreadable`."""
        is_remembered = key == names.TOOL_DEFINITIONS and len(encoded) <= MAX_REMEMBERED_SIZE
        return self._remembered[encoded] if is_remembered else self._rewrite(key, encoded)

    def _rewrite(self, key: str, encoded: bytes) -> tuple[bytes, list[str]]:
        fired: list[str] = []
        holds_messages = key in (names.INPUT_MESSAGES, names.OUTPUT_MESSAGES)
        try:
            whole = Value.FromString(encoded)
            value = (
                _each(whole, _message) if holds_messages and not self._strips_payloads else values.read(whole)
            )
            rewritten = self._rewriter.value(key, value, fired)
            return values.encode(rewritten) if fired else encoded, fired
        except RecursionError:
            raise Unreadable("too_deep") from None


def _each(value: Value, read_object: Any) -> Any:
    """Read a list, with `read_object` for the members of the objects in it."""
    if not (entries := value.array_value):
        return values.read(value)
    return [
        read_object(MemberList.FromString(members).values[:])
        if (members := entry.kvlist_value)
        else values.read(entry)
        for entry in ValueList.FromString(entries).values[:]
    ]


def _message(members: list[Any]) -> dict[str, Any]:
    return {
        (key := member.key): _each(member.value, _part) if key == "parts" else values.read(member.value)
        for member in members
    }


def _part(members: list[Any]) -> dict[str, Any]:
    """A tool's arguments or result stay encoded: they are most of the work, and no rule looks inside."""
    part = {member.key: member.value for member in members}
    payload_key = _PAYLOAD_OF.get(part["type"].string_value) if "type" in part else None
    is_plain = payload_key is not None and part.keys() - _BESIDE_A_PAYLOAD == {payload_key}
    return {
        key: values.Encoded(value.SerializeToString())
        if is_plain and key == payload_key and value.WhichOneof("kind")
        else value.string_value or values.read(value)
        for key, value in part.items()
    }

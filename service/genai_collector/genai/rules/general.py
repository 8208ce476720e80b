"""The rules that bring a parsed attribute to the target shape.

Input is never edited: messages, parts and tools are built anew, and payloads are moved, not copied. Each
change appends its rule's name to `fired`, so an empty list means that the value can keep its bytes.
"""

import re
from collections.abc import Container
from itertools import groupby
from typing import Any, Literal

from ...util import jsontext
from ...util.jsontext import Unreadable
from .. import names
from ..parts import FIELDS, MEDIA, PAYLOAD_OF
from ..vendors import chat_messages, content_blocks, tools
from ..vendors.fields import dig
from .spelling import SPELLINGS, SpellingName

NullScope = Literal["envelope", "all"]

NULLS = "nulls"
REPAIRED = "shape_mended"
FLAT_MESSAGE = "flat_message"
VENDOR_BLOCK = "vendor_block"
VENDOR_TOOL = "vendor_tool"
RESULTS_SPLIT = "tool_results_split"

PAYLOADS = frozenset({*PAYLOAD_OF.values(), "result", "parameters"})
# These hold JSON Schemas, where `"default": null` means something.
_MESSAGE_PAYLOADS = PAYLOADS.union(tools.OFFER_FIELDS)
_NEVER_MEDIA = frozenset(FIELDS).difference(MEDIA)
_TOOL_NAME = re.compile(r"[\w.:-]{1,128}")
_TOOL_PAYLOADS = PAYLOADS.union(tools.SCHEMA_FIELDS, ("output_schema", "outputSchema"))
# The start of JSON that was cut or written as a Python repr, or a placeholder such as [REDACTED].
_NOT_PROSE = re.compile(r"""\s*(?:\[\s*(?:[\[{"']|\Z)|\{\s*(?:["']|\Z)|"\s*[\[{]|\[[^\]]*\]\s*\Z|\Z)""")


class Rules:
    def __init__(
        self,
        spelling: SpellingName = "canonical",
        strip_nulls: NullScope = "envelope",
        splits_results: bool = False,
    ) -> None:
        self.splits_results = splits_results
        self.spelling = SPELLINGS[spelling]
        self.strips_payloads = strip_nulls == "all"

    def apply(self, attribute: str, value: Any, fired: list[str]) -> list[Any]:
        """Return `value` in the shape that `attribute` should have, or raise `Unreadable`."""
        if attribute == names.SYSTEM_INSTRUCTIONS:
            rewrite = self._instruction
        else:
            rewrite = self._tool if attribute == names.TOOL_DEFINITIONS else self._message
        rewritten: list[Any] = []
        for entry in value if type(value) is list else _entries(attribute, value, fired):
            if entry is None:
                fired.append(NULLS)
            else:
                rewritten += rewrite(entry, fired)
        return rewritten

    def _message(self, entry: Any, fired: list[str]) -> list[Any]:
        if type(entry) is not dict and type(entry := _decoded(entry, fired)) is not dict:
            return [entry]
        role, parts = entry.get("role"), entry.get("parts")
        if len(entry) == 2 and type(parts) is list and type(role) is str and role in chat_messages.ROLES:
            message = entry.copy()
        elif type(parts := (message := self._envelope(entry, fired)).get("parts")) is not list:
            return [message]
        message["parts"] = self._parts(parts, fired)
        if self.splits_results and (split := _with_results_apart(message)) != [message]:
            fired.append(RESULTS_SPLIT)
            return split
        return [message]

    def _envelope(self, entry: dict[str, Any], fired: list[str]) -> dict[str, Any]:
        """A copy of a message, with the rules applied to everything but its parts."""
        if entry.get("parts", ()) is None:
            entry = chat_messages.convert(entry) or {**entry, "parts": []}
            fired.append(NULLS)
        elif converted := chat_messages.convert(entry):
            entry = converted
            fired.append(FLAT_MESSAGE)
        return self._without_nulls(entry, fired, _MESSAGE_PAYLOADS, "parts")

    def _instruction(self, entry: Any, fired: list[str]) -> list[Any]:
        return self._parts([_decoded(entry, fired, required="type")], fired)

    def _tool(self, entry: Any, fired: list[str]) -> list[Any]:
        if type(entry) is not dict and type(entry := _decoded(entry, fired)) is not dict:
            if type(entry) is str and _TOOL_NAME.fullmatch(entry):
                fired.append(REPAIRED)
                return [{"name": entry}]
            return [] if entry is None else [entry]
        if (converted := tools.convert(entry)) is not None:
            fired.append(VENDOR_TOOL)
            return [new for tool in converted for new in self._tool(tool, fired)]
        return [self._without_nulls(entry, fired, _TOOL_PAYLOADS)]

    def _parts(self, entries: list[Any], fired: list[str]) -> list[Any]:
        parts: list[Any] = []
        for entry in entries:
            if type(entry) is dict:
                if len(entry) == 2 and entry.get("type") == "text" and type(entry.get("content")) is str:
                    parts.append(entry.copy())
                elif converted := content_blocks.convert(entry):
                    fired.append(VENDOR_BLOCK)
                    parts += self._parts(converted, fired)
                else:
                    parts.append(self._part(entry, fired))
            elif entry is None:
                fired.append(NULLS)
            elif type(entry) is str:
                fired.append(REPAIRED)
                parts.append({"type": "text", "content": entry})
            else:
                parts.append(entry)
        return parts

    def _part(self, entry: dict[str, Any], fired: list[str]) -> dict[str, Any]:
        kind = entry.get("type")
        if type(kind) is not str:
            return self._without_nulls(entry, fired, payloads=entry)
        if kind == "tool_call_response" and "result" in entry and "response" not in entry:
            entry = {"response" if key == "result" else key: value for key, value in entry.items()}
            fired.append(REPAIRED)
        part = self._without_nulls(entry, fired, PAYLOADS if kind in FIELDS else entry)
        if kind == self.spelling.foreign_thinking:
            part["type"] = self.spelling.thinking
            fired.append(self.spelling.thinking_rule)
        elif kind not in _NEVER_MEDIA and (rule := self.spelling.respell_media(part)):
            fired.append(rule)
        return part

    def _without_nulls(
        self, entry: dict[str, Any], fired: list[str], payloads: Container[str], handled: str | None = None
    ) -> dict[str, Any]:
        kept = entry.copy()
        for key, value in entry.items():
            if type(value) is str:
                continue
            if value is None:
                # The tool returned it, and readers reject a tool response without the key.
                if key != "response" or self.strips_payloads or entry.get("type") != "tool_call_response":
                    fired.append(NULLS)
                    del kept[key]
            elif key != handled and (self.strips_payloads or key not in payloads):
                kept[key] = without_null_members(value, fired)
        return kept


def _with_results_apart(message: dict[str, Any]) -> list[dict[str, Any]]:
    """The other parts stay in order, in messages of the original role, of which the first has the other fields."""
    split: list[dict[str, Any]] = []
    rest = {key: value for key, value in message.items() if key not in ("role", "parts")}
    for is_result, parts in groupby(message["parts"], lambda part: dig(part, "type") == "tool_call_response"):
        if is_result:
            split += ({"role": "tool", "parts": [part]} for part in parts)
        else:
            split.append({"role": message.get("role"), "parts": list(parts)})
    if not any(each["role"] == "tool" for each in split):
        return [message]
    next((each for each in split if each["role"] != "tool"), split[0]).update(rest)
    return split


def without_null_members(value: Any, fired: list[str]) -> Any:
    """Drop null members at any depth. List items keep their place, and a value with none is not copied."""
    before = len(fired)
    stripped: Any = value
    # Loops, because a comprehension would halve the depth that fits on the stack.
    if type(value) is dict:
        stripped = {}
        for key, member in value.items():
            if member is None:
                fired.append(NULLS)
            else:
                stripped[key] = without_null_members(member, fired)
    elif type(value) is list:
        stripped = []
        for member in value:
            stripped.append(without_null_members(member, fired))
    return stripped if len(fired) > before else value


def parse(attribute: str, text: str | bytes) -> Any:
    """Parse an attribute's text. Prose given as system instructions is read as a list of that one string."""
    try:
        value = jsontext.loads(text)
    except Unreadable:
        if attribute != names.SYSTEM_INSTRUCTIONS:
            raise
        prose = text if isinstance(text, str) else text.decode(errors="replace")
        if _NOT_PROSE.match(prose):
            raise
        return [prose]
    if attribute == names.SYSTEM_INSTRUCTIONS and isinstance(value, int | float):
        return [text if isinstance(text, str) else text.decode()]
    return value


def _entries(attribute: str, value: Any, fired: list[str]) -> list[Any]:
    while type(value) is str:
        value = parse(attribute, value)
    if type(value) is dict and not value.keys().isdisjoint(_identifying_keys(attribute)):
        value = [value]
    if type(value) is not list:
        raise Unreadable("wrong_shape")
    fired.append(REPAIRED)
    return value


def _identifying_keys(attribute: str) -> tuple[str, ...]:
    if attribute == names.SYSTEM_INSTRUCTIONS:
        return ("type",)
    return ("name", "type") if attribute == names.TOOL_DEFINITIONS else ("role", "parts")


def _decoded(entry: Any, fired: list[str], required: str | None = None) -> Any:
    """The object that a string entry encodes; anything else as it is."""
    if type(entry) is not str or not entry.lstrip().startswith("{"):
        return entry
    try:
        decoded = jsontext.loads(entry)
    except Unreadable:
        return entry
    if required and required not in decoded:
        return entry
    fired.append(REPAIRED)
    return decoded

"""Steps that several dialects take on their way to a list of messages."""

import re
from contextlib import suppress
from typing import Any

from ...util import jsontext, reprs
from ...util.jsontext import Unreadable
from ..parts import FIELDS
from ..vendors import chat_messages, content_blocks, frameworks
from ..vendors.chat_messages import ROLES
from ..vendors.fields import Fields, objects

_DUMP = re.compile(
    r"""\s*+(?:[\[{][\s\[{]*+(?:["'\]}]|[A-Z][\w.]{0,80}\()|<[\w.]++ object |\w++=['"<]|\[object )"""
)
_OBJECT_REPR = re.compile(r"[A-Z][\w.]{0,80}\(\s*+\w+=")


def parsed_or_text(value: Any) -> Any:
    """The list or object that a string encodes; anything else as it is."""
    if type(value) is str and value.startswith(("[", "{")):
        try:
            return jsontext.loads(value)
        except Unreadable:
            return value
    return value


def undumped(value: Any) -> Any:
    """Like `parsed_or_text`, also for a Python repr. Not for a text that someone wrote."""
    if type(value) is str and type(value := parsed_or_text(value)) is str and is_dump(value):
        with suppress(Unreadable):
            return reprs.loads(value)
    return value


def is_dump(text: str) -> bool:
    """Whether a text is data, whole or cut, or a Python object's description of itself."""
    return bool(_DUMP.match(text) or _OBJECT_REPR.match(text))


def blocks_or_text(content: Any) -> Any:
    """The blocks that a string encodes. Other JSON is something that the user or the model wrote."""
    if type(content) is str and content.startswith("[{"):
        entries = parsed_or_text(content)
        typed = [entry for entry in objects(entries) if type(entry.get("type")) is str]
        if len(typed) == len(entries) and any(map(content_blocks.convert, typed)):
            return entries
    return content


def with_role(message: Fields, default: str) -> Fields:
    """Supply the role where the SDK's limit on attributes dropped it."""
    if not message.get("role"):
        if "tool_call_id" in message:
            default = "tool"
        elif "tool_calls" in message or "function_call" in message:
            default = "assistant"
        message["role"] = default
    return message


def as_message(entry: Any) -> Fields | None:
    """A message of any vendor or framework, with parts; None for anything else."""
    if type(entry) is not dict and type(entry := _as_object(entry)) is not dict:
        return None
    entry = frameworks.message(entry) or entry
    message = chat_messages.convert(entry) or entry
    return message if type(message.get("parts")) is list else None


def _as_object(entry: Any) -> Any:
    is_pair = type(entry) is list and len(entry) == 2 and type(entry[0]) is str
    if is_pair and chat_messages.role_of(entry[0]) in ROLES:
        return {"role": entry[0], "content": entry[1]}  # LangChain takes pairs.
    return undumped(entry)


def with_parts(entry: Any, role: str) -> Fields:
    """`entry` as a message with parts. What is no message becomes the one part of a message from `role`."""
    if type(entry) is dict and (message := as_message(entry)):
        return message if message.get("role") else {**message, "role": role}
    return {"role": role, "parts": [content_blocks.with_type(entry)]}


def as_messages(entries: list[Any], role: str = "") -> list[Fields]:
    """Empty unless each entry is a message. With `role`, prose and blocks are that role's; a dump never is."""
    messages: list[Fields] = []
    for entry in entries:
        if message := as_message(entry):
            messages.append(message if message.get("role") else {**message, "role": role or "user"})
        elif role and (
            not is_dump(entry) if type(entry) is str else type(entry) is dict and _is_block(entry)
        ):
            messages.append({"role": role, "parts": [entry]})
        elif entry is not None:
            return []
    return messages


def _is_block(entry: Fields) -> bool:
    return (type(entry.get("type")) is str and entry["type"] in FIELDS) or bool(content_blocks.convert(entry))


def as_one_answer(entries: list[Any]) -> list[Fields]:
    """The Responses API lists the pieces of one answer as separate items."""
    parts = [part for entry in entries for part in with_parts(entry, "assistant")["parts"]]
    return [{"role": "assistant", "parts": parts}] if parts else []


def latest_answer(messages: list[Fields]) -> list[Fields]:
    """A framework may return its whole history, which ends in the answer."""
    start = len(messages)
    while start and messages[start - 1]["role"] == "assistant":
        start -= 1
    return messages[start:]

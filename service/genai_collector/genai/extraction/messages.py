"""Steps that several dialects take on their way to a list of messages."""

from typing import Any

from ...util import jsontext
from ...util.jsontext import Unreadable
from ..vendors import chat_messages, content_blocks
from ..vendors.fields import Fields, objects


def parsed_or_text(value: Any) -> Any:
    """The list or object that a string encodes; anything else as it is."""
    if type(value) is str and value.startswith(("[", "{")):
        try:
            return jsontext.loads(value)
        except Unreadable:
            pass
    return value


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


def with_parts(entry: Any, role: str) -> Fields:
    """`entry` as a message with parts. What is no message becomes the one part of a message from `role`."""
    if type(entry) is dict:
        if converted := chat_messages.convert(entry):
            return converted
        if type(entry.get("parts")) is list:
            return entry if entry.get("role") else {**entry, "role": role}
        if str(entry.get("type")).endswith("_call"):
            role = "assistant"
        elif str(entry.get("type")).endswith("_output"):
            role = "tool"
    return {"role": role, "parts": [entry]}


def as_one_answer(entries: list[Any]) -> list[Fields]:
    """The Responses API lists the pieces of one answer as separate items."""
    parts = [part for entry in entries for part in with_parts(entry, "assistant")["parts"]]
    return [{"role": "assistant", "parts": parts}] if parts else []


def from_text(value: Any, role: str) -> Any:
    """Messages from a value that holds either their JSON or the plain text of one."""
    if type(value) is str and value and not value.lstrip().startswith(("[", "{")):
        return [{"role": role, "content": value}]
    return value

"""The conventions' older events, of which each holds one message."""

from typing import Any

from .. import names
from ..vendors import chat_messages
from ..vendors.fields import Fields
from .extraction import Extraction, Origin
from .messages import parsed_or_text
from .source import Source

CHOICE = "gen_ai.choice"
ROLE_OF = {
    **{f"gen_ai.{role}.message": role for role in ("system", "developer", "user", "assistant", "tool")},
    CHOICE: "assistant",
}
FIELDS = ("role", "content", "message", "tool_calls", "id", "name", "finish_reason")


def fields_of(event: Source) -> Fields:
    """What a span event or a log record says in its attributes."""
    return {key: event.get(key) for key in FIELDS if key in event}


def message(name: str, body: Any) -> Fields:
    """The flat message of the event `name`."""
    fields = chat_messages.from_choice(body if type(body) is dict else {"content": body}, ROLE_OF[name])
    if "tool_calls" in fields:
        calls = parsed_or_text(fields["tool_calls"])
        fields["tool_calls"] = list(map(parsed_or_text, calls)) if type(calls) is list else calls
    # With content capture off there is only an id, and the result is unknown rather than empty.
    if name == "gen_ai.tool.message" and "id" in fields and fields.get("content") is not None:
        fields.setdefault("tool_call_id", fields.pop("id"))
    return fields


class Conversation:
    """Gathers messages from the events of one span."""

    def __init__(self) -> None:
        self._messages: tuple[list[Any], list[Any]] = ([], [])
        self._origins: tuple[list[Origin], list[Origin]] = ([], [])

    def add(self, is_output: bool, messages: list[Any], *origins: Origin) -> None:
        self._messages[is_output].extend(messages)
        self._origins[is_output].extend(origins)

    def offer(self, extraction: Extraction) -> None:
        extraction.offer(names.INPUT_MESSAGES, self._messages[False] or None, *self._origins[False])
        if self._messages[True]:
            extraction.offer_output(self._messages[True], *self._origins[True])

"""Messages whose emitter wrote a whole list of blocks, or of messages, as the text of one part.

A user may write such a text too, so only the dialects of those emitters ask for this.
"""

from typing import Any

from .. import names
from ..vendors import content_blocks
from ..vendors.fields import Fields, objects
from .extraction import Extraction
from .messages import as_messages, undumped


def unpack(extraction: Extraction) -> None:
    text = extraction.source.text(names.INPUT_MESSAGES) or b""
    if not any(start in text for start in (b'"[{\\"', b"\"{'", b'"tool"')):
        return
    messages = extraction.value(names.INPUT_MESSAGES)
    unpacked = [new for message in objects(messages) for new in _unpacked(message)]
    if unpacked != messages:
        extraction.revise(names.INPUT_MESSAGES, unpacked)


def _unpacked(message: Fields) -> list[Fields]:
    parts = message.get("parts")
    if type(parts) is not list:
        return [message]
    contents = [
        part.get("content") if type(part) is dict and part.get("type") == "text" else None for part in parts
    ]
    if message.get("role") == "tool":
        is_text = len(parts) == 1 and contents[0] is not None
        return [
            message | {"parts": [{"type": "tool_call_response", "response": contents[0]}]}
            if is_text
            else message
        ]
    dumps = list(map(undumped, contents))
    if len(parts) == 1 and type(dumps[0]) is list and (messages := as_messages(objects(dumps[0]))):
        return messages
    return [
        message
        | {"parts": [new for part, dump in zip(parts, dumps, strict=True) for new in _blocks(dump) or [part]]}
    ]


def _blocks(dump: Any) -> list[Any]:
    blocks = dump if type(dump) is list else [dump]
    return (
        blocks
        if all(type(block) is dict and "type" in block and content_blocks.convert(block) for block in blocks)
        else []
    )

"""Converts only the input messages that a call adds to its trace's history."""

from collections.abc import Callable
from typing import Any

import msgspec

from ...util import jsonlists, jsontext
from ...util.density import DENSE
from ...util.jsontext import Unreadable
from ...util.recall import SHORTEST
from .. import names
from ..vendors.fields import Fields
from .extraction import Extraction
from .keys import Indexed, Layout

_members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_CONVERSATIONS = ("messages", "contents", "input")
_OTHER_PLACES = ("role", "body", "request", "json_data", "prompt", "kwargs", "args")
_FEWEST_ENTRIES = 6
_MESSAGE_BYTES = 900


def spread_messages(
    extraction: Extraction,
    indexed: Indexed,
    convert: Callable[[list[Layout]], list[Fields]],
    can_part: Callable[[int], bool] = bool,
) -> list[Fields]:
    """`convert(indexed.entries)`. `can_part` says if an entry converts the same without those before it."""
    if len(indexed.entries) < _FEWEST_ENTRIES:
        return convert(indexed.entries)
    encoded = extraction.source.encoded(indexed.keys)
    text = b"".join(encoded)
    if not (recall := extraction.source.recall((extraction.rewriter, indexed.keys[0]), text)):
        return convert(indexed.entries)
    count, earlier = 0, []
    if prefix := recall.start():
        known, key_count, messages = prefix.value
        if known < len(indexed.entries) and indexed.ends[known - 1] == key_count and can_part(known):
            count, earlier = known, messages
    if not (messages := _finished(extraction, earlier, convert(indexed.entries[count:]))):
        return convert(indexed.entries)
    recall.remember((len(indexed.entries), len(encoded), messages), _weight(text, messages), len(text))
    return messages.copy()


def request_in(extraction: Extraction, key: str, read: Callable[[Any], Any]) -> Any:
    """What `read` makes of a request or a list of messages in JSON. None if there is nothing to gain.

    Its result has `messages`, and is given the new ones alone.
    """
    text = extraction.source.text(key) or b""
    if len(text) < SHORTEST or not (recall := extraction.source.recall((extraction.rewriter, key), text)):
        return None
    if not (found := _conversation_in(text)):
        return None
    name, listed, others = found
    recall = recall.about(listed)
    earlier, rest = recall.earlier_list() or ([], listed)
    try:
        entries, dump = jsontext.loads(rest), jsontext.loads(jsontext.dumps(others))
    except Unreadable:
        return None
    if not all(type(entry) is dict for entry in entries):
        return None
    request = read(dump | {name: entries} if name else entries)
    if not (messages := _finished(extraction, earlier, request.messages)):
        return None
    recall.remember(messages, _weight(listed, messages))
    return request._replace(messages=messages.copy())


def _conversation_in(text: bytes) -> tuple[str, bytes, dict[str, msgspec.Raw]] | None:
    """The key of the list, the list, and the request's other members. A bare list has no key."""
    if text.startswith(b"["):
        return "", text, {}
    try:
        members = _members(text) if text.startswith(b"{") and not jsontext.is_crowded(text, DENSE) else {}
    except (ValueError, RecursionError):
        return None
    # With `input` for a key, any other of these might be read in its place.
    rivals = ("role",) if "messages" in members or "contents" in members else _OTHER_PLACES
    name = next(filter(members.__contains__, _CONVERSATIONS), None)
    if not name or not members.keys().isdisjoint(rivals):
        return None
    listed = bytes(members.pop(name))
    return (name, listed, members) if listed.startswith(b"[") and not jsonlists.is_empty(listed) else None


def _finished(extraction: Extraction, earlier: list[Fields], new: list[Fields]) -> list[Fields] | None:
    if not (shaped := extraction.shaped(names.INPUT_MESSAGES, new)):
        return None
    messages: list[Fields] = earlier + shaped
    extraction.finished.update(zip(map(id, messages), messages, strict=True))
    return messages


def _weight(text: bytes, messages: list[Fields]) -> int:
    return 2 * len(text) + _MESSAGE_BYTES * len(messages)

"""Converts only the input messages that a call adds to its trace's history, and its tools only if they change."""

from collections.abc import Callable
from typing import Any

import msgspec

from ...util import jsonlists, jsontext
from ...util.jsontext import Unreadable
from ...util.recall import SHORTEST
from .. import names
from ..rules.rewriter import is_crowded
from ..vendors.fields import Fields, objects
from .extraction import Extraction, Finished
from .keys import Indexed, Layout

_members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_CONVERSATIONS = ("messages", "contents", "input")
_OTHER_PLACES = ("role", "body", "request", "json_data", "prompt", "kwargs", "args")
_FEWEST_ENTRIES = 6
_FEWEST_TOOLS = 4
_ENTRY_BYTES = 900
_NOTHING = Finished([], {})


def spread_messages(
    extraction: Extraction,
    indexed: Indexed,
    convert: Callable[[list[Layout]], list[Fields]],
    can_part: Callable[[int], bool] = bool,
) -> list[Fields]:
    """`convert(indexed.entries)`. `can_part` says if an entry converts the same without those before it."""
    if indexed.count < _FEWEST_ENTRIES:
        return convert(indexed.entries)
    encoded = extraction.source.encoded(indexed.keys)
    text = b"".join(encoded)
    if not (recall := extraction.source.recall((extraction.rewriter, indexed.keys[0]), text)):
        return convert(indexed.entries)
    count, earlier = 0, _NOTHING
    if prefix := recall.start():
        known, key_count, messages = prefix.value
        if known < indexed.count and indexed.ends[known - 1] == key_count and can_part(known):
            count, earlier = known, messages
    if not (
        messages := _finished(extraction, names.INPUT_MESSAGES, earlier, convert(indexed.entries[count:]))
    ):
        return convert(indexed.entries)
    recall.remember((indexed.count, len(encoded), messages), _weight(text, messages), len(text))
    return extraction.adopt(messages)


def offer_spread_tools(
    extraction: Extraction,
    prefix: str,
    read: Callable[[Extraction, list[Layout]], tuple[list[Any], list[str]]],
) -> None:
    """`read` gives the tools under `prefix`, and the keys that say nothing beyond them."""
    indexed, recall = extraction.keys.indexed(prefix), None
    if not indexed.count or not extraction.wants(names.TOOL_DEFINITIONS):
        return
    if indexed.count >= _FEWEST_TOOLS:
        text = b"".join(extraction.source.encoded(indexed.keys))
        recall = extraction.source.recall((extraction.rewriter, prefix), text)
    if recall and (earlier := recall.whole()):
        tools, origins = extraction.adopt(earlier.value[0]), earlier.value[1]
    else:
        tools, origins = read(extraction, indexed.entries)
        # What is unreadable has to be counted on every call.
        if (
            recall
            and not extraction.unreadable
            and (finished := _finished(extraction, names.TOOL_DEFINITIONS, _NOTHING, tools))
        ):
            recall.remember((finished, origins), _weight(text, finished), len(text))
            tools = extraction.adopt(finished)
    extraction.offer(names.TOOL_DEFINITIONS, tools, *origins)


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
    earlier, rest = recall.earlier_list() or (_NOTHING, listed)
    try:
        entries, dump = jsontext.loads(rest), jsontext.loads(jsontext.dumps(others))
    except Unreadable:
        return None
    if not all(type(entry) is dict for entry in entries):
        return None
    request = read(dump | {name: entries} if name else entries)
    if not (messages := _finished(extraction, names.INPUT_MESSAGES, earlier, request.messages)):
        return None
    recall.remember(messages, _weight(listed, messages))
    return request._replace(messages=extraction.adopt(messages))


def _conversation_in(text: bytes) -> tuple[str, bytes, dict[str, msgspec.Raw]] | None:
    """The key of the list, the list, and the request's other members. A bare list has no key."""
    if text.startswith(b"["):
        return "", text, {}
    try:
        members = _members(text) if text.startswith(b"{") and not is_crowded(text) else {}
    except ValueError, RecursionError:
        return None
    # With `input` for a key, any other of these might be read in its place.
    rivals = ("role",) if "messages" in members or "contents" in members else _OTHER_PLACES
    name = next(filter(members.__contains__, _CONVERSATIONS), None)
    if not name or not members.keys().isdisjoint(rivals):
        return None
    listed = bytes(members.pop(name))
    return (name, listed, members) if listed.startswith(b"[") and not jsonlists.is_empty(listed) else None


def _finished(extraction: Extraction, target: str, earlier: Finished, new: list[Any]) -> Finished | None:
    if not (shaped := extraction.shaped(target, new)) or len(objects(shaped)) < len(shaped):
        return None
    texts = {id(entry): msgspec.Raw(jsontext.dumps(entry)) for entry in shaped}
    return Finished(earlier.entries + shaped, earlier.texts | texts)


def _weight(source: bytes, finished: Finished) -> int:
    return 3 * len(source) + _ENTRY_BYTES * len(finished.entries)

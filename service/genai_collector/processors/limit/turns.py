"""In what order the messages of a conversation can go, with tool calls and their results kept in pairs."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from msgspec import Raw

from ...genai.parts import CALLS, RESPONSES
from .shrink import parsed

# The positions of messages that go or stay together.
type Unit = list[int]

_CALLS = (*CALLS, "tool_use", "tool-call")
_RESULTS = (*RESPONSES, "tool_result", "tool-result")
_ROLES = ("system", "developer", "user", "assistant", "tool", "function")
_LABELS: dict[str | bytes, str] = {
    spelled: label for label in (*_CALLS, *_RESULTS, *_ROLES) for spelled in (label, f'"{label}"'.encode())
}


class Ranking(NamedTuple):
    """Each in the order of dropping."""

    earlier_turns: list[Unit]
    earlier_steps: list[Unit]
    # The instructions, the latest step and the question.
    essentials: list[Unit]


def rank(messages: list[Any]) -> Ranking:
    roles = [_label(message, "role") for message in messages]
    if not any(roles):  # Instructions or tools: the first matter most.
        return Ranking([], [[index] for index in range(len(messages) - 1, 0, -1)], [[0]] if messages else [])
    system = [[index] for index, role in enumerate(roles) if role in ("system", "developer")]
    units = _units(messages, roles)
    questions = [place for place, unit in enumerate(units) if roles[unit[0]] == "user"]
    start = questions[-1] if questions else 0
    question = units[start : start + bool(questions)]
    steps = units[start + len(question) :]
    return Ranking(units[:start], steps[:-1] + system[:0:-1], system[:1] + steps[-1:] + question)


def with_fewer_parts(messages: list[Any]) -> Iterator[list[Any]]:
    """The same messages with the first half of their parts, then the first quarter, and so on."""
    count = max((len(_blocks(message)) for message in messages), default=0)
    while count := count // 2:
        lost = {_call_id(block) for message in messages for block in _blocks(message)[count:]} - {""}
        fewer = []
        for message in messages:
            if not _blocks(message) or "parts" not in message:
                fewer.append(message)
            elif parts := [part for part in _blocks(message)[:count] if _call_id(part) not in lost]:
                fewer.append({**message, "parts": parts})
        yield fewer


def _units(messages: list[Any], roles: list[str | None]) -> list[Unit]:
    """A unit runs from a tool call to its result. A result with no known call follows the message before."""
    spoken = [index for index, role in enumerate(roles) if role not in ("system", "developer")]
    starts: list[int] = []
    callers: dict[str, int] = {}
    for place, index in enumerate(spoken):
        first = place - 1 if roles[index] in ("tool", "function") else place
        for block in _blocks(messages[index]):
            kind = _label(block, "type")
            if kind in _CALLS and (call := _id_of(block)):
                callers[call] = place
            elif kind in _RESULTS:
                first = min(first, callers.get(_id_of(block), place - 1))
        while len(starts) > 1 and starts[-1] > first:
            starts.pop()
        if first == place or not starts:
            starts.append(place)
    return [spoken[start:end] for start, end in pairwise([*starts, len(spoken)])]


def _label(holder: Any, key: str) -> str | None:
    value = holder.get(key) if type(holder) is dict else None
    if type(value) is Raw:
        return _LABELS.get(bytes(value))
    return _LABELS.get(value) if type(value) is str else None


def _blocks(message: Any) -> list[Any]:
    if type(message) is not dict:
        return []
    blocks = message["parts"] if "parts" in message else parsed(message.get("content"))
    return blocks if type(blocks) is list else []


def _call_id(block: Any) -> str:
    """The call that a block makes or answers; empty if it is neither, or does not say."""
    return _id_of(block) if _label(block, "type") else ""


def _id_of(block: dict[str, Any]) -> str:
    call = block.get("id") or block.get("tool_use_id") or block.get("toolCallId") or ""
    return str(call, "utf-8").strip('"') if type(call) is Raw else str(call)

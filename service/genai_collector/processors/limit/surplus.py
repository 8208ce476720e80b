"""What a span gives up when it has too many values for each to get a useful share of its budget."""

import re
from collections import defaultdict

from ...genai import names
from ...otlp.record import Record

# `llm.input_messages.7.message.role` is one key of message 7 of a flattened list.
_INDEXED = re.compile(r"(.+?)\.(\d{1,9})\.")
# A key's and a value's tags and lengths.
_FRAMING = 6


def flattened_history(record: Record) -> list[list[str]]:
    """The keys of each flattened message, oldest first, except the first message and the last two."""
    lists: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    for key in dict.fromkeys(record.keys):
        if indexed := _INDEXED.match(key):
            lists[indexed[1]][int(indexed[2])].append(key)
    history: list[list[str]] = []
    for messages in lists.values():
        runs: list[list[str]] = []
        for _, keys in sorted(messages.items()):
            if runs and any(key.endswith("tool_call_id") for key in keys):
                runs[-1] += keys
            else:
                runs.append(keys)
        history += runs[1:-2]
    return history


def least_needed(record: Record) -> list[list[str]]:
    """Every key: other attributes before the standard GenAI ones, messages before facts, long before short."""

    def rank(key: str) -> tuple[bool, bool, int]:
        is_standard = key.startswith("gen_ai.") and not _INDEXED.match(key)
        return is_standard, key not in names.MESSAGE_ATTRIBUTES, -len(key) - record.value(key).ByteSize()

    return [[key] for key in sorted(set(record.keys), key=rank)]


def drop_attributes(record: Record, groups: list[list[str]], excess: int, floor: int) -> int:
    """Drop groups of keys in order until `excess` bytes are saved, were each value cut to `floor`."""
    doomed: list[str] = []
    for keys in groups:
        if excess <= 0:
            break
        doomed += keys
        excess -= sum(len(key.encode()) + min(record.value(key).ByteSize(), floor) + _FRAMING for key in keys)
    record.remove(*doomed)
    return len(doomed)


def drop_oldest(record: Record, field: str, excess: int, floor: int) -> int:
    """The same for a span's events or links."""
    members, count = getattr(record.message, field, []), 0
    while excess > 0 and count < len(members):
        member = members[count]
        excess -= member.ByteSize() - sum(max(each.value.ByteSize() - floor, 0) for each in member.attributes)
        count += 1
    if field == "events":
        del record.events[:count]
    del members[:count]
    return count

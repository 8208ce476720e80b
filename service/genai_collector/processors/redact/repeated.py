"""Redacts only the messages that a call adds to its trace's history, and instructions and tools only once."""

import re
from collections import Counter
from typing import NamedTuple

from ...util import jsonlists
from ...util.recall import Recall
from .document import redact_string
from .masker import Masker

_STARTS_WITH_AN_OBJECT = re.compile(rb'\[\s*+\{\s*+"')


class _Done(NamedTuple):
    # Of a history, up to the end of the last message. None if it held no secret.
    masked: bytes | None
    counts: Counter[str]


_CLEAN = _Done(None, Counter())


def redact_messages(masker: Masker, recall: Recall) -> bytes:
    """As `redact_string`. In valid JSON, no secret reaches from one object of a list into the next."""
    text = recall.text
    earlier, rest = recall.earlier_list() or (_CLEAN, text)
    if not (rest.endswith(b"}]") and _STARTS_WITH_AN_OBJECT.match(rest) and jsonlists.is_valid(rest)):
        return redact_string(masker, text)
    masked, counts = _counted(masker, rest, earlier.counts)
    if masked is rest and not earlier.masked:
        masked = text
    elif rest is not text:
        masked = jsonlists.joined(earlier.masked or text[: len(text) - len(rest)], masked)
    start = None if masked is text else masked[:-1]
    recall.remember(_Done(start, counts), len(start or b""))
    return masked


def redact_whole(masker: Masker, recall: Recall) -> bytes:
    """As `redact_string`, for a text that comes again unchanged."""
    text = recall.text
    if earlier := recall.whole():
        done: _Done = earlier.value
        masker.counts.update(done.counts)
        return done.masked or text
    masked, counts = _counted(masker, text, _CLEAN.counts)
    recall.remember(
        _Done(None if masked is text else masked, counts), 0 if masked is text else len(masked), len(text)
    )
    return masked


def _counted(masker: Masker, text: bytes, earlier: Counter[str]) -> tuple[bytes, Counter[str]]:
    """The text redacted, and its counts added to `earlier`. The masker counts both."""
    before = dict(masker.counts)
    masked = redact_string(masker, text)
    counts = earlier if masked is text else earlier + (masker.counts - Counter(before))
    if earlier:
        masker.counts.update(earlier)
    return masked, counts

"""Redacts only the messages that a call adds to its trace's history."""

import re
from collections import Counter
from typing import NamedTuple

from ...util import jsonlists
from ...util.recall import Recall
from .document import redact_string
from .masker import Masker

_STARTS_WITH_AN_OBJECT = re.compile(rb'\[\s*+\{\s*+"')


class _Done(NamedTuple):
    # Up to the end of the last message. None if it held no secret.
    start: bytes | None
    counts: Counter[str]


def redact_messages(masker: Masker, recall: Recall) -> bytes:
    """As `redact_string`. In valid JSON, no secret reaches from one object of a list into the next."""
    text = recall.text
    earlier, rest = recall.earlier_list() or (_Done(None, Counter()), text)
    if not (rest.endswith(b"}]") and _STARTS_WITH_AN_OBJECT.match(rest) and jsonlists.is_valid(rest)):
        return redact_string(masker, text)
    before = masker.counts.copy()
    masked = redact_string(masker, rest)
    counts = earlier.counts if masked is rest else earlier.counts + (masker.counts - before)
    masker.counts.update(earlier.counts)
    if masked is rest and not earlier.start:
        masked = text
    elif rest is not text:
        masked = jsonlists.joined(earlier.start or text[: len(text) - len(rest)], masked)
    start = None if masked is text else masked[:-1]
    recall.remember(_Done(start, counts), len(start or b""))
    return masked

"""Rewrites only the input messages that a call adds to its trace's history. The rules take each message alone."""

from typing import NamedTuple

from ...util import jsonlists
from ...util.jsontext import Unreadable
from ...util.recall import Recall
from ..names import INPUT_MESSAGES
from .general import NULLS
from .rewriter import Rewriter, is_crowded

# A rule fires on this, so the messages behind it are written out as they would be behind a changed history.
_LEAD, _LEAD_REWRITTEN = b'[{"role":"user","parts":[],"name":null}', b'[{"role":"user","parts":[]}'


class _Done(NamedTuple):
    # None if no rule applied.
    text: bytes | None
    fired: list[str]
    # The two ways order fields differently.
    took_shortcut: bool


def rewrite(rewriter: Rewriter, recall: Recall, fired: list[str]) -> bytes:
    """As `Rewriter.text`."""
    text, earlier = recall.text, recall.earlier_list()
    done = earlier and not is_crowded(earlier.rest) and _continued(rewriter, *earlier)
    if not done:
        if is_crowded(text) or not (text.startswith(b"[") and text.endswith(b"]")):
            return rewriter.text(INPUT_MESSAGES, text, fired)
        done = _afresh(rewriter, text)
    recall.remember(done, len(done.text or b"") + 8 * len(done.fired))
    fired += done.fired
    return done.text or text


def _afresh(rewriter: Rewriter, text: bytes) -> _Done:
    fired: list[str] = []
    quick = rewriter.text_by_shortcut(INPUT_MESSAGES, text, fired)
    result = quick or rewriter.text_in_general(INPUT_MESSAGES, text, fired)
    return _Done(None if result is text else result, fired, bool(quick))


def _continued(rewriter: Rewriter, earlier: _Done, rest: bytes) -> _Done | None:
    """None if the earlier messages would come out differently beside the new ones."""
    fired: list[str] = []
    rewrite = rewriter.text_by_shortcut if earlier.took_shortcut else rewriter.text_in_general
    try:
        result = rewrite(INPUT_MESSAGES, jsonlists.joined(_LEAD, rest), fired)
    except Unreadable:
        return None
    if not result or not result.startswith(_LEAD_REWRITTEN):
        return None
    fired.remove(NULLS)
    if not earlier.text or jsonlists.is_empty(earlier.text):
        return None if fired or earlier.text else earlier
    text = b"".join((memoryview(earlier.text)[:-1], memoryview(result)[len(_LEAD_REWRITTEN) :]))
    return _Done(text, earlier.fired + fired, earlier.took_shortcut)

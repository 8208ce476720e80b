"""Gives output messages the `finish_reason` that the conventions require, and that some readers insist on."""

from typing import Any

from ...util import jsontext
from ...util.jsontext import Unreadable
from .verbatim import restore_payloads


def fill(text: bytes, reasons: Any, default: str | None = None) -> bytes:
    """`reasons` are the span's. Returns `text` itself if there is nothing to add."""
    try:
        answers = jsontext.loads(text)
        if type(answers) is not list or not all(type(answer) is dict for answer in answers):
            return text
        known = (
            reasons if type(reasons) is list and len(reasons) == len(answers) else [default] * len(answers)
        )
        filled = [
            answer
            if "finish_reason" in answer or type(reason) is not str
            else answer | {"finish_reason": reason}
            for answer, reason in zip(answers, known, strict=True)
        ]
        if filled == answers:
            return text
        restore_payloads(text, answers, filled)
        return jsontext.dumps(filled)
    except Unreadable, RecursionError:
        return text

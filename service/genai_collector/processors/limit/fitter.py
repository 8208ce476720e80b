"""Fits one OTLP value in a number of bytes. It leaves in the encoding it came in."""

from contextlib import suppress
from typing import Any

from ...otlp import values
from ...otlp.views_pb2 import Value
from ...util import jsontext
from ...util.jsontext import Unreadable
from . import conversation
from .cuts import Cuts
from .media import may_hold_media, without_media
from .shrink import cut_text, shrink, size


class Fitter:
    """Its methods edit the value. Build a new one for each call."""

    def __init__(self, value: Value, is_messages: bool) -> None:
        self._value = value
        self._text = values.text_of(value)
        self._length = value.ByteSize() if self._text is None else len(self._text)
        self._is_messages = is_messages
        self._is_prose = False

    def remove_media(self, budget: int, cuts: Cuts) -> None:
        """Whether or not that makes it fit."""
        if self._may_hold_media():
            with suppress(RecursionError):
                parsed = self._parsed()
                if (stripped := without_media(parsed, self._length - budget, cuts)) is not parsed:
                    self._store(self._write(stripped))

    def fit(self, budget: int, cuts: Cuts) -> None:
        self._store(self._fitted(budget, cuts))

    def _fitted(self, budget: int, cuts: Cuts) -> bytes:
        text = self._text
        try:
            if self._may_hold_media():
                parsed = without_media(self._parsed(), self._length - budget, cuts)
            elif (
                text and self._is_messages and (fit := conversation.fit_text(text, budget, cuts)) is not None
            ):
                return jsontext.dumps(fit)
            else:
                parsed = self._parsed()
            return self._fit(parsed, budget, cuts)
        except RecursionError, Unreadable:  # Too deep to measure.
            cuts.texts += 1
            return self._emptied()

    def _may_hold_media(self) -> bool:
        return self._text is None or may_hold_media(self._text)

    def _parsed(self) -> Any:
        text = self._text
        if text is None or text.lstrip()[:1] in (b"[", b"{", b'"'):
            try:
                return values.read_json(self._value)
            except Unreadable as error:
                if error.reason == "too_deep":
                    raise RecursionError from None
        self._is_prose = True
        return (text or b"").decode(errors="replace")

    def _fit(self, parsed: Any, budget: int, cuts: Cuts) -> bytes:
        written = self._write(parsed)
        if len(written) <= budget:
            return written
        if self._is_prose:
            cuts.texts += 1
            return cut_text(written, budget)
        # Sizes are reckoned in JSON. Protobuf can be longer, and then the room shrinks in proportion.
        room = budget if self._text is not None else size(parsed) * budget // len(written)
        while room >= 2:
            attempt = Cuts()
            written = self._write(self._shortened(parsed, room, attempt))
            if len(written) <= budget:
                cuts.add(attempt)
                return written
            room = min(room * budget // len(written), room * 9 // 10)
        cuts.texts += 1
        return self._emptied()

    def _shortened(self, parsed: Any, room: int, cuts: Cuts) -> Any:
        if conversation.are_objects(parsed) and (self._is_messages or "role" in parsed[0]):
            return conversation.fit(parsed, room, cuts)
        cuts.texts += 1
        return shrink(parsed, room)

    def _emptied(self) -> bytes:
        if self._text is None:
            return values.encode(
                kind() if (kind := values.type_of(self._value)) in (list, dict, bytes) else None
            )
        return b"{}" if self._text.lstrip().startswith(b"{") else b"[]"

    def _write(self, parsed: Any) -> bytes:
        if self._text is None:
            return values.encode(parsed)
        written: bytes = parsed.encode() if self._is_prose else jsontext.dumps(parsed)
        return written

    def _store(self, written: bytes) -> None:
        if self._text is None:
            self._value.ParseFromString(written)
        else:
            self._value.string_value = written

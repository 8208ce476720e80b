"""Fits one encoded OTLP value in a number of bytes. It leaves in the encoding it came in."""

from collections.abc import Callable
from typing import Any

from ...genai import jsontext
from ...genai.jsontext import Unreadable
from ...otlp import values
from ...otlp.wire import delimited
from . import conversation
from .cuts import Cuts
from .media import may_hold_media, without_media
from .shrink import cut_text, shrink, size

_HAVE_A_LENGTH = (values.ARRAY, values.OBJECT, values.BYTES)


def length(encoded: bytes) -> int:
    """A string's length in UTF-8, and any other value's in protobuf."""
    text = values.text_of(encoded)
    return len(encoded if text is None else text)


def parse(encoded: bytes) -> Any:
    text = values.text_of(encoded)
    return values.decode(encoded) if text is None else jsontext.loads(text)


class Value:
    """`read` parses it, and may be the parse that processors share."""

    def __init__(self, encoded: bytes, read: Callable[[], Any], is_messages: bool) -> None:
        self._encoded = encoded
        self._text = values.text_of(encoded)
        self.length = len(encoded if self._text is None else self._text)
        self._read = read
        self._is_messages = is_messages
        self._is_prose = False

    def without_media(self, budget: int, cuts: Cuts) -> bytes:
        """The value with less media, whether or not that makes it fit."""
        if not self._may_hold_media():
            return self._encoded
        try:
            parsed = self._parsed()
            stripped = without_media(parsed, self.length - budget, cuts)
            return self._encoded if stripped is parsed else self._as_value(self._write(stripped))
        except RecursionError:
            return self._encoded

    def fitted(self, budget: int, cuts: Cuts) -> bytes:
        text = self._text
        try:
            if self._may_hold_media():
                parsed = without_media(self._parsed(), self.length - budget, cuts)
            elif (
                text and self._is_messages and (fit := conversation.fit_text(text, budget, cuts)) is not None
            ):
                return self._as_value(jsontext.dumps(fit))
            else:
                parsed = self._parsed()
            return self._as_value(self._fit(parsed, budget, cuts))
        except (RecursionError, Unreadable):  # Too deep to measure.
            cuts.texts += 1
            return self._as_value(self._emptied())

    def _may_hold_media(self) -> bool:
        return self._text is None or may_hold_media(self._text)

    def _parsed(self) -> Any:
        text = self._text
        if text is None or text.lstrip()[:1] in (b"[", b"{", b'"'):
            try:
                return self._read()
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
            return self._encoded[:1] + b"\0" if self._encoded[:1] in _HAVE_A_LENGTH else b""
        return b"{}" if self._text.lstrip().startswith(b"{") else b"[]"

    def _write(self, parsed: Any) -> bytes:
        if self._text is None:
            return values.encode(parsed)
        written: bytes = parsed.encode() if self._is_prose else jsontext.dumps(parsed)
        return written

    def _as_value(self, written: bytes) -> bytes:
        return written if self._text is None else delimited(values.STRING, written)

"""Rewrites a list of very many messages or parts a run at a time, since the rules take each on its own."""

import io
from collections import deque
from collections.abc import Callable
from secrets import randbits

from ...util.jsonscan import Malformed, Scanner
from ...util.jsontext import Unreadable
from .. import names
from .general import FLAT_MESSAGE

# Given JSON text and `fired`, it returns the new text.
type Rewrite = Callable[[bytes, list[str]], bytes]

_BEFORE_PARTS, _AFTER_PARTS = b'[{"role":"user","parts":', b"}]"
# A bare string becomes a part of many times its size, and the result has to fit in memory too.
_MAX_GROWN_SIZE = 16 << 20


def rewrite(
    attribute: str, text: bytes, fired: list[str], rewrite_run: Rewrite, keeps_messages_whole: bool = False
) -> bytes:
    scanner = Scanner(text)
    if scanner.peek() != b"[":
        return rewrite_run(text, fired)
    writer = _Writer(rewrite_run, max(len(text) * 9 // 8, _MAX_GROWN_SIZE))
    holds_messages = attribute in (names.INPUT_MESSAGES, names.OUTPUT_MESSAGES) and not keeps_messages_whole
    try:
        writer.output.write(b"[")
        writer.entries(scanner, writer.rewrite, holds_messages)
        writer.output.write(b"]")
        scanner.expect(b"")
    except Malformed as error:
        raise Unreadable("truncated" if error.position >= len(text) - 1 else "not_json") from None
    except RecursionError:
        raise Unreadable("too_deep") from None
    fired += writer.fired
    return writer.output.getvalue() if writer.fired else text


class _Writer:
    def __init__(self, rewrite_run: Rewrite, max_size: int) -> None:
        self._max_size = max_size
        self.output = io.BytesIO()
        self.fired: list[str] = []
        self._rewrite_run = rewrite_run

    def rewrite(self, run: bytes) -> bytes:
        return self._rewrite_run(run, self.fired)

    def entries(self, scanner: Scanner, rewrite: Callable[[bytes], bytes], are_messages: bool) -> None:
        """Write the entries of the list that comes next, without its brackets."""
        separator = b""
        for run in scanner.runs():
            if run is None:
                if are_messages and self._large_message(scanner, separator):
                    separator = b","
                    continue
                start = scanner.position
                deque(scanner.skip(), 0)
                run = b"".join((b"[", memoryview(scanner.text)[start : scanner.position], b"]"))
            if content := memoryview(rewrite(run))[1:-1]:
                self.output.writelines((separator, content))
                separator = b","
            if self.output.tell() > self._max_size:
                raise Unreadable("too_large")

    def _large_message(self, scanner: Scanner, separator: bytes) -> bool:
        """Write the message around its parts, and those in runs. If that cannot be done, pass nothing."""
        text, start = scanner.text, scanner.position
        ahead, parts = Scanner(text, start), None
        for run in ahead.runs() if ahead.peek() == b"{" else ():
            if run is None:
                is_parts = ahead.key() == b'"parts"' and ahead.peek() == b"["
                value_start = ahead.position
                deque(ahead.skip(), 0)
                parts = (value_start, ahead.position) if is_parts else parts
        if not parts:
            return False
        # The rules leave a number among the parts as it is, so it marks their place.
        marker = b"%d" % (1 << 62 | randbits(62))
        fired: list[str] = []
        shell = b"[%b[%b]%b]" % (text[start : parts[0]], marker, text[parts[1] : ahead.position])
        before, found, after = self._rewrite_run(shell, fired)[1:-1].partition(marker)
        if not found or FLAT_MESSAGE in fired:
            return False
        self.fired += fired
        self.output.writelines((separator, before))
        self.entries(Scanner(text, parts[0]), self._rewrite_parts, are_messages=False)
        self.output.write(after)
        scanner.position = ahead.position
        return True

    def _rewrite_parts(self, run: bytes) -> bytes:
        return self.rewrite(b"".join((_BEFORE_PARTS, run, _AFTER_PARTS)))[
            len(_BEFORE_PARTS) : -len(_AFTER_PARTS)
        ]

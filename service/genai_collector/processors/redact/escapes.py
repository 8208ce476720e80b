"""Reads through backslash escapes in text that cannot be parsed: cut JSON, Python reprs, stack traces."""

import re
from bisect import bisect_right

# Each level of quoting doubles the backslashes. A run that escapes nothing is matched too, so that it is
# passed over once.
_ESCAPE = re.compile(rb"""\\++(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|U(000[0-9a-fA-F]{5})|([nrtbf/"']))?""")
_CONTROLS = bytes.maketrans(b"nrtbf", b"\n\r\t\b\f")


class Unescaped:
    """`text` with its escapes resolved, and the way back to positions in the original."""

    def __init__(self, original: bytes) -> None:
        # The position after each escape, and how far the original is ahead from there on.
        self._positions = [0]
        self._leads = [0]
        self.text = _ESCAPE.sub(self._resolve, original) if b"\\" in original else original

    def original_position(self, position: int) -> int:
        return position + self._leads[bisect_right(self._positions, position) - 1]

    def _resolve(self, escape: re.Match[bytes]) -> bytes:
        if escape.lastindex is None:
            return escape[0]
        if escape[4]:
            character = escape[4].translate(_CONTROLS)
        else:
            character = chr(int(escape[escape.lastindex], 16)).encode(errors="surrogatepass")
        self._leads.append(self._leads[-1] + len(escape[0]) - len(character))
        self._positions.append(escape.end() - self._leads[-1])
        return character

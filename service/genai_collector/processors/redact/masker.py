"""Replaces the secrets in one string."""

import hmac
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

from .detector import Detector, ExpressionSet, SensitiveKey, compile_re2
from .escapes import Unescaped
from .prefilter import Prefilter

# Bounds, and the detector's name or the replacement.
type Found = tuple[int, int, str]
type Edit = tuple[int, int, bytes]

WITHHELD = b"[REDACTED:withheld]"
# A mask makes a word boundary, which can reveal another secret beside it.
_MOST_ROUNDS = 6
# Numbers with fewer digits are counts and amounts.
_SHORTEST_SECRET_NUMBER = 8
_LONGEST_KEY = 128
# A hash is spelled in letters, so that it never looks like a number to mask.
_AS_LETTERS = bytes.maketrans(b"0123456789", b"ghijklmnop")
_BASE64 = (compile_re2(r"[A-Za-z0-9+/]{64,}=*"), compile_re2(r"[A-Za-z0-9_\-]{64,}=*"))
_BASE64_AS_X = re.sub(rb"[\w+/-]", b"x", bytes(range(256)))
_CAPITALS = bytes(range(ord("A"), ord("Z") + 1))


class Masker:
    """Text is UTF-8, and comes back as the same object when it holds no secret."""

    def __init__(
        self, detectors: Sequence[Detector], keys: Sequence[SensitiveKey], hash_key: bytes | None
    ) -> None:
        self._detectors = detectors
        self._expressions = ExpressionSet([detector.expression for detector in detectors])
        self._custom = [detector for detector in detectors if detector.custom]
        self._keys = keys
        self._hash_key = hash_key
        names = "|".join({detector.name for detector in detectors} | {"withheld"})
        self._masks = re.compile(rf"\[REDACTED(?::(?:{names})(?::[a-p]{{16}})?)?\]".encode())
        self._sensitive = lru_cache(maxsize=4096)(self._find_sensitive)
        self.prefilter = Prefilter(detectors, keys)
        # What was masked, by detector. The owner reads and clears it.
        self.counts: Counter[str] = Counter()

    def sensitive(self, key: bytes) -> SensitiveKey | None:
        return self._sensitive(key[-_LONGEST_KEY:])

    def by_key(self, value: bytes, key: SensitiveKey | None) -> bytes | None:
        """The mask for a whole value, if its key makes it a secret."""
        if key and key.fits(value) and not self._masks.fullmatch(value):
            return self._mask(key.name, value)
        return None

    def number(self, spelled: bytes, key: SensitiveKey | None) -> bytes | None:
        """The text that replaces a number, if it is a secret."""
        if masked := self.by_key(spelled, key):
            return masked
        if len(spelled) < _SHORTEST_SECRET_NUMBER or spelled.startswith(b"-"):
            return None
        masked = self.text(spelled)
        return None if masked is spelled else masked

    def text(self, text: bytes) -> bytes:
        for _ in range(_MOST_ROUNDS):
            found = self._find(text)
            if not found:
                return text
            text = spliced(
                text, [(start, end, self._mask(name, text[start:end])) for start, end, name in found]
            )
        return self.withhold()

    def withhold(self) -> bytes:
        self.counts["withheld"] += 1
        return WITHHELD

    def _find_sensitive(self, key: bytes) -> SensitiveKey | None:
        return next((sensitive for sensitive in self._keys if sensitive.matches(key)), None)

    def _mask(self, name: str, secret: bytes) -> bytes:
        self.counts[name] += 1
        if self._hash_key is None:
            return b"[REDACTED:%b]" % name.encode()
        digest = hmac.digest(self._hash_key, _comparable(name, Unescaped(secret).text), "sha256")
        return b"[REDACTED:%b:%b]" % (name.encode(), digest[:8].hex().encode().translate(_AS_LETTERS))

    def _find(self, text: bytes) -> list[Found]:
        """The secrets in order, none overlapping another or an earlier mask."""
        view = Unescaped(text)
        found = _matches(
            [self._detectors[index] for index in self._expressions.matching(view.text)], view.text
        )
        if view.text is not text:
            place = view.original_position
            found = [(place(start), place(end), name) for start, end, name in found]
            found += _matches(self._custom, text)
        found = found and _merged(found)
        if found and b"[REDACTED" in text:
            return list(_outside(found, [mask.span() for mask in self._masks.finditer(text)]))
        return found


def spliced(text: bytes, edits: Iterable[Edit]) -> bytes:
    """Apply edits that are in order and do not overlap. With none, returns `text` itself."""
    pieces: list[bytes] = []
    position = 0
    for start, end, replacement in edits:
        pieces += (text[position:start], replacement)
        position = end
    return b"".join((*pieces, text[position:])) if pieces else text


def _matches(detectors: Sequence[Detector], text: bytes) -> list[Found]:
    found = [(start, end, detector.name) for detector in detectors for start, end in detector.find(text)]
    for alphabet in _BASE64 if found and b"x" * 64 in text.translate(_BASE64_AS_X) else ():
        if runs := [run.span() for run in alphabet.finditer(text) if _is_encoded(text, *run.span())]:
            found = [match for match in found if not _is_chance(match, runs)]
    return found


def _is_encoded(text: bytes, start: int, end: int) -> bool:
    """Base64, as opposed to a path or a slug: two of its characters in five are capitals."""
    run = text[start:end]
    capitals = len(run) - len(run.translate(None, _CAPITALS))
    return text.endswith(b";base64,", 0, start) or (capitals * 5 > len(run) and not run.isupper())


def _is_chance(match: Found, runs: list[tuple[int, int]]) -> bool:
    """Whether a match is a small piece of media or of a signature."""
    start, end, _ = match
    first, last = runs[max(bisect_right(runs, start, key=lambda run: run[0]) - 1, 0)]
    return first <= start and end <= last and 2 * (end - start) < last - first


def _merged(found: list[Found]) -> list[Found]:
    merged: list[Found] = []
    for start, end, name in sorted(found, key=lambda match: match[0]):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]), merged[-1][2])
        else:
            merged.append((start, end, name))
    return merged


def _outside(found: list[Found], masks: list[tuple[int, int]]) -> Iterator[Found]:
    for start, end, name in found:
        index = bisect_right(masks, start, key=lambda mask: mask[1])
        while index < len(masks) and masks[index][0] < end:
            if start < masks[index][0]:
                yield start, masks[index][0], name
            start = masks[index][1]
            index += 1
        if start < end:
            yield start, end, name


def _comparable(name: str, secret: bytes) -> bytes:
    """One spelling for each address or number, so that it has one hash."""
    if name == "email":
        return secret.lower()
    return re.sub(rb"\W", b"", secret).upper() if name in ("phone", "card", "iban", "ssn") else secret

"""What a secret looks like: RE2 expressions, and the checks that an expression cannot make."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import re2

from . import DetectorName

# A refused match up to this long may overlap a true one. Trying again inside longer ones would be quadratic.
_LONGEST_RETRIED = 64


def _options() -> Any:
    options = re2.Options()
    options.log_errors = False
    options.max_mem = 32 << 20
    return options


def compile_re2(expression: str) -> Any:
    """An expression over UTF-8 bytes. Raises `re2.error`."""
    return re2.compile(expression.encode(), _options())


@dataclass(frozen=True)
class Detector:
    name: str
    expression: str
    # Given the text and a candidate's bounds, returns where the secret ends, or 0 if it is none.
    confirm: Callable[[bytes, int, int], int] | None = None
    # A user's expression is masked whole, and may name the backslashes that we read as escapes.
    custom: bool = False
    # A shorter expression that matches wherever this one does.
    hint: str | None = None

    @cached_property
    def compiled(self) -> Any:
        return compile_re2(self.expression)

    def find(self, text: bytes) -> Iterator[tuple[int, int]]:
        """The bounds of each secret: the first group of a built-in expression, or a whole custom one."""
        position = 0
        while position < len(text) and (match := self.compiled.search(text, position)):
            start, end = match.span(0 if self.custom else 1)
            confirmed = self.confirm(text, start, end) if self.confirm else end
            if confirmed > start:
                yield start, confirmed
                position = confirmed
            else:
                position = start + 1 if end - start <= _LONGEST_RETRIED else end


class DetectorSet:
    """Tells in one pass which detectors have a candidate in a text."""

    def __init__(self, detectors: Sequence[Detector]) -> None:
        self._detectors = detectors
        self._set = re2.Set.SearchSet(_options())
        try:
            # RE2 reports a lack of memory as no match at all. The last expression always matches, to tell.
            for expression in (*(detector.expression for detector in detectors), ""):
                self._set.Add(expression.encode())
            self._set.Compile()
        except re2.error:
            self._set = None

    def matching(self, text: bytes) -> Sequence[Detector]:
        indexes = self._set and self._set.Match(text)
        return [self._detectors[index] for index in sorted(indexes)[:-1]] if indexes else self._detectors


@dataclass(frozen=True)
class SensitiveKey:
    """A key that makes a secret of a value which alone would not be one."""

    name: str
    # How the key ends, in any letter case.
    ending: str
    fits: Callable[[bytes], object]

    @cached_property
    def compiled(self) -> Any:
        return compile_re2(f"(?i:{self.ending})$")


_EDGE = r"(?:\b|_)"
# Models and word processors write numbers with no-break spaces and typographic hyphens.
_SPACE = r"[ \x{a0}\x{2009}\x{202f}]"
_DASH = r"[\-\x{2010}-\x{2013}]"
_GAP = rf"(?:{_SPACE}|{_DASH}|\.)"
_NOT_DIGITS = bytes(set(range(256)) - set(b"0123456789"))


def _digits(text: bytes) -> bytes:
    return text.translate(None, _NOT_DIGITS)


def _within_number(text: bytes, start: int, end: int, joiners: bytes) -> bool:
    """Whether more digits are joined on, as in a decimal, a version or a serial number."""
    before, after = text[max(start - 2, 0) : start], text[end : end + 2]
    return (len(before) == 2 and before[:1].isdigit() and before[1] in joiners) or (
        after[1:].isdigit() and after[0] in joiners
    )


# Latin, Greek and Cyrillic. Scripts without spaces would take the sentence around an address with it.
_LETTER = r"A-Za-z\x{c0}-\x{24f}\x{370}-\x{52f}"
_AT_DOMAIN = rf"(?:@|%40)(?:[{_LETTER}0-9\-]+\.)+[{_LETTER}][{_LETTER}]"
_EMAIL = rf"([{_LETTER}0-9_](?:'?[{_LETTER}0-9_.%+\-])*{_AT_DOMAIN}[{_LETTER}]*)"
_SCALED_IMAGE = re.compile(rb"@\d(?:\.\d)?x\.(?:png|jpe?g|gif|webp|svg|avif)\Z")


def _confirm_email(text: bytes, start: int, end: int) -> int:
    return 0 if _SCALED_IMAGE.search(text, start, end) else end


_PHONE = "({})".format(
    "|".join(
        (
            rf"(?:\+|%2B)[1-9](?:{_GAP}?(?:\(\d{{1,4}}\){_GAP}?)?\d){{7,14}}",
            rf"(?:\b1{_GAP}?)?\(\d{{3}}\){_GAP}?\d{{3}}{_GAP}?\d{{4}}",
            rf"\b(?:1{_GAP})?\d{{3}}(?:{_DASH}|\.)\d{{3}}(?:{_DASH}|\.)\d{{4}}",
            rf"\b(?:1{_GAP})?[2-9]\d\d{_SPACE}\d{{3}}{_GAP}\d{{4}}",
            rf"\b0[1-9](?:{_GAP}\d\d){{4}}",
            rf"(?:\(0[1-9]\d{{0,3}}\){_SPACE}?|\b0[1-9]\d{{0,3}}(?:{_SPACE}|{_DASH}))"
            rf"\d{{3,4}}(?:{_SPACE}|{_DASH})?\d{{3,4}}",
        )
    )
)
_PHONE_WORD = r"(?:phone|mobile|\btel|\bfax|\bcell|whatsapp)(?:[ _\-]?(?:number|no))?"
_NAMED_PHONE = (
    rf"(?i:{_PHONE_WORD}|\bcall (?:me|us) (?:at|on))(?: is)?[\"']?[.:=]? ?[\"']?(\d(?:[ \-]?\d){{6,14}})\b"
)
_DECIMAL = re.compile(rb"\+\d+\.\d+")
_DATE = re.compile(rb"\d{4}-\d\d-\d\d")


def _confirm_phone(text: bytes, start: int, end: int) -> int:
    number = text[start:end]
    if number.startswith((b"+", b"%")):
        # Not a sum, a signed decimal, or the build in a version.
        is_arithmetic = text[max(start - 1, 0) : start].isdigit() or _DECIMAL.fullmatch(number)
        return 0 if is_arithmetic and not re.fullmatch(rb"\+\d{1,3}\.\d{10}", number) else end
    joiners = b".-" if number.strip(b"0123456789 ") else b".- "
    if _within_number(text, start, end, joiners) or _DATE.match(number):
        return 0
    return 0 if number.startswith(b"0") and len(_digits(number)) < 10 else end


def _is_phone(value: bytes) -> bool:
    return 7 <= len(_digits(value)) <= 15 and not value.translate(None, b"0123456789 +-.()/")


_CARD = (
    rf"{_EDGE}([2-6]\d{{3}}(?:\d{{9,15}}|(?:{_GAP}\d{{4}}){{3}}(?:{_GAP}\d{{3}})?"
    rf"|{_GAP}\d{{6}}{_GAP}\d{{4,5}})){_EDGE}"
)
# Blind to the first digit: tracking it through a run of digits would take RE2 thousands of states.
_CARD_HINT = rf"\d{{13}}|\d{{4}}{_GAP}(?:\d{{4}}{_GAP}\d{{4}}|\d{{6}}){_GAP}\d"
# Prefixes and lengths that networks issue. One number in ten passes Luhn's check, timestamps included.
_ISSUED = re.compile(
    rb"4\d{12}|3(?:0[0-5]|[689]\d)\d{11}|3[47]\d{13}|(?:2[2-7]|3[05689]|[4-6]\d)\d{14}|(?:4\d|62)\d{17}"
)
_DOUBLED = bytes.maketrans(b"0123456789", b"0246813579")


def _is_card(digits: bytes) -> bool:
    luhn = sum(digits[-1::-2] + digits[-2::-2].translate(_DOUBLED)) - ord("0") * len(digits)
    return luhn % 10 == 0 and _ISSUED.fullmatch(digits) is not None


def _confirm_card(text: bytes, start: int, end: int) -> int:
    is_whole_float = text[end : end + 2] == b".0" and not text[end + 2 : end + 3].isdigit()
    if _within_number(text, start, end, b".") and not is_whole_float:
        return 0
    digits = _digits(text[start:end])
    if _is_card(digits):
        return end
    # Three more digits after a grouped number are usually its security code.
    return end if len(digits) == 19 < end - start and _is_card(digits[:16]) else 0


_IBAN = (
    rf"{_EDGE}([A-Z][A-Z]\d\d[A-Z0-9]{{11,30}}|[a-z][a-z]\d\d(?:[a-z]{{4}})?\d{{10}}[a-z0-9]{{0,20}}"
    rf"|[A-Za-z][A-Za-z]\d\d(?:(?:{_SPACE}|-)[A-Za-z0-9]{{4}}){{2,7}}(?:(?:{_SPACE}|-)[A-Za-z0-9]{{1,4}})?)"
)
_IBAN_COUNTRIES = {
    15: "NO", 16: "BE", 18: "DK FI FK FO GL NL SD", 19: "MK SI", 20: "AT BA EE KZ LT LU MN XK",
    21: "CH HR LI LV", 22: "BG BH CR DE GB GE IE ME RS VA", 23: "AE GI IL IQ OM SO TL",
    24: "AD CZ ES MD PK RO SA SE SK TN VG", 25: "LY PT ST", 26: "IS TR", 27: "BI DJ FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HN HU LB NI PL SV", 29: "BR EG PS QA UA", 30: "JO KW MU YE", 31: "MT SC",
    32: "LC", 33: "RU",
}  # fmt: skip
_IBAN_LENGTHS = {code.encode(): size for size, codes in _IBAN_COUNTRIES.items() for code in codes.split()}


def _confirm_iban(text: bytes, start: int, end: int) -> int:
    """The country says how long it is, so a word after it is not taken for its last group."""
    length = _IBAN_LENGTHS.get(text[start : start + 2].upper(), 0)
    places = [place for place in range(start, end) if text[place : place + 1].isalnum()][:length]
    if not 0 < length == len(places) or text[places[-1] + 1 : places[-1] + 2].isalnum():
        return 0
    number = "".join(str(int(chr(text[place]), 36)) for place in places[4:] + places[:4])
    return places[-1] + 1 if int(number) % 97 == 1 else 0


_URL_SAFE = r"[A-Za-z0-9_\-]"
# The minimum lengths are below the true ones, so that a key which was cut short is still found.
_TOKEN = "{}({})".format(
    _EDGE,
    "|".join(
        (
            rf"(?:sk|xai|pplx|glpat|nvapi|GOCSPX)-{_URL_SAFE}{{16,}}",
            rf"sk-(?:proj|ant|or|svcacct|admin)-{_URL_SAFE}{{4,}}",
            r"[sr]k_(?:live|test)_[A-Za-z0-9]{8,}",
            r"(?:gh[pousr]|github_pat|lsv2_[a-z]{2})_\w{12,}",
            r"(?:hf|gsk|npm|r8|whsec|shpat|dop_v1)_[A-Za-z0-9]{24,}",
            rf"(?:xox[abeoprs]|xapp)-{_URL_SAFE}{{10,}}",
            r"hooks\.slack\.com/services/[A-Za-z0-9/]{20,}",
            r"(?:AKIA|ASIA)[A-Z0-9]{16}",
            rf"(?:AIza|ya29\.|pypi-Ag){_URL_SAFE}{{20,}}",
            rf"SG\.{_URL_SAFE}{{16,}}\.{_URL_SAFE}+",
            rf"eyJ{_URL_SAFE}{{8,}}\.{_URL_SAFE}{{2,}}(?:\.{_URL_SAFE}*)?",
        )
    ),
)
_PEM_START = r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
# To the end line or, if the key was cut, to the end of what could be a key.
_PRIVATE_KEY = rf"({_PEM_START}(?:-?[\w+/=\s:,.()\\])*(?:-----END [A-Z0-9 ]*-----)?)"
_AUTHORIZATION = r"(?:\b[Bb]earer|\bBEARER|\bBasic) +([\w.~+/\-]{12,}=*)"
_URL_PASSWORD = r"://[\w.%+\-]*:([\w.%+~!$&*()=;^\-]+)@"
_SECRET_WORD = (
    r"(?:api|secret|access|private|account)[ _\-]?key|(?:access|auth|api|refresh|session)[_\-]?token"
    r"|secret|password|passwd|authorization"
)
_ASSIGNED = rf"(?i:{_SECRET_WORD})(?:[\"']? ?[:=] ?| is )[\"']?([\w.~+/=!@#$%^*\-]{{6,}})"
# Words, names in code, and references to variables.
_WORDS = re.compile(rb"\$?(?:(?:[A-Z]?[a-z]{1,15}+|[A-Z]{1,15}+)(?:[_.\-/!]++|\Z))*+")


def _confirm_not_words(text: bytes, start: int, end: int) -> int:
    return 0 if _WORDS.fullmatch(text, start, end) else end


def _confirm_assigned(text: bytes, start: int, end: int) -> int:
    return end if text[start - 1] in b"'\"" else _confirm_not_words(text, start, end)


def _confirm_token(text: bytes, start: int, end: int) -> int:
    """`sk-learn-for-beginners` is prose."""
    return _confirm_not_words(text, start, end) if text[start : start + 1].islower() else end


DETECTORS: dict[DetectorName, tuple[Detector, ...]] = {
    "secret": (
        Detector("secret", _TOKEN, _confirm_token),
        Detector("secret", _PRIVATE_KEY, hint=_PEM_START),
        Detector("secret", _AUTHORIZATION, _confirm_not_words),
        Detector("secret", _URL_PASSWORD),
        Detector("secret", _ASSIGNED, _confirm_assigned),
    ),
    "email": (Detector("email", _EMAIL, _confirm_email, hint=_AT_DOMAIN),),
    "iban": (Detector("iban", _IBAN, _confirm_iban),),
    "card": (Detector("card", _CARD, _confirm_card, hint=_CARD_HINT),),
    "phone": (
        Detector("phone", _PHONE + _EDGE, _confirm_phone),
        Detector("phone", _NAMED_PHONE, _confirm_phone),
    ),
}
SENSITIVE_KEYS = (
    SensitiveKey("secret", _SECRET_WORD, bytes.strip),
    SensitiveKey("phone", _PHONE_WORD, _is_phone),
)

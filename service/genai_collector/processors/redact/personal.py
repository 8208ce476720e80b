"""Email addresses, cards, bank accounts, social security numbers and IP addresses."""

import re
from ipaddress import ip_address

from .detector import (
    DASH,
    EDGE,
    GAP,
    NAMES_A_NUMBER,
    SPACE,
    START,
    WORD_START,
    Bounds,
    Detector,
    SensitiveKey,
    digits_of,
    within_number,
)

# Latin, Greek and Cyrillic. Scripts without spaces would take the sentence around an address with it.
_LETTER = r"A-Za-z\x{c0}-\x{24f}\x{370}-\x{52f}"
_AT_DOMAIN = rf"(?:@|%40)(?:[{_LETTER}0-9\-]+\.)+[{_LETTER}][{_LETTER}]"
_EMAIL = rf"([{_LETTER}0-9_](?:'?[{_LETTER}0-9_.%+\-])*{_AT_DOMAIN}[{_LETTER}]*)"
# An image's scale, a package's version, and a matrix product.
_NO_DOMAIN = re.compile(
    rb"\d(?:\.\d)?x\.(?:png|jpe?g|gif|webp|svg|avif)\Z|v?\d+\.[\dx]|(?:self|this|np|torch)\."
)
_USUAL_ENDING = re.compile(
    rb"\.(?:[a-z]{2}|com|org|net|edu|gov|mil|int|info|biz|dev|app|example|test)\Z", re.I
)
_IN_A_URL = re.compile(rb"""://[^\s/?"',;]*\Z""")
# A call, a longer name, or the path of a repository.
_CODE_AFTER = re.compile(rb"\(|_\w|:[\w.~-]+/[\w./-]*\.git\b")


def _confirm_email(text: bytes, start: int, end: int) -> Bounds | None:
    user, _, domain = text[start:end].replace(b"%40", b"@").rpartition(b"@")
    after = text[end : end + 200]
    if _NO_DOMAIN.match(domain) or (user == b"git" and after[:1] in b":/ \n"):
        return None
    if _IN_A_URL.search(text[max(start - 200, 0) : start]) and not re.match(rb":\S*@", after):
        return None  # A user or a password, and a host.
    if _USUAL_ENDING.search(domain):
        return None if after.startswith(b":") and _CODE_AFTER.match(after) else (start, end)
    return None if len(user) < 3 or _CODE_AFTER.match(after) else (start, end)


_CARD = (
    rf"{START}([2-6]\d{{3}}(?:\d{{9,15}}|(?:{GAP}\d{{4}}){{3}}(?:{GAP}\d{{3}})?"
    rf"|{GAP}\d{{6}}{GAP}\d{{4,5}})){EDGE}"
)
# Blind to the first digit: tracking it through a run of digits would take RE2 thousands of states.
_CARD_HINT = rf"\d{{13}}|\d{{4}}{GAP}(?:\d{{4}}{GAP}\d{{4}}|\d{{6}}){GAP}\d"
# Prefixes and lengths that networks issue. One number in ten passes Luhn's check, timestamps included.
_ISSUED = re.compile(
    rb"4\d{12}|3(?:0[0-5]|[689]\d)\d{11}|3[47]\d{13}|(?:2[2-7]|3[05689]|[4-6]\d)\d{14}|(?:4\d|62)\d{17}"
)
_DOUBLED = bytes.maketrans(b"0123456789", b"0246813579")


def _is_card(digits: bytes) -> bool:
    luhn = sum(digits[-1::-2] + digits[-2::-2].translate(_DOUBLED)) - ord("0") * len(digits)
    return luhn % 10 == 0 and _ISSUED.fullmatch(digits) is not None


def _confirm_card(text: bytes, start: int, end: int) -> Bounds | None:
    is_whole_float = text[end : end + 2] == b".0" and not text[end + 2 : end + 3].isdigit()
    if within_number(text, start, end, b".") and not is_whole_float:
        return None
    digits = digits_of(text[start:end])
    if _is_card(digits):
        return start, end
    # Three more digits after a grouped number are usually its security code.
    return (start, end) if len(digits) == 19 < end - start and _is_card(digits[:16]) else None


_IBAN = (
    rf"{START}([A-Z][A-Z]\d\d[A-Z0-9]{{11,30}}|[a-z][a-z]\d\d(?:[a-z]{{4}})?\d{{10}}[a-z0-9]{{0,20}}"
    rf"|[A-Za-z][A-Za-z]\d\d(?:(?:{SPACE}|-)[A-Za-z0-9]{{4}}){{2,7}}(?:(?:{SPACE}|-)[A-Za-z0-9]{{1,4}})?)"
)
# Every expression that counts the characters of an id multiplies the states that RE2 has to build.
_IBAN_HINT = (
    rf"[A-Z][A-Z]\d\d[A-Z0-9]{{7}}|\d{{12}}|\d\d[a-z]{{4}}\d{{10}}"
    rf"|[A-Za-z]\d\d(?:(?:{SPACE}|-)[A-Za-z0-9]{{4}}){{2}}"
)
_IBAN_COUNTRIES = {
    15: "NO", 16: "BE", 18: "DK FI FK FO GL NL SD", 19: "MK SI", 20: "AT BA EE KZ LT LU MN XK",
    21: "CH HR LI LV", 22: "BG BH CR DE GB GE IE ME RS VA", 23: "AE GI IL IQ OM SO TL",
    24: "AD CZ ES MD PK RO SA SE SK TN VG", 25: "LY PT ST", 26: "IS TR", 27: "BI DJ FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HN HU LB NI PL SV", 29: "BR EG PS QA UA", 30: "JO KW MU YE", 31: "MT SC",
    32: "LC", 33: "RU",
}  # fmt: skip
_IBAN_LENGTHS = {code.encode(): size for size, codes in _IBAN_COUNTRIES.items() for code in codes.split()}


def _confirm_iban(text: bytes, start: int, end: int) -> Bounds | None:
    """The country says how long it is, so a word after it is not taken for its last group."""
    length = _IBAN_LENGTHS.get(text[start : start + 2].upper(), 0)
    places = [place for place in range(start, end) if text[place : place + 1].isalnum()][:length]
    if not 0 < length == len(places) or text[places[-1] + 1 : places[-1] + 2].isalnum():
        return None
    number = "".join(str(int(chr(text[place]), 36)) for place in places[4:] + places[:4])
    return (start, places[-1] + 1) if int(number) % 97 == 1 else None


_SECURITY_CODE = r"cv[vc]2?|\bcsc|\bcvn|(?:card|security|verification)[ _\-]?(?:code|value)"
_PIN = r"(?:\b|_)pin(?:[ _\-]?code)?|passcode|\botp"

_SSN = rf"{WORD_START}(\d{{3}}{DASH}\d\d{DASH}\d{{4}})\b"
_SSN_WORD = r"ssn|social[ _\-]?security"
_NEVER_ISSUED = re.compile(rb"000|666|9|...00|.....0000")


def _confirm_ssn(text: bytes, start: int, end: int) -> Bounds | None:
    is_joined = text[max(start - 1, 0) : start] == b"-" or within_number(text, start, end, b".-")
    return None if is_joined or _NEVER_ISSUED.match(digits_of(text[start:end])) else (start, end)


_IPV4 = r"\b(\d{1,3}\.\d{1,3}\.\d{1,3}\.\d{1,3})\b"
_IPV6 = r"\b([0-9A-Fa-f]{4}:[0-9A-Fa-f]{0,4}:[0-9A-Fa-f:]*(?:\.\d+\.\d+\.\d+)?)"


def _confirm_ip(text: bytes, start: int, end: int) -> Bounds | None:
    if text.endswith(b":", start, end) and not text.endswith(b"::", start, end):
        end -= 1
    try:
        address = ip_address(text[start:end].decode())
    except ValueError:
        return None
    is_nobodys = address.is_loopback or address.is_unspecified
    return None if is_nobodys or within_number(text, start, end, b".") else (start, end)


def _named_number(name: str, word: str, number: str) -> tuple[Detector, SensitiveKey]:
    """A number that only the word before it, or its key, gives away."""
    return (
        Detector(name, rf"(?i:(?:{word}){NAMES_A_NUMBER})({number})\b", _confirm_alone),
        SensitiveKey(name, rf"(?:{word})(?:[ _\-]?number)?", re.compile(number.encode()).fullmatch),
    )


def _confirm_alone(text: bytes, start: int, end: int) -> Bounds | None:
    return None if text[end + 1 : end + 2].isdigit() and text[end] in b".-" else (start, end)


EMAIL = (Detector("email", _EMAIL, _confirm_email, hint=_AT_DOMAIN),)
CARD = (
    Detector("card", _CARD, _confirm_card, hint=_CARD_HINT),
    *_named_number("card", _SECURITY_CODE, r"\d{3,4}"),
)
IBAN = (Detector("iban", _IBAN, _confirm_iban, hint=_IBAN_HINT),)
SSN = (Detector("ssn", _SSN, _confirm_ssn), *_named_number("ssn", _SSN_WORD, r"\d{3}[ .\-]?\d\d[ .\-]?\d{4}"))
IP = (Detector("ip", _IPV4, _confirm_ip), Detector("ip", _IPV6, _confirm_ip))
PIN = _named_number("secret", _PIN, r"\d{4,8}")

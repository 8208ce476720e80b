"""Phone numbers. Expressions find candidates, and the `phonenumbers` library says which are numbers."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any, NamedTuple

import phonenumbers
from phonenumbers import NumberParseException, PhoneMetadata, PhoneNumber, ValidationResult

from ...config.errors import ConfigError
from .detector import (
    EDGE,
    GAP,
    NAMES_A_NUMBER,
    WORD_START,
    Bounds,
    Detector,
    SensitiveKey,
    digits_of,
    within_number,
)

_INTERNATIONAL = rf"((?:\+|%2B|\(\+)[1-9](?:\)?{GAP}?(?:\(\d{{1,4}}\){GAP}?)?\d){{6,16}}){EDGE}"
_WORD = (
    r"phone|mobile|\btel|\bfax|\bcell|whatsapp|\bsms|msisdn|telefon[eo]?|t[eé]l[eé]fono"
    r"|contact[ _\-]?(?:number|no)"
)
_PHRASE = r"\b(?:call|text|reach|ring|contact|phone) (?:me|us|him|her|them)(?: back)?(?: at| on)?|\bmy number"
_NAMED = (
    rf"(?i:(?:{_WORD}|{_PHRASE}){NAMES_A_NUMBER})"
    rf"(\(?\d(?:\)?(?:{GAP}|/)?\(?\d){{4,16}})\b"
)
# People group these more freely than their country's formats do. A count of the last digits is to follow.
_WITH_TRUNK_ZERO = rf"0[1-9]\d{{0,4}}(?:\){GAP}?|{GAP}|/)\d(?:{GAP}?\d)"
_DECIMAL = re.compile(rb"\+?\d+\.\d+")
_DATE = re.compile(rb"\d{4}([-./])\d\d\1\d\d(?!\d)|[0-3]\d([-./])[0-3]\d\2(?:19|20)\d\d(?!\d)")
_GROUP = re.compile(rb"\d+")
# Shorter ones, with no word before them, are mostly something else.
_FEWEST_DIGITS = 6


class _Form(NamedTuple):
    most_digits: int
    expression: str
    hint: str


def phone_detectors(regions: Sequence[str]) -> tuple[Detector | SensitiveKey, ...]:
    regions = [region.upper() for region in regions]
    # The first that fits counts, so those with more digits come first.
    sized = sorted({form for region in regions for form in _national_forms(region)}, reverse=True)
    forms, hints = [form.expression for form in sized], sorted({form.hint for form in sized})
    national = Detector(
        "phone", f"({'|'.join(forms)}){EDGE}", partial(_confirm_national, regions), hint="|".join(hints)
    )
    return (
        Detector("phone", _INTERNATIONAL, _confirm_international),
        Detector("phone", _NAMED, _confirm_named),
        *([national] if forms else []),
        SensitiveKey("phone", rf"(?:{_WORD})(?:[ _\-]?(?:number|num|no|nr))?s?", _is_phone),
    )


def _national_forms(region: str) -> Iterator[_Form]:
    """Each way in which a country groups its numbers."""
    metadata = PhoneMetadata.metadata_for_region(region)
    if metadata is None:
        raise ConfigError(f"regions: {region!r} is not a country's two-letter code, such as US or GB")
    lengths = [
        size for kind in (metadata.fixed_line, metadata.mobile) if kind for size in kind.possible_length
    ]
    fewest = max(min((size for size in lengths if size > 0), default=0), _FEWEST_DIGITS)
    prefix = metadata.national_prefix
    # Countries that share a calling code share its formats.
    main = PhoneMetadata.metadata_for_region(
        phonenumbers.region_code_for_country_code(metadata.country_code or 0)
    )
    for form in (main or metadata).number_format:
        groups = re.findall(r"\((\\d(?:\{[\d,]+\})?)\)", form.pattern or "")
        most = sum(int(re.findall(r"\d+", group)[-1]) if "{" in group else 1 for group in groups)
        if prefix == "0" and (form.national_prefix_formatting_rule or "").lstrip("(").startswith("0"):
            yield _Form(13, rf"(?:\(|{WORD_START}){_WITH_TRUNK_ZERO}{{4,9}}", f"{_WITH_TRUNK_ZERO}{{4}}")
        elif len(groups) > 1 and most >= fewest:
            trunk = rf"(?:\b{prefix}{GAP}?)?" if prefix else ""
            first, *rest = groups
            expression = rf"(?:{trunk}\({first}\){GAP}?|{WORD_START}{trunk}{first}{GAP}){GAP.join(rest)}"
            yield _Form(most, expression, rf"{first}(?:\){GAP}?|{GAP}){GAP.join(rest)}")


def _parsed(text: bytes, region: str | None) -> PhoneNumber | None:
    try:
        return phonenumbers.parse(
            text.replace(b"%2B", b"+").decode().replace("\u202f", " ").replace("\u2009", " "), region
        )
    except NumberParseException:
        return None


def _ends(text: bytes, start: int, end: int) -> list[int]:
    """The last groups may be another number's, so a shorter reading is tried too."""
    return [group.end() for group in _GROUP.finditer(text, start, end)][:-4:-1]


def _confirm_international(text: bytes, start: int, end: int) -> Bounds | None:
    before = text[max(start - 2, 0) : start]
    # A sum, an exponent, a signed decimal, or the build in a version.
    if re.search(rb"\d\Z|[\d.][eE]\Z", before) or (
        _DECIMAL.fullmatch(text, start, end) and not re.fullmatch(rb"\+\d{1,3}\.\d{10}", text[start:end])
    ):
        return None
    if text.startswith(b"(", start) and b")" not in text[start : start + 6]:
        start += 1
    numbers = [
        (stop, number) for stop in _ends(text, start, end) if (number := _parsed(text[start:stop], None))
    ]
    valid = (stop for stop, number in numbers if phonenumbers.is_valid_number(number))
    possible = (
        stop
        for stop, number in numbers
        if phonenumbers.is_possible_number_with_reason(number) == ValidationResult.IS_POSSIBLE
    )
    stop = next(valid, None) or next(possible, None)
    return (start, stop) if stop else None


def _confirm_named(text: bytes, start: int, end: int) -> Bounds | None:
    """The word has said what it is, so any country's number counts."""
    return None if _DATE.match(text, start) else (start, end)


def _confirm_national(regions: Sequence[str], text: bytes, start: int, end: int) -> Bounds | None:
    if text.startswith(b"(", start) and b")" not in text[start:end]:
        start += 1
    written = text[start:end]
    groups, digits = _GROUP.findall(written), digits_of(written)
    has_only_spaces = not written.strip(b"0123456789 ")
    # After a trunk zero, another number may follow. One before it makes a row of numbers.
    is_in_a_row = has_only_spaces and within_number(
        text, start, len(text) if digits[:1] == b"0" else end, b" "
    )
    if is_in_a_row or within_number(text, start, end, b".-:/"):
        return None
    if _DATE.match(written) or _DECIMAL.fullmatch(written):
        return None
    if text[max(start - 1, 0) : start] in (b"-", b"."):
        return None
    # A tensor's shape, or a row of amounts.
    if (
        has_only_spaces
        and len(groups) > 2
        and all(group[:1] != b"0" and not (int(group) % 8 and int(group) % 10) for group in groups)
    ):
        return None
    for stop in _ends(text, start, end) if digits[:1] == b"0" else [end]:
        if any(_is_national(text[start:stop], region) for region in regions):
            return start, stop
    return None


@cache
def _rough_form(region: str) -> re.Pattern[bytes]:
    """The library's own first test, which spares most candidates its slow parser."""
    metadata: Any = PhoneMetadata.metadata_for_region(region)
    return re.compile(
        f"(?:{metadata.national_prefix or ''}|0)?(?:{metadata.general_desc.national_number_pattern})".encode()
    )


def _is_national(written: bytes, region: str) -> bool:
    digits = digits_of(written)
    number = _parsed(written, region) if _rough_form(region).fullmatch(digits) else None
    if not number or not phonenumbers.is_valid_number(number):
        return False
    usual = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.NATIONAL).encode()
    usual_digits = digits_of(usual)
    if digits.startswith(b"0"):
        return digits == usual_digits and len(usual_digits) > 7
    # Without a trunk zero, only its grouping tells it from any other number.
    groups, usual_groups = _GROUP.findall(written), _GROUP.findall(usual)
    return groups[1 - len(usual_groups) :] == usual_groups[1:] and digits.endswith(usual_digits)


def _is_phone(value: bytes) -> bool:
    return 5 <= len(digits_of(value)) <= 17 and not value.translate(None, b"0123456789 +-.()/")

"""Secrets that are known by what they are called: a name, a way to bind it, and a value."""

import re
from enum import Enum, auto
from functools import lru_cache, partial

from .detector import Bounds, Detector, SensitiveKey
from .secret_values import Value, is_placeholder, is_words, looks_random, value_at


class Kind(Enum):
    # Any literal under this name is a secret, even a plain word.
    PASSWORD = auto()
    # Any literal but a small number.
    TOKEN = auto()
    # The name has harmless uses, so the value has to look like a secret.
    AMBIGUOUS = auto()
    # The same, and long.
    BARE_KEY = auto()


_STEMS = (
    r"pass(?:word|wd|wort|phrase|code)?|pwd?|psk|secret|credentials?|creds|key|token|auth(?:orization)?"
    r"|cookie|sess(?:ion)?id|salt|identified by|_pat"
)
_SUFFIXES = (
    r"(?:[_.\-]?(?:v?\d\d?|value|string|str|base|prod|production|dev|test|staging|live|old|new"
    r"|confirm|confirmation|hash|b64|base64|hex|primary|secondary|backup))?"
)
_NAME = rf"(?:{_STEMS}){_SUFFIXES}"
_NAME_WORD = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_WITHOUT_SUFFIX = re.compile(rf"(.*(?:{_STEMS})){_SUFFIXES}".encode(), re.IGNORECASE | re.DOTALL)
_SECRET_KEYS = (
    "api|secret|access|private|account|signing|encryption|master|licen[sc]e|client|app|application|auth"
    "|subscription|consumer|shared|deploy|storage|service|admin|webhook|jwt|hmac"
    "|openai|anthropic|azure|aws|gemini|google|stripe|sendgrid|twilio"
)
_HARMLESS = (
    "cache|idempotency|partition|sort|foreign|primary|public|pub|publishable|crew|task|object|row|routing|lookup"
    "|index|agent|record|group|first|last|next|prev|page|continuation|pagination|per|max|min|num|eos|bos|pad|unk"
    "|sep|cls|mask|stop|start|end|cancel|cancellation|render|forward|backward|second|single|has|is|use|no"
)
# For a name's words in lower case, with spaces between them. The first that fits counts.
_KINDS = [
    (re.compile(rf"(?:^| )(?:{pattern})\Z".encode()), kind)
    for pattern, kind in (
        (rf"(?:{_HARMLESS}) (?:key|token|pass|secret)|(?:by|com|sur|tres|over|under|encom)pass", None),
        (
            r"\w*(?:pass(?:word|wd|wort|phrase|code)|secret)|\w+ (?:pass|pwd?)|pwd|psk|identified by",
            Kind.PASSWORD,
        ),
        (rf"\w*(?:{_SECRET_KEYS}) ?key|\w+ ?token|(?:proxy ?)?authorization|\w*sess(?:ion)?id", Kind.TOKEN),
        (r"^key", Kind.BARE_KEY),
        (r"\w+ key|token|\w*pass|pw|credentials?|creds|auth|cookie|salt|pat", Kind.AMBIGUOUS),
    )
]

_BINDING = "|".join(
    (
        # Assignment or comparison, perhaps after a closing quote or bracket, Markdown's stars, or a type.
        r"""["'`\]*_]{0,4}[ \t]*(?:: ?(?:[Ss]tr(?:ing)?|SecretStr|&str) ?=|:=|=>|===?|<-|[:=]|\x{ff1a})""",
        # An element, an argument, a cell of a table, or a pair of `name` and `value`.
        r"""["'`*]{0,2}(?:>|,| ?\|)|\(""",
        r"""["']?(?:\r?\n)?[ \t]+value[:=]""",
        r"(?: for [\w.@\-]+)? (?:is|was|to):? ",
        r"[ \t]",
    )
)
_BINDER = re.compile(
    rf"({_BINDING})(?:\*\*|__(?= ))?[ \t]*(?:[|>]-?\r?\n[ \t]+|<!\[CDATA\[|\*\*)?".replace(
        r"\x{ff1a}", "\uff1a"
    ).encode()
)
_NAME_AT = re.compile(_NAME.encode(), re.IGNORECASE)
_NAME_BEFORE = re.compile(rb"(?:(?i:%b) )?[\w.\-]*\Z" % _SECRET_KEYS.encode())
# A space or a comma binds only what is quoted or has a digit, or follows an option. Else all prose would be suspect.
_CANDIDATE = (
    rf"""(?i:({_NAME}))(?:["'`\]*_]{{0,4}}[ \t]*(?:[:=|]|<-|\x{{ff1a}})|["']?>|\(["']|["'], ?["']"""
    r"""|["']?\s+value[:=]|(?: for [\w.@\-]+)? (?:is|was|to):? (?:["'`*]|\S*\d)|[ \t]+(?:["']|[^\s\d]*\d))"""
    rf"|(?:--|ENV |set )[\w.\-]*?(?i:({_NAME})) "
)
_SCHEME = re.compile(
    rb"""["'`]?(?i:bearer|basic|token|api-?key|key|bot|ssws|negotiate|ntlm|jwt|splunk) +(?!["'])"""
)
_CODE = re.compile(
    rb"[*&@!~-]{0,2}(?:[A-Za-z_$][\w$]*+(?:\??\.|::|->))*+[A-Za-z_$][\w$]*+(?:[(\[<].*)?", re.DOTALL
)
_ENDS_THE_VALUE = re.compile(rb"""\.?[ \t]*(?:[\r\n"'`;&|<#]|\*\*|\Z)""")
_MORE_WORDS = re.compile(rb"(?: [a-z]{3,}){2,7}(?=[\r\n]|\Z)")
_PROSE = re.compile(rb"\b(?:the|for|and|not|with|that|this|used?|when|from|will|must|are|was|you|your|any)\b")
_LONGEST_NAME = 64


@lru_cache(maxsize=4096)
def kind_of(name: bytes) -> Kind | None:
    found = _WITHOUT_SUFFIX.fullmatch(name)
    words = b" ".join(_NAME_WORD.findall(found[1] if found else b"")).lower()
    # In `node.key` or `self.token`, what comes before the dot does not say what kind it is.
    if re.search(rb"[.:](?:key|token)\Z", name) and not re.search(
        rb"(?:%b) (?:key|token)\Z" % _SECRET_KEYS.encode(), words
    ):
        words = words.rpartition(b" ")[2]
    return next((kind for pattern, kind in _KINDS if pattern.search(words)), None)


def _fits(kind: Kind, literal: bytes) -> bool:
    if is_placeholder(literal):
        return False
    if kind is Kind.PASSWORD:
        return True
    if kind is Kind.TOKEN:
        return not re.fullmatch(rb"-?[\d.]{1,7}|-?\d+\.\d+", literal)
    is_path = re.search(rb"[a-z]/.*\.[a-z]{2,5}\Z", literal[-100:])
    return len(literal) >= (16 if kind is Kind.BARE_KEY else 8) and looks_random(literal) and not is_path


def _confirm(text: bytes, start: int, end: int) -> Bounds | None:
    prefix = _NAME_BEFORE.search(text, max(start - _LONGEST_NAME, 0), start)
    name_start = prefix.start() if prefix else start
    name = text[name_start:end]
    binder = _BINDER.match(text, end, end + _LONGEST_NAME)
    if not binder or not (kind := kind_of(name)) or text.endswith(b"[REDACTED:", 0, name_start):
        return None
    before, position = text[max(name_start - 4, 0) : name_start], binder.end()
    if before.endswith(b"</"):
        return None
    if before.endswith(b"[") and text.startswith(b"]", end):
        return None  # A variable as an index.
    if scheme := _SCHEME.match(text, position):
        position = scheme.end()
    in_query = before.endswith((b"?", b"&")) and binder[0] == b"="
    value = value_at(text, position, in_query)
    if not value or (not value.is_quoted and name.endswith(value.text) and binder[0] != b"="):
        return None
    operator = binder[1].strip(b"\"'`]*_ \t")
    is_option = name.startswith(b"-") or before in (b"ENV ", b"set ")
    # A shell, a URL or a connection string has no expressions: what follows the name is the value.
    is_literal = in_query or bool(scheme) or (is_option and not value.text.startswith(b"-"))
    is_literal |= binder[0] == b"=" and (name.isupper() or before.endswith(b";"))
    if is_literal and name.isupper() and kind is Kind.AMBIGUOUS:
        kind = Kind.TOKEN
    if not _fits(kind, value.text) or (kind is Kind.TOKEN and len(value.text) < 6):
        return None
    if operator in (b"", b",", b"(", b"is", b"was", b"to") or operator.startswith(b"for "):
        is_secret = is_literal or _is_bound_loosely(name, operator, value)
    elif value.is_quoted:
        is_secret = not _is_about_a_secret(value.text) and not value.after.startswith((b".", b" %", b" +"))
        is_secret |= looks_random(value.text)
    else:
        # A keyword argument has a comma or a bracket after it.
        is_literal |= binder[0] == b"=" and value.after.startswith(b" ")
        is_secret = _is_bare_secret(value, is_literal)
        if operator == b":" and kind is Kind.PASSWORD and (more := _MORE_WORDS.match(value.after)):
            is_phrase = value.text.isalpha() and not _PROSE.search(value.text.lower() + more[0])
            if is_phrase:
                return value.start, value.start + len(value.text) + more.end()
    return value.bounds(text) if is_secret else None


def _is_about_a_secret(literal: bytes) -> bool:
    """A label, a prompt, or the name of a variable that holds one."""
    if b" " in literal:
        return bool(_PROSE.search(literal.lower()) or literal.rstrip().endswith((b":", b"?")))
    return literal.isupper() and b"_" in literal and kind_of(literal) is not None


def _is_bound_loosely(name: bytes, operator: bytes, value: Value) -> bool:
    """After a space, a comma or a verb there is mostly something else than the value."""
    if not value.is_quoted:
        has_digit_and_letter = re.search(rb"\d", value.text) and re.search(rb"[A-Za-z]", value.text)
        is_mixed = len(value.text) >= 6 and has_digit_and_letter and not re.search(rb"[(\[=_.-]", value.text)
        return operator not in (b",", b"(") and bool(is_mixed or looks_random(value.text))
    if operator == b",":
        is_setting = name.isupper() and b"_" in name and not value.text.isupper()
        return is_setting or looks_random(value.text)
    if operator == b"(":
        return bool(re.search(rb"(?:\b|_)(?:set|with)|\.password", name)) or looks_random(value.text)
    return b" " not in value.text and len(value.text) >= 4


def _is_bare_secret(value: Value, is_literal: bool) -> bool:
    text = value.text
    if len(text) < 4 or (text.startswith((b"/", b"./", b"~/")) and is_words(text.lstrip(b".~"))):
        return False
    if text.startswith((b"(", b"[", b"{")):
        return False
    if not _CODE.fullmatch(text):
        return True
    if call := re.match(rb"(.*?)[(\[<]", text):
        # A word goes on after the brackets in `Pa(55)word`, and a function has few digits.
        return not re.search(rb"[._]", call[1]) and bool(re.search(rb"[)\]>]\w|\A[^(\[<]*\d{4}", text))
    if looks_random(text) and not _is_a_reference(text):
        return True
    if is_literal:
        return not (_is_a_reference(text) and (text.isupper() or b"." in text))
    if b"." in text or b"_" in text or _is_a_reference(text):
        return False
    return len(text) >= 6 and bool(re.search(rb"\d", text) or _ENDS_THE_VALUE.match(value.after))


def _is_a_reference(identifier: bytes) -> bool:
    """`password=db_password` passes a variable on. `supersecret` is a value."""
    last = _NAME_WORD.findall(identifier)[-1:]
    return bool(
        last and _NAME_AT.fullmatch(last[0]) and not re.search(rb"\d\d|\d\D", identifier.rpartition(b".")[2])
    )


def _is_of_kind(kind: Kind, key: bytes) -> bool:
    return kind_of(key) is kind


def _fits_under_key(kind: Kind, value: bytes) -> bool:
    if kind is Kind.BARE_KEY and re.fullmatch(rb"[0-9a-f]{32}", value):
        return False  # Frameworks key their objects by an MD5 sum.
    scheme = _SCHEME.match(value)
    return _fits(kind, value[scheme.end() if scheme else 0 :].strip())


DETECTORS: tuple[Detector | SensitiveKey, ...] = (
    Detector("secret", _CANDIDATE, _confirm),
    SensitiveKey("secret", "cookie", lambda value: b"=" in value or looks_random(value)),
    *(
        SensitiveKey("secret", _NAME, partial(_fits_under_key, kind), partial(_is_of_kind, kind))
        for kind in Kind
    ),
)

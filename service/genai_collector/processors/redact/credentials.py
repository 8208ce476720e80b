"""Credentials that their own form gives away, or their place in a URL, a header or a command."""

import re

from . import secret_values
from .detector import EDGE, START, Bounds, Detector

_URL_SAFE = r"[A-Za-z0-9_\-]"
# The minimum lengths are below the true ones, so that a key which was cut short is still found.
_TOKEN = "{}({})".format(
    START,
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
            rf"SG\.{_URL_SAFE}{{16,}}(?:\.{_URL_SAFE}+)?",
        )
    ),
)
# Apart from the others: a search for its dot would read past each of their matches.
_JWT = rf"{EDGE}(eyJ{_URL_SAFE}{{8,}}\.{_URL_SAFE}{{2,}}(?:\.{_URL_SAFE}*)?)"
_PEM_START = r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
# To the end line or, if the key was cut, to the end of what could be a key.
_PRIVATE_KEY = rf"({_PEM_START}(?:-?[\w+/=\s:,.()\\])*(?:-----END [A-Z0-9 ]*-----)?)"
_BEARER = r"(?:\b[Bb]earer|\bBEARER|\bBasic) +([\w.~+/\-]{12,}=*)"
_URL_USER = r"://[\w.%+@\-]*"
_URL_PASSWORD = re.compile(rb"""(?!\d+[/?#,])([^\s"`]+?)@(?=[\w\[])(?![^\s?"'`,]*[^\s?"'`,/]@)""")
_GO_DSN = r"\w:([^\s:@]+)@(?:tcp|unix)\("
_SIGNATURE = r"(?i:[?&;](?:x-amz-|x-goog-|oauth_)?sig(?:nature)?=|\bx-[a-z\-]*signature(?:-256)?: ?)([\w%+/=.~\-]{12,})"
_HEADER_END = r"""(?:["'\]*]{0,3} ?[:=]|["'],)\*{0,2} ?[fb]?["'`]?"""
_COOKIE = rf"(?i:cookie{_HEADER_END}|--cookie ['\"]?)([\w.\-]+=[^\s;\"'`]+(?:; ?[\w.\-]+=[^\s;\"'`]*)*)"
_PARAMETERS = (
    rf"(?i:authorization){_HEADER_END}(?:Digest|OAuth|AWS4-HMAC-SHA256|Signature|Hawk) (\w+=[^\r\n']+)"
)
_COMMANDS = (
    r"""curl .*?(?:-u|--user)[ =]?["']?[^\s:"']*:""",
    r"(?:mysql\w*|mariadb) (?:.*? )??-p",
    r"(?:sshpass|mongo\w*|(?:docker|podman|az|oc|registry) login) (?:.*? )??-p ?",
    r"redis-cli (?:.*? )??-a ",
    r"sqlcmd (?:.*? )??-P ?",
)
_COMMAND = r"\b(curl|mysql[a-z]*|mariadb|sshpass|mongo[a-z]*|(?:docker|podman|az|oc|registry) login|redis-cli|sqlcmd) "
_UP_TO_PASSWORD = re.compile("|".join(_COMMANDS).encode())
_LOGIN_PAIR = r"""(?:[Aa]uth ?[=:] ?[(\[]|(?:BasicAuth|DigestAuth|\.login)\()["'][\w.@\-]+["'], ?(["'])"""
# How far a check reads, so that time stays linear.
_REACH = 300


def _confirm_not_words(text: bytes, start: int, end: int) -> Bounds | None:
    return None if secret_values.is_words(text[start:end]) else (start, end)


def _confirm_token(text: bytes, start: int, end: int) -> Bounds | None:
    """`sk-learn-for-beginners` is prose."""
    return _confirm_not_words(text, start, end) if text[start : start + 1].islower() else (start, end)


def _confirm_url_password(text: bytes, start: int, end: int) -> Bounds | None:
    found = _URL_PASSWORD.match(text, end, end + _REACH)
    return found.span(1) if found and not secret_values.is_placeholder(found[1]) else None


def _confirm_random(text: bytes, start: int, end: int) -> Bounds | None:
    return (start, end) if secret_values.looks_random(text[start:end]) else None


def _confirm_literal(text: bytes, start: int, end: int) -> Bounds | None:
    return (
        None
        if secret_values.is_placeholder(text[start:end].partition(b"=")[2] or text[start:end])
        else (start, end)
    )


def _confirm_option(text: bytes, start: int, end: int) -> Bounds | None:
    found = _UP_TO_PASSWORD.match(text, start, start + _REACH)
    return _literal_at(text, found.end()) if found else None


def _literal_at(text: bytes, start: int, end: int = 0) -> Bounds | None:
    value = secret_values.value_at(text, start)
    return value.bounds(text) if value and not secret_values.is_placeholder(value.text) else None


DETECTORS = (
    Detector("secret", _TOKEN, _confirm_token),
    Detector("secret", _JWT),
    Detector("secret", _PRIVATE_KEY, hint=_PEM_START),
    Detector("secret", _BEARER, _confirm_not_words),
    Detector("secret", rf"({_URL_USER}:)", _confirm_url_password, hint=rf"{_URL_USER}:[^\s@]*@"),
    Detector("secret", r"://([\w\-]{20,})@", _confirm_random),
    Detector("secret", _GO_DSN, _confirm_literal, hint=r"@(?:tcp|unix)\("),
    Detector("secret", _SIGNATURE, _confirm_not_words),
    Detector("secret", _COOKIE, _confirm_literal),
    Detector("secret", _PARAMETERS),
    Detector("secret", _COMMAND, _confirm_option),
    Detector("secret", _LOGIN_PAIR, _literal_at),
)

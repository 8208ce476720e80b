"""Settings for TLS and tokens, which receivers and exporters share."""

import re
from typing import Annotated, Literal

from .settings import NEEDS_RESTART, ComponentSettings, Settings

_HEADER_NAME = re.compile(r"[0-9A-Za-z!#$%&'*+.^_`|~-]+")


def _check_header_value(value: str) -> None:
    if not value.strip().isprintable():
        raise ValueError("a header value cannot hold line breaks or control characters")


def check_header_names(headers: dict[str, str]) -> None:
    if not all(map(_HEADER_NAME.fullmatch, headers)):
        raise ValueError("a header name holds only letters, digits and marks such as - and _")


HeaderValue = Annotated[str, _check_header_value]
Headers = Annotated[dict[str, HeaderValue], check_header_names]


class ServerTls(Settings, frozen=True):
    cert_file: str
    key_file: str
    # Setting it makes a client certificate mandatory.
    client_ca_file: Annotated[str | None, NEEDS_RESTART] = None
    min_version: Literal["1.2"] = "1.2"


class ClientTls(Settings, frozen=True):
    insecure: bool = False
    insecure_skip_verify: bool = False
    ca_file: str | None = None
    cert_file: str | None = None
    key_file: str | None = None
    server_name_override: str | None = None
    min_version: Literal["1.2"] = "1.2"

    def __post_init__(self) -> None:
        if bool(self.cert_file) != bool(self.key_file):
            raise ValueError("cert_file and key_file go together")


class AuthenticatorSettings(ComponentSettings, frozen=True):
    """Of an extension that `Auth` may name."""


class Auth(Settings, frozen=True):
    # The name of an extension.
    authenticator: str

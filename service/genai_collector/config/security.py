"""Settings for TLS and tokens, which receivers and exporters share."""

import re
from typing import Annotated, Any, Literal

from .settings import NEEDS_RESTART, ComponentSettings, Ignored, Settings

_HEADER_NAME = re.compile(r"[0-9A-Za-z!#$%&'*+.^_`|~-]+")


def _check_header_value(value: str) -> None:
    if not value.strip().isprintable():
        raise ValueError("a header value cannot hold line breaks or control characters")


def check_header_names(headers: dict[str, str]) -> None:
    if not all(map(_HEADER_NAME.fullmatch, headers)):
        raise ValueError("a header name holds only letters, digits and marks such as - and _")


HeaderValue = Annotated[str, _check_header_value]
Headers = Annotated[dict[str, HeaderValue], "pairs", check_header_names]
# Nothing older than 1.2 is ever spoken.
TlsVersion = Literal["1.0", "1.1", "1.2", "1.3"]


class ServerTls(Settings, frozen=True):
    cert_file: str
    key_file: str
    # Setting it makes a client certificate mandatory.
    client_ca_file: Annotated[str | None, NEEDS_RESTART] = None
    min_version: TlsVersion = "1.2"
    reload_interval: Annotated[Any, Ignored("files are read again when they change")] = None


class ClientTls(Settings, frozen=True):
    insecure: bool = False
    insecure_skip_verify: bool = False
    ca_file: str | None = None
    cert_file: str | None = None
    key_file: str | None = None
    server_name_override: str | None = None
    min_version: TlsVersion = "1.2"
    reload_interval: Annotated[Any, Ignored("files are read again when they change")] = None

    def __post_init__(self) -> None:
        if bool(self.cert_file) != bool(self.key_file):
            raise ValueError("cert_file and key_file go together")


class AuthenticatorSettings(ComponentSettings, frozen=True):
    """Of an extension that `Auth` may name."""

    def check_use(self, section: str, component: str) -> None:
        """Raise ValueError if this component of the receivers, exporters or extensions cannot use it."""
        if section == "receivers":
            raise ValueError("it authenticates only what an exporter sends")

    def also_needs(self) -> list[str]:
        """Other authenticators that it calls."""
        return []


def unenforced_version(tls: ClientTls | ServerTls | None) -> list[str]:
    """A note for gRPC and Kafka, whose libraries have no such setting."""
    is_strict = tls and tls.min_version == "1.3"
    return ["tls.min_version: TLS 1.3 is preferred here, but 1.2 cannot be refused"] if is_strict else []


class Auth(Settings, frozen=True):
    # The name of an extension.
    authenticator: str

"""Tokens and TLS material, loaded for receivers and exporters."""

import hmac
import logging
import ssl
import time
from pathlib import Path

from .config.access import BearerToken, ClientTls, ServerTls
from .errors import ConfigError

log = logging.getLogger(__name__)

_REREAD_INTERVAL = 1.0


class Tokens:
    """The values of an authorization header. A token file, with one token a line, is read again as it changes."""

    def __init__(self, settings: BearerToken) -> None:
        self.header = settings.header.lower()
        self._settings = settings
        self._values = self._load()
        self._loaded_at = time.monotonic()

    def current(self) -> list[str]:
        if self._settings.filename and time.monotonic() - self._loaded_at > _REREAD_INTERVAL:
            self._loaded_at = time.monotonic()
            try:
                self._values = self._load()
            except ConfigError as error:
                log.warning("%s; the last token stays in use", str(error))
        return self._values

    def admits(self, presented: str) -> bool:
        if self._settings.scheme:
            scheme, _, token = presented.partition(" ")
            if scheme.lower() == self._settings.scheme.lower():
                presented = f"{self._settings.scheme} {token}"
        offered = presented.encode(errors="replace")
        return any(hmac.compare_digest(offered, value.encode()) for value in self.current())

    def _load(self) -> list[str]:
        settings = self._settings
        tokens = settings.tokens or [settings.token or ""]
        if settings.filename:
            tokens = read_secret(settings.filename).decode("utf-8-sig", "replace").split()
            if not tokens or not all(token.isascii() and token.isprintable() for token in tokens):
                raise ConfigError(f"{settings.filename} does not hold a token")
        return [f"{settings.scheme} {token.strip()}".strip() for token in tokens]


def read_secret(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None


def server_context(tls: ServerTls) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    _load(context, tls.client_ca_file, tls.cert_file, tls.key_file)
    if tls.client_ca_file:
        context.verify_mode = ssl.CERT_REQUIRED
    return context


def client_context(tls: ClientTls) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if not tls.ca_file:
        context.load_default_certs()
    _load(context, tls.ca_file, tls.cert_file, tls.key_file)
    if tls.insecure_skip_verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    return context


def _load(context: ssl.SSLContext, ca_file: str | None, cert_file: str | None, key_file: str | None) -> None:
    paths = [path for path in (ca_file, cert_file, key_file) if path]
    for path in paths:
        read_secret(path)  # The ssl module does not say which file is missing.
    try:
        if ca_file:
            context.load_verify_locations(ca_file)
        if cert_file:
            context.load_cert_chain(cert_file, key_file, password="")
    except ssl.SSLError as error:
        raise ConfigError(
            f"cannot use {', '.join(paths)} for TLS: {error.reason or 'not valid PEM'}"
        ) from None

"""TLS contexts that follow their files."""

import ssl
from collections.abc import Callable
from functools import partial
from typing import Any

from ..config.errors import ConfigError
from ..config.security import ClientTls, ServerTls
from .watched import Watched


class DelegatingContext(ssl.SSLContext):
    """A listener keeps one context for life. This one gives each new connection the `current` one."""

    current: Callable[[], ssl.SSLContext]

    def wrap_bio(self, *arguments: Any, **options: Any) -> ssl.SSLObject:
        return self.current().wrap_bio(*arguments, **options)


def server_context(tls: ServerTls) -> Watched[ssl.SSLContext]:
    return Watched([tls.client_ca_file, tls.cert_file, tls.key_file], partial(_server_context, tls))


def client_context(tls: ClientTls) -> Watched[ssl.SSLContext]:
    """Clients that read the files themselves use it too, for its clear errors and to see when they change."""
    return Watched([tls.ca_file, tls.cert_file, tls.key_file], partial(_client_context, tls))


def _server_context(tls: ServerTls) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = _lowest(tls)
    _load(context, tls.client_ca_file, tls.cert_file, tls.key_file)
    if tls.client_ca_file:
        context.verify_mode = ssl.CERT_REQUIRED
    return context


def _client_context(tls: ClientTls) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = _lowest(tls)
    if not tls.ca_file:
        context.load_default_certs()
    _load(context, tls.ca_file, tls.cert_file, tls.key_file)
    if tls.insecure_skip_verify:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    return context


def _lowest(tls: ClientTls | ServerTls) -> ssl.TLSVersion:
    return ssl.TLSVersion.TLSv1_3 if tls.min_version == "1.3" else ssl.TLSVersion.TLSv1_2


def _load(context: ssl.SSLContext, ca_file: str | None, cert_file: str | None, key_file: str | None) -> None:
    paths = [path for path in (ca_file, cert_file, key_file) if path]
    try:
        if ca_file:
            context.load_verify_locations(ca_file)
        if cert_file:
            context.load_cert_chain(cert_file, key_file, password="")
    except ssl.SSLError as error:
        raise ConfigError(
            f"cannot use {', '.join(paths)} for TLS: {error.reason or 'not valid PEM'}"
        ) from None

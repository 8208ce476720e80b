"""OTLP over HTTP, as protobuf or JSON."""

import os
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import lru_cache, partial
from typing import Any

import aiohttp
from yarl import URL

from ...component.authentication import NONE_PASSED, Outgoing, PassedHeaders
from ...component.host import Host
from ...config.addresses import http_address
from ...net.proxy import proxy_for
from ...net.tls import client_context
from ...otlp.batch import Payload
from ...otlp.codec import json_decode, json_encode
from ...otlp.codec.compression import compress
from ...otlp.codec.wire import BadData
from ...otlp.signals import SIGNALS, Signal
from ...util.threads import offload_if_large
from ..base import USER_AGENT, Exporter, Outcome, Verdict, rejected_items
from ..repeated import gzipped
from . import HttpExporterSettings

_MAX_RESPONSE = 64 << 10
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<[!?a-zA-Z]")
_VERDICTS = {
    400: Verdict.BAD_DATA,
    408: Verdict.TIMEOUT,
    413: Verdict.TOO_LARGE,
    422: Verdict.BAD_DATA,
    500: Verdict.ERROR,
    **dict.fromkeys((429, 502, 503, 504), Verdict.RETRY),
}


class HttpExporter(Exporter):
    def __init__(self, settings: HttpExporterSettings, host: Host) -> None:
        self.max_bytes = settings.max_request_size
        self.timeout = settings.timeout
        self._settings = settings
        self.authenticator = host.extensions[settings.auth.authenticator] if settings.auth else None
        self._urls = {signal: URL(url) for name, signal in SIGNALS.items() if (url := settings.url(name))}
        self._proxies = {
            signal: settings.proxy_url or proxy_for(http_address(str(url)), url.scheme == "https")
            for signal, url in self._urls.items()
        }
        self._headers = {
            "user-agent": USER_AGENT,
            **{name.lower(): value.strip() for name, value in settings.headers.items()},
            "content-type": "application/json" if settings.encoding == "json" else "application/x-protobuf",
        }
        if settings.compression != "none":
            self._headers["content-encoding"] = settings.compression
        uses_tls = any(url.scheme == "https" for url in self._urls.values())
        self._tls = client_context(settings.tls) if uses_tls else None
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0), cookie_jar=aiohttp.DummyCookieJar()
        )

    def describe(self, signal: Signal) -> str:
        return str(self._urls[signal].with_user(None).with_query(None))

    def address_labels(self, signal: Signal) -> tuple[str, str, str]:
        url = self._urls[signal]
        return url.host or "", str(url.port), url.path

    async def send(
        self, signal: Signal, payload: Payload, timeout: float, passed: PassedHeaders = NONE_PASSED
    ) -> Outcome:
        settings, headers = self._settings, self._headers
        body = await offload_if_large(len(payload.data), partial(self._body, signal, payload))
        if self.authenticator:
            headers = headers.copy()
            await self.authenticator.authorize(Outgoing(headers, passed, str(self._urls[signal]), body))
        try:
            async with self._session.post(
                self._urls[signal],
                data=body,
                headers=headers,
                allow_redirects=False,
                timeout=_timeouts(timeout),
                proxy=self._proxies[signal],
                ssl=self._tls.current() if self._tls else True,
                server_hostname=settings.tls.server_name_override,
            ) as response:
                answer = b""
                while len(answer) < _MAX_RESPONSE and not response.content.at_eof():
                    answer += await response.content.read(_MAX_RESPONSE)
        except (aiohttp.ClientError, OSError) as error:
            return Outcome(_verdict_of(error), _cause(error))
        if 200 <= response.status < 300:
            if answer and _is_web_page(answer, response.content_type):
                return Outcome(
                    Verdict.BLOCKED, f"HTTP {response.status} with a web page, as from a sign-in proxy"
                )
            rejected = _rejected(signal, answer, response.content_type) if answer else 0
            return Outcome(Verdict.ACCEPTED, rejected=rejected, bytes_sent=len(body))
        if self.authenticator and response.status == 401:
            self.authenticator.on_refused()
        verdict = _VERDICTS.get(response.status, Verdict.BLOCKED)
        return Outcome(verdict, f"HTTP {response.status}", _delay(response.headers))

    def _body(self, signal: Signal, payload: Payload) -> bytes:
        compression = self._settings.compression
        if self._settings.encoding == "json":
            return compress(compression, json_encode.encode(signal, payload.data))
        return gzipped(payload) if compression == "gzip" else compress(compression, payload.data)

    async def shutdown(self) -> None:
        await self._session.close()


@lru_cache(maxsize=8)
def _timeouts(total: float) -> aiohttp.ClientTimeout:
    return aiohttp.ClientTimeout(total=total, connect=0.9 * total)


def _rejected(signal: Signal, answer: bytes, content_type: str) -> int:
    if content_type == "application/json":
        try:
            answer = json_decode.decode_message(signal.response.DESCRIPTOR, answer)
        except BadData:
            return 0
    return rejected_items(signal, answer)


def _is_web_page(answer: bytes, content_type: str) -> bool:
    """Web frameworks call anything `text/html` by default, so "OK", JSON and protobuf pass under that type too."""
    is_prose = content_type == "text/html" and len(answer) > 8 and not answer.startswith((b"{", b"\n"))
    return is_prose or bool(_MARKUP.match(answer))


def _delay(headers: Mapping[str, str]) -> float:
    retry_after = headers.get("Retry-After", "").strip()
    with suppress(ValueError, OverflowError):
        if retry_after.isdecimal():
            return float(int(retry_after))
        # By the server's own clock where it tells it, since ours may be wrong.
        now = parsedate_to_datetime(headers["Date"]).timestamp() if "Date" in headers else time.time()
        return max(0, parsedate_to_datetime(retry_after).timestamp() - now)
    return 0


def _verdict_of(error: Exception) -> Verdict:
    never_left = aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError | aiohttp.ClientHttpProxyError
    if isinstance(error, never_left):
        return Verdict.UNREACHABLE
    # A server may drop the connection because of the request's size or content.
    return Verdict.TIMEOUT if isinstance(error, TimeoutError) else Verdict.ERROR


def _cause(error: Any) -> str:
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return f"TLS: {getattr(error.certificate_error, 'verify_message', 'certificate refused')}"
    if isinstance(error, aiohttp.ClientSSLError):
        return "the TLS handshake failed"
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "the host name does not resolve"
    if isinstance(error, TimeoutError):
        return "no answer in time"
    return os.strerror(error.errno) if getattr(error, "errno", None) else type(error).__name__

"""Fetches a token, and a new one before it expires or after it is refused."""

import asyncio
import math
import time
from typing import Any
from urllib.parse import quote_plus

import aiohttp
import msgspec

from ...component.authentication import Authenticator, NoCredentials, Outgoing, basic_header
from ...component.host import Host
from ...config.addresses import http_address
from ...config.errors import ConfigError
from ...net.proxy import proxy_for
from ...net.tls import client_context
from ...net.watched import secret_text
from . import OAuthSettings


class _Token(msgspec.Struct):
    access_token: str
    expires_in: float = 0


class OAuthClient(Authenticator):
    def __init__(self, settings: OAuthSettings, host: Host) -> None:
        self._settings = settings
        self._tls = client_context(settings.tls)
        self._credentials()
        self._token, self._renew_at, self._expires_at = "", 0.0, 0.0
        self._fetching = asyncio.Lock()

    async def authorize(self, request: Outgoing) -> None:
        async with self._fetching:
            if time.monotonic() >= self._renew_at:
                await self._renew()
        request.headers[self.header] = f"Bearer {self._token}"

    def on_refused(self) -> None:
        self._renew_at = self._expires_at = 0

    def _credentials(self) -> dict[str, str]:
        settings = self._settings
        return {
            "client_id": secret_text(settings.client_id_file, settings.client_id),
            "client_secret": secret_text(settings.client_secret_file, settings.client_secret),
        }

    async def _renew(self) -> None:
        asked_at = time.monotonic()
        try:
            token = await self._fetch()
        except NoCredentials:
            if time.monotonic() >= self._expires_at:
                raise
            self._renew_at = min(time.monotonic() + 10, self._expires_at)
            return
        life = token.expires_in or math.inf
        self._token, self._expires_at = token.access_token, asked_at + life
        self._renew_at = self._expires_at - min(self._settings.expiry_buffer, life / 2)

    async def _fetch(self) -> _Token:
        settings = self._settings
        form = {"grant_type": "client_credentials", **settings.endpoint_params}
        if settings.scopes:
            form["scope"] = " ".join(settings.scopes)
        try:
            credentials = self._credentials()
            basic = basic_header(*map(quote_plus, credentials.values()))
            status, body = await self._post(data=form, headers={"Authorization": basic})
            if status in (400, 401, 403):  # Some servers take the credentials only in the form.
                status, body = await self._post(data=form | credentials)
            if status != 200:
                raise NoCredentials(f"the token server answered HTTP {status}")
            return msgspec.json.decode(body, type=_Token, strict=False)
        except ConfigError as error:
            raise NoCredentials(str(error)) from None
        except msgspec.DecodeError:
            raise NoCredentials("the token server's answer holds no token") from None
        except aiohttp.ClientError, OSError:
            raise NoCredentials("the token server cannot be reached") from None

    async def _post(self, **request: Any) -> tuple[int, bytes]:
        url = self._settings.token_url
        async with (
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(self._settings.timeout)) as session,
            session.post(
                url,
                ssl=self._tls.current(),
                proxy=proxy_for(http_address(url), url.startswith("https")),
                allow_redirects=False,
                **request,
            ) as response,
        ):
            return response.status, await response.read()

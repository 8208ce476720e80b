"""The values of an authorization header. A token file has one token a line, and is read again as it changes."""

import hmac

from ...component.authentication import Authenticator, Outgoing
from ...component.host import Host
from ...config.errors import ConfigError
from ...net.watched import Watched, read_secret
from . import BearerToken


class Tokens(Authenticator):
    def __init__(self, settings: BearerToken, host: Host) -> None:
        self.header = settings.header.lower()
        self._settings = settings
        self.current = Watched([settings.filename], self._load).current

    async def authorize(self, request: Outgoing) -> None:
        request.headers[self.header] = self.current()[0]

    async def admits(self, presented: str) -> bool:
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

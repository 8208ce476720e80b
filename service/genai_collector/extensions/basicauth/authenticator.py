"""HTTP's Basic scheme, on both sides."""

import asyncio
import base64
import hashlib

from passlib.context import CryptContext

from ...component.authentication import Authenticator, Outgoing, basic_header
from ...component.host import Host
from ...config.errors import ConfigError
from ...net.watched import Watched, read_secret, secret_text
from . import BasicAuthSettings, ClientAuth, Htpasswd

_HASHES = CryptContext(
    ["bcrypt", "apr_md5_crypt", "md5_crypt", "sha256_crypt", "sha512_crypt", "ldap_sha1", "plaintext"]
)
_MOST_REMEMBERED = 10_000


class _Users:
    def __init__(self, htpasswd: Htpasswd) -> None:
        in_file = read_secret(htpasswd.file).decode("utf-8-sig", "replace") if htpasswd.file else ""
        lines = [line.strip() for line in f"{in_file}\n{htpasswd.inline}".splitlines()]
        entries = [line.partition(":") for line in lines if line and not line.startswith("#")]
        if not entries or not all(user and hashed for user, _, hashed in entries):
            raise ConfigError("htpasswd: expected one or more lines of USER:PASSWORD or USER:HASH")
        self.hashes = {user: hashed for user, _, hashed in entries}
        # Digests of the headers that were right. A password hash is made to be slow.
        self.admitted: set[bytes] = set()


class BasicAuth(Authenticator):
    challenge = 'Basic realm="genai-collector"'

    def __init__(self, settings: BasicAuthSettings, host: Host) -> None:
        if htpasswd := settings.htpasswd:
            self._users = Watched([htpasswd.file], lambda: _Users(htpasswd))
        if client := settings.client_auth:
            self._own = Watched([client.username_file, client.password_file], lambda: _header(client))
        # Wrong passwords must not take the threads that write the queue.
        self._checking = asyncio.Lock()

    async def authorize(self, request: Outgoing) -> None:
        request.headers[self.header] = self._own.current()

    async def admits(self, presented: str) -> bool:
        users, digest = self._users.current(), hashlib.sha256(presented.encode(errors="replace")).digest()
        if digest in users.admitted:
            return True
        scheme, _, encoded = presented.partition(" ")
        try:
            user, _, password = base64.b64decode(encoded, validate=True).decode().partition(":")
            if scheme.lower() != "basic" or user not in users.hashes:
                return False
            async with self._checking:
                is_right = digest in users.admitted or await asyncio.to_thread(
                    _HASHES.verify, password, users.hashes[user]
                )
        except ValueError:
            return False
        if is_right and len(users.admitted) < _MOST_REMEMBERED:
            users.admitted.add(digest)
        return bool(is_right)


def _header(client: ClientAuth) -> str:
    return basic_header(
        secret_text(client.username_file, client.username), secret_text(client.password_file, client.password)
    )

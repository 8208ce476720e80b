"""Listen addresses and destination URLs. Errors never quote them, since a URL may hold credentials."""

from typing import Annotated, NamedTuple
from urllib.parse import urlsplit

# For each address that means all of a machine's.
LOOPBACK_OF = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class Address(NamedTuple):
    host: str
    port: int

    @property
    def reachable(self) -> Address:
        """Where a client on this machine finds a server that listens here."""
        return Address(LOOPBACK_OF.get(self.host, self.host), self.port)

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def listen_address(text: str) -> Address:
    """`HOST:PORT`. With no host, every interface."""
    host, colon, port = text.rpartition(":")
    if not colon or "/" in host or not port.isdecimal() or int(port) > 65535:
        raise ValueError("expected HOST:PORT, such as 127.0.0.1:4317")
    return Address(host.strip("[]") or "0.0.0.0", int(port))


def http_address(url: str) -> Address:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and not any(map(str.isspace, url)):
            return Address(parts.hostname, parts.port or (443 if parts.scheme == "https" else 80))
    except ValueError:
        pass
    raise ValueError("expected a URL that starts with http:// or https://, such as http://localhost:4318")


def grpc_address(endpoint: str) -> Address:
    if endpoint.lower().startswith(("http://", "https://")):
        return http_address(endpoint)
    try:
        return listen_address(endpoint.removeprefix("dns:///"))
    except ValueError:
        raise ValueError("expected HOST:PORT, or a URL that starts with http:// or https://") from None


ListenAddress = Annotated[str, listen_address]
HttpUrl = Annotated[str, http_address]
GrpcEndpoint = Annotated[str, grpc_address]

"""What an authenticator owes to the receivers and exporters that name it."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass

from ..otlp.batch import Metadata

# The values of request headers that travel with the data, by their names in lower case.
type PassedHeaders = Mapping[str, str]
NONE_PASSED: PassedHeaders = {}


@dataclass
class Outgoing:
    """A request that is about to leave. An authenticator edits its headers, whose names are in lower case."""

    headers: dict[str, str]
    passed: PassedHeaders
    # Empty over gRPC.
    url: str = ""
    body: bytes = b""


class NoCredentials(Exception):
    """The message says why, and quotes no secret."""


class Authenticator:
    # For a receiver: the header to check, and what a refusal says it wants.
    header = "authorization"
    challenge = "Bearer"

    async def admits(self, presented: str) -> bool:
        return False

    def headers_to_pass(self, metadata: Metadata) -> PassedHeaders:
        """What has to be stored with a request's data, so that `authorize` can use it at any later time."""
        return {}

    async def authorize(self, request: Outgoing) -> None:
        """May raise `NoCredentials`."""
        raise NotImplementedError

    def on_refused(self) -> None:
        """The destination has turned the credentials down."""


def basic_header(user: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()

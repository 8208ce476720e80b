"""What an exporter owes."""

import platform
from enum import Enum
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from .. import __version__
from ..component.authentication import NONE_PASSED, Authenticator, PassedHeaders
from ..component.interfaces import Component
from ..otlp.batch import Payload
from ..otlp.signals import Signal

USER_AGENT = f"genai-collector/{__version__} (Python {platform.python_version()})"


class Verdict(Enum):
    ACCEPTED = "accepted"
    # The request did not get there.
    UNREACHABLE = "unreachable"
    # No answer came in time, so the data may or may not have arrived.
    TIMEOUT = "timeout"
    # The destination is busy, or what is behind it is away.
    RETRY = "retry"
    # It refuses us, not the data: an expired token, a wrong path, a redirect.
    BLOCKED = "blocked"
    # It failed in a way that may or may not be the data's fault.
    ERROR = "error"
    TOO_LARGE = "too_large"
    BAD_DATA = "bad_data"


class Outcome(NamedTuple):
    verdict: Verdict
    # For the log. Never the destination's own words, which may quote the data.
    reason: str = ""
    # Seconds that the destination asked us to wait.
    delay: float = 0
    # Items that it turned down in a partial success.
    rejected: int = 0
    bytes_sent: int = 0


class Exporter(Component):
    # The largest request to send, as uncompressed protobuf.
    max_bytes = 4 << 20
    # Seconds to wait for an answer, until the sender learns that it needs more.
    timeout = 30.0
    authenticator: Authenticator | None = None

    def describe(self, signal: Signal) -> str:
        """Where the signal goes, without credentials."""
        raise NotImplementedError

    def advice(self) -> str | None:
        """What the user should hear at start-up."""
        return None

    def address_labels(self, signal: Signal) -> tuple[str, str, str]:
        """The server's address, port and URL path, where it has them."""
        return "", "", ""

    async def send(
        self, signal: Signal, payload: Payload, timeout: float, passed: PassedHeaders = NONE_PASSED
    ) -> Outcome:
        raise NotImplementedError


def rejected_items(signal: Signal, response: bytes) -> int:
    """The count in a protobuf response's partial success. A body that is no response counts as success."""
    try:
        parsed: Any = signal.response.FromString(response)
    except DecodeError:
        return 0
    return next((value for _, value in parsed.partial_success.ListFields() if isinstance(value, int)), 0)

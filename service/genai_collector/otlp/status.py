"""`google.rpc.Status`, the body of every refusal, and the retry delay that it may carry."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from google.protobuf.message import DecodeError
from google.rpc import code_pb2, error_details_pb2, status_pb2

# SDKs give an export ten seconds, and drop it at once if the delay would pass them.
RETRY_SECONDS = 1

_STATUS_TRAILER = "grpc-status-details-bin"
# The only one that the Python SDK reads.
_RETRY_TRAILER = "google.rpc.retryinfo-bin"


def build(code: int, message: str) -> Any:
    status = status_pb2.Status(code=code, message=message)
    if code == code_pb2.UNAVAILABLE:
        status.details.add().Pack(error_details_pb2.RetryInfo(retry_delay={"seconds": RETRY_SECONDS}))
    elif code == code_pb2.INVALID_ARGUMENT:
        status.details.add().Pack(error_details_pb2.BadRequest(field_violations=[{"description": message}]))
    return status


def trailers(code: int, message: str) -> tuple[tuple[str, bytes], ...]:
    status = build(code, message)
    retry = [(_RETRY_TRAILER, status.details[0].value)] if code == code_pb2.UNAVAILABLE else []
    return ((_STATUS_TRAILER, status.SerializeToString()), *retry)


def requested_delay(trailers: Mapping[str, bytes]) -> float | None:
    """The seconds that a gRPC server asked for in either trailer, if it did."""
    with suppress(DecodeError):
        details = status_pb2.Status.FromString(trailers.get(_STATUS_TRAILER, b"")).details
        encoded = [detail.value for detail in details if detail.Is(error_details_pb2.RetryInfo.DESCRIPTOR)]
        if (info := encoded[0] if encoded else trailers.get(_RETRY_TRAILER)) is not None:
            delay = error_details_pb2.RetryInfo.FromString(info).retry_delay
            return max(0.0, float(delay.seconds + delay.nanos / 1e9))
    return None

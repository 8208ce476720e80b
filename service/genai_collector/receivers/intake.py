"""What every receiver does with a request: decode it, hand it on, count it, and name a failure."""

import asyncio
import logging
import time
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

from google.rpc import code_pb2
from prometheus_client import Counter

from ..component.errors import PermanentError, RetryableError
from ..component.interfaces import Consumer
from ..otlp.batch import NO_METADATA, Batch, Metadata, Payload
from ..otlp.codec import compression, json_decode
from ..otlp.codec.compression import TooLarge
from ..otlp.codec.validate import validate
from ..otlp.codec.wire import BadData
from ..otlp.signals import SIGNALS, Signal
from ..telemetry.metrics import counter, histogram
from ..util.threads import LARGE, run_decoding
from .budget import Budget, Lease

log = logging.getLogger(__name__)

_ORIGIN = ("receiver", "transport")
_LABELS = (*_ORIGIN, "data_type")


def _item_counters(outcome: str, meaning: str) -> dict[Signal, Counter]:
    return {
        signal: counter(f"otelcol_receiver_{outcome}_{signal.unit}_total", meaning, *_ORIGIN)
        for signal in SIGNALS.values()
    }


ACCEPTED = _item_counters("accepted", "Items that were acknowledged.")
REFUSED = _item_counters("refused", "Items that the sender was asked to send again.")
FAILED = _item_counters("failed", "Items refused because of an internal error.")
ACCEPTED_BYTES = counter(
    "genai_collector_receiver_accepted_bytes_total", "Bytes of acknowledged requests.", *_LABELS
)
REFUSED_BYTES = counter(
    "genai_collector_receiver_refused_bytes_total", "Bytes read of other requests.", *_LABELS
)
REQUESTS = counter(
    "genai_collector_receiver_requests_total", "Requests, by their answer.", *_LABELS, "status"
)
REPAIRED = counter(
    "genai_collector_receiver_repaired_requests_total",
    "Requests taken despite invalid text or a very deep value.",
    *_LABELS,
    "fault",
)
DURATION = histogram(
    "genai_collector_receiver_request_duration_seconds",
    "Time from a request's last byte to its success.",
    *_LABELS,
)

# How long a sender may take over one request.
UPLOAD_TIMEOUT = 120


class Failure(NamedTuple):
    # A `google.rpc.Code`.
    code: int
    message: str


class Unauthenticated(Exception):
    pass


class Body(NamedTuple):
    # In a list, so that the bytes are freed as soon as they are decoded.
    chunks: list[bytes]
    limit: int
    encoding: str = ""
    is_json: bool = False


def metadata_of(headers: Iterable[tuple[str, str | bytes]]) -> Metadata:
    metadata: dict[str, list[str]] = {}
    for name, value in headers:
        if isinstance(value, str):
            metadata.setdefault(name.lower(), []).append(value)
    return metadata


class Intake:
    """One signal, on one transport of one receiver."""

    def __init__(
        self, receiver: str, transport: str, signal: Signal, output: Consumer, budget: Budget
    ) -> None:
        self.signal = signal
        self.budget = budget
        self.receiver = receiver
        self._output = output
        self._labels = labels = (receiver, transport, signal.name)
        self._accepted = ACCEPTED[signal].labels(receiver, transport)
        self._refused = REFUSED[signal].labels(receiver, transport)
        self._failed = FAILED[signal].labels(receiver, transport)
        self._accepted_bytes = ACCEPTED_BYTES.labels(*labels)
        self._refused_bytes = REFUSED_BYTES.labels(*labels)
        self._successes = REQUESTS.labels(*labels, "ok")
        self._duration = DURATION.labels(*labels)

    async def accept(self, body: Body, lease: Lease, metadata: Metadata) -> None:
        """Return when the request may be acknowledged. Pass whatever is raised to `failure`."""
        started, size = time.perf_counter(), sum(map(len, body.chunks))
        await self.forward(await self.decode(body, lease), size, metadata)
        self._duration.observe(time.perf_counter() - started)

    async def decode(self, body: Body, lease: Lease) -> list[Payload]:
        size = sum(map(len, body.chunks))
        faults: set[str] = set()
        try:
            payloads = await self._decode(body, lease, faults)
        except Exception:
            self._refused_bytes.inc(size)
            raise
        for fault in faults:
            REPAIRED.labels(*self._labels, fault).inc()
        return payloads

    async def forward(self, payloads: list[Payload], size: int, metadata: Metadata = NO_METADATA) -> None:
        items = sum(payload.items for payload in payloads)
        batches = [Batch(self.signal, payload, metadata) for payload in payloads]
        payloads.clear()
        try:
            if batches:
                await self._output.consume(batches)
        except Exception as error:
            (self._refused if isinstance(error, RetryableError) else self._failed).inc(items)
            self._refused_bytes.inc(size)
            raise
        self._accepted.inc(items)
        self._accepted_bytes.inc(size)
        self._successes.inc()

    def failure(self, error: Exception) -> Failure:
        """Count and log a request that did not succeed, and say what to answer."""
        match error:
            case BadData() | PermanentError():
                failure = Failure(code_pb2.INVALID_ARGUMENT, str(error))
            case TooLarge():
                failure = Failure(code_pb2.RESOURCE_EXHAUSTED, str(error))
            case Unauthenticated():
                failure = Failure(code_pb2.UNAUTHENTICATED, "a valid token or password is required")
            case RetryableError():
                failure = Failure(code_pb2.UNAVAILABLE, f"{error}; try again")
            case TimeoutError() | ConnectionError():
                failure = Failure(code_pb2.UNAVAILABLE, "the request did not arrive in time; try again")
            case _:
                log.error("%s: cannot handle a request", self.receiver, exc_info=error)
                failure = Failure(code_pb2.UNAVAILABLE, "an internal error; try again")
        status = code_pb2.Code.Name(failure.code).lower()
        REQUESTS.labels(*self._labels, status).inc()
        log.warning("%s: %s", f"{self.receiver} ({self._labels[1]}) answered {status}", failure.message)
        return failure

    async def _decode(self, body: Body, lease: Lease, faults: set[str]) -> list[Payload]:
        data = b"".join(body.chunks)
        body.chunks.clear()
        if body.encoding:
            data = await self._inflate(data, body, lease)
        await lease.resize(len(data))
        size = len(data)
        is_quick = size <= LARGE and not (body.is_json and json_decode.is_crowded(data))
        parse = partial(self._parse, [data], body.is_json, faults)
        del data
        return parse() if is_quick else await run_decoding(size, parse)

    async def _inflate(self, data: bytes, body: Body, lease: Lease) -> bytes:
        if len(data) <= LARGE // 4:
            try:
                inflated = compression.decompress(body.encoding, data, min(body.limit, LARGE))
            except TooLarge:
                if body.limit <= LARGE:
                    raise
            else:
                if lease.try_reserve(len(inflated)):
                    return inflated
                del inflated
        await lease.begin_inflating()
        return await asyncio.to_thread(compression.decompress, body.encoding, data, body.limit)

    def _parse(self, holder: list[bytes], is_json: bool, faults: set[str]) -> list[Payload]:
        """Each step is given the only reference to its input, so that it can free it."""
        if is_json:
            holder.append(json_decode.decode(self.signal, holder.pop() or b"{}", faults))
        return validate(self.signal, holder.pop(), faults)

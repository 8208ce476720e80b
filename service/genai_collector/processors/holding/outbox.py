"""Sends on what a spool has released. A piece is deleted only once the rest of its pipeline has it safe."""

import asyncio
import fcntl
import json
import logging
import os
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial

from ...component.errors import RetryableError
from ...component.host import Host, Place
from ...component.interfaces import Consumer
from ...otlp import splitting
from ...otlp.batch import Batch, Metadata
from ...otlp.signals import SIGNALS
from ...otlp.status import RETRY_SECONDS
from ...storage.files import open_private
from ...storage.spool import pieces
from ...storage.spool.pieces import Piece
from ...storage.spool.spool import Spool

log = logging.getLogger(__name__)

_PIECES_AT_ONCE = 2000
_BYTES_AT_ONCE = 4 << 20
_REQUEST_BYTES = 1 << 20
# Seconds until data is tried again that only a change of the config can help.
_STUCK_RETRY = 30


def encode_origin(place: Place, metadata: Metadata) -> bytes:
    return json.dumps([place, metadata], separators=(",", ":")).encode()


def decode_origin(origin: bytes) -> tuple[Place, Metadata]:
    (pipeline, passed, ends), metadata = json.loads(origin)
    return Place(pipeline, tuple(passed), tuple(ends)), metadata


class Outbox:
    def __init__(
        self, host: Host, spool: Spool, send: Callable[[Consumer, list[Batch]], Awaitable[None]]
    ) -> None:
        self._host, self._spool, self._send = host, spool, send
        # Whether the last round had to leave some.
        self.has_more = False

    async def send_some(self) -> bool:
        """Returns whether anything went. One worker sends at a time."""
        with self._lock() as is_ours:
            return is_ours and await self._send_round()

    async def send_all(self) -> None:
        while True:
            with self._lock() as is_ours:
                if is_ours and not await self._send_round():
                    return
            await asyncio.sleep(0 if is_ours else 0.02)

    @contextmanager
    def _lock(self) -> Iterator[bool]:
        descriptor = open_private(self._spool.path.with_suffix(".lock"), os.O_RDWR)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_ours = True
        except BlockingIOError:
            is_ours = False
        try:
            yield is_ours
        finally:
            os.close(descriptor)

    async def _send_round(self) -> bool:
        found = await self._spool.transact(
            partial(pieces.outgoing, most_pieces=_PIECES_AT_ONCE, most_bytes=_BYTES_AT_ONCE)
        )
        size = sum(piece.payload.size for piece in found.values())
        self.has_more = len(found) == _PIECES_AT_ONCE or size >= _BYTES_AT_ONCE
        sends = [self._send_request(found, numbers) for numbers in _requests(found)]
        return True in await asyncio.gather(*sends, return_exceptions=True)

    async def _send_request(self, found: dict[int, Piece], numbers: list[int]) -> bool:
        signal, (place, metadata) = SIGNALS[found[numbers[0]].signal], decode_origin(found[numbers[0]].origin)
        if not (downstream := self._host.resume(place)):
            log.warning("%s holds data for the pipeline %s, which is gone", self._host.name, place.pipeline)
            return await self._postpone(numbers, _STUCK_RETRY)
        try:
            payload = splitting.merge(signal, [found[number].payload for number in numbers])
            await self._send(downstream, [Batch(signal, payload, metadata)])
        except RetryableError:
            return await self._postpone(numbers, RETRY_SECONDS)
        except Exception:
            if half := len(numbers) // 2:
                return await self._send_request(found, numbers[:half]) | await self._send_request(
                    found, numbers[half:]
                )
            log.exception("%s goes on holding data that a later component fails on", self._host.name)
            return await self._postpone(numbers, _STUCK_RETRY)
        await self._spool.transact(partial(pieces.mark_sent, numbers=numbers))
        return True

    async def _postpone(self, numbers: list[int], seconds: float) -> bool:
        await self._spool.transact(partial(pieces.postpone, numbers=numbers, seconds=seconds))
        return False


def _requests(found: dict[int, Piece]) -> list[list[int]]:
    """The numbers of pieces that can travel together."""
    requests: dict[tuple[bytes, int], list[int]] = defaultdict(list)
    sizes: dict[bytes, int] = defaultdict(int)
    for number, piece in found.items():
        sizes[piece.origin] += piece.payload.size
        requests[piece.origin, sizes[piece.origin] // _REQUEST_BYTES].append(number)
    return list(requests.values())

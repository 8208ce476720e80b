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
from ...storage.spool import Piece, Spool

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
        pieces = await self._spool.transact(partial(self._spool.outgoing, _PIECES_AT_ONCE, _BYTES_AT_ONCE))
        self.has_more = (
            len(pieces) == _PIECES_AT_ONCE or sum(each.payload.size for each in pieces) >= _BYTES_AT_ONCE
        )
        results = await asyncio.gather(*map(self._send_request, _requests(pieces)), return_exceptions=True)
        return any(result is True for result in results)

    async def _send_request(self, pieces: list[Piece]) -> bool:
        spool, ids, signal = self._spool, [piece.id for piece in pieces], SIGNALS[pieces[0].signal]
        place, metadata = decode_origin(pieces[0].origin)
        if not (downstream := self._host.resume(place)):
            log.warning("%s holds data for the pipeline %s, which is gone", self._host.name, place.pipeline)
            await spool.transact(partial(spool.postpone, ids, _STUCK_RETRY))
            return False
        try:
            payload = splitting.merge(signal, [piece.payload for piece in pieces])
            await self._send(downstream, [Batch(signal, payload, metadata)])
        except RetryableError:
            await spool.transact(partial(spool.postpone, ids, RETRY_SECONDS))
            return False
        except Exception:
            if half := len(pieces) // 2:
                return await self._send_request(pieces[:half]) | await self._send_request(pieces[half:])
            log.exception("%s goes on holding data that a later component fails on", self._host.name)
            await spool.transact(partial(spool.postpone, ids, _STUCK_RETRY))
            return False
        await spool.transact(partial(spool.mark_sent, ids))
        return True


def _requests(pieces: list[Piece]) -> Iterator[list[Piece]]:
    """Pieces that can travel together."""
    by_origin: dict[bytes, list[Piece]] = defaultdict(list)
    for piece in pieces:
        by_origin[piece.origin].append(piece)
    for alike in by_origin.values():
        start = size = 0
        for index, piece in enumerate(alike):
            if size and size + piece.payload.size > _REQUEST_BYTES:
                yield alike[start:index]
                start, size = index, 0
            size += piece.payload.size
        yield alike[start:]

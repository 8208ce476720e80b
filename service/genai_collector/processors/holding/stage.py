"""A stage whose data waits on disk until it is due. Workers share the spool."""

import asyncio
import logging
import math
import os
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TypeVar

from ...component.errors import RetryableError
from ...component.host import Host
from ...component.interfaces import Consumer, Stage
from ...otlp.batch import Batch, Payload
from ...otlp.outlines import Outlined, payload_of
from ...otlp.signals import TRACES
from ...storage.spool import Spool
from ...util.search import hash64
from . import HoldingSettings
from .outbox import Outbox, encode_origin

log = logging.getLogger(__name__)

# A key that nothing comes for is given up after this many seconds.
IDLE_TIMEOUT = 600

Held = TypeVar("Held")

TICK = 0.25
_KEYS_AT_ONCE = 1000
# After a start, senders get this long to bring the rest of what fell due while the service was down.
_START_GRACE = 5
# What is due later than this is left for the next start.
_STOP_HORIZON = 60
_TICKS_BEFORE_SHRINKING = 8
_PAGES_AT_ONCE = 1000


class HoldingStage(Stage):
    # Seconds by which keys are handled before they are due.
    haste = 0.0

    def __init__(self, settings: HoldingSettings, host: Host) -> None:
        self.host = host
        self.is_offline = host.data_dir is None
        capacity = sys.maxsize if self.is_offline else settings.max_held_bytes
        self.spool = Spool(host.spool, capacity, host.clock, is_durable=not self.is_offline)
        self._outbox = Outbox(host, self.spool, self.send)
        self._stopping = asyncio.Event()
        self._task: asyncio.Task[None] | None = None

    def on_due(self, key: bytes, state: bytes) -> None:
        """In a transaction: end the key's wait, or set a later time."""
        self.spool.release(key)
        self.spool.delete_notes(key)
        self.spool.stop_waiting(key)

    def on_stop(self, key: bytes, state: bytes) -> None:
        """In a transaction, as the service stops: release now what should not depend on another start."""

    def tidy(self) -> None:
        """In a transaction, a few times a second."""

    async def send(self, downstream: Consumer, batches: list[Batch]) -> None:
        """Pass on data from the outbox."""
        await downstream.consume(batches)

    def hold(self, key: bytes, batch: Batch, origin: bytes, payload: Payload) -> bool:
        """In a transaction. False if these spans are held already, since their request was repeated."""
        # Log records have no ids, so two that are equal may both be real.
        is_spans = batch.signal is TRACES
        digest = (hash64(payload.data) ^ hash64(origin)).to_bytes(8) if is_spans else os.urandom(8)
        return self.spool.hold(key, digest, batch.signal.name, origin, payload)

    def origin_of(self, batch: Batch) -> bytes:
        return encode_origin(self.host.place, batch.metadata)

    def in_groups(self, by_key: dict[bytes, Held]) -> Iterator[list[tuple[bytes, Held]]]:
        """As many keys as one transaction should have, so that other requests get their turn."""
        remaining = iter(by_key.items())
        return iter(lambda: list(islice(remaining, _KEYS_AT_ONCE)), [])

    def subset(self, batch: Batch, records: list[Outlined]) -> list[Batch]:
        """A batch of these records, unless there are none."""
        payload = batch.payload if len(records) == batch.payload.items else payload_of(records)
        return [Batch(batch.signal, payload, batch.metadata)] if records else []

    async def pass_on(self, batches: list[Batch]) -> None:
        assert self.host.downstream
        if batches:
            await self.host.downstream.consume(batches)

    async def start(self, tasks: asyncio.TaskGroup) -> None:
        self._task = tasks.create_task(self._run())

    async def shutdown(self) -> None:
        await self._stop_running()
        await self.spool.close()

    async def flush(self) -> None:
        await self._stop_running()
        handle, until = (
            (self.on_due, math.inf) if self.is_offline else (self.on_stop, self.host.clock() + _STOP_HORIZON)
        )
        visited, last = _KEYS_AT_ONCE, (-math.inf, b"")
        while visited == _KEYS_AT_ONCE:
            visited, last = await self._visit(handle, last, until)
        await self._outbox.send_all()
        if self.is_offline and (left := await self.spool.transact(self.spool.items)):
            raise RetryableError(f"{self.host.name} could not pass on {left} items")

    async def _stop_running(self) -> None:
        self._stopping.set()
        if self._task:
            await asyncio.wait([self._task])

    async def _run(self) -> None:
        started, idle_ticks = self.host.clock(), 0
        while not self._stopping.is_set():
            try:
                since = started if self.host.clock() < started + _START_GRACE else -math.inf
                visited, _ = await self._visit(self.on_due, (since, b""), self.host.clock() + self.haste)
                has_sent = await self._outbox.send_some()
                idle_ticks = 0 if visited or has_sent else idle_ticks + 1
                if idle_ticks > _TICKS_BEFORE_SHRINKING:
                    await self.spool.transact(partial(self.spool.shrink, _PAGES_AT_ONCE))
                if visited == _KEYS_AT_ONCE or (has_sent and self._outbox.has_more):
                    continue
            except RetryableError:
                pass  # The spool has logged why.
            except Exception:
                log.exception("%s cannot release what it holds", self.host.name)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), TICK)

    async def _visit(
        self, handle: Callable[[bytes, bytes], None], after: tuple[float, bytes], until: float
    ) -> tuple[int, tuple[float, bytes]]:
        """Returns how many keys there were, and the last."""

        def visit() -> tuple[int, tuple[float, bytes]]:
            rows = self.spool.due(after, until, _KEYS_AT_ONCE)
            for _, key, state in rows:
                try:
                    handle(key, state)
                except sqlite3.Error:
                    raise
                except Exception:  # It must not hold up the others.
                    log.exception("%s failed on what it held, and passes that on as it is", self.host.name)
                    HoldingStage.on_due(self, key, state)
            self.tidy()
            return len(rows), rows[-1][:2] if rows else after

        return await self.spool.transact(visit)


class Leftovers(HoldingStage):
    """Releases all that a processor was holding when it left the config."""

    haste = math.inf

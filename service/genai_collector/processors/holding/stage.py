"""A stage whose data waits on disk until it is due. Workers share the spool."""

import asyncio
import logging
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from ...component.errors import RetryableError
from ...component.host import Host
from ...component.interfaces import Consumer, Stage
from ...otlp import splitting
from ...otlp.batch import Batch, Payload
from ...storage.spool import notes, pieces, waiting
from ...storage.spool.pieces import Piece
from ...storage.spool.spool import Spool, held_items, shrink
from ...storage.spool.work import Work
from . import HoldingSettings
from .outbox import Outbox, encode_origin

log = logging.getLogger(__name__)

# A key that nothing comes for is given up after this many seconds.
IDLE_TIMEOUT = 600
TICK = 0.25

# By key, its state.
type States = dict[bytes, bytes]

# These bound how long one transaction keeps other requests waiting.
_KEYS_AT_ONCE = 1000
_ITEMS_AT_ONCE = 4096
_PAGES_AT_ONCE = 2000
# After a start, senders get this long to bring the rest of what fell due while the service was down.
_START_GRACE = 5
# What is due later than this is left for the next start.
_STOP_HORIZON = 60
_TICKS_BEFORE_SHRINKING = 8


class HoldingStage(Stage):
    def __init__(self, settings: HoldingSettings, host: Host) -> None:
        self.host = host
        self.is_offline = host.data_dir is None
        capacity = sys.maxsize if self.is_offline else settings.max_held_bytes
        self.spool = Spool(host.spool, capacity, host.clock, is_durable=not self.is_offline)
        self._outbox = Outbox(host, self.spool, self.send)
        self._stopping = asyncio.Event()
        self._task: asyncio.Task[None] | None = None

    async def take(self, batch: Batch) -> Payload:
        """Hold what has to wait, and return the rest."""
        raise NotImplementedError

    def on_due(self, work: Work, due: States) -> None:
        """End each key's wait, or set a later time."""
        pieces.release(work, due)
        notes.remove(work, due)
        waiting.remove(work, due)

    def on_stop(self, work: Work, soon_due: States) -> None:
        """Release now what should not depend on another start."""

    def tidy(self, work: Work) -> bool:
        """Called a few times a second. Returns whether there is more to do."""
        return False

    def horizon(self) -> float:
        """Keys that are due by this time are handled now."""
        return self.host.clock()

    async def send(self, downstream: Consumer, batches: list[Batch]) -> None:
        """Pass on data from the outbox."""
        await downstream.consume(batches)

    def piece_of(self, batch: Batch, payload: Payload) -> Piece:
        return Piece(batch.signal.name, encode_origin(self.host.place, batch.metadata), payload)

    async def consume(self, batches: list[Batch]) -> None:
        assert self.host.downstream
        passing = []
        while batches:
            for batch in _in_parts(batches.pop(0)):
                if (rest := await self.take(batch)).items:
                    passing.append(Batch(batch.signal, rest, batch.metadata))
        if passing:
            await self.host.downstream.consume(passing)

    async def start(self, tasks: asyncio.TaskGroup) -> None:
        self._task = tasks.create_task(self._run())

    async def shutdown(self) -> None:
        await self._stop_running()
        await self.spool.close()

    async def flush(self) -> None:
        await self._stop_running()
        handle, until = (
            (self.on_due, math.inf) if self.is_offline else (self.on_stop, self.horizon() + _STOP_HORIZON)
        )
        last: waiting.Position | None = (-math.inf, b"")
        while last:
            last = await self.spool.transact(partial(self._visit, handle, last, until))
        await self._outbox.send_all()
        if self.is_offline and (left := await self.spool.transact(held_items)):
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
                has_more = await self.spool.transact(partial(self._tick, since))
                has_sent = await self._outbox.send_some()
                idle_ticks = 0 if has_sent or self.spool.was_written() else idle_ticks + 1
                if idle_ticks >= _TICKS_BEFORE_SHRINKING:
                    await self.spool.transact(partial(shrink, most_pages=_PAGES_AT_ONCE))
                if idle_ticks == _TICKS_BEFORE_SHRINKING:
                    await self.spool.transact(self.spool.requests.delete_strays)
                if has_more or (has_sent and self._outbox.has_more):
                    continue
            except RetryableError:
                pass  # The spool has logged why.
            except Exception:
                log.exception("%s cannot release what it holds", self.host.name)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stopping.wait(), TICK)

    def _tick(self, since: float, work: Work) -> bool:
        return self.tidy(work) | bool(self._visit(self.on_due, (since, b""), self.horizon(), work))

    def _visit(
        self, handle: Callable[[Work, States], None], after: waiting.Position, until: float, work: Work
    ) -> waiting.Position | None:
        """Returns where to go on, if there may be more keys."""
        if rows := waiting.due(work, after, until, _KEYS_AT_ONCE):
            handle(work, {key: state for _, key, state in rows})
        return rows[-1][:2] if len(rows) == _KEYS_AT_ONCE else None


def _in_parts(batch: Batch) -> Iterator[Batch]:
    if batch.payload.items <= _ITEMS_AT_ONCE:
        yield batch
        return
    for half in splitting.halve(batch.signal, batch.payload):
        yield from _in_parts(Batch(batch.signal, half, batch.metadata))

"""Runs several workers behind the same ports, replaces one that dies, and speaks for them on the admin port.

The kernel spreads connections over the workers. They share the queue's files, and nothing else.
"""

import asyncio
import logging
import signal
import socket
import sys
from collections.abc import AsyncGenerator, Callable
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass, field

import aiohttp
import msgspec

from ..config.errors import UserError
from ..config.model import Config
from ..telemetry import metrics
from .admin.tap import Filter, whole_lines
from .control import Channel, WorkerReply, WorkerSpec
from .startup import Listeners
from .stop import Stop

log = logging.getLogger(__name__)

RESTARTS = metrics.counter("genai_collector_worker_restarts_total", "Workers that died and were replaced.")
_RESTART_PAUSE = 0.2
_SNAPSHOT_TIMEOUT = aiohttp.ClientTimeout(total=3)


@dataclass
class _Slot:
    process: asyncio.subprocess.Process | None = None
    channel: Channel | None = None
    url: str = ""
    last_snapshot: metrics.Snapshot = field(default_factory=dict)


class Supervisor:
    def __init__(self, config: Config, listeners: Listeners, token: str) -> None:
        self.config, self.listeners = config, listeners
        self._token = token
        self._slots = [_Slot() for _ in range(config.service.workers)]
        self._started = self._stopping = False
        # What dead workers had counted, so that the sums never fall.
        self._retired: metrics.Snapshot = {}
        # A worker does not start during a reload, when it could be given either config.
        self._changing = asyncio.Lock()
        self._session = aiohttp.ClientSession(timeout=aiohttp.ClientTimeout())

    @property
    def is_ready(self) -> bool:
        return self._started and not self._stopping and any(slot.url for slot in self._slots)

    async def run(self, stop: Stop, on_ready: Callable[[], None]) -> None:
        async with self._session, asyncio.TaskGroup() as tasks:
            keepers = [tasks.create_task(self._keep(slot, stop)) for slot in self._slots]
            while not all(slot.url for slot in self._slots) and not stop.requested.is_set():
                await asyncio.sleep(0.01)
            self._started = True
            log.info("%d workers", len(self._slots))
            on_ready()
            await stop.requested.wait()
            self._stopping = True
            await self._pass_on(stop, keepers)

    async def reload(self, config: Config, listeners: Listeners) -> None:
        """One worker at a time. If one refuses the config, those before it go back."""
        async with self._changing:
            running = [slot for slot in self._slots if slot.url]
            for position, slot in enumerate(running):
                if error := (await self._instruct(slot, config, listeners)).error:
                    for earlier in running[:position]:
                        await self._instruct(earlier, self.config, self.listeners)
                    raise UserError(error)
            self.config, self.listeners = config, listeners

    async def _instruct(self, slot: _Slot, config: Config, listeners: Listeners) -> WorkerReply:
        if not (channel := slot.channel):
            return WorkerReply()
        channel.send(WorkerSpec(config, listeners, self._token, slot is self._slots[0]))
        return await channel.receive() or WorkerReply()

    async def _pass_on(self, stop: Stop, keepers: list[asyncio.Task[None]]) -> None:
        """Give each worker the signals that this process gets, until all have ended."""
        told: dict[int, int] = {}
        while not all(keeper.done() for keeper in keepers):
            urgency = 1 + stop.hurried.is_set() + stop.forced
            for slot in self._slots:
                if slot.process and told.get(slot.process.pid, 0) < urgency:
                    told[slot.process.pid] = urgency
                    with suppress(ProcessLookupError):
                        slot.process.send_signal(signal.SIGTERM if urgency == 1 else signal.SIGINT)
            await asyncio.sleep(0.02)

    async def _keep(self, slot: _Slot, stop: Stop) -> None:
        while True:
            status, error = await self._run_worker(slot)
            if stop.requested.is_set():
                return
            if not self._started:
                raise UserError(error or f"a worker ended with status {status} while starting")
            log.error("a worker ended (%s) and is being replaced", error or f"status {status}")
            counted = {name: family for name, family in slot.last_snapshot.items() if family.kind != "gauge"}
            self._retired = metrics.summed([self._retired, counted])
            RESTARTS.inc()
            slot.last_snapshot = {}
            await asyncio.sleep(_RESTART_PAUSE * (10 if error else 1))

    async def _run_worker(self, slot: _Slot) -> tuple[int, str]:
        ours, theirs = socket.socketpair()
        channel = Channel(*await asyncio.open_connection(sock=ours))
        with closing(channel.writer):
            with theirs:
                # In a session of its own, so that Ctrl-C reaches it once, through us.
                process = slot.process = await asyncio.create_subprocess_exec(
                    *(sys.executable, "-P", "-m", f"{__package__}.worker", str(theirs.fileno())),
                    stdin=asyncio.subprocess.DEVNULL,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,
                )
            async with self._changing if self._started else nullcontext():
                slot.channel = channel
                reply = await self._instruct(slot, self.config, self.listeners)
                slot.url = f"http://127.0.0.1:{reply.port}" if reply.port else ""
            status = await process.wait()
            slot.process, slot.channel, slot.url = None, None, ""
        return status, reply.error

    async def snapshot(self) -> metrics.Snapshot:
        await asyncio.gather(*(self._refresh(slot) for slot in self._slots if slot.url))
        return metrics.summed(
            [metrics.snapshot(), self._retired, *(slot.last_snapshot for slot in self._slots)]
        )

    async def _refresh(self, slot: _Slot) -> None:
        url = slot.url
        with suppress(aiohttp.ClientError, TimeoutError):
            async with self._session.get(f"{url}/snapshot", timeout=_SNAPSHOT_TIMEOUT) as response:
                snapshot = msgspec.msgpack.decode(await response.read(), type=metrics.Snapshot)
            if slot.url == url:
                slot.last_snapshot = snapshot

    async def follow(self, wanted: Filter) -> AsyncGenerator[bytes]:
        # When this is full the workers' sockets fill too, and they count what is missed.
        chunks: asyncio.Queue[bytes] = asyncio.Queue(4)
        attached = [asyncio.Event() for _ in self._slots]
        relays = [
            asyncio.create_task(self._relay(slot, wanted, chunks, event))
            for slot, event in zip(self._slots, attached, strict=True)
        ]
        try:
            for event in attached:
                await event.wait()
            yield b""
            while True:
                yield await chunks.get()
        finally:
            for relay in relays:
                relay.cancel()

    async def _relay(
        self, slot: _Slot, wanted: Filter, chunks: asyncio.Queue[bytes], attached: asyncio.Event
    ) -> None:
        headers = {"Authorization": f"Bearer {self._token}"}
        while True:
            with suppress(aiohttp.ClientError):
                async with self._session.get(
                    f"{slot.url}/tail", params=wanted._asdict(), headers=headers
                ) as response:
                    response.raise_for_status()
                    attached.set()
                    async for lines in whole_lines(response.content.iter_any()):
                        await chunks.put(lines)
            attached.set()
            await asyncio.sleep(_RESTART_PAUSE)

"""Reads gRPC messages within the memory budget.

grpcio shows nothing of a message until it is whole, and a read cannot be paused. So:

- A call that is likely to be ordinary, by its connection's last one, is read at once.
- Any other call waits for its turn. A turn lasts while the message pours in, so large messages come one by
  one, and a slow or stalled call holds nobody up.
- A read that takes a while is charged the bytes that its connection has really received.
"""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from ...component.errors import RetryableError
from ...net import connections
from ...otlp.codec.wire import BadData
from ..budget import OVERLOADED, Budget, Lease
from ..intake import UPLOAD_TIMEOUT

_ORDINARY_SIZE = 4 << 20
_ORDINARY_READS = 8
# A turn ends when its message has not grown by this much in this time.
_TURN_BYTES = 2 << 20
_TURN_TIME = 0.05
# A whole message keeps its turn for up to this long while it waits for room. One that is larger than the budget
# also keeps it while it is handled, because grpcio briefly holds the next one three times over.
_TURN_TIME_WHEN_WHOLE = 1.0
_MAX_WAIT = 8.0
# HTTP/2 lets a sender push this much for each call, whether we read it or not.
_WINDOW = 64 << 10
_MAX_CALLS = 1024
_MAX_IDLE_SENDERS = 4096
_TICK = 0.01


@dataclass(eq=False, slots=True)
class _Sender:
    """One connection."""

    peer: connections.Peer
    since: float
    descriptor: int | None = None
    is_ordinary: bool = False
    last_size: int = 0
    # Bytes received that belong to no unfinished read.
    settled: int = 0
    reads: list[_Call] = field(default_factory=list)
    waiting: int = 0


@dataclass(eq=False, slots=True)
class _Call:
    sender: _Sender
    lease: Lease
    # Our estimate of what has arrived, and what that was when the turn was last renewed.
    size: int = 0
    turn_mark: int = 0
    is_oversized: bool = False


class MessageReader:
    def __init__(self, port: int, budget: Budget) -> None:
        self._budget = budget
        self._ports = (port,)
        self._senders: dict[str, _Sender] = {}
        self._reading: set[_Call] = set()
        self._waiting: dict[_Call, asyncio.Future[None]] = {}
        # When each turn ends, and how many to give at once. That doubles while the calls turn out slow.
        self._turns: dict[_Call, float] = {}
        self._turns_at_once = 1
        self._timer: asyncio.TimerHandle | None = None

    def busy_peers(self) -> set[connections.Peer]:
        return {call.sender.peer for call in (*self._reading, *self._waiting)}

    async def read(self, context: Any, lease: Lease) -> bytes:
        """Return the call's message, with room for it in `lease`."""
        peer = context.peer()
        sender = self._senders.get(peer) or self._meet(peer)
        call = _Call(sender, lease)
        if len(self._reading) + len(self._waiting) >= _MAX_CALLS:
            self._shed_a_call()
        try:
            if not (
                sender.is_ordinary
                and len(sender.reads) < _ORDINARY_READS
                and lease.try_reserve(sender.last_size)
            ):
                await self._wait_for_turn(call)
            message = await self._receive(context, call)
            if call in self._turns:
                self._turns[call] = time.monotonic() + _TURN_TIME_WHEN_WHOLE
            await lease.resize(len(message))
            call.is_oversized = len(message) > self._budget.limit
            return message
        finally:
            if call in self._turns and not call.is_oversized:
                del self._turns[call]
                self._give_turns()

    def _meet(self, peer: str) -> _Sender:
        if len(self._senders) >= _MAX_IDLE_SENDERS + _MAX_CALLS:
            self._senders = {name: each for name, each in self._senders.items() if each.reads or each.waiting}
        host, _, port = unquote(peer).partition(":")[2].rpartition(":")
        address = connections.peer_of((host.strip("[]"), int(port) if port.isdigit() else 0))
        sender = self._senders[peer] = _Sender(address, time.monotonic())
        return sender

    async def _receive(self, context: Any, call: _Call) -> bytes:
        sender, message = call.sender, None
        self._reading.add(call)
        sender.reads.append(call)
        self._watch()
        try:
            async with asyncio.timeout(UPLOAD_TIMEOUT) as deadline:
                call.lease.begin_upload(deadline)
                message = await context.read()
        finally:
            call.lease.end_upload()
            self._reading.remove(call)
            sender.reads.remove(call)
            if not isinstance(message, bytes):
                sender.is_ordinary = False
                sender.settled += call.size
                if not sender.reads and sender.descriptor is not None:
                    sender.settled = self._received(sender)
        if not isinstance(message, bytes):
            raise BadData("the call has no readable message")
        size = sender.last_size = len(message)
        sender.is_ordinary = size <= _ORDINARY_SIZE
        # Generous for headers, framing and TLS, so that they never add up to a charge.
        sender.settled += size + size // 128 + 1024
        return message

    async def _wait_for_turn(self, call: _Call) -> None:
        if not self._turns and not self._waiting:
            self._turns[call] = time.monotonic() + _TURN_TIME
            return
        turn = self._waiting[call] = asyncio.get_running_loop().create_future()
        call.sender.waiting += 1
        self._give_turns()
        try:
            async with asyncio.timeout(_MAX_WAIT):
                await turn
        except TimeoutError:
            raise RetryableError(OVERLOADED) from None
        finally:
            self._waiting.pop(call, None)
            call.sender.waiting -= 1

    def _give_turns(self) -> None:
        """First to the connections with the fewest calls, and of those to the newest."""
        if self._turns:
            return
        ranked = sorted(self._waiting, key=lambda call: (_load(call), -call.sender.since))
        for call in ranked[: self._turns_at_once]:
            self._turns[call] = time.monotonic() + _TURN_TIME
            with suppress(asyncio.InvalidStateError):  # It was cancelled just now.
                self._waiting.pop(call).set_result(None)
        if not self._waiting:
            self._turns_at_once = 1

    def _shed_a_call(self) -> None:
        """End the oldest call of the connection that has the most."""
        calls = [call for call in (*self._reading, *self._waiting) if not call.lease.is_evicted]
        if call := max(calls, key=lambda call: (_load(call), -call.lease.began_at), default=None):
            call.lease.evict()
            if (turn := self._waiting.pop(call, None)) and not turn.done():
                turn.set_exception(RetryableError("too many calls are unfinished"))

    def _watch(self) -> None:
        if not self._timer:
            pause = _TICK * (1 + len(self._reading) / 100)
            self._timer = asyncio.get_running_loop().call_later(pause, self._tick)

    def _tick(self) -> None:
        self._timer = None
        if self._reading or self._turns:
            self._watch()
        now = time.monotonic()
        senders = {call.sender for call in self._reading if now - call.lease.began_at > _TICK / 2}
        if any(sender.descriptor is None for sender in senders):
            found = {each.peer: each.descriptor for each in connections.incoming(self._ports)}
            for sender in {call.sender for call in (*self._reading, *self._waiting)}:
                sender.descriptor = found.get(sender.peer, -1)
        for sender in senders:
            self._charge(sender)
        if ended := [
            call
            for call, end in self._turns.items()
            if end < now or (call.is_oversized and not call.lease.size)
        ]:
            for call in ended:
                del self._turns[call]
            if not self._turns and any(call in self._reading and call.size <= _WINDOW for call in ended):
                self._turns_at_once *= 2
            self._give_turns()

    def _received(self, sender: _Sender) -> int:
        connection = connections.inspect(sender.descriptor or -1, self._ports)
        if connection and connection.peer == sender.peer:
            return connection.received
        if sender.descriptor != -1:
            sender.descriptor = None  # The sender has connected again from the same port.
        return 0

    def _charge(self, sender: _Sender) -> None:
        """Calls on one connection cannot be told apart, so they share its bytes evenly."""
        received = self._received(sender)
        sender.settled = min(sender.settled, received)
        size = (received - sender.settled) // len(sender.reads)
        for call in sender.reads:
            call.size = size
            if size - call.turn_mark >= _TURN_BYTES:
                call.turn_mark, self._turns_at_once = size, 1
                self._turns[call] = time.monotonic() + _TURN_TIME
            if call.lease.is_evicted or call.lease.try_reserve(size) or call.lease.make_room(size):
                continue
            if size > _WINDOW and not self._may_finish(call):
                call.lease.evict()

    def _may_finish(self, call: _Call) -> bool:
        """One message may pour in outside the budget, unless another does so on the overdraft."""
        pouring = [each for each in self._turns if not each.lease.is_evicted]
        return pouring[:1] == [call] and not any(each.lease is self._budget.overdraft for each in pouring)


def _load(call: _Call) -> int:
    return len(call.sender.reads) + call.sender.waiting

"""Keeps incoming connections to a share of the descriptors, so that new senders and our own files get one.

grpcio, and the event loop during a TLS handshake, do not hand us their sockets. So these are found among the
process's descriptors, and only ever inspected or shut down: their owner closes them.
"""

import logging
import os
import resource
import socket
import stat
import struct
import sys
from collections.abc import Container, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

log = logging.getLogger(__name__)

# A host and a port.
type Peer = tuple[str, int]

_DESCRIPTORS = "/proc/self/fd" if sys.platform == "linux" else "/dev/fd"
# `tcpi_last_data_recv` and `tcpi_bytes_received` of Linux's `struct tcp_info`.
_TCP_INFO = struct.Struct("=52xI72xQ")


class Connection(NamedTuple):
    descriptor: int
    peer: Peer
    # Both are 0 where the system does not say.
    idle_ms: int
    received: int


def descriptor_limit() -> int:
    soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return soft if 0 < soft < 1 << 20 else 1 << 20


def capacity() -> int:
    """How many connections all HTTP ports keep, and as many for gRPC. Each may briefly have a quarter more."""
    return descriptor_limit() // 3


def descriptors() -> list[str]:
    try:
        return os.listdir(_DESCRIPTORS)
    except OSError:
        return []


def peer_of(address: Any) -> Peer:
    return address[0].removeprefix("::ffff:").partition("%")[0], address[1]


def inspect(descriptor: int, ports: Container[int]) -> Connection | None:
    """None unless the descriptor is a connection that came in on one of `ports`."""
    with suppress(OSError), _borrowed(descriptor) as opened:
        if opened.family in (socket.AF_INET, socket.AF_INET6) and opened.getsockname()[1] in ports:
            info = b""
            if sys.platform == "linux":
                info = opened.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _TCP_INFO.size)
            figures = _TCP_INFO.unpack(info.ljust(_TCP_INFO.size, b"\0"))
            return Connection(descriptor, peer_of(opened.getpeername()), *figures)
    return None


def incoming(ports: Container[int]) -> list[Connection]:
    return [found for name in descriptors() if (found := inspect(int(name), ports))]


def shed(ports: Container[int], keep: int, busy: Container[Peer]) -> None:
    """Shut down all but `keep` connections: those silent for longest first, and the `busy` ones last."""
    ranked = sorted(incoming(ports), key=lambda each: (each.peer not in busy, each.idle_ms))
    for connection in ranked[keep:]:
        with suppress(OSError), _borrowed(connection.descriptor) as opened:
            if peer_of(opened.getpeername()) == connection.peer:
                opened.shutdown(socket.SHUT_RDWR)
    if len(ranked) > keep:
        log.warning("more than %d connections are open, so the idlest are closed; raise `ulimit -n`", keep)


@contextmanager
def _borrowed(descriptor: int) -> Iterator[socket.socket]:
    if not stat.S_ISSOCK(os.fstat(descriptor).st_mode):
        raise OSError("not a socket")
    # A copy, because another thread may close the original and reuse its number.
    copy = os.dup(descriptor)
    try:
        opened = socket.socket(fileno=copy)
    except OSError:
        os.close(copy)
        raise
    with opened:
        yield opened

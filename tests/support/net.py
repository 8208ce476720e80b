"""Ports and waiting."""

import random
import socket
import time

# Holding the UDP port of the same number tells other test processes that a port is taken, before its server starts.
_reservations = []


def free_port():
    """Below the range that the kernel hands out, so that it stays free while a server restarts."""
    while True:
        port = random.SystemRandom().randrange(10_000, 32_000)
        reservation = socket.socket(type=socket.SOCK_DGRAM)
        with socket.socket() as probe:
            try:
                reservation.bind(("127.0.0.1", port))
                probe.bind(("127.0.0.1", port))
            except OSError:
                reservation.close()
                continue
        _reservations.append(reservation)
        if len(_reservations) > 100:
            _reservations.pop(0).close()
        return port


def eventually(check, timeout=45):
    """Return the first true result of `check`."""
    deadline = time.monotonic() + timeout
    while not (result := check()):
        assert time.monotonic() < deadline, "the condition did not come true in time"
        time.sleep(0.02)
    return result

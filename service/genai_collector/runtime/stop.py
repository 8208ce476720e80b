"""How urgently the process has been asked to stop."""

import asyncio
import signal


class Stop:
    """SIGTERM asks. Ctrl-C also skips the grace period, and a second Ctrl-C the drain."""

    def __init__(self) -> None:
        self.requested = asyncio.Event()
        self.hurried = asyncio.Event()
        self.forced = False
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGTERM, self.requested.set)
        loop.add_signal_handler(signal.SIGINT, self.interrupt)

    def interrupt(self) -> None:
        self.forced = self.hurried.is_set()
        self.requested.set()
        self.hurried.set()

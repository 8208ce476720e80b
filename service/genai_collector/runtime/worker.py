"""A worker process. It reads its orders from standard input, and reports on the socket that they name."""

import asyncio
import os
import pickle
import socket
import sys

from ..admin.server import AdminServer
from ..errors import UserError
from . import tuning
from .collector import Collector
from .serve import prepare, run_loop
from .stop import Stop
from .supervisor import Orders, Report


async def _work(orders: Orders, control: socket.socket) -> None:
    stop = Stop()
    # The supervisor is gone. Whatever was acknowledged is on disk, so there is nothing to wait for.
    asyncio.get_running_loop().add_reader(control, os._exit, 1)
    collector = Collector(orders.config, orders.listeners, orders.speaks)
    admin = AdminServer(collector, orders.config, orders.token)
    listener = socket.create_server(("127.0.0.1", 0))

    def on_ready() -> None:
        control.sendall(Report(port=listener.getsockname()[1]).line())
        tuning.settle_heap()

    try:
        await admin.serve_supervisor([listener])
        await collector.run(stop, on_ready)
    finally:
        await admin.stop()


def main() -> None:
    orders: Orders = pickle.load(sys.stdin.buffer)
    control = socket.socket(fileno=orders.control)
    prepare(orders.config)
    try:
        run_loop(_work(orders, control))
    except UserError as error:
        control.sendall(Report(error=str(error)).line())
        sys.exit(1)


if __name__ == "__main__":
    main()

"""A worker process. Its one argument is the descriptor of its channel to the supervisor."""

import asyncio
import os
import socket
import sys

from ..config.errors import UserError, cause_of
from . import startup, tuning
from .admin.server import AdminServer
from .collector import Collector
from .control import Channel, WorkerReply, WorkerSpec
from .serve import run_loop
from .stop import Stop


async def _work(control: socket.socket) -> None:
    stop = Stop()
    channel = Channel(*await asyncio.open_connection(sock=control))
    spec: WorkerSpec = await channel.receive() or os._exit(1)
    startup.configure_logs(spec.config)
    collector = Collector(spec.config, spec.listeners, spec.logs_startup)
    admin = AdminServer(collector, spec.token)
    listener = socket.create_server(("127.0.0.1", 0))
    ready = WorkerReply(port=listener.getsockname()[1])

    def on_ready() -> None:
        channel.send(ready)
        tuning.settle_heap()

    reloads = asyncio.create_task(_reload_when_told(channel, collector, ready))
    try:
        await admin.serve_supervisor([listener])
        await collector.run(stop, on_ready)
    except* UserError as group:
        reloads.cancel()
        channel.send(WorkerReply(error=str(group.exceptions[0])))
        channel.writer.close()
    finally:
        reloads.cancel()
        await admin.stop()


async def _reload_when_told(channel: Channel, collector: Collector, ready: WorkerReply) -> None:
    while spec := await channel.receive():
        try:
            await collector.reload(spec.config, spec.listeners)
        except Exception as error:
            channel.send(WorkerReply(error=cause_of(error)))
        else:
            startup.configure_logs(spec.config)
            channel.send(ready)
    # The supervisor is gone. Whatever was acknowledged is on disk, so there is nothing to wait for.
    os._exit(1)


if __name__ == "__main__":
    run_loop(_work(socket.socket(fileno=int(sys.argv[1]))))

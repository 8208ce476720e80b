"""`run`: takes the data folder and the ports, then runs one collector or a supervisor of several."""

import asyncio
import logging
import signal
from collections.abc import Callable, Coroutine
from contextlib import AsyncExitStack
from typing import Any

import uvloop

from .. import __version__
from ..component.host import Host
from ..config.addresses import Address
from ..config.errors import UserError
from ..config.model import Config
from ..net.listening import bind
from . import data_folder, startup, tuning
from .admin.server import AdminServer
from .build import build
from .collector import Collector
from .reload import reload_on_hangup
from .stop import Stop
from .supervisor import Supervisor

log = logging.getLogger(__name__)


def serve(load: Callable[[], Config]) -> None:
    config = load()
    startup.configure_logs(config)
    startup.refuse_loops(config)
    data_folder.take(config.data_dir)
    run_loop(_serve(config, load))


def run_loop(main: Coroutine[Any, Any, None]) -> None:
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    tuning.prepare_process()
    try:
        uvloop.run(main)
    except ExceptionGroup as group:
        error: Exception | None = group.subgroup(UserError)
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        raise error or group from None


async def _serve(config: Config, load: Callable[[], Config]) -> None:
    stop = Stop()
    listeners = startup.claim_listeners(config, {})
    admin_sockets = bind(config.admin, "the admin port")
    log.info("genai-collector %s", __version__)
    startup.report_settings(config)
    startup.report_stored_data(config)
    token = data_folder.admin_token(config.data_dir)
    service = (
        Collector(config, listeners) if config.service.workers == 1 else Supervisor(config, listeners, token)
    )
    admin = AdminServer(service, token)

    def on_ready() -> None:
        startup.report_listeners(config, listeners)
        address = Address(config.admin.host, admin_sockets[0].getsockname()[1])
        log.info("serving /metrics, /healthz, /readyz and /tail on http://%s", address)
        log.info("ready")
        tuning.settle_heap()

    async with asyncio.TaskGroup() as tasks, AsyncExitStack() as stack:
        stack.callback(tasks.create_task(reload_on_hangup(service, load)).cancel)
        stack.push_async_callback(admin.stop)
        await admin.serve(admin_sockets)
        for name, settings in config.extensions.items():
            if settings.listeners():
                extension = build(config, "extensions", Host(name, is_ready=lambda: service.is_ready))
                stack.push_async_callback(extension.shutdown)
                await extension.start(tasks)
        await service.run(stop, on_ready)
    log.info("stopped")

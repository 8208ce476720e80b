"""`run`: takes the data folder and the ports, then runs one collector or a supervisor of several."""

import logging
from collections.abc import Coroutine
from typing import Any

import uvloop

from .. import __version__, logs
from ..admin.server import AdminServer
from ..config.addresses import Address, listen_address
from ..config.model import Config
from ..config.service import HealthCheck
from ..errors import UserError
from ..listening import bind
from . import data_folder, startup, tuning
from .collector import Collector
from .stop import Stop
from .supervisor import Supervisor

log = logging.getLogger(__name__)


def serve(config: Config) -> None:
    prepare(config)
    startup.refuse_loops(config)
    data_folder.take(config.data_dir)
    run_loop(_serve(config))


def prepare(config: Config) -> None:
    settings = config.service.telemetry.logs
    logs.configure(settings.level, as_json=settings.encoding == "json")
    tuning.prepare_process()


def run_loop(main: Coroutine[Any, Any, None]) -> None:
    try:
        uvloop.run(main)
    except ExceptionGroup as group:
        raise next((error for error in group.exceptions if isinstance(error, UserError)), group) from None


async def _serve(config: Config) -> None:
    stop = Stop()
    listeners = startup.claim_listeners(config)
    admin_sockets = bind(config.admin, "the admin port")
    log.info("genai-collector %s", __version__)
    for note in config.notes:
        log.info("%s", note)
    startup.report_swapped_ports(config)
    startup.report_stored_data(config)
    token = data_folder.admin_token(config.data_dir)
    service = (
        Collector(config, listeners) if config.service.workers == 1 else Supervisor(config, listeners, token)
    )
    admin = AdminServer(service, config, token)

    def on_ready() -> None:
        startup.report_listeners(
            config, listeners, Address(config.admin.host, admin_sockets[0].getsockname()[1])
        )
        log.info("ready")
        tuning.settle_heap()

    try:
        await admin.serve(admin_sockets)
        for name, extension in config.extensions.items():
            if isinstance(extension, HealthCheck):
                await admin.serve_health_check(bind(listen_address(extension.endpoint), name), extension.path)
        await service.run(stop, on_ready)
    finally:
        await admin.stop()
    log.info("stopped")

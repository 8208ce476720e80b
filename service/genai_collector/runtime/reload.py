"""SIGHUP: reads the config again, and gives the service all of it that needs no restart."""

import asyncio
import logging
import signal
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Protocol, get_args, get_type_hints

import msgspec

from ..config.errors import cause_of
from ..config.model import Config, auth_in
from ..config.settings import NEEDS_RESTART, Settings
from ..telemetry.metrics import counter
from . import startup
from .startup import Listeners

log = logging.getLogger(__name__)

RELOADS = counter(
    "genai_collector_config_reloads_total", "Reloads of the config, by result: ok or failed.", "result"
)


class Service(Protocol):
    config: Config
    listeners: Listeners

    @property
    def is_ready(self) -> bool: ...

    async def reload(self, config: Config, listeners: Listeners) -> None: ...


async def reload_on_hangup(service: Service, load: Callable[[], Config]) -> None:
    """Runs until it is cancelled."""
    requested = asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, requested.set)
    succeeded, failed = RELOADS.labels("ok"), RELOADS.labels("failed")
    while await requested.wait():
        while not service.is_ready:
            await asyncio.sleep(0.05)
        requested.clear()
        try:
            await _reload(service, load())
        except Exception as error:
            log.error("%s; the running config stays in use", f"cannot reload: {cause_of(error)}")
            failed.inc()
        else:
            succeeded.inc()


async def _reload(service: Service, wanted: Config) -> None:
    config, postponed = _without_restart(service.config, wanted)
    startup.refuse_loops(config)
    running = service.listeners
    await service.reload(config, startup.claim_listeners(config, running))
    startup.configure_logs(config)
    startup.report_settings(config)
    startup.report_listeners(
        config, {key: each for key, each in service.listeners.items() if key not in running}
    )
    for key in postponed:
        log.warning("%s needs a restart to change, and stays as it was", key)
    log.info("reloaded the config")


def _without_restart(running: Config, wanted: Config) -> tuple[Config, list[str]]:
    """`wanted`, with the running value of each setting that needs a restart, and the keys of those."""
    postponed = [
        f"service.{name}" for name in ("admin", "data_dir") if getattr(wanted, name) != getattr(running, name)
    ]
    service = _merge(running.service, wanted.service, "service", postponed)
    service = msgspec.structs.replace(service, admin=str(running.admin), data_dir=str(running.data_dir))
    receivers = {
        name: _merge(running.receivers.get(name, settings), settings, f"receivers.{name}", postponed)
        for name, settings in wanted.receivers.items()
    }
    servers, new_servers = (
        {name: each for name, each in config.extensions.items() if each.listeners()}
        for config in (running, wanted)
    )
    postponed += [
        f"extensions.{name}" for name in servers | new_servers if servers.get(name) != new_servers.get(name)
    ]
    extensions = {name: each for name, each in wanted.extensions.items() if name not in new_servers} | servers
    # A listener that stays open although it is no longer wanted keeps its authenticator.
    for _, auth in (found for settings in receivers.values() for found in auth_in(settings, "")):
        if auth.authenticator not in extensions:
            extensions[auth.authenticator] = running.extensions[auth.authenticator]
    return replace(wanted, service=service, receivers=receivers, extensions=extensions), postponed


def _merge(running: Settings, wanted: Settings, key: str, postponed: list[str]) -> Any:
    kept = {}
    for name, hint in get_type_hints(type(wanted), include_extras=True).items():
        old, new = getattr(running, name), getattr(wanted, name)
        if NEEDS_RESTART not in get_args(hint) and isinstance(old, Settings) and isinstance(new, Settings):
            kept[name] = _merge(old, new, f"{key}.{name}", postponed)
        elif old != new and (NEEDS_RESTART in get_args(hint) or _has_fixed_settings(old or new)):
            kept[name] = old
            postponed.append(f"{key}.{name}")
    return msgspec.structs.replace(wanted, **kept)


def _has_fixed_settings(section: object) -> bool:
    hints = get_type_hints(type(section), include_extras=True) if isinstance(section, Settings) else {}
    return any(NEEDS_RESTART in get_args(hint) for hint in hints.values())

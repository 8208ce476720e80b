"""Detects once, at start-up."""

import os
import platform
import socket
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote_plus

from ...component.host import Host
from ...config.errors import ConfigError
from ..attributes.actions import ActionSettings
from ..resource import ResourceSettings
from ..resource.processor import EditResource
from . import DetectionSettings, SystemSettings

_VARIABLE = "OTEL_RESOURCE_ATTRIBUTES"
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


class Detection(EditResource):
    def __init__(self, settings: DetectionSettings, host: Host) -> None:
        found: dict[str, str] = {}
        for detector in settings.detectors:
            found = (_from_environment() if detector == "env" else _from_system(settings.system)) | found
        actions = [
            ActionSettings("upsert" if settings.override else "insert", *pair) for pair in found.items()
        ]
        super().__init__(ResourceSettings(actions), host)


def _from_environment() -> dict[str, str]:
    pairs = [pair.partition("=") for pair in os.environ.get(_VARIABLE, "").split(",") if pair.strip()]
    if not all(key.strip() and equals for key, equals, _ in pairs):
        raise ConfigError(f"{_VARIABLE}: expected KEY=VALUE pairs with commas between them")
    return {key.strip(): unquote_plus(value.strip().strip('"')) for key, _, value in pairs}


def _from_system(settings: SystemSettings) -> dict[str, str]:
    facts = {
        "host.name": socket.gethostname() if settings.hostname_sources[:1] == ["os"] else socket.getfqdn(),
        "os.type": platform.system().lower(),
        "host.arch": _ARCHITECTURES.get(platform.machine(), platform.machine()),
        "os.description": platform.platform(),
        "os.version": platform.release(),
    }
    with suppress(OSError):
        facts["host.id"] = Path("/etc/machine-id").read_text().strip()
    enabled = {"host.name": True, "os.type": True} | {
        str(key): each.enabled for key, each in settings.resource_attributes.items()
    }
    return {key: value for key, value in facts.items() if enabled.get(key)}

"""`resourcedetection`: adds what the environment and the machine say of themselves to each resource."""

from typing import Annotated, Any, Literal

from msgspec import field

from ...component.factory import Factory
from ...config.settings import ComponentSettings, Ignored, Settings

SystemAttribute = Literal["host.name", "os.type", "host.id", "host.arch", "os.description", "os.version"]
HostnameSource = Literal["dns", "os", "cname", "lookup"]


class Switch(Settings, frozen=True):
    enabled: bool


class SystemSettings(Settings, frozen=True):
    hostname_sources: list[HostnameSource] = field(default_factory=lambda: ["dns", "os"])
    resource_attributes: dict[SystemAttribute, Switch] = {}


class DetectionSettings(ComponentSettings, frozen=True):
    # Of two that find the same key, the first counts.
    detectors: list[Literal["env", "system"]] = field(default_factory=lambda: ["env"])
    override: bool = True
    system: SystemSettings = SystemSettings()
    timeout: Annotated[Any, Ignored("these detectors ask no service")] = None


FACTORY = Factory(DetectionSettings, "processor:Detection")

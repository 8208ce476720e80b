"""`file`: OTLP JSON lines on disk."""

from typing import Annotated, Any, Literal

from ...component.factory import Factory
from ...config.settings import (
    Count,
    Ignored,
    Settings,
)
from ..settings import ExporterSettings

# In the data folder.
DEFAULT_FILE = "telemetry.jsonl"


class Rotation(Settings, frozen=True):
    max_megabytes: Count = 100
    # 0 keeps every rotated file.
    max_backups: int = 0


class FileExporterSettings(ExporterSettings, frozen=True):
    # By default, `telemetry.jsonl` in the data folder.
    path: str | None = None
    rotation: Rotation = Rotation()
    format: Literal["json"] = "json"
    append: Annotated[Any, Ignored("the file is always appended to")] = None
    flush_interval: Annotated[Any, Ignored("each request is synced before it is acknowledged")] = None


FACTORY = Factory(FileExporterSettings, "exporter:FileExporter")

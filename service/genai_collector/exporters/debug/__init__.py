"""`debug`: says on standard output what passes."""

from typing import Annotated, Any, Literal

from ...component.factory import Factory
from ...config.settings import (
    Ignored,
)
from ..settings import ExporterSettings


class DebugExporterSettings(ExporterSettings, frozen=True):
    # Only `detailed` prints content.
    verbosity: Literal["basic", "normal", "detailed"] = "basic"
    sampling_initial: Annotated[Any, Ignored("every request is printed")] = None
    sampling_thereafter: Annotated[Any, Ignored("every request is printed")] = None


FACTORY = Factory(DebugExporterSettings, "exporter:DebugExporter")

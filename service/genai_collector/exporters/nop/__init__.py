"""`nop`: discards what it is given."""

from ...component.factory import Factory
from ..settings import ExporterSettings


class NopSettings(ExporterSettings, frozen=True):
    pass


FACTORY = Factory(NopSettings, "exporter:NopExporter")

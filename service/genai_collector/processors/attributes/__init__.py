"""`attributes`: edits the attributes of spans, log records and data points."""

from ...component.factory import Factory
from ...config.settings import ComponentSettings
from .actions import ActionSettings
from .matching import MatchProperties


class AttributesSettings(ComponentSettings, frozen=True):
    actions: list[ActionSettings]
    include: MatchProperties | None = None
    exclude: MatchProperties | None = None


FACTORY = Factory(AttributesSettings, "processor:EditAttributes")

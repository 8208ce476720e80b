"""`resource`: edits resource attributes, with the actions of `attributes`."""

from ...component.factory import Factory
from ...config.settings import ComponentSettings
from ..attributes.actions import ActionSettings


class ResourceSettings(ComponentSettings, frozen=True):
    attributes: list[ActionSettings]


FACTORY = Factory(ResourceSettings, "processor:EditResource")

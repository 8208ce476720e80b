"""`forward`: passes the data of some pipelines on to others of the same signal."""

from ...component.factory import Factory
from ...config.settings import ComponentSettings


class ForwardSettings(ComponentSettings, frozen=True):
    pass


FACTORY = Factory(ForwardSettings, "connector:Forward")

from genai_collector.component.factory import Factory
from genai_collector.config.settings import ComponentSettings


class Settings(ComponentSettings, frozen=True):
    pass


FACTORY = Factory(Settings, "processor:Tag")

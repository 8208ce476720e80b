"""Settings of the `normalize` processor."""

from ..genai.rules import NullScope
from ..genai.spelling import SpellingName
from .base import Settings


class NormalizeSettings(Settings, frozen=True):
    spelling: SpellingName = "canonical"
    strip_nulls: NullScope = "envelope"

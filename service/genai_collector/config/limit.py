"""Settings of the `limit` processor."""

from .base import Bytes, Settings


class LimitSettings(Settings, frozen=True):
    max_attribute_bytes: Bytes | None = None
    max_span_bytes: Bytes | None = None

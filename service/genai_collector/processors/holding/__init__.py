"""What the processors that hold data share: a spool, and the sending of what it releases."""

from ...config.settings import ComponentSettings, PositiveBytes


class HoldingSettings(ComponentSettings, frozen=True):
    max_held_bytes: PositiveBytes = 1 << 30

"""Settings of the `redact` processor."""

from typing import Literal, get_args

import msgspec

from .base import Settings

DetectorName = Literal["email", "phone", "card", "iban", "secret"]


class RedactSettings(Settings, frozen=True):
    mode: Literal["mask", "hash", "drop"] = "mask"
    detectors: list[DetectorName] = msgspec.field(default_factory=lambda: list(get_args(DetectorName)))
    # Name -> RE2 expression.
    patterns: dict[str, str] = msgspec.field(default_factory=dict)
    hash_key: str | None = None
    keep_attributes: list[str] = msgspec.field(default_factory=list)

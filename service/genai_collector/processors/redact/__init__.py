"""`redact`: masks personal data and credentials, or drops content altogether.

`processor` picks the records and values that `prefilter` suspects. `structured` and `document` find the strings
and numbers in them, and `masker` replaces what the `detectors` find there. `content` is the drop mode.
"""

from typing import Literal, get_args

import msgspec

from ...component.factory import SPANS_AND_LOGS, Factory
from ...config.settings import ComponentSettings

DetectorName = Literal["email", "phone", "card", "iban", "secret"]


class RedactSettings(ComponentSettings, frozen=True):
    mode: Literal["mask", "hash", "drop"] = "mask"
    detectors: list[DetectorName] = msgspec.field(default_factory=lambda: list(get_args(DetectorName)))
    # Name -> RE2 expression.
    patterns: dict[str, str] = msgspec.field(default_factory=dict)
    hash_key: str | None = None
    keep_attributes: list[str] = msgspec.field(default_factory=list)


FACTORY = Factory(RedactSettings, "processor:Redact", SPANS_AND_LOGS, fails_closed=True)

"""`redact`: masks personal data and credentials, or drops content altogether.

`processor` picks the records and values that `prefilter` suspects. `structured` and `document` find the strings
and numbers in them, and `masker` replaces what the detectors find there: `credentials`, `named_secrets`,
`personal` and `phones`. `content` is the drop mode, and `labels` says what that keeps.
"""

from typing import Literal, get_args

import msgspec

from ...component.factory import SPANS_AND_LOGS, Factory
from ...config.settings import ComponentSettings

DetectorName = Literal["secret", "email", "iban", "card", "ssn", "phone", "ip"]


class RedactSettings(ComponentSettings, frozen=True):
    mode: Literal["mask", "hash", "drop"] = "mask"
    detectors: list[DetectorName] = msgspec.field(
        default_factory=lambda: [name for name in get_args(DetectorName) if name != "ip"]
    )
    # Where a phone number in national form counts with no word such as "phone" before it.
    regions: list[str] = msgspec.field(default_factory=lambda: ["US", "GB", "DE", "FR", "IN", "JP", "AU"])
    # Name -> RE2 expression.
    patterns: dict[str, str] = msgspec.field(default_factory=dict)
    hash_key: str | None = None
    keep_attributes: list[str] = msgspec.field(default_factory=list)


FACTORY = Factory(RedactSettings, "processor:Redact", SPANS_AND_LOGS, fails_closed=True, bounds_content=True)

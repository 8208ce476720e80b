"""Masks personal data and credentials, or drops content altogether.

`processor` picks the items and values that `prefilter` suspects. `structured` and `document` find the strings
and numbers in them, and `masker` replaces what the `detectors` find there. `content` is the drop mode.
"""

from .processor import Redact

__all__ = ["Redact"]

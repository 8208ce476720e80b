"""Settings of the `python` processor."""

from typing import Literal

from .base import Settings


class PythonSettings(Settings, frozen=True):
    # `module:function`
    function: str
    # A folder to import the module from.
    path: str | None = None
    # What becomes of a span on which the function raises.
    on_error: Literal["pass", "drop"] = "pass"

"""`python`: runs the user's own function on each GenAI span and log record."""

from typing import Literal

from ...component.factory import SPANS_AND_LOGS, Factory
from ...config.settings import ComponentSettings


class PythonSettings(ComponentSettings, frozen=True):
    # `module:function`
    function: str
    # A folder to import the module from.
    path: str | None = None
    # What becomes of a span on which the function raises.
    on_error: Literal["pass", "drop"] = "pass"


FACTORY = Factory(PythonSettings, "processor:PythonFunction", SPANS_AND_LOGS)

"""An OTLP sidecar that rewrites GenAI messages into one shape.

The names in `genai_collector.genai` can be imported from here too. They load on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from .genai import *  # noqa: F403
else:

    def __getattr__(name):
        api = import_module(".genai", __name__)
        if name == "__all__" or name in api.__all__:
            return getattr(api, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

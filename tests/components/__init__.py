"""Processors that only tests have. `python -m tests.components` is the command with them."""

import sys
from importlib import import_module

from genai_collector.component.registry import REGISTRY

for name in ("faulty", "slow", "tag"):
    sys.modules[f"genai_collector.processors.{name}"] = import_module(f"{__name__}.{name}")
    REGISTRY["processors"][name] = name

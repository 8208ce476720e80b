"""What the code offers, for comparison with the docs."""

import importlib
import pkgutil
import re
from typing import get_args, get_type_hints

import genai_collector
from genai_collector.config.base import Needless, Settings
from genai_collector.config.model import COMPONENT_TYPES
from genai_collector.config.service import ServiceSettings
from genai_collector.metrics import REGISTRY


def metric_rows():
    for module in pkgutil.walk_packages(genai_collector.__path__, "genai_collector."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)
    rows = set()
    for metric in REGISTRY.values():
        name = re.sub(r"^(otelcol_.*)_(spans|log_records|metric_points)_", r"\1_<items>_", metric.name)
        labels = ", ".join(f"`{label}`" for label in metric.label_names)
        rows.add(f"| `{name}` | {metric.kind} | {labels} | {metric.meaning} |")
    return sorted(rows, key=lambda row: (not row.startswith("| `otelcol"), row))


def setting_keys():
    """Every key that has an effect."""
    keys, pending = (
        set(),
        [ServiceSettings, *(kind for types in COMPONENT_TYPES.values() for kind in types.values())],
    )
    for kind in pending:
        pending += get_args(kind)
        if isinstance(kind, type) and issubclass(kind, Settings):
            for key, hint in get_type_hints(kind, include_extras=True).items():
                if not any(isinstance(mark, Needless) for mark in get_args(hint)):
                    keys.add(key)
                    pending.append(hint)
    return keys

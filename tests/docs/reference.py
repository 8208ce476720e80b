"""What the code offers, for comparison with the docs."""

import importlib
import pkgutil
import re
from typing import get_args, get_type_hints

import genai_collector
from genai_collector.component.registry import REGISTRY, factory_of
from genai_collector.config.loading import load
from genai_collector.config.options import Options
from genai_collector.config.service import ServiceSettings
from genai_collector.config.settings import Ignored, Settings
from genai_collector.runtime.admin.readings import take_readings
from genai_collector.telemetry import metrics


def metric_rows():
    for module in pkgutil.walk_packages(genai_collector.__path__, "genai_collector."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)
    found = [
        (each._name, each._type, each._labelnames, each._documentation)
        for each in metrics.REGISTRY._collector_to_names
    ]
    for name, family in take_readings(load(Options(data_dir="/nonexistent", only_genai=True))).items():
        found.append((name, family.kind, dict(next(iter(family.samples))[1]), family.meaning))
    rows = set()
    for name, kind, labels, meaning in found:
        name = re.sub(r"^(otelcol_.*)_(spans|log_records|metric_points)$", r"\1_<items>", name)
        labels = ", ".join(f"`{label}`" for label in labels)
        rows.add(f"| `{name}{'_total' * (kind == 'counter')}` | {kind} | {labels} | {meaning} |")
    return sorted(rows, key=lambda row: (not row.startswith("| `otelcol"), row))


def setting_keys():
    """Every key that has an effect."""
    keys, pending = (
        set(),
        [
            ServiceSettings,
            *(factory_of(section, kind).settings for section, kinds in REGISTRY.items() for kind in kinds),
        ],
    )
    for kind in pending:
        pending += get_args(kind)
        if isinstance(kind, type) and issubclass(kind, Settings):
            for key, hint in get_type_hints(kind, include_extras=True).items():
                if not any(isinstance(mark, Ignored) for mark in get_args(hint)):
                    keys.add(key.rstrip("_"))
                    pending += [hint] * (hint not in pending)
    return keys

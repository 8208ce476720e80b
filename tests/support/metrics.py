"""The metrics of components that run in the test's own process."""

from genai_collector.telemetry.metrics import REGISTRY

_baseline = {}


def _samples():
    return {
        (each.name, frozenset(each.labels.items())): each.value
        for family in REGISTRY.collect()
        for each in family.samples
    }


def start_at_zero():
    _baseline.clear()
    _baseline.update(_samples())


def total(name, **labels):
    """The sum of the series that have these labels; for a histogram, its count."""
    names = (f"genai_collector_{name}", f"genai_collector_{name}_count")
    return sum(
        value - _baseline.get(key, 0)
        for key, value in _samples().items()
        if key[0] in names and key[1] >= labels.items()
    )


def by_labels(name, processor):
    """A processor's series of a counter, by the values of their other labels."""
    samples = [
        each
        for family in REGISTRY.collect()
        for each in family.samples
        if each.name == f"genai_collector_{name}"
    ]
    return {
        tuple(each.labels.values())[1:]: each.value
        for each in samples
        if each.labels["processor"] == processor
    }

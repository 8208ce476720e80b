import pytest

from genai_collector.metrics import REGISTRY


@pytest.fixture(autouse=True)
def _metrics_start_at_zero(monkeypatch):
    for metric in REGISTRY.values():
        monkeypatch.setattr(metric, "series", {})

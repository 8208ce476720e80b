import pytest

from genai_collector.processors.usage import ledger, meters
from tests.support import metrics


@pytest.fixture(autouse=True)
def _metrics_start_at_zero():
    ledger.ledger_for.cache_clear()
    meters.TOTALS_BY_LABELS.clear()
    for metric in (*meters._TOTALS, meters.CALLS, meters.UNPRICED, meters.DURATION):
        metric.clear()
    metrics.start_at_zero()

import pytest

from genai_collector.processors.usage import ledger, meters
from tests.support import metrics


@pytest.fixture(autouse=True)
def _metrics_start_at_zero():
    ledger.table_for.cache_clear()
    usual = meters.USUAL
    usual.totals_by_labels.clear()
    for metric in (*usual.totals, usual.calls, usual.unpriced, usual.duration):
        metric.clear()
    metrics.start_at_zero()

"""Running phases in lockstep and closing records early change no result."""

from random import Random

import pytest

from bench import workloads
from genai_collector.component.host import Host
from genai_collector.genai.dialects import vercel
from genai_collector.otlp import splitting
from genai_collector.otlp.batch import Batch, Payload, assemble
from genai_collector.otlp.signals import SIGNALS, TRACES
from genai_collector.processors.limit import LimitSettings
from genai_collector.processors.limit.processor import Limit
from genai_collector.processors.normalize import NormalizeSettings
from genai_collector.processors.normalize.processor import Normalize
from genai_collector.processors.redact import RedactSettings
from genai_collector.processors.redact.processor import Redact
from genai_collector.runtime.chain import Chain
from tests.processors.harness import CAPTURE_NAMES, captured, run
from tests.support.metrics import by_labels
from tests.support.otlp import items_of, span, traces


def each_record_alone(signal):
    """A request for each record of every capture."""
    return [
        assemble([(scope.header, [record])])
        for name in CAPTURE_NAMES
        for its_signal, data in captured(name)
        if its_signal == signal
        for scope in Batch(SIGNALS[signal], Payload(data, 1)).scopes
        for record in scope.encoded
    ]


@pytest.mark.parametrize("signal", ["traces", "logs"])
@pytest.mark.parametrize("remove_originals", [False, True])
def test_all_emitters_in_one_batch_come_out_as_each_record_does_alone(signal, remove_originals, monkeypatch):
    # One dialect fails between its phases, among the others.
    monkeypatch.setattr(vercel, "_read_answer", lambda extraction: 1 / 0)
    requests = each_record_alone(signal)
    Random(1).shuffle(requests)
    labels = [f"{how} {signal} {remove_originals}" for how in ("together", "alone")]
    settings = NormalizeSettings(remove_originals=remove_originals)
    together, alone = (Normalize(settings, Host(label)) for label in labels)

    results = items_of(signal, run(b"".join(requests), together, signal=signal))

    assert results == [
        item for each in requests for item in items_of(signal, run(each, alone, signal=signal))
    ]
    for metric in ("rewrites_total", "dialect_conversions_total", "dialect_failures_total"):
        assert by_labels(metric, labels[0]) == by_labels(metric, labels[1])
    assert by_labels("dialect_conversions_total", labels[0])
    assert (("vercel", "error") in by_labels("dialect_failures_total", labels[0])) == (signal == "traces")


@pytest.mark.parametrize(
    "order", ["normalize redact", "normalize limit", "normalize redact limit", "redact normalize limit"]
)
@pytest.mark.parametrize("most_bytes", [300, 3000, 30_000])
def test_a_chain_that_closes_records_early_gives_what_open_records_give(order, most_bytes):
    def transforms():
        return {
            "normalize": Normalize(NormalizeSettings(), Host("normalize")),
            "redact": Redact(RedactSettings(), Host("redact")),
            "limit": Limit(LimitSettings(max_attribute_bytes=most_bytes), Host("limit")),
        }

    names = order.split()
    chain, kept_open = Chain("traces", TRACES, names, transforms()), transforms()
    # Its record fits the limit as it arrives, and its converted messages do not.
    grows = {f"gen_ai.prompt.{number}.content": "ann@shop.example" for number in range(most_bytes // 50)}
    for data in (
        b"".join(each_record_alone("traces")),
        traces(span(attributes=grows)),
        *(request.body for request in workloads.shape("loop")(6)),
    ):
        result = chain.run(splitting.counted(TRACES, data))
        assert result.data == run(data, *map(kept_open.get, names)) != data

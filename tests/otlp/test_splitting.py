from functools import partial
from random import Random

import pytest

from genai_collector.delivery.bisector import Bisector
from genai_collector.otlp import splitting
from genai_collector.otlp.signals import METRICS, SIGNALS, TRACES
from tests.support.arbitrary import fill
from tests.support.otlp import numbered, span, traces


def children(message):
    return getattr(message, message.DESCRIPTOR.fields_by_number[2].name)


def points_of(metric):
    """Each data point, with everything else that its metric says."""
    kind = metric.WhichOneof("data")
    points = [point.SerializeToString() for point in getattr(metric, kind).data_points] if kind else []
    if points:
        getattr(metric, kind).ClearField("data_points")
    return [(metric.SerializeToString(), point) for point in points]


def with_origins(signal, *payloads):
    """Each item with its resource and scope, in order."""
    found = []
    for payload in payloads:
        for resource in signal.request.FromString(payload.data).ListFields()[0][1]:
            for scope in children(resource):
                origin = (str(resource.resource), resource.schema_url, str(scope.scope), scope.schema_url)
                for item in children(scope):
                    parts = points_of(item) if signal is METRICS else [item.SerializeToString()]
                    found += [(origin, part) for part in parts]
    return found


def requests_of(signal, payloads, max_items, max_bytes):
    file, requests = Bisector(payloads, partial(splitting.halve, signal)), []
    while file.ready:
        requests.append(splitting.join(file.take(max_items, max_bytes).payloads))
    return requests


@pytest.mark.parametrize("signal", SIGNALS.values(), ids=SIGNALS)
def test_splitting_keeps_every_item_with_its_resource_and_scope(signal):
    for seed in range(15):
        random = Random(seed)
        payload = splitting.counted(signal, fill(random, signal.request()).SerializeToString())
        max_items = random.randint(1, 6)
        pieces = requests_of(signal, [payload], max_items, random.randint(1, 60_000))
        assert with_origins(signal, *pieces) == with_origins(signal, payload)
        assert all(
            splitting.counted(signal, piece.data) == piece and piece.items <= max_items for piece in pieces
        )


def test_small_requests_are_joined_and_large_ones_split_to_the_limit():
    payloads = [splitting.counted(TRACES, numbered(range(count), padding=500)) for count in (1, 2, 90, 1, 1)]
    pieces = requests_of(TRACES, payloads, 1000, 10_000)
    assert all(7500 <= piece.size <= 10_000 for piece in pieces[:-1])
    assert sum(piece.items for piece in pieces) == 95


def test_a_huge_resource_is_not_repeated_for_every_span():
    data = traces(*(span(padding=100) for _ in range(2000)), service="x" * 100_000)
    pieces = requests_of(TRACES, [splitting.counted(TRACES, data)], 10_000, 50_000)
    assert sum(piece.size for piece in pieces) < 3 * len(data)

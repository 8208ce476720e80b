"""What is known of a trace that is not decided yet."""

from collections.abc import Mapping
from itertools import compress
from operator import attrgetter

import msgspec

from ...otlp.outlines import Outlines
from ...util.search import hash64

_KNOWS_IF_REMOTE, _PARENT_IS_REMOTE = 0x100, 0x200
_SERVER_AND_CONSUMER = (2, 5)
_NO_PARENT = frozenset({b"", bytes(8)})
_MOST_RESOURCES = 64


class Trace(msgspec.Struct, array_like=True, gc=False):
    # A hash of the policies that `met` and the totals were worked out for.
    policies: int
    # A bit for each condition that the trace has met.
    met: int
    # When its first span came, and its root. Zero if none has.
    first_seen: float = 0
    root_seen: float = 0
    # By the hash of each resource that sent spans: whether its local root has come.
    resources: dict[int, bool] = {}
    # By the number of each whole request that holds some of its records: how many.
    requests: dict[int, int] = {}
    spans: int = 0
    size: int = 0
    start: int = 0
    end: int = 0
    cost: float = 0
    tokens: int = 0


# By id.
type Traces = Mapping[bytes, Trace]

# JSON, since `met` may have more than 64 bits.
encode = msgspec.json.Encoder().encode
decode = msgspec.json.Decoder(Trace).decode


def note_roots(spans: Outlines, traces: Traces, now: float) -> None:
    """A service that a long agent has called ends first, so its root counts only if no other is awaited."""
    parents = map(attrgetter("parent_span_id"), spans.messages)
    ended = set(compress(spans.trace_ids, map(_NO_PARENT.__contains__, parents)))
    for scope, own in spans.by_scope():
        resource = hash64(scope.header.parent.arrived) >> 32
        local_roots = {
            span.trace_id
            for span in spans.messages[own]
            if (flags := span.flags) & _PARENT_IS_REMOTE
            or (not flags & _KNOWS_IF_REMOTE and span.kind in _SERVER_AND_CONSUMER)
        }
        for trace_id in (traces.keys() & spans.trace_ids[own]) - ended:
            resources = traces[trace_id].resources
            if resource in resources or len(resources) < _MOST_RESOURCES:
                resources[resource] = trace_id in local_roots or resources.get(resource, False)
    for trace_id, trace in traces.items():
        trace.first_seen = trace.first_seen or now
        if not trace.root_seen and (trace_id in ended or all(trace.resources.values())):
            trace.root_seen, trace.resources = now, {}

"""What is known of a trace that is not decided yet."""

import msgspec

from ...otlp.outlines import Outlined
from ...util.search import hash64

_KNOWS_IF_REMOTE, _PARENT_IS_REMOTE = 0x100, 0x200
_SERVER, _CONSUMER = 2, 5
_MOST_RESOURCES = 64


class Trace(msgspec.Struct, array_like=True):
    # A hash of the policies that the fields from `matched` on were worked out for.
    policies: int
    # When its first span came, and its root. Zero if none has.
    first_seen: float = 0
    root_seen: float = 0
    # By the hash of each resource that sent spans: whether its local root has come.
    resources: dict[int, bool] = {}
    # The numbers of the conditions that a span has met.
    matched: set[int] = set()
    spans: int = 0
    size: int = 0
    start: int = 0
    end: int = 0
    cost: float = 0
    tokens: int = 0

    def note_arrival(self, spans: list[Outlined], now: float) -> None:
        """A service that a long agent has called ends first, so its root counts only if no other is awaited."""
        self.first_seen = self.first_seen or now
        if self.root_seen:
            return
        resources, current, resource = self.resources, None, 0
        for scope, _, span in spans:
            if scope is not current:
                current, resource = scope, hash64(scope.header.parent.arrived)
                if len(resources) < _MOST_RESOURCES:
                    resources.setdefault(resource, False)
            if not any(span.parent_span_id):
                self.root_seen = now
                return
            flags = span.flags
            is_local_root = (
                flags & _PARENT_IS_REMOTE if flags & _KNOWS_IF_REMOTE else span.kind in (_SERVER, _CONSUMER)
            )
            if is_local_root and resource in resources:
                resources[resource] = True
        if all(resources.values()):
            self.root_seen = now


encode = msgspec.msgpack.Encoder().encode
decode = msgspec.msgpack.Decoder(Trace).decode

"""Lets a gRPC call carry a message that we compressed.

grpcio compresses with zlib at a fixed level, which costs ten times what the rest of a span does. Its core can
send a message marked as compressed already, but has no public way to ask for it. So this reaches inside, only
on the releases that the tests have run with; on others the library compresses.
"""

from typing import Any

import grpc
from grpc._cython import cygrpc  # type: ignore[attr-defined]

_TESTED_RELEASES = ("1.86.",)
# GRPC_WRITE_INTERNAL_COMPRESS, as a signed int.
_ALREADY_COMPRESSED = -(1 << 31)


def accept_gzipped(call: Any) -> bool:
    """Make a unary call on a gzip channel take gzipped messages, and return whether it now does."""
    if not grpc.__version__.startswith(_TESTED_RELEASES):
        return False
    prepare = call._prepare

    def prepare_gzipped(message: bytes, *arguments: Any) -> Any:
        state, (headers, _, *others), deadline, failure = prepare(message, *arguments)
        return (
            state,
            (headers, cygrpc.SendMessageOperation(message, _ALREADY_COMPRESSED), *others),
            deadline,
            failure,
        )

    call._prepare = prepare_gzipped
    return True

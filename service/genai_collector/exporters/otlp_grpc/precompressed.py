"""A unary gRPC call that carries a message which we compressed.

grpcio compresses with zlib at a fixed level, which costs ten times what the rest of a span does. Its core can
send a message marked as compressed already, but has no public way to ask for it. So this reaches inside, only
on the releases that the tests have run with. On others the library compresses.
"""

import asyncio
import sys
import time
from typing import Any

import grpc

TESTED = "1.86."
cygrpc: Any = sys.modules.get("grpc._cython.cygrpc")
IS_AVAILABLE = grpc.__version__.startswith(TESTED) and hasattr(cygrpc, "execute_batch")

# GRPC_WRITE_INTERNAL_COMPRESS, as a signed int.
_ALREADY_COMPRESSED = -(1 << 31)
_CODES = {code.value[0]: code for code in grpc.StatusCode}


async def call_gzipped(channel: Any, method: str, message: bytes, timeout: float, metadata: Any) -> bytes:
    """`channel` is a `grpc.aio` channel with gzip on. Returns and raises as its own calls do."""
    call = channel._channel.call(method.encode(), time.time() + timeout, None, None)
    response, ending = cygrpc.ReceiveMessageOperation(0), cygrpc.ReceiveStatusOnClientOperation(0)
    operations = (
        cygrpc.SendInitialMetadataOperation(metadata, 0),
        cygrpc.SendMessageOperation(message, _ALREADY_COMPRESSED),
        cygrpc.SendCloseFromClientOperation(0),
        cygrpc.ReceiveInitialMetadataOperation(0),
        response,
        ending,
    )
    try:
        await cygrpc.execute_batch(call, operations, asyncio.get_running_loop())
    except asyncio.CancelledError:
        call.cancel("stopping")
        raise
    code = _CODES.get(ending.code(), grpc.StatusCode.UNKNOWN)
    if code != grpc.StatusCode.OK:
        trailers = grpc.aio.Metadata(*ending.trailing_metadata())
        raise grpc.aio.AioRpcError(code, grpc.aio.Metadata(), trailers, ending.details(), None)
    return response.message() or b""

"""Keeps work on large data from stalling the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

LARGE = 2 << 20
_FULL_BATCH = 5 << 20

# One, because such work takes several times the data's size in memory, and more would only share the GIL.
_LARGE_WORK = ThreadPoolExecutor(1)
_BATCH_WORK = ThreadPoolExecutor(1)


async def offload_if_large[Result](size: int, work: Callable[[], Result]) -> Result:
    """Do `work` here, or in the thread for large data if `size` bytes is large."""
    if size <= LARGE:
        return work()
    return await asyncio.get_running_loop().run_in_executor(_LARGE_WORK, work)


async def run_decoding[Result](size: int, work: Callable[[], Result]) -> Result:
    """Do `work`, which must keep no state, in a thread. A full batch does not wait behind a huge span."""
    executor = _BATCH_WORK if size <= _FULL_BATCH else _LARGE_WORK
    return await asyncio.get_running_loop().run_in_executor(executor, work)

"""Keeps work on large data from stalling the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Result = TypeVar("Result")

LARGE = 2 << 20

# One, because such work takes several times the data's size in memory, and more would only share the GIL.
_LARGE_WORK = ThreadPoolExecutor(1)


async def run_sized(size: int, work: Callable[[], Result]) -> Result:
    """Do `work` here, or in the thread for large data if `size` bytes is large."""
    return work() if size <= LARGE else await run_large(work)


async def run_large(work: Callable[[], Result]) -> Result:
    return await asyncio.get_running_loop().run_in_executor(_LARGE_WORK, work)

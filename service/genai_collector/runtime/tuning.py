"""Process-wide settings for a workload of large, short-lived buffers."""

import ctypes
import gc
import os
import platform
import resource
import sys
from contextlib import suppress

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_DESCRIPTORS = 8192


def quiet_grpc() -> None:
    """Call before grpcio is imported. Its log lines are not ours to vet, and break JSON logs."""
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")


def prepare_process() -> None:
    quiet_grpc()
    _raise_descriptor_limit()
    # The event loop gets its turn sooner while a thread decodes a large request.
    sys.setswitchinterval(0.001)
    if platform.libc_ver()[0] == "glibc":
        # By default each request's buffers go back to the kernel and are faulted in again.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 4 << 20)
        mallopt(_M_TRIM_THRESHOLD, 24 << 20)
        mallopt(_M_ARENA_MAX, 1)


def _raise_descriptor_limit() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, _DESCRIPTORS)
    if 0 < soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def settle_heap() -> None:
    """Call once started: what exists now is permanent, and requests make almost no cycles."""
    gc.freeze()
    gc.set_threshold(20_000, 5, 5)

"""A child process and what its whole tree has used."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[1]
# Settings from the caller's shell would change what is measured, or where data goes.
_FOREIGN_SETTINGS = ("OTEL_", "ROTEL_", "GENAI_COLLECTOR_")


class BenchError(Exception):
    """Why a row has no figure."""


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in listeners]


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith(_FOREIGN_SETTINGS)}


def _cpu_seconds(process: psutil.Process) -> float:
    if sys.platform == "linux":
        # The id that clock_getcpuclockid gives. It counts nanoseconds, where /proc counts 10 ms ticks.
        return time.clock_gettime((~process.pid << 3) | 2)
    return sum(process.cpu_times()[:2])


class Process:
    def __init__(self, command: list[str], log: Path) -> None:
        self._log = log
        self.started_at = time.perf_counter()
        with log.open("ab") as output:
            self._child = subprocess.Popen(
                command, stdout=output, stderr=output, cwd=ROOT, env=environment(), start_new_session=True
            )

    @property
    def pid(self) -> int:
        return self._child.pid

    def _tree(self) -> list[psutil.Process]:
        self._check_alive()
        root = psutil.Process(self._child.pid)
        return [root, *root.children(recursive=True)]

    def cpu_seconds(self) -> float:
        return sum(_cpu_seconds(process) for process in self._tree())

    def resident_bytes(self) -> int:
        return sum(process.memory_info().rss for process in self._tree())

    def peak_memory(self) -> int:
        if sys.platform != "linux":
            raise BenchError("the peak is read from /proc")
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024

    def _check_alive(self) -> None:
        if self._child.poll() is not None:
            raise BenchError(f"exited with status {self._child.returncode}: {self._last_words()}")

    def _last_words(self) -> str:
        return " ".join(self._log.read_text(errors="replace").split())[-300:]

    def wait_until(self, condition: Callable[[], bool], what: str, seconds: float = 60) -> None:
        deadline = time.monotonic() + seconds
        while not condition():
            self._check_alive()
            if time.monotonic() > deadline:
                raise BenchError(f"waited {seconds:g} s for {what}: {self._last_words()}")
            time.sleep(0.005)

    def stop(self) -> None:
        """Kills the tree: by now everything is counted, and its data is thrown away."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._child.pid, signal.SIGKILL)
        self._child.wait()

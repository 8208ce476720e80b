import os

os.environ.setdefault("GRPC_VERBOSITY", "NONE")
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "0")

import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.support.backend import Backend
from tests.support.collector import Collector

# Seeded, so that a failure repeats. The machine's speed is no part of a test.
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# A background job ignores Ctrl-C, and the commands that we start would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def start_backend():
    started = []

    def start(**settings):
        started.append(Backend(**settings).start())
        return started[-1]

    yield start
    for backend in started:
        backend.stop()


@pytest.fixture
def backend(start_backend):
    return start_backend()


@pytest.fixture
def start_collector(tmp_path):
    started = []

    def start(*arguments, **settings):
        started.append(Collector(tmp_path / f"collector-{len(started)}", arguments, **settings))
        return started[-1].start()

    yield start
    for collector in started:
        collector.kill()
        print(collector.log)


@pytest.fixture(params=["http", "grpc"])
def export(request, backend):
    """The options that export to `backend`, once for each transport."""
    if request.param == "grpc":
        return ("--export", backend.grpc_url, "--protocol", "grpc")
    return ("--export", backend.http_url)

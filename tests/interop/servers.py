"""Runs a real server on loopback for the length of a test."""

import subprocess
from contextlib import contextmanager, suppress

import psutil

from tests.support.collector import environment
from tests.support.net import eventually
from tests.support.otlp import fetch


def get(url):
    """The body, or None if there is no good answer."""
    try:
        reply = fetch(url)
    except OSError:
        return None
    return reply.body if reply.status == 200 else None


@contextmanager
def serving(command, is_ready, variables=None, folder=None):
    with subprocess.Popen(command, env=environment(variables), cwd=folder) as server:
        try:
            eventually(lambda: server.poll() is not None or is_ready(), timeout=170)
            assert server.poll() is None
            yield
        finally:
            with suppress(psutil.Error):
                for child in psutil.Process(server.pid).children(recursive=True):
                    with suppress(psutil.Error):
                        child.kill()
            server.kill()

"""`ui`, run as a process."""

import signal
import subprocess
from contextlib import contextmanager

from .collector import COMMAND, environment


@contextmanager
def serving_page(*arguments, command=COMMAND):
    """Yields the URL that the command prints."""
    command = [*command, *map(str, arguments), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment(), text=True) as process:
        try:
            yield process.stdout.readline().split()[-1]
        finally:
            process.send_signal(signal.SIGINT)
            status = process.wait(30)
    assert status == 0


def page_of(collector):
    return serving_page("ui", "--admin", collector.admin_url[7:], "--data-dir", collector.data_dir)

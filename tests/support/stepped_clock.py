"""The service with a wall clock that is an hour behind while the file named in CLOCK_STEP_FILE exists."""

import os
import time

from genai_collector.cli import main

real_time_ns = time.time_ns


def time_ns():
    return real_time_ns() - 3600 * 10**9 * os.path.exists(os.environ["CLOCK_STEP_FILE"])


if __name__ == "__main__":
    time.time_ns, time.time = time_ns, lambda: time_ns() / 1e9
    main()

"""The service with one step removed: it acknowledges first, and stores a moment later."""

import asyncio
from contextlib import suppress

from genai_collector.cli import main
from genai_collector.component.errors import RetryableError
from genai_collector.storage.queue import Queue

append = Queue.append


def append_later(queue, payloads):
    def store():
        with suppress(RetryableError):
            append(queue, payloads)

    loop = asyncio.get_running_loop()
    loop.call_later(0.2, store)
    acknowledged = loop.create_future()
    acknowledged.set_result(None)
    return acknowledged


if __name__ == "__main__":
    Queue.append = append_later
    main()

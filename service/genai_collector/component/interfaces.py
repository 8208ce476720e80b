"""What components owe. Each is built as `Implementation(settings, host)`, which may raise `ConfigError`."""

from asyncio import TaskGroup
from typing import Protocol

from ..otlp.batch import Batch


class Component:
    async def start(self, tasks: TaskGroup) -> None:
        """Lasting work goes in `tasks`, where an exception ends the service."""

    async def shutdown(self) -> None:
        """Safe before `start`, and twice."""


class Consumer(Protocol):
    async def consume(self, batches: list[Batch]) -> None:
        """Return when the data is delivered or durable, or raise `RetryableError`.

        `batches` are the closed pieces of one request. The list is the consumer's, which may empty it to free them.
        """


class Transform:
    """A processor that edits a batch in place and never waits. An instance is used by one thread."""

    # It reads a record of fewer bytes closed, so the transforms before it need not leave that open.
    opens_from = 0

    def apply(self, batch: Batch) -> None:
        """After an exception the batch is run again in halves, until one record is left to take the blame."""
        raise NotImplementedError

    def recheck(self, batch: Batch) -> None:
        """Restore what `apply` promised, after later transforms have edited the batch."""

    def conceal(self, batch: Batch) -> None:
        """Hide what `apply` may hide, in a copy of its input that a viewer will show. It counts in no metric."""


class Stage(Component):
    """A processor or connector that may wait, hold data, and send when it likes to `host.downstream`."""

    async def consume(self, batches: list[Batch]) -> None:
        raise NotImplementedError

    async def flush(self) -> None:
        """Nothing more will come, since the service is stopping or the files are read. Send on what can go."""

"""Times subjects against each other in interleaved rounds."""

import contextlib
import time
from collections.abc import Callable, Generator, Hashable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from bench.destinations import JsonLinesFile, Sink
from bench.load import Request, Sender
from bench.process import BenchError
from bench.report import FAILURES, Figure
from bench.service import Service, protocol_for, running
from bench.subjects import OURS_TO_FILE, Subject
from bench.workloads import Workload


@dataclass(frozen=True)
class Plan:
    rounds: int
    scale: float = 1.0

    def scaled(self, requests: int) -> int:
        return max(2, round(requests * self.scale))

    def batches(self, workload: Workload, per_round: int) -> list[list[Request]]:
        """Requests to warm up with, then those of each round."""
        size = self.scaled(per_round)
        requests = workload(size * (self.rounds + 1))
        return [requests[start : start + size] for start in range(0, len(requests), size)]


@dataclass(frozen=True)
class Trial:
    subject: Subject
    workload: Workload
    per_round: int = 40
    transport: str = "http"
    compression: str = "gzip"
    export_protocol: str | None = None
    in_flight: int = 4
    check_rewritten: bool = True
    # Seconds to go on measuring after the last request, for a subject that still has spans to drop.
    settle: float = 0
    alongside: Callable[[Service], contextlib.AbstractContextManager[object]] = contextlib.nullcontext


class Sample(NamedTuple):
    items: int
    cpu_seconds: float
    wall_seconds: float
    bytes_in: int = 0
    bytes_out: int = 0


@dataclass
class Outcome:
    """One sample a round. Asking a failed trial for a figure raises its error."""

    samples: list[Sample] = field(default_factory=list)
    error: str | None = None

    def _each(self, value: Callable[[Sample], float]) -> list[float]:
        if self.error:
            raise BenchError(self.error)
        return [value(sample) for sample in self.samples]

    def figure(self, value: Callable[[Sample], float], unit: str = "") -> Figure:
        return Figure.of(self._each(value), unit)

    def ratio(self, other: Outcome, value: Callable[[Sample], float]) -> Figure:
        """Taken round by round, so that drift in the machine's speed cancels."""
        pairs = zip(self._each(value), other._each(value), strict=True)
        return Figure.of((mine / theirs for mine, theirs in pairs), "x")

    def bytes_sent_per_item(self) -> str:
        return f"{self.figure(lambda sample: sample.bytes_out / sample.items).median:,.0f}"


def items_per_cpu_second(sample: Sample) -> float:
    return sample.items / sample.cpu_seconds


def items_per_second(sample: Sample) -> float:
    return sample.items / sample.wall_seconds


def cpu_per_item(sample: Sample) -> float:
    return sample.cpu_seconds / sample.items


def cpu_per_byte(sample: Sample) -> float:
    return sample.cpu_seconds / sample.bytes_in


def await_delivery(service: Service, destination: Sink | JsonLinesFile, total: int) -> None:
    service.process.wait_until(lambda: destination.tally().items >= total, "every span to arrive")
    if surplus := destination.tally().items - total:
        raise BenchError(f"{surplus} more spans arrived than were sent")


def deliver(
    service: Service,
    sender: Sender,
    destination: Sink | JsonLinesFile,
    requests: list[Request],
    settle: float = 0,
) -> Sample:
    """Sends the requests, and measures until the last span has arrived."""
    items, before = sum(request.items for request in requests), destination.tally()
    cpu_before, started = service.process.cpu_seconds(), time.perf_counter()
    sender.send_all(requests)
    time.sleep(settle)
    await_delivery(service, destination, before.items + items - sum(request.dropped for request in requests))
    wall_seconds = time.perf_counter() - started
    return Sample(
        items,
        service.process.cpu_seconds() - cpu_before,
        wall_seconds,
        bytes_in=sum(len(request.body) for request in requests),
        bytes_out=destination.tally().wire_bytes - before.wire_bytes,
    )


def _samples(trial: Trial, plan: Plan) -> Generator[Sample]:
    warm_up, *rounds = plan.batches(trial.workload, trial.per_round)
    protocol = trial.export_protocol or protocol_for(trial.transport)
    with (
        Sink().running() as sink,
        running(trial.subject, sink, protocol, trial.compression) as service,
        service.sender(trial.transport, trial.in_flight) as sender,
        trial.alongside(service),
    ):
        destination = JsonLinesFile(service.wiring.output_file) if trial.subject is OURS_TO_FILE else sink
        deliver(service, sender, destination, warm_up, trial.settle)
        checked = trial.check_rewritten and trial.subject.rewrites and destination is sink
        if checked and b"reasoning" in sink.latest_request():
            raise BenchError("the output still has reasoning parts")
        for requests in rounds:
            yield deliver(service, sender, destination, requests, trial.settle)


def run_interleaved[Key: Hashable](trials: Mapping[Key, Trial], plan: Plan) -> dict[Key, Outcome]:
    """Each trial has its own process and sink, so one that fails cannot disturb another's count."""
    outcomes = {key: Outcome() for key in trials}
    with contextlib.ExitStack() as stack:
        sources = {
            key: stack.enter_context(contextlib.closing(_samples(trial, plan)))
            for key, trial in trials.items()
        }
        for number in range(plan.rounds + 1):
            for key in reversed(sources) if number % 2 else sources:
                try:
                    # The step after the last round lets the trial finish and make its final checks.
                    if sample := next(sources[key], None):
                        outcomes[key].samples.append(sample)
                except FAILURES as error:
                    outcomes[key].error = f"{trials[key].subject.name}: {error}"
    return outcomes

"""Acknowledgement time, start-up, memory, and how long one huge request stalls the rest."""

import contextlib
import functools
import itertools
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait

from bench import subjects, workloads
from bench.destinations import Sink
from bench.load import get
from bench.report import Figure, Row, Table, at_most, new_row
from bench.service import protocol_for, running
from bench.trials import Plan, await_delivery, deliver

_SIDES = {"Ours": subjects.ours(), "Collector, OTTL": subjects.COLLECTOR_OTTL}
_INSTALLED = {name: subject for name, subject in _SIDES.items() if subject.installed}


def _acknowledgement(row: Row, shape: str, transport: str, per_round: int, plan: Plan) -> None:
    workload = workloads.shape(shape)
    warm_up, flat_out, *rounds = Plan(plan.rounds + 1, plan.scale).batches(workload, per_round)
    with contextlib.ExitStack() as stack:
        sides, peaks = {}, []
        for name, subject in _INSTALLED.items():
            sink = stack.enter_context(Sink().running())
            service = stack.enter_context(running(subject, sink, protocol_for(transport)))
            sender = stack.enter_context(service.sender(transport, in_flight=8))
            deliver(service, sender, sink, warm_up)
            peaks.append(len(flat_out) / deliver(service, sender, sink, flat_out).wall_seconds)
            sides[name] = service, sender, sink
        rate = min(peaks) / 2
        waits: dict[str, list[float]] = {name: [] for name in sides}
        for requests, (name, (service, sender, sink)) in itertools.product(rounds, sides.items()):
            total = sink.tally().items + sum(request.items for request in requests)
            waits[name] += sender.send_paced(requests, rate)
            await_delivery(service, sink, total)
    row["Requests a second"] = Figure.of([rate])
    p99 = {}
    for name, seconds in waits.items():
        percentiles = statistics.quantiles(seconds, n=100, method="inclusive")
        row[f"{name} p50"] = Figure.of([percentiles[49] * 1000], " ms")
        row[f"{name} p99"] = p99[name] = Figure.of([percentiles[98] * 1000], " ms")
    if "Collector, OTTL" in p99:
        row["At most"] = at_most(p99["Ours"], p99["Collector, OTTL"].median)


def _acknowledgements(plan: Plan) -> Table:
    rows: list[Row] = []
    for shape, transport, per_round in (
        ("chat", "http", 30),
        ("single", "http", 200),
        ("single", "grpc", 200),
    ):
        with new_row(rows, {"Shape": shape, "Over": transport}) as row:
            _acknowledgement(row, shape, transport, per_round, plan)
    return Table("Time to acknowledge, at half the slower side's peak rate", rows)


def _time_to_ready(subject: subjects.Subject, plan: Plan) -> Figure:
    def once() -> float:
        with running(subject, Sink()) as service:
            return service.seconds_to_ready

    return Figure.of((once() for _ in range(plan.rounds)), " s")


def _idle_memory(subject: subjects.Subject, _: Plan) -> Figure:
    with running(subject, Sink()) as service:
        time.sleep(1)
        return Figure.of([service.process.resident_bytes() / 1e6], " MB")


def _watch(work: Future[object], reading: Callable[[], float]) -> float:
    """The highest reading while the work goes on."""
    highest = reading()
    while not work.done():
        time.sleep(0.01)
        highest = max(highest, reading())
    work.result()
    return highest


def _memory_in_outage(subject: subjects.Subject, plan: Plan) -> Figure:
    # Only the volume matters here, so requests may repeat.
    requests = itertools.islice(itertools.cycle(workloads.shape("chat")(40)), plan.scaled(600))
    with (
        running(subject, Sink()) as service,
        service.sender(in_flight=16) as sender,
        ThreadPoolExecutor(1) as pool,
    ):
        peak = _watch(pool.submit(sender.offer_all, requests), service.process.resident_bytes)
    return Figure.of([peak / 1e6], " MB")


def _footprint(plan: Plan) -> Table:
    rows: list[Row] = []
    for label, measure, bound in (
        ("time to ready", _time_to_ready, 1),
        ("idle memory", _idle_memory, 80),
        ("peak memory, backend down, 16 senders flat out", _memory_in_outage, None),
    ):
        with new_row(rows, {"Measure": label}) as row:
            figures = {name: measure(subject, plan) for name, subject in _INSTALLED.items()}
            row.update(figures)
            if bound:
                row["At most"] = at_most(figures["Ours"], bound)
    return Table("Start-up and memory", rows)


def _milliseconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000


def _longest_waits(plan: Plan) -> dict[str, Figure]:
    (huge,) = workloads.shape("chat", times_the_spans=113)(1)
    small = itertools.cycle(workloads.shape("single")(500))
    with (
        Sink().running() as sink,
        running(subjects.ours(), sink) as service,
        service.sender() as sender,
        ThreadPoolExecutor(3) as pool,
    ):
        probes = {
            "`/healthz`": lambda: get(service.wiring.admin_port, "/healthz"),
            "a one-span request": lambda: sender.send(next(small)),
        }
        longest: dict[str, list[Future[float]]] = {name: [] for name in probes}
        for _ in range(plan.rounds):
            work = pool.submit(sender.send, huge)
            for name, probe in probes.items():
                longest[name].append(pool.submit(_watch, work, functools.partial(_milliseconds, probe)))
            wait([futures[-1] for futures in longest.values()])
    return {name: Figure.of((each.result() for each in futures), " ms") for name, futures in longest.items()}


def _stalls(plan: Plan) -> Table:
    rows: list[Row] = []
    with new_row(rows, {"Measure": "longest wait"}) as row:
        waits = _longest_waits(plan)
        row.update(waits)
        row["At most"] = at_most(max(waits.values(), key=lambda figure: figure.median), 250)
    return Table("During a 50 MB request", rows)


def run(plan: Plan) -> Iterator[Table]:
    yield _acknowledgements(plan)
    yield _footprint(plan)
    yield _stalls(plan)

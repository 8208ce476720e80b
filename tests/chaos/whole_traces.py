"""Sends traces, a part at a time, through crashes and faults to a service that joins and samples them."""

import http.client
import itertools
import json
import threading
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from random import Random

from tests.holding.harness import ERRORS, FAILED, child, config_for, message_event, model_call, new_id, root
from tests.support.backend import Backend
from tests.support.collector import Collector
from tests.support.disk import small_disk
from tests.support.net import eventually
from tests.support.otlp import MESSAGES, attributes_of, logs, post, traces

from .faults import in_force
from .run import DRAIN_SECONDS
from .senders import MAX_REQUESTS

_FAULTS = ("none", "outage", "stall", "reset", "lost answer", "503", "full disk")
_ENDINGS = ("kill -9", "kill -9", "shutdown", "reload")


@dataclass
class Report:
    faults: Counter
    traces: int
    kept: int
    # Traces of which a part arrived and another did not.
    torn: int
    # Traces with an error of which nothing arrived.
    lost: int
    # Traces with no error of which something arrived.
    leaked: int
    # Model calls that arrived without their messages, or with other ones.
    unjoined: int

    @property
    def is_sound(self):
        return not (self.torn or self.lost or self.leaked or self.unjoined)


class _Senders:
    """Each sends a trace's parts in order, and repeats a request until it is acknowledged, as an SDK does."""

    def __init__(self, collector, seed):
        # By trace id: whether it has an error.
        self.failed = {}
        self.in_flight = set()
        self._collector, self._numbers, self._done = collector, itertools.count(), threading.Event()
        self._threads = [
            threading.Thread(target=self._run, args=[Random(seed + each)], daemon=True) for each in range(3)
        ]
        for thread in self._threads:
            thread.start()

    def stop(self):
        self._done.set()
        for thread in self._threads:
            thread.join(DRAIN_SECONDS)

    def _run(self, random):
        for _ in range(MAX_REQUESTS):
            if self._done.is_set():
                return
            failed = {new_id(): random.random() < 0.5 for _ in range(random.choice([1, 5, 30]))}
            self.in_flight.update(failed)
            calls = [model_call(trace_id, "call") for trace_id in failed]
            events = [
                message_event(call, role, role, time)
                for call in calls
                for time, role in enumerate(("system", "user", "choice"), 1)
            ]
            steps = [
                child(each, "step", padding=300, status=FAILED if failed[each] else {}) for each in failed
            ]
            requests = [("traces", traces(*calls)), ("logs", logs(*events)), ("traces", traces(*steps))]
            random.shuffle(requests)
            for signal, body in [*requests, ("traces", traces(*map(root, failed)))]:
                time.sleep(random.uniform(0.005, 0.03))
                eventually(lambda: self._is_acknowledged(signal, body), DRAIN_SECONDS)  # noqa: B023
            self.failed.update(failed)
            self.in_flight.difference_update(failed)

    def _is_acknowledged(self, signal, body):
        try:
            return post(self._collector.http_url, body, signal).status == 200
        except OSError, http.client.HTTPException:
            return False


def run(folder, rounds, seed, workers=1, broken=False):
    """With `broken`, a crash takes the held data with it, as it would if that were in memory."""
    random, faults, backend, disk = Random(seed), Counter(), Backend().start(), folder / "disk"
    # A shutdown sends on the spans that wait for log records, so those may lack their messages.
    cut_short = set()
    processors = {"normalize": {}, "join_logs": {"max_wait": "60s"}, "tail_sampling": {"policies": [ERRORS]}}
    config = config_for(backend, processors, workers=workers, shutdown={"drain_timeout": "1s"})
    config["exporters"]["otlp_http"]["timeout"] = "1s"
    with small_disk(disk, 128) as mounted:
        collector = Collector(folder, config=config, data_dir=disk / "data")
        try:
            collector.start()
            senders = _Senders(collector, seed)
            for _ in range(rounds):
                fault, ending = random.choice(_FAULTS[: None if mounted else -1]), random.choice(_ENDINGS)
                faults.update([fault, ending])
                time.sleep(random.uniform(0, 2))
                with in_force(fault, backend, None, disk, random):
                    time.sleep(random.uniform(0.3, 0.9))
                    if ending == "kill -9":
                        collector.kill()
                        for path in collector.data_dir.glob("held/*/*.v1*") if broken else ():
                            path.unlink()
                if ending == "shutdown":
                    ended_before = set(senders.failed.copy())
                    collector.stop()  # It takes exports to the last, so a trace can end meanwhile.
                    cut_short |= (senders.in_flight.copy() | senders.failed.copy().keys()) - ended_before
                collector.reload(config) if ending == "reload" else collector.start()
            senders.stop()
            with suppress(AssertionError):  # What is missing is reported below.
                eventually(
                    lambda: not collector.metric("genai_collector_held_items"), 5 if broken else DRAIN_SECONDS
                )
                collector.wait_until_drained(DRAIN_SECONDS)
        finally:
            collector.kill()
            backend.stop()
    return _report(faults, senders.failed, backend, cut_short)


def _report(faults, failed, backend, cut_short):
    arrived, unjoined = defaultdict(set), set()
    for record in backend.items("logs"):
        arrived[record.trace_id].add(record.event_name)
    for span in backend.items():
        arrived[span.trace_id].add(span.name)
        roles = [each["role"] for each in json.loads(attributes_of(span).get(MESSAGES, "[]"))]
        if span.name == "call" and roles != ["system", "user"]:
            unjoined.add(span.trace_id)
    return Report(
        faults,
        traces=len(failed),
        kept=len(arrived),
        torn=sum(len(parts) != 6 for parts in arrived.values()),
        lost=sum(has_error and trace_id not in arrived for trace_id, has_error in failed.items()),
        leaked=sum(not has_error and trace_id in arrived for trace_id, has_error in failed.items()),
        unjoined=len(unjoined - cut_short),
    )

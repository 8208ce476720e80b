"""Sends numbered spans through crashes and faults, and counts what arrives."""

import json
import sys
import time
from collections import Counter
from dataclasses import dataclass
from random import Random

from tests.support.backend import Backend
from tests.support.collector import COMMAND, Collector, cli, pipeline
from tests.support.disk import small_disk
from tests.support.nat import Nat
from tests.support.otlp import items_of

from .faults import FAULTS, behaviour, in_force
from .senders import POISON, Senders

# How long good spans may take to arrive once a fault is mended.
DRAIN_SECONDS = 90


@dataclass
class Report:
    faults: Counter
    acknowledged: int
    refused_requests: int
    delivered: int
    poison: int
    duplicated: int
    # Good spans that were set aside, or that stayed on disk after a round with no restart.
    stuck: int
    lost: int


class Arrivals(Counter):
    """How often each span has reached the backend."""

    def __init__(self, backend):
        self._backend, self._read = backend, 0

    def missing(self, acknowledged, seconds):
        """The good spans that do not arrive in this time."""
        deadline = time.monotonic() + seconds
        while True:
            for request in self._backend.accepted[self._read :]:
                self.update(span.name for span in items_of("traces", request.data))
                self._read += 1
            missing = {name for name in acknowledged - self.keys() if not name.startswith(POISON)}
            if not missing or time.monotonic() > deadline:
                return missing
            time.sleep(0.1)


def run(folder, rounds, seed, protocol="http", workers=1, broken=False):
    """Each round has one fault. It ends in `kill -9` while the senders are at work, or in silence with no restart."""
    random, faults, stuck = Random(seed), Counter(), set()
    backend, disk = Backend().start(), folder / "disk"
    arrivals = Arrivals(backend)
    command = [sys.executable, "-m", "tests.chaos.broken"] if broken else COMMAND
    with small_disk(disk, 64) as mounted, Nat(getattr(backend, f"{protocol}_port")) as nat:
        exporters = {f"otlp_{protocol}": {"endpoint": f"http://127.0.0.1:{nat.port}", "timeout": "1s"}}
        config = pipeline(exporters, workers=workers)
        collector = Collector(folder, config=config, data_dir=disk / "data", command=command)
        senders = Senders(collector, seed)
        impossible = {"full disk": not mounted, "sign-in page": protocol == "grpc"}
        kinds = [(fault, kills) for fault in FAULTS for kills in (True, broken) if not impossible.get(fault)]
        plan = [kind for _ in range(rounds // len(kinds) + 1) for kind in random.sample(kinds, len(kinds))]
        try:
            collector.start()
            for fault, kills in plan[:rounds]:
                faults.update([fault, "kill -9" if kills else "no restart"])
                backend.respond = behaviour("none", backend, random)
                with senders:
                    time.sleep(random.uniform(0, 0.3))
                    senders.poison_next |= fault == "poison"
                    with in_force(fault, backend, nat, disk, random):
                        time.sleep(random.uniform(0.3, 0.9) if kills else random.uniform(1, 2))
                        if kills:
                            collector.kill()
                if kills:
                    collector.start()
                else:
                    stuck |= arrivals.missing(senders.acknowledged - stuck, DRAIN_SECONDS)
            backend.respond = behaviour("none", backend, random)
            missing = arrivals.missing(senders.acknowledged, 10 if broken else DRAIN_SECONDS)
            collector.kill()
            stored = stored_names(collector)
        finally:
            collector.kill()
            backend.stop()
    arrivals.missing(set(), 0)
    acknowledged = senders.acknowledged
    lost = acknowledged - arrivals.keys() - stored
    return Report(
        faults=faults,
        acknowledged=len(acknowledged),
        refused_requests=senders.refusals,
        delivered=len(acknowledged & arrivals.keys()),
        poison=sum(name.startswith(POISON) for name in stored & acknowledged),
        duplicated=sum(arrivals[name] > 1 for name in acknowledged),
        stuck=len((stuck | missing) - lost),
        lost=len(lost),
    )


def stored_names(collector):
    lines = cli("queue", "export", "--data-dir", collector.data_dir).stdout.splitlines()
    groups = [group for line in lines for group in json.loads(line)["resourceSpans"]]
    return {span["name"] for group in groups for scope in group["scopeSpans"] for span in scope["spans"]}

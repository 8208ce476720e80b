"""Sends numbered spans through crashes and faults, and counts what arrives."""

import json
import sys
import time
from collections import Counter
from dataclasses import dataclass
from random import Random

from tests.support.backend import RESET, Answer, Backend
from tests.support.collector import COMMAND, Collector, cli, pipeline
from tests.support.disk import fill, small_disk
from tests.support.net import eventually

from .senders import POISON, Senders

FAULTS = ("none", "outage", "stall", "reset", "lost answer", "401", "413", "503", "poison", "full disk")


@dataclass
class Report:
    faults: Counter
    acknowledged: int
    refused_requests: int
    delivered: int
    set_aside: int
    duplicated: int
    lost: int


def behaviour(fault, backend, random):
    def respond(request):
        if POISON.encode() in request.data:
            return Answer(400)
        if fault == "stall":
            time.sleep(random.uniform(0.1, 1.5))
        if fault == "lost answer":
            backend.accepted.append(request)
            return Answer(RESET)
        if fault == "413":
            return Answer(413 if len(request.data) > 4000 else 200)
        if fault in ("reset", "full disk"):
            return Answer(random.choice([RESET, 200]))
        return Answer(int(fault) if fault.isdigit() else 200)

    return respond


def run(folder, kills, seed, protocol="http", workers=1, broken=False):
    """Each round has one fault, and ends in `kill -9` while the senders are at work."""
    random, faults = Random(seed), Counter()
    backend = Backend().start()
    exporters = {f"otlp_{protocol}": {"endpoint": getattr(backend, f"{protocol}_url"), "timeout": "1s"}}
    command = [sys.executable, "-m", "tests.chaos.broken"] if broken else COMMAND
    with small_disk(folder / "disk", 64) as mounted:
        config = pipeline(exporters, workers=workers)
        collector = Collector(folder, config=config, data_dir=folder / "disk/data", command=command)
        kinds = [fault for fault in FAULTS if mounted or fault != "full disk"]
        rounds = [fault for _ in range(kills // len(kinds) + 1) for fault in random.sample(kinds, len(kinds))]
        try:
            with Senders(collector, seed) as senders:
                for fault in rounds[:kills]:
                    faults.update([fault, "kill -9"])
                    backend.respond = behaviour("none", backend, random)
                    collector.start()
                    time.sleep(random.uniform(0, 0.3))
                    backend.respond = behaviour(fault, backend, random)
                    senders.poison_next |= fault == "poison"
                    ballast = fill(folder / "disk") if fault == "full disk" else None
                    if fault == "outage":
                        backend.stop()
                    time.sleep(random.uniform(0.3, 0.9))
                    collector.kill()
                    if fault == "outage":
                        backend.start()
                    if ballast:
                        ballast.unlink()
            backend.respond = behaviour("none", backend, random)
            collector.start()
            eventually(lambda: not any(".queued." in path.name for path in collector.queue_files()), 120)
            aside = set_aside_names(collector)
        finally:
            collector.kill()
            backend.stop()
    arrivals, acknowledged = Counter(backend.names()), senders.acknowledged
    # Only a poison span may end up set aside; any other that did not arrive counts as lost.
    poison = {name for name in aside & acknowledged if name.startswith(POISON)}
    return Report(
        faults=faults,
        acknowledged=len(acknowledged),
        refused_requests=senders.refusals,
        delivered=len(acknowledged & arrivals.keys()),
        set_aside=len(poison),
        duplicated=sum(arrivals[name] > 1 for name in acknowledged),
        lost=len(acknowledged - arrivals.keys() - poison),
    )


def set_aside_names(collector):
    lines = cli("queue", "export", "--data-dir", collector.data_dir).stdout.splitlines()
    groups = [group for line in lines for group in json.loads(line)["resourceSpans"]]
    return {span["name"] for group in groups for scope in group["scopeSpans"] for span in scope["spans"]}

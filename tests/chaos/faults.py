"""What can go wrong in a round."""

import time
from contextlib import contextmanager

from tests.support import behaviours
from tests.support.backend import RESET, Answer
from tests.support.disk import fill

from .senders import POISON

# These stay in force while the queue drains. The others are mended first.
LIMITS = ("413", "token bucket", "item limit", "slow")
FAULTS = (
    *LIMITS,
    *("none", "outage", "stall", "reset", "lost answer", "400", "401", "503", "sign-in page"),
    *("dead connection", "poison", "full disk"),
)


def behaviour(fault, backend, random):
    def lose_answer(request):
        backend.accepted.append(request)
        return Answer(RESET)

    respond = {
        "413": lambda request: Answer(413 if len(request.data) > 4000 else 200),
        "token bucket": behaviours.token_bucket(burst=50_000, rate=300_000),
        "item limit": behaviours.item_limit(20),
        "slow": behaviours.slow_per_item(0.01),
        "stall": lambda request: time.sleep(random.uniform(0.1, 1.5)) or Answer(),
        "reset": lambda request: Answer(random.choice([RESET, 200])),
        "full disk": lambda request: Answer(random.choice([RESET, 200])),
        "lost answer": lose_answer,
        "sign-in page": behaviours.sign_in_proxy,
    }.get(fault, lambda request: Answer(int(fault) if fault.isdigit() else 200))
    return lambda request: Answer(400) if POISON.encode() in request.data else respond(request)


@contextmanager
def in_force(fault, backend, nat, disk, random):
    backend.respond = behaviour(fault, backend, random)
    ballast = fill(disk) if fault == "full disk" else None
    if fault == "outage":
        backend.stop()
    if fault == "dead connection":
        nat.forget_connections()
    yield
    if fault not in LIMITS:
        backend.respond = behaviour("none", backend, random)
    if fault == "outage":
        backend.start()
    if ballast:
        ballast.unlink()

from collections import Counter
from random import Random

import pytest

from .backend import Backend, Batch, Bucket, Fault, Item, V
from .checks import violations
from .first_release import FirstReleasePolicy
from .scenario import Scenario, generate
from .world import World


@pytest.mark.parametrize("first_seed", range(0, 600, 100))
def test_every_good_item_arrives_whatever_the_backend_does(first_seed):
    found = {seed: violations(generate(seed))[0] for seed in range(first_seed, first_seed + 100)}
    assert {seed: broken for seed, broken in found.items() if broken} == {}


def test_the_checks_catch_the_policy_of_the_first_release():
    broken = Counter()
    for seed in range(60):
        broken.update(violations(generate(seed), policy_type=FirstReleasePolicy)[0].keys())
    assert {"stuck", "good items set aside", "duplicates", "refusals"} <= broken.keys()


def backlog(backend, count, size=1000, at=0):
    """Requests of 100 items that come during an outage, which ends at `at` + 10."""
    backend.faults.append(Fault(at, at + 10, V.UNREACHABLE))
    items = [Item(at * 10**6 + number, size, False) for number in range(count)]
    return [(at + 9 * start / count, Batch(items[start : start + 100])) for start in range(0, count, 100)]


def drained(backend, arrivals, until=10_000):
    world = World(Scenario(backend, arrivals, []))
    world.run(until)
    return world


@pytest.mark.parametrize(
    "limits",
    [
        {"max_items": 200, "over_limit": V.BAD_DATA},
        {"max_bytes": 150_000, "over_limit": V.ERROR},
        {"max_items": 200, "max_concurrency": 2, "latency": 0.2},
        {"byte_bucket": Bucket(500_000, 200_000)},
        {"max_items": 200, "request_bucket": Bucket(5, 2)},
    ],
)
def test_limits_are_learned_and_not_run_into_again_and_again(limits):
    backend = Backend(Random(1), **limits)
    world = drained(backend, backlog(backend, 100_000))
    items = [item for _, batch in world.scenario.arrivals for item in batch.members]
    assert backend.stored.total() == len(backend.stored) == 100_000
    assert world.refusals < 0.4 * world.requests
    assert max(backend.first_stored_at.values()) < 20 + 2.5 * backend.shortest_time_for(items)


def test_a_limit_that_is_lifted_is_found_out():
    backend = Backend(Random(1), max_items=20)
    world = drained(backend, backlog(backend, 20_000) + backlog(backend, 100_000, at=1000), until=999)
    backend.max_items, requests = 10**6, world.requests
    world.run(10_000)
    assert len(backend.stored) == 120_000
    assert world.requests - requests < 100_000 / 200


def test_a_timeout_that_is_too_short_for_one_item_grows():
    backend = Backend(Random(1), latency=0.2)
    world = World(Scenario(backend, backlog(backend, 1000), [], timeout=0.03))
    world.run(100)
    assert (len(backend.stored), world.on_disk()) == (1000, [])
    assert backend.stored.total() < 1200


@pytest.mark.parametrize("max_items", [1, 20])
def test_a_setup_that_breaks_during_a_bisection_condemns_nothing(max_items):
    for tenths in range(100, 160):
        backend = Backend(Random(1), max_items=max_items, over_limit=V.BAD_DATA, latency=0.1)
        backend.faults.append(Fault(tenths / 10, 600, V.BAD_DATA))
        world = drained(backend, backlog(backend, 2000 if max_items > 1 else 200))
        assert (world.dead_letters, world.on_disk()) == ([], [])


def test_a_backoff_that_ends_while_the_driver_asks_for_work_still_wakes_it():
    backend = Backend(Random(1))
    world = drained(backend, backlog(backend, 100), until=5)
    asked_at = world.now
    turn_at = world.policy.wake_at(asked_at)
    world.now = turn_at + 0.001
    assert asked_at < world.policy.wake_at(asked_at) <= world.now

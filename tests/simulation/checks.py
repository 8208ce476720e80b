"""What must hold of a run."""

from .backend import Batch, Item, V
from .world import World


def violations(scenario, **settings):
    """Run a scenario, and name each promise that it broke."""
    world, backend, calm_from = World(scenario, **settings), scenario.backend, scenario.calm_from
    items = [item for _, batch in scenario.arrivals for item in batch.members]
    good = [item for item in items if backend.would_take(item)]
    bad_count = len(items) - len(good)
    found = {}

    world.run(until=calm_from)
    waiting = [item for item in good if item.number not in backend.stored]
    deadline = calm_from + time_allowed(
        scenario, waiting, sum(not backend.would_take(i) for i in world.on_disk())
    )
    world.run(deadline, lambda: len(backend.stored) == len(good))
    if late := sum(backend.first_stored_at.get(item.number, deadline + 1) > deadline for item in good):
        found["stuck"] = late

    # Only other data that passes can show that an item is bad.
    for number in range(-1, -2001, -1):
        if all(item.number < 0 for item in world.on_disk()) or late:
            break
        world.schedule(world.now + 10, world.receive, Batch([Item(number, 100, False)]))
        world.run(until=world.now + 10)
    else:
        found["bad items stay queued"] = len(world.on_disk())

    kept = {item.number for item in (*world.on_disk(), *world.dead_letters)}
    if lost := sum(item.number not in backend.stored and item.number not in kept for item in items):
        found["lost"] = lost
    if wronged := sum(map(backend.would_take, world.dead_letters)):
        found["good items set aside"] = wronged
    duplicates = backend.stored.total() - len(backend.stored)
    if duplicates > duplicates_allowed(scenario, world, len(good)):
        found["duplicates"] = duplicates
    if world.refusals > refusals_allowed(scenario, world, bad_count):
        found["refusals"] = world.refusals
    return found, world


def time_allowed(scenario, waiting, bad_count):
    backend = scenario.backend
    per_request = 1 + backend.retry_after + (1 / backend.request_bucket.rate if backend.request_bucket else 0)
    per_bad_item = 20 * (per_request + max(60, scenario.timeout) * (backend.on_poison is V.TIMEOUT))
    return 4 * scenario.timeout + 60 + 5 * backend.shortest_time_for(waiting) + bad_count * per_bad_item


def duplicates_allowed(scenario, world, good_count):
    """Beyond what lost answers and crashes force, a slow backend may store what has timed out."""
    is_slow = scenario.backend.latency_per_item > 0
    return scenario.backend.unanswered + world.unsaved_at_crashes + is_slow * (0.5 * good_count + 512)


def refusals_allowed(scenario, world, bad_count):
    """A probe a second during faults, two for each success, and for each bad item a trial and one a minute."""
    faults, successes = scenario.backend.faults, world.requests - world.refusals
    during_faults = sum(20 + fault.end - fault.start for fault in faults)
    return 50 + during_faults + 2 * successes + bad_count * (100 + world.now / 60)

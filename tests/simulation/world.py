"""Drives a policy as the service does, with files in a dict and a clock that jumps to the next event."""

import heapq
import math
from itertools import count
from random import Random

from genai_collector.delivery.policy import SendPolicy

from .backend import Batch, V

FILE_BYTES = 2 << 20
MAX_DIRECT_REQUESTS = 64


class World:
    def __init__(self, scenario, policy_type=SendPolicy):
        self.scenario, self.now = scenario, 0.0
        self.files, self.open_file, self.dead_letters = {}, [], []
        self.requests = self.refusals = 0
        # Items that a crash made the service send again.
        self.unsaved_at_crashes = 0
        self._policy_type, self._events, self._order, self._names = policy_type, [], count(), count(1)
        self._start()
        for at, batch in scenario.arrivals:
            self.schedule(at, self.receive, batch)
        for at in scenario.crashes:
            self.schedule(at, self._crash)

    def schedule(self, at, action, *arguments):
        heapq.heappush(self._events, (at, next(self._order), action, arguments))

    def run(self, until, is_finished=lambda: False):
        while True:
            self._send_what_may_leave()
            event_at = self._events[0][0] if self._events else math.inf
            next_at = min(
                event_at, self.policy.wake_at(self.now) if self.files or self.open_file else math.inf
            )
            if next_at > until or is_finished():
                return
            self.now = next_at
            if next_at == event_at:
                _, _, action, arguments = heapq.heappop(self._events)
                action(*arguments)

    def on_disk(self):
        return [
            item
            for file in (*self.files.values(), self.open_file)
            for batch in file
            for item in batch.members
        ]

    def receive(self, batch):
        if self.policy.takes_direct and self._answers_in_time and self._in_flight < MAX_DIRECT_REQUESTS:
            name = next(self._names)
            self.files[name] = [batch]
            self._send_direct(name, self.policy.bisector([batch]))
            return
        if sum(each.size for each in self.open_file) + batch.size > FILE_BYTES:
            self._seal()
        self.open_file.append(batch)

    def _start(self):
        self.policy = self._policy_type(
            4 << 20, 8, self.scenario.timeout, Batch.halve, lambda: self.now, Random(len(self.files))
        )
        self._answers_in_time, self._in_flight = True, 0
        self._seal()
        for name in self.files:
            self.policy.backlog.add(name)

    def _crash(self):
        self.unsaved_at_crashes += sum(item.number in self.scenario.backend.stored for item in self.on_disk())
        self._start()

    def _seal(self):
        if self.open_file:
            name = next(self._names)
            self.files[name], self.open_file = self.open_file, []
            self.policy.backlog.add(name)

    def _send_what_may_leave(self):
        policy, backlog = self.policy, self.policy.backlog
        for name in policy.idle_files():
            self._save_and_release(name)
        while True:
            if self.open_file and policy.wants_data and not backlog.has_untried:
                self._seal()
            elif name := policy.next_file():
                backlog.claim(name, backlog.resting.get(name) or policy.bisector(self.files[name]))
            elif request := policy.next_request():
                self._send(request, lambda outcome: None)
            else:
                return

    def _save_and_release(self, name):
        file = self.policy.backlog.claimed[name]
        for batches in file.dead_letters.values():
            self.dead_letters += [item for batch in batches for item in batch.members]
        if file.has_progress:
            self.files[name], file.dead_letters, file.has_progress = file.remainder(), {}, False
        if file.is_done:
            del self.files[name]
            self.policy.forget(name)
        else:
            self.policy.backlog.release(name)

    def _send_direct(self, name, file):
        def go_on(outcome):
            if outcome.verdict is V.ACCEPTED and file.ready:
                self._send_direct(name, file)
            else:
                self.policy.backlog.claim(name, file)

        self._send(self.policy.direct_request(file), go_on)

    def _send(self, request, then):
        items = [item for batch in request.piece.payloads for item in batch.members]
        duration, outcome = self.scenario.backend.answer(items, self.now, request.timeout)
        self.requests += 1
        self._in_flight += 1
        self.refusals += outcome.verdict is not V.ACCEPTED
        self.schedule(self.now + duration, self._answer, self.policy, request, outcome, duration, then)
        if duration > 0.05:
            self._answers_in_time = False

    def _answer(self, policy, request, outcome, duration, then):
        if policy is self.policy:  # Otherwise a crash came between.
            self._in_flight -= 1
            policy.on_answer(request, outcome)
            self._answers_in_time |= duration <= 0.05
            then(outcome)

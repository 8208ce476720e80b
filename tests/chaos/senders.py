"""Senders of numbered spans, which remember what was acknowledged."""

import http.client
import itertools
import threading
from random import Random

from tests.support.otlp import BEFORE, MESSAGES, call, post, span, traces

POISON = "poison"
MAX_REQUESTS = 200_000


class Senders:
    def __init__(self, collector, seed):
        self.acknowledged = set()
        self.refusals = 0
        self.poison_next = False
        self._collector = collector
        self._numbers = itertools.count()
        self._randoms = [Random(seed + index) for index in range(3)]

    def __enter__(self):
        self._done = threading.Event()
        self._threads = [
            threading.Thread(target=self._send, args=(random, random is self._randoms[0]))
            for random in self._randoms
        ]
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *exception):
        self._done.set()
        for thread in self._threads:
            thread.join()

    def _send(self, random, over_grpc):
        for _ in range(MAX_REQUESTS):
            if self._done.wait(random.uniform(0.005, 0.03)):
                return
            names = [str(next(self._numbers)) for _ in range(random.choice([1, 1, 5, 30]))]
            poisoned = self.poison_next and not over_grpc
            if poisoned:
                names[-1] = f"{POISON} {names[-1]}"
            request = traces(*(span(name, {MESSAGES: BEFORE}, padding=300) for name in names))
            if self._is_acknowledged(request, over_grpc):
                self.acknowledged.update(names)
                self.poison_next = self.poison_next and not poisoned
            else:
                self.refusals += 1

    def _is_acknowledged(self, request, over_grpc):
        if over_grpc:
            return call(self._collector.grpc_url, request).code().name == "OK"
        try:
            return post(self._collector.http_url, request).status == 200
        except OSError, http.client.HTTPException:
            return False

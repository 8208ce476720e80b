"""Releases all that a processor was holding when it left the config."""

import math

from ...storage.spool.work import Work
from .stage import HoldingStage, States


class Leftovers(HoldingStage):
    def horizon(self) -> float:
        return math.inf

    def on_due(self, work: Work, due: States) -> None:
        if requests := self.spool.requests.older_than(work, -math.inf, most=4):
            self.spool.requests.split(work, requests)
        else:
            super().on_due(work, due)

    def on_stop(self, work: Work, soon_due: States) -> None:
        self.on_due(work, soon_due)

"""Runs each group of statements over the whole batch before the next."""

from ...component.host import Host
from ...component.interfaces import Transform
from ...otlp.batch import Batch
from . import TransformSettings


class Statements(Transform):
    def __init__(self, settings: TransformSettings, host: Host) -> None:
        self._programs = settings.programs(f"{host.name}: ")

    def apply(self, batch: Batch) -> None:
        for program in self._programs[batch.signal.name]:
            for item, _ in program.items(batch):
                program.run(item)

    conceal = apply

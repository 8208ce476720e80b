"""Runs the actions, in order, on the records that are selected."""

from ...component.host import Host
from ...component.interfaces import Transform
from ...otlp import points, values
from ...otlp.batch import Batch
from ...otlp.signals import METRICS
from . import AttributesSettings
from .actions import Action
from .matching import selector


class EditAttributes(Transform):
    def __init__(self, settings: AttributesSettings, host: Host) -> None:
        self._actions = list(map(Action, settings.actions))
        self._is_selected = selector(settings.include, settings.exclude)

    def apply(self, batch: Batch) -> None:
        actions = [(action, action.given_value(batch.metadata)) for action in self._actions]
        if self._is_selected or batch.signal is METRICS:
            for record in filter(self._is_selected, batch.each()):
                for target in points.each_point(record) if batch.signal is METRICS else (record,):
                    for action, given in actions:
                        action.apply(target, given)
            return
        for action, given in actions:
            for record in batch.records(action.markers):
                action.apply(record, given)
            if action.adds and given is not None:
                batch.append_to_closed(action.key, values.build(given))

    conceal = apply

"""Runs the actions, in order, on each resource. No record is opened."""

from ...component.host import Host
from ...component.interfaces import Transform
from ...otlp.batch import Batch
from ..attributes.actions import Action
from . import ResourceSettings


class EditResource(Transform):
    def __init__(self, settings: ResourceSettings, host: Host) -> None:
        self._actions = list(map(Action, settings.attributes))

    def apply(self, batch: Batch) -> None:
        for resource in dict.fromkeys(scope.header.parent for scope in batch.scopes):
            for action in self._actions:
                action.apply(resource.record, action.given_value(batch.metadata))

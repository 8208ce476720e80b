"""`join_logs`: puts the messages of GenAI log records on the span of their call."""

from ...component.factory import SPANS_AND_LOGS, Factory
from ...config.settings import Neighbours, PositiveSeconds
from ..holding import HoldingSettings


class JoinLogsSettings(HoldingSettings, frozen=True):
    max_wait: PositiveSeconds = 10

    def check_place(self, neighbours: Neighbours) -> None:
        if not neighbours.signals.issuperset(SPANS_AND_LOGS):
            raise ValueError("needs to be in both a traces pipeline and a logs pipeline")
        if "normalize" not in neighbours.before:
            raise ValueError("joins the messages that normalize has read, so list normalize before it")


FACTORY = Factory(JoinLogsSettings, "processor:JoinLogs", SPANS_AND_LOGS, holds_data=True)

"""The decisions of release 0.1.0's sender, as a control: the simulation must find fault with them."""

from collections import Counter

from genai_collector.delivery.failures import RULES
from genai_collector.delivery.policy import SendPolicy

MAX_HALVINGS = 128


class FirstReleasePolicy(SendPolicy):
    """It sends a file as one request, halves only what is called bad or too large, and believes each answer."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self._halvings = Counter()

    def next_request(self):
        file = next((file for file in self.backlog.claimed.values() if file.ready), None)
        return self._request(file, file.take(1 << 30, 4 << 20)) if file and self._has_turn() else None

    def _on_failure(self, request, outcome, now):
        file, piece, rule = request.file, request.piece, RULES[outcome.verdict]
        self._halvings[file] += rule.dead_letter == "rejected"
        if not rule.blames_data:
            self._on_destination_failure(request, outcome.verdict, now)
            file.requeue(piece)
        elif piece.items > 1 and self._halvings[file] <= MAX_HALVINGS:
            file.requeue_halves(piece)
        else:
            file.complete(piece, rule.dead_letter)

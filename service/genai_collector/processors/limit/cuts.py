"""What was taken from a value or a span."""

from dataclasses import dataclass


@dataclass
class Cuts:
    # Inline images, audio and documents removed.
    media: int = 0
    # Texts and payloads shortened.
    texts: int = 0
    # Messages, parts or tool definitions dropped.
    messages: int = 0
    # Whole attributes, events or links dropped for the span's budget.
    fields: int = 0

    def add(self, other: Cuts) -> None:
        self.media += other.media
        self.texts += other.texts
        self.messages += other.messages
        self.fields += other.fields

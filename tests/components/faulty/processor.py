from genai_collector.component.interfaces import Transform


class Faulty(Transform):
    """Raises, half way through its edits, on a span that is named `poison`."""

    def __init__(self, settings, host):
        pass

    def apply(self, batch):
        for record in batch.records():
            record.set("seen", True)
            if record.name == "poison":
                raise ValueError("a private prompt")

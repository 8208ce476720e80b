from genai_collector.component.interfaces import Transform


class Tag(Transform):
    def __init__(self, settings, host):
        self.name = host.name

    def apply(self, batch):
        for record in batch.records():
            record.resource.set("tag", self.name)
            record.dropped = record.name == "unwanted"

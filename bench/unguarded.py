"""genai-collector with no delivery guarantee: it forwards, and acknowledges on the answer."""

from genai_collector.cli import main
from genai_collector.delivery.durable_exporter import DurableExporter
from genai_collector.otlp.batch import Batch


async def forward(exporter: DurableExporter, batches: list[Batch]) -> None:
    for batch in batches:
        await exporter.destination._export(batch.payload, 30)


if __name__ == "__main__":
    DurableExporter.consume = forward
    main()

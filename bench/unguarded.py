"""genai-collector with no delivery guarantee: it forwards, and acknowledges on the answer."""

from genai_collector.cli import main
from genai_collector.delivery.durable_exporter import DurableExporter
from genai_collector.otlp.batch import Payload


async def forward(exporter: DurableExporter, payloads: list[Payload]) -> None:
    for payload in payloads:
        await exporter.destination._export(payload, 30)


if __name__ == "__main__":
    DurableExporter.consume = forward
    main()

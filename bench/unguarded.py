"""genai-collector with no delivery guarantee: it forwards, and acknowledges on the answer."""

from genai_collector import pipeline
from genai_collector.cli import main
from genai_collector.delivery.lane import Lane
from genai_collector.otlp.batch import Payload


async def forward(shipments: list[tuple[Lane, list[Payload]]]) -> None:
    for lane, payloads in shipments:
        for payload in payloads:
            await lane.link.send(payload)


if __name__ == "__main__":
    pipeline.deliver = forward
    main()

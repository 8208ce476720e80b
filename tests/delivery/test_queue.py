import asyncio
import os
from pathlib import Path
from random import Random

from genai_collector.component.errors import RetryableError
from genai_collector.otlp.batch import Payload
from genai_collector.storage import records, segments
from genai_collector.storage.queue import Queue
from tests.support.otlp import items_of


def test_damage_costs_only_the_records_that_it_touches():
    for seed in range(300):
        random = Random(seed)
        payloads = [Payload(random.randbytes(random.randint(1, 300)), number) for number in range(1, 7)]
        encoded = [bytearray(records.encode(payload)) for payload in payloads]
        victim = random.randrange(6)
        position = random.randrange(4, len(encoded[victim]))
        if seed % 2:
            encoded[victim][position] ^= 1 << random.randrange(8)
        else:
            del encoded[victim][position:]
        assert records.decode(b"".join(encoded)) == (
            payloads[:victim] + payloads[victim + 1 :],
            encoded[victim],
        )


def test_format_1_stays_readable():
    (entry,) = segments.entries(Path(__file__).parents[1] / "data/queue-v1")
    payloads, damaged = records.decode(entry.path.read_bytes())
    assert (entry.state, entry.items(), damaged) == ("queued", 3, b"")
    assert [[span.name for span in items_of("traces", data)] for data, _ in payloads] == [["0", "1"], ["2"]]


def test_what_is_stored_is_exactly_what_was_acknowledged_and_not_completed(tmp_path):
    async def claim_any(random, queue):
        await queue.seal()
        entries = segments.entries(queue.folder)
        return entries and segments.Segment.claim(random.choice(entries).path)

    async def exercise(random, folder, expected):
        queue = Queue("test", folder, capacity=6 << 20, workers=1)
        running = asyncio.create_task(queue.run())
        for _ in range(25):
            if random.random() < 0.6:
                batch = [
                    Payload(random.randbytes(random.choice([40, 900_000])), 1)
                    for _ in range(random.randint(1, 3))
                ]
                try:
                    await queue.append(batch)
                    expected.update(batch)
                except RetryableError:
                    refusals.append(batch)
            elif segment := await claim_any(random, queue):
                held, _ = records.decode(segment.read())
                kept = [payload for payload in held if random.random() < 0.3]
                expected.difference_update(set(held) - set(kept))
                if remainder := await queue.complete(segment, kept, {}, b""):
                    remainder.release()
            assert sum(entry.size for entry in segments.entries(folder)) <= 6 << 20
        await queue.seal()
        running.cancel()

    refusals = []
    for seed in range(6):
        folder, expected = tmp_path / str(seed), set()
        for restart in range(2):
            asyncio.run(exercise(Random(seed * 2 + restart), folder, expected))
        stored = [
            payload
            for entry in segments.entries(folder)
            for payload in records.decode(entry.path.read_bytes())[0]
        ]
        assert sorted(stored) == sorted(expected)
        assert sum(entry.items() for entry in segments.entries(folder)) == len(expected)
    assert refusals


def test_the_file_and_its_folder_are_synced_before_the_acknowledgement(tmp_path, monkeypatch):
    synced = []

    async def store_one():
        queue = Queue("test", tmp_path, capacity=1 << 20, workers=1)
        monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor)))
        running = asyncio.create_task(queue.run())
        await queue.append([Payload(b"data", 1)])
        running.cancel()

    asyncio.run(store_one())
    (entry,) = segments.entries(tmp_path)
    assert [(each.st_ino, each.st_size) for each in synced] == [
        (each.st_ino, each.st_size) for each in (entry.path.stat(), tmp_path.stat())
    ]

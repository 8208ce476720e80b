"""Backends' documented limits, as values for `Backend.respond`."""

import threading
import time

from google.rpc.error_details_pb2 import RetryInfo

from genai_collector.otlp import splitting
from genai_collector.otlp.signals import SIGNALS

from .backend import Answer

SIGN_IN_PAGE = b"<!DOCTYPE html>\n<html><body><form>Sign in to continue</form></body></html>"


def items_in(request):
    return splitting.counted(SIGNALS[request.signal], request.data).items


def token_bucket(burst=500_000, rate=2_000_000):
    """As Tempo's: a request above the burst gets the status of ordinary throttling, for ever."""
    lock, tokens, filled_at = threading.Lock(), burst, time.monotonic()
    retry_info = {"google.rpc.retryinfo-bin": RetryInfo().SerializeToString()}

    def respond(request):
        nonlocal tokens, filled_at
        with lock:
            now = time.monotonic()
            tokens, filled_at = min(burst, tokens + (now - filled_at) * rate), now
            if len(request.data) > tokens:
                return Answer(429, {} if request.path else retry_info)
            tokens -= len(request.data)
        return Answer()

    return respond


def slow_per_item(seconds):
    """It stores the data whether or not the sender is still waiting."""
    return lambda request: time.sleep(seconds * items_in(request)) or Answer()


def item_limit(limit):
    return lambda request: Answer(400 if items_in(request) > limit else 200)


def refusing_poison(status=400):
    return lambda request: Answer(status, body=b"a quoted prompt") if b"poison" in request.data else Answer()


def sign_in_proxy(request):
    return Answer(200, {"Content-Type": "text/html"}, SIGN_IN_PAGE, stores=False)

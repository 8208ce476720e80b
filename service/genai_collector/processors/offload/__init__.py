"""`offload`: moves inline media to an object store, and leaves its URL."""

from urllib.parse import urlsplit

from ...component.factory import SPANS_AND_LOGS, Factory
from ...config.settings import Neighbours, PositiveBytes, PositiveSeconds
from ..holding import HoldingSettings

_SCHEMES = ("file", "s3", "gs", "az")
_SMALLEST = 128


class OffloadSettings(HoldingSettings, frozen=True):
    url: str = ""
    # Where readers find the objects. It replaces `url` in what is written.
    public_url: str = ""
    min_bytes: PositiveBytes = 4096
    timeout: PositiveSeconds = 30
    # For the store's client, such as `endpoint` and `region`.
    store_options: dict[str, str] = {}

    def __post_init__(self) -> None:
        url = urlsplit(self.url)
        if url.scheme not in _SCHEMES or not (url.netloc or url.path):
            raise ValueError("url: expected file:///FOLDER, s3://BUCKET, gs://BUCKET or az://CONTAINER")
        if url.scheme == "file" and url.netloc not in ("", "localhost"):
            raise ValueError("url: a folder is written file:///FOLDER, with three slashes")
        for key, each in (("url", url), ("public_url", urlsplit(self.public_url))):
            if "@" in each.netloc or each.query or each.fragment:
                raise ValueError(f"{key}: it is written on spans, so it cannot have credentials or a query")
        if self.min_bytes < _SMALLEST:
            raise ValueError(f"min_bytes must be at least {_SMALLEST}")

    def check_place(self, neighbours: Neighbours) -> None:
        if "redact" in neighbours.after and "redact" not in neighbours.before:
            raise ValueError("would store what redact removes, so put it after redact")


FACTORY = Factory(OffloadSettings, "processor:Offload", SPANS_AND_LOGS, holds_data=True)

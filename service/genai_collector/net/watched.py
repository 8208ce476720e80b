"""Certificates, keys and tokens, read again when their files change."""

import logging
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from ..config.errors import ConfigError

log = logging.getLogger(__name__)


_CHECK_INTERVAL = 1.0


def read_secret(path: str) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from None


class Watched[Loaded]:
    def __init__(self, paths: Iterable[str | None], load: Callable[[], Loaded]) -> None:
        """`load` raises `ConfigError` for files that it cannot use."""
        self._paths = list(filter(None, paths))
        self._load = load
        self._contents = list(map(read_secret, self._paths))
        self._loaded = load()
        self._checked_at = time.monotonic()

    def current(self) -> Loaded:
        """The same object until a file changes."""
        if self._paths and time.monotonic() - self._checked_at > _CHECK_INTERVAL:
            self._checked_at = time.monotonic()
            try:
                if (contents := list(map(read_secret, self._paths))) != self._contents:
                    self._loaded, self._contents = self._load(), contents
                    log.info("read %s again", ", ".join(self._paths))
            except ConfigError as error:
                log.warning("%s; what was read before stays in use", str(error))
        return self._loaded


def secret_text(path: str | None, otherwise: str) -> str:
    return read_secret(path).decode("utf-8-sig", "replace").strip() if path else otherwise

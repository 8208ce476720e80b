"""Where objects are written: a folder, or a bucket through obstore."""

import asyncio
import os
import secrets
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import unquote, urlsplit

from ...config.errors import ConfigError
from ...storage.files import append_synced, make_private_folder, open_private, sync_path
from . import OffloadSettings


class Store(Protocol):
    async def put(self, name: str, data: bytes, mime_type: str) -> bool:
        """Return once the object is durable: True if it is new, and False if it was there."""


def store_for(settings: OffloadSettings) -> Store:
    url = urlsplit(settings.url)
    return Folder(Path(unquote(url.path))) if url.scheme == "file" else Bucket(settings)


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path

    async def put(self, name: str, data: bytes, mime_type: str) -> bool:
        return await asyncio.to_thread(self._write, self._path / name, data)

    def _write(self, path: Path, data: bytes) -> bool:
        if is_new := not path.exists():
            make_private_folder(self._path)
            partial = path.with_name(f".{secrets.token_hex(8)}.partial")
            try:
                with open(open_private(partial, os.O_WRONLY | os.O_EXCL), "wb") as file:
                    append_synced(file.fileno(), data)
                partial.rename(path)
            finally:
                partial.unlink(missing_ok=True)
        sync_path(self._path)  # Also if it was there: whoever wrote it may not have got this far.
        return is_new


class Bucket:
    def __init__(self, settings: OffloadSettings) -> None:
        try:
            from obstore import exceptions, store
        except ImportError:
            raise ConfigError(
                "a bucket needs the `offload` extra: pip install '.[offload]' in a checkout"
            ) from None
        client: Any = {"timeout": timedelta(seconds=settings.timeout), "allow_http": True}
        options: Any = settings.store_options
        try:
            self._store = store.from_url(
                settings.url, client_options=client, retry_config={"max_retries": 0}, **options
            )
        except (exceptions.BaseError, ValueError) as error:
            # Its message may quote a credential.
            raise ConfigError(
                f"the store's settings are incomplete or wrong ({type(error).__name__})"
            ) from None
        self._is_taken, self._is_forbidden = exceptions.AlreadyExistsError, exceptions.PermissionDeniedError

    async def put(self, name: str, data: bytes, mime_type: str) -> bool:
        # Without the right to list or read, S3 forbids the question.
        with suppress(FileNotFoundError, self._is_forbidden):
            await self._store.head_async(name)
            return False
        try:
            await self._store.put_async(name, data, attributes={"Content-Type": mime_type}, mode="create")
        except self._is_taken:
            return False
        return True

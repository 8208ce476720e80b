"""`file_storage`: where the Go Collector's configs name the folder of the queue."""

from typing import Annotated, Any

from ...component.factory import Factory
from ...config.settings import ComponentSettings, Ignored

_DURABLE = Ignored("the queue is always synced, and returns its space as it drains")


class FileStorage(ComponentSettings, frozen=True):
    directory: str | None = None
    create_directory: Annotated[Any, Ignored("the data folder is always created")] = None
    directory_permissions: Annotated[Any, Ignored("the data folder has mode 0700")] = None
    fsync: Annotated[Any, _DURABLE] = None
    compaction: Annotated[Any, _DURABLE] = None
    timeout: Annotated[Any, _DURABLE] = None
    recreate: Annotated[Any, Ignored("damage is set aside, and the rest is delivered")] = None

    def data_dir(self) -> str | None:
        return self.directory


FACTORY = Factory(FileStorage)

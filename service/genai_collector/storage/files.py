"""Private files, written so that they survive a power cut."""

import os
import shutil
from pathlib import Path


def open_private(path: Path, flags: int) -> int:
    return os.open(path, flags | os.O_CREAT, 0o600)


def make_private_folder(path: Path) -> None:
    if not path.is_dir():
        make_private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
        sync_path(path.parent)


def append_synced(descriptor: int, data: bytes) -> None:
    """Append all of `data`, or on an error none of it."""
    size = os.lseek(descriptor, 0, os.SEEK_END)
    try:
        view = memoryview(data)
        while view:
            view = view[os.write(descriptor, view) :]
        os.fsync(descriptor)
    except OSError:
        os.ftruncate(descriptor, size)
        raise


def free_space(path: Path) -> tuple[int, int]:
    """The free bytes of a path's disk, and how many of them to leave to others: a tenth of it, up to 256 MiB."""
    disk = shutil.disk_usage(path)
    return disk.free, min(disk.total // 10, 256 << 20)


def sync_path(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

"""The data folder: who may use it, and its admin token."""

import fcntl
import logging
import os
import secrets
from contextlib import suppress
from pathlib import Path

from ..config.errors import UserError
from ..storage.files import append_synced, make_private_folder, open_private

log = logging.getLogger(__name__)

TOKEN_FILE = "admin.token"


def take(data_dir: Path) -> None:
    """Create the folder, and lock it until this process ends."""
    try:
        make_private_folder(data_dir)
        lock = open_private(data_dir / "lock", os.O_RDWR)
        if data_dir.stat().st_uid == os.getuid() and [entry.name for entry in data_dir.iterdir()] == ["lock"]:
            data_dir.chmod(0o700)  # Made for us by someone else, and not shared with anything.
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise UserError(
            f"the data folder {data_dir} is in use by another genai-collector; choose another with --data-dir"
        ) from None
    except OSError as error:
        raise UserError(
            f"cannot use the data folder {data_dir}: {error.strerror}; choose another with --data-dir"
        ) from None


def read_token(data_dir: Path) -> str:
    return (data_dir / TOKEN_FILE).read_text("utf-8-sig", "replace").strip()


def admin_token(data_dir: Path) -> str:
    """The token from the last run, or a new one."""
    path = data_dir / TOKEN_FILE
    with suppress(OSError):
        path.chmod(0o600)
        if token := read_token(data_dir):
            return token
    token = secrets.token_urlsafe(32)
    try:
        with open(open_private(path, os.O_WRONLY | os.O_TRUNC), "wb") as file:
            append_synced(file.fileno(), token.encode())
    except OSError as error:
        log.warning("cannot write %s: %s; live tail is unavailable", str(path), error.strerror)
    return token

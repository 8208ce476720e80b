"""A small file system that can really be filled."""

import os
import subprocess
from contextlib import contextmanager, suppress


@contextmanager
def small_disk(folder, megabytes):
    """Yields whether it could be mounted, which takes root."""
    folder.mkdir(exist_ok=True)
    mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", str(folder)]
    mounted = subprocess.run(mount, capture_output=True).returncode == 0
    try:
        yield mounted
    finally:
        if mounted:
            subprocess.run(["umount", "--lazy", str(folder)], check=True)


@contextmanager
def read_only(folder):
    """Yields whether it could be made so. Permissions do not hold root back, so for root it takes a mount."""
    if os.getuid():
        folder.chmod(0o500)
        try:
            yield True
        finally:
            folder.chmod(0o700)
        return
    mounted = subprocess.run(["mount", "-o", "bind,ro", folder, folder], capture_output=True).returncode == 0
    try:
        yield mounted
    finally:
        if mounted:
            subprocess.run(["umount", "--lazy", folder], check=True)


def fill(folder):
    """Use up every free byte. Returns the file to delete afterwards."""
    ballast = folder / "ballast"
    with ballast.open("ab", buffering=0) as file, suppress(OSError):
        while True:
            file.write(bytes(1 << 16))
    return ballast

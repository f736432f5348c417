"""Folders that one process owns, and files that appear whole or not at all."""

import errno
import os
import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from sim.errors import InputError, RunError

LOCK = "running.lock"
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


@contextmanager
def claim(folder: Path, *, reuse: bool = False) -> Iterator[Path]:
    """Make `folder`, and keep other processes out of it. Unless it is to be reused, it must be empty."""

    def require_empty() -> None:
        if not reuse and any(entry.name != LOCK or entry.stat().st_size for entry in folder.iterdir()):
            raise InputError(f"{folder} is not empty, and results are never overwritten. Name a new folder.")

    lock = FileLock(folder / LOCK, timeout=0, fallback_to_soft=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        require_empty()
        locked = _acquire(lock)
    except Timeout:
        raise InputError(f"{folder} is in use by another process. Name a new folder.") from None
    except OSError as error:
        raise InputError(f"{folder} cannot be used as a folder for results: {error.strerror}.") from None
    try:
        require_empty()  # another process may have come and gone since the first look
        if not locked:  # the text tells readers that a free lock means nothing here
            (folder / LOCK).write_text(f"process {os.getpid()} on {platform.node()}\n", encoding="utf-8")
        yield folder
    finally:
        lock.release()
        with suppress(OSError):
            (folder / LOCK).unlink()


def _acquire(lock: FileLock) -> bool:
    """False on a file system that has no locks, as on some clusters."""
    try:
        lock.acquire()
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
    return lock.is_locked


@contextmanager
def disk_faults(folder: Path, remedy: str = "Go on with --resume.") -> Iterator[None]:
    """Report a disk that takes no more as a failed run."""
    try:
        yield
    except OSError as error:
        raise RunError(f"{folder} cannot be written: {error.strerror or error}. {remedy}") from None


def new_folder(parent: Path, label: str) -> Path:
    """A folder that did not exist before, named after the time and `label`."""
    name = f"{datetime.now():%Y%m%d-%H%M%S}-" + re.sub(r"[^\w+-]+", "_", label)[:80]
    try:
        parent.mkdir(parents=True, exist_ok=True)
        for number in count(1):
            with suppress(FileExistsError):
                folder = parent / (name if number == 1 else f"{name}-{number}")
                folder.mkdir()
                break
    except OSError as error:
        raise InputError(
            f"no folder can be made in {parent}: {error.strerror}. Name one with --out."
        ) from None
    return folder


@contextmanager
def staged(path: Path, drafts: Path | None = None) -> Iterator[Path]:
    """A hidden file to write, beside `path` or in `drafts`, which becomes `path` if the block ends well."""
    draft = (drafts or path.parent) / f".{path.parent.name:.40}.{path.name}.{os.getpid()}"
    draft.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield draft
        path.parent.mkdir(exist_ok=True)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    with staged(path) as draft:
        draft.write_bytes(content)

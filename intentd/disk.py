"""The store's small files: read without a lock, and replaced so that no reader sees half of one."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from intentd.errors import StoreError

NUMBER = re.compile(r"[1-9][0-9]{0,17}")


class Draft(NamedTuple):
    """A finished file or folder, and where it belongs."""

    path: Path
    target: Path


def folder_names(parent: Path) -> list[str]:
    try:
        with os.scandir(parent) as entries:
            return [entry.name for entry in entries if entry.is_dir()]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise StoreError(f"Cannot read {parent}: {error.strerror}.") from error


def read_words(path: Path) -> list[str]:
    try:
        return path.read_text("utf-8-sig", errors="replace").split()
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise StoreError(f"Cannot read {path}: {error.strerror}.") from error


def read_numbers(path: Path) -> list[int]:
    return [int(word) for word in read_words(path) if NUMBER.fullmatch(word)]


def write_text(path: Path, text: str) -> None:
    """Write through to the disk, so that a rename afterwards cannot expose an empty file."""
    with path.open("wb") as file:
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())


def draft_lines(scratch: Path, target: Path, *lines: object) -> Draft:
    path = scratch / target.name
    write_text(path, "".join(f"{line}\n" for line in lines))
    return Draft(path, target)


def move_into_place(drafts: list[Draft]) -> None:
    for path, target in drafts:
        path.replace(target)
        sync_folder(target.parent)  # Keeps their order through a power cut.


def sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows and some network disks cannot sync a folder.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

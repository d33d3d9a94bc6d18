"""From a path to its examples: a single file, or the training data in a folder or a zip."""

import os
import zipfile
from collections.abc import Collection, Iterator, Mapping
from itertools import islice
from pathlib import Path, PurePath

from intentd.errors import DataError
from training.reading import limits
from training.reading.formats import MARKDOWN, TEXT_SUFFIXES, YAML, read_text_file
from training.reading.found import Basis, Found, is_test_data
from training.reading.options import ReadOptions
from training.reading.source import Source, UnrecognisedError
from training.wording import listed

_ZIP = b"PK\x03\x04"
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_SUFFIXES = TEXT_SUFFIXES | {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_NEVER_DATA = {"__MACOSX", "__pycache__", "node_modules", "site-packages", "package.json"}


def read_path(path: Path, options: ReadOptions) -> Found:
    if os.path.isdir(path):  # noqa: PTH112  # Path.is_dir raises where this says no.
        files = {PurePath(file.relative_to(path)): file for file in _walk(path)}
        return _read_project(str(path), files, _SUFFIXES | {".zip"}, options)
    return _read_file(Source(path, options))


def _read_file(source: Source) -> Found:
    if source.data.startswith(_OLD_EXCEL):
        return _read_workbook(source, merges=True)
    if not source.data.startswith(_ZIP):
        return read_text_file(source)
    archive = source.unzip()
    names = archive.namelist()
    if "[Content_Types].xml" in names:
        return _read_workbook(source, merges=True)
    if "mimetype" in names and "content.xml" in names:
        return _read_workbook(source, merges=False)
    if isinstance(source.path, zipfile.Path):
        raise UnrecognisedError(f"{source.name}: a zip inside a zip is not read. Unpack it.")
    root = zipfile.Path(archive)
    # Some Windows programs write backslashes into a zip.
    files = {PurePath(n.replace("\\", "/")): root / n for n in sorted(names) if n[-1:] != "/"}
    return _read_project(source.name, files, _SUFFIXES, source.options)


def _read_workbook(source: Source, merges: bool) -> Found:
    from training.reading.workbooks import read_workbook  # Slow to import, so only when needed.

    return read_workbook(source, merges)


def _walk(root: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise DataError(f"{error.filename}: cannot be read: {error.strerror}.")

    def every_file() -> Iterator[Path]:
        for folder, folders, names in os.walk(root, onerror=refuse):
            folders[:] = [name for name in folders if not _is_clutter(name)]
            yield from (Path(folder, name) for name in names)

    files = list(islice(every_file(), limits.FILES + 1))
    if len(files) > limits.FILES:
        raise DataError(
            f"{root}: it holds more than the limit of {limits.FILES:,} files. "
            "Give the folder with the training data alone."
        )
    return sorted(files)


def _is_clutter(name: str) -> bool:
    """Hidden files, Excel's lock files, and installed packages."""
    return name.startswith((".", "~$")) or name in _NEVER_DATA


def _read_project(
    name: str,
    files: Mapping[PurePath, Path | zipfile.Path],
    suffixes: set[str],
    options: ReadOptions,
) -> Found:
    found = Found(name)
    wanted = [
        file
        for file in _without_rasa_extras(files, found)
        if file.suffix.lower() in suffixes and not any(map(_is_clutter, file.parts))
    ]
    training = [file for file in wanted if not is_test_data(PurePath(file.parts[0]).stem)]
    if options.layout == "sheets" or not training:
        training = wanted

    parts: dict[PurePath, Found] = {}
    refusals: dict[PurePath, UnrecognisedError] = {}
    for file in training:
        try:
            parts[file] = _read_file(Source(files[file], options))
        except UnrecognisedError as refusal:
            refusals[file] = refusal
    if any(part.basis == Basis.EXPORT and part.examples for part in parts.values()):
        parts = {file: part for file, part in parts.items() if part.basis != Basis.SHAPE}

    for part in parts.values():
        found.absorb(part)
    unread = [file for file in wanted if file not in parts and file.suffix.lower() not in MARKDOWN]
    if not found.examples:
        reason = next((f" {refusals[file]}" for file in unread if file in refusals), "")
        raise UnrecognisedError(f"{name}: no file in it holds examples.{reason}")
    if unread:
        found.warnings.append(
            f"{name}: left out {listed(map(str, unread))}, which did not look like training "
            "data. To read such a file, name it."
        )
    return found


def _without_rasa_extras(files: Collection[PurePath], found: Found) -> list[PurePath]:
    """Of a Rasa project, only `data/` and the domain: its reports and tests hold phrases too."""
    configured = {file.parent for file in files if file.name in ("domain.yml", "config.yml")}
    projects = {
        folder.parent
        for file in files
        for folder in file.parents
        if folder.name == "data" and folder.parent in configured and file.suffix in YAML | MARKDOWN
    }
    if projects:
        found.notes.append(f"{found.name}: of a Rasa project, data/ and the domain are read.")
    return [
        file
        for file in files
        if all(
            file.relative_to(project).parts[0] in ("data", "domain", "domain.yml")
            for project in projects.intersection(file.parents)
        )
    ]

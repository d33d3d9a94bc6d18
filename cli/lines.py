"""Read a file or a pipe as batches of lines, in flat memory."""

import codecs
import io
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from intentd.errors import DataError, OptionError

STDIN = Path("-")
MAX_LINE_LENGTH = 2_000_000
_BLOCK_BYTES = 2**18
_BATCH_LINES = 2_000


def line_batches(path: Path, encoding: str) -> Iterator[list[str]]:
    """A batch is whatever has arrived, so a program that writes one line gets its answer."""
    label = "standard input" if path == STDIN else str(path)
    try:
        "".encode(encoding)  # Refuses codecs that are not text encodings, such as base64.
    except LookupError:
        raise OptionError(f"{encoding!r} is not a text encoding. Try cp1251 or utf-16.") from None
    blocks = _blocks(path, label)
    first = next(blocks)
    # What PowerShell's > writes. No UTF-8 text can start with these bytes.
    if encoding == "utf-8" and first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), True)
    done, rest = 0, ""
    for block in chain([first], blocks):
        try:
            *lines, rest = (rest + decoder.decode(block, final=not block)).split("\n")
        except UnicodeError:
            raise DataError(
                f"{label} is not {encoding} text, at or after line {done + 1:,}. "
                "Name its encoding, as in --encoding cp1251 or --encoding utf-16-le."
            ) from None
        if rest and not block:
            lines.append(rest)
        # Only the first line can have grown over several blocks.
        if len(lines[0] if lines else rest) > MAX_LINE_LENGTH:
            raise DataError(
                f"{label}, line {done + 1:,}: over {MAX_LINE_LENGTH:,} characters. "
                "Put one text on each line."
            )
        if lines and not done:
            lines[0] = lines[0].removeprefix("\ufeff")
        for start in range(0, len(lines), _BATCH_LINES):
            yield lines[start : start + _BATCH_LINES]
        done += len(lines)


def _blocks(path: Path, label: str) -> Iterator[bytes]:
    """Ends with an empty block."""
    try:
        with (
            io.FileIO(sys.stdin.fileno(), closefd=False)
            if path == STDIN
            else io.FileIO(path) as file
        ):
            while block := file.read(_BLOCK_BYTES):
                yield block
    except OSError as error:
        raise DataError(f"Cannot read {label}: {error.strerror}.") from error
    yield b""

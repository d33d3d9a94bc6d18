"""One file, on disk or in a zip, as bytes and as text."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePath

from intentd.errors import DataError, OptionError
from training.reading import limits
from training.reading.options import ReadOptions
from training.wording import quoted

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1251", "cp1252")
# Only these words tell encodings apart. Shown a whole file, the detector lets English keys and
# intent names outvote a few Russian phrases.
_NON_ASCII_WORD = re.compile(rb"(?<![A-Za-z])[A-Za-z]*+[\x80-\xff][A-Za-z\x80-\xff]*")
# Russian in Windows-1251 scores above this; KOI8-R, GBK and damaged UTF-8 score below it.
_CYRILLIC_CONFIDENCE = 0.035
_CODE_FENCE = re.compile(r"(\s*)```\w*[ \t]*(\n.*)```\s*", re.DOTALL)


class UnrecognisedError(DataError):
    """Not training data in any known form: an error alone, but passed over among other files."""


@dataclass
class Source:
    path: Path | zipfile.Path
    options: ReadOptions

    @cached_property
    def name(self) -> str:
        return str(self.path)

    @property
    def suffix(self) -> str:
        return PurePath(self.path.name).suffix.lower()

    def place(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def sibling(self, name: str) -> "Source | None":
        path = self.path.parent / name  # type: ignore[operator]  # Its stub is too loose.
        return Source(path, self.options) if path.is_file() else None

    @cached_property
    def data(self) -> bytes:
        with _reading(self.name), self.path.open("rb") as stream:
            data: bytes = stream.read(limits.FILE_BYTES + 1)
        if len(data) > limits.FILE_BYTES:
            raise DataError(
                f"{self.name}: the file is over the limit of {limits.FILE_BYTES // limits.MB} MB. "
                "Split it into several files."
            )
        return data

    @cached_property
    def encoding(self) -> str:
        if self.options.encoding:
            return self.options.encoding
        # The usual case needs no detector, whose start costs more than reading a small bot.
        with suppress(UnicodeError):
            self.data.decode()
            return "utf-8"
        import chardet

        words = (word[0] for word in islice(_NON_ASCII_WORD.finditer(self.data), 10_000))
        guess = chardet.detect(b" ".join(words), include_encodings=_ENCODINGS)
        name = guess["encoding"]
        if not name or (name == "Windows-1251" and guess["confidence"] < _CYRILLIC_CONFIDENCE):
            raise self._unclear_encoding()
        return name

    @cached_property
    def text(self) -> str:
        """With `\\n` for every line end, and without a code fence that came along from a chat."""
        try:
            text = self.data.decode(self.encoding)
        except LookupError:
            raise OptionError(
                f"--encoding: {quoted(self.encoding)} is not a text encoding. "
                "Try utf-8, utf-16, cp1251 or cp1252."
            ) from None
        except UnicodeError:
            raise self._unclear_encoding() from None
        if text.count("\0") > 1 + len(text) // 50:
            raise self._unclear_encoding()
        text = text.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n")
        # Text copied from a web page is indented with no-break spaces, which no parser accepts.
        text = text.replace("\xa0", " ")
        fenced = _CODE_FENCE.fullmatch(text)
        return fenced[1] + fenced[2] if fenced else text

    def encoding_doubt(self) -> str | None:
        """A warning for Windows-1252, as which the bytes of any other code page also decode."""
        if self.encoding != "Windows-1252" or self.options.encoding:
            return None
        word = _NON_ASCII_WORD.search(self.data)
        sample = quoted(word[0].decode(self.encoding)) if word else ""
        return f"{self.name}: read as Windows-1252. If {sample} looks wrong, pass --encoding."

    def unzip(self) -> zipfile.ZipFile:
        """The file as an archive that is whole and within the limits."""
        with _reading(self.name):
            archive = zipfile.ZipFile(io.BytesIO(self.data))
            archive.filename = self.name
            members = archive.infolist()
            if (
                len(members) > limits.FILES
                or sum(member.file_size for member in members) > limits.UNPACKED_BYTES
            ):
                raise DataError(
                    f"{self.name}: it unpacks to more than the limit of "
                    f"{limits.UNPACKED_BYTES // limits.MB} MB or {limits.FILES:,} files. "
                    "Save the training data in a file of its own."
                )
            # This also proves the sizes above, which the workbook library does not check.
            if damaged := archive.testzip():
                raise zipfile.BadZipFile(f"{damaged} is damaged")
        return archive

    def _unclear_encoding(self) -> DataError:
        if self.options.encoding:
            cause = f"it is not {self.options.encoding} text"
        else:
            cause = "its encoding is unclear, or it is not text"
        return DataError(
            f"{self.name}: {cause}. Save it as UTF-8, or name its encoding with --encoding, "
            "such as cp1251, cp1252, koi8-r or utf-16-le."
        )


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise DataError(f"{name}: there is no such file or folder.") from None
    except OSError as error:
        raise DataError(f"{name}: cannot be read: {error.strerror or error}.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise DataError(f"{name}: cannot be unpacked ({error}). Export it again.") from None

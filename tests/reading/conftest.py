"""Write a file as a user would have it, and see what the reader makes of it."""

import io
import json
import zipfile

import openpyxl
import pytest

from training.labels import join_label
from training.reading import ReadOptions, read_examples


def pairs(dataset):
    return [(example.text, join_label(example.intents)) for example in dataset.examples]


def as_bytes(content):
    if isinstance(content, dict | list):
        content = json.dumps(content, ensure_ascii=False, indent=1)
    return content if isinstance(content, bytes) else content.encode()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return buffer.getvalue()


def workbook(sheets, edit=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(book)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


@pytest.fixture
def read(tmp_path, monkeypatch):
    """`read(name, content)` for a file; `read(name, files={...})` for a folder."""
    monkeypatch.chdir(tmp_path)

    def write_and_read(name, content=None, files=None, **options):
        tree = (
            {f"{name}/{inner}": data for inner, data in files.items()} if files else {name: content}
        )
        for relative, data in tree.items():
            (tmp_path / relative).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / relative).write_bytes(as_bytes(data))
        return read_examples([(tmp_path / name).relative_to(tmp_path)], ReadOptions(**options))

    return write_and_read

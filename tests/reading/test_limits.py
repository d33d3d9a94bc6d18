"""Input past a limit is refused, and nothing at all ends in a traceback."""

import contextlib
import csv
import io
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from intentd.errors import DataError
from tests.reading.conftest import as_bytes, workbook, zipped
from tests.reading.test_exports import EXPORTS, PLAIN
from tests.reading.test_tables import CLEAN
from training.labels import join_label
from training.reading import limits
from training.reading.found import intents_of, tidy
from training.sheets import write_sheet

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=300,
    suppress_health_check=list(HealthCheck),
)
ALIAS_BOMB = "l0: &l0 [lol]\n" + "".join(
    f"l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 9)}]\n" for n in range(30)
)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("f.yml", ALIAS_BOMB, "aliases expand past the limit"),
        ("f.yml", "a: &a [*a]", "unknown alias"),
        ("f.yml", "[" * 100_000, "deeper than the limit"),
        ("f.json", "[" * 100_000, "deeper than the limit"),
        ("f.json", "[" * 100 + "]" * 100, "deeper than the limit"),
        ("f.csv", "text,intent\n" + "x" * 2_000_001 + ",a", "line 2: the text is over the limit"),
    ],
    ids=range(6),
)
def test_input_past_a_limit_is_refused(read, name, content, message):
    with pytest.raises(DataError, match=message):
        read(name, content)


@pytest.mark.parametrize(
    ("limit", "name", "content"),
    [
        ("FILE_BYTES", "f.csv", CLEAN * 100),
        ("UNPACKED_BYTES", "f.zip", zipped({"f.csv": CLEAN * 100})),
        ("UNPACKED_BYTES", "f.xlsx", workbook({"f": [["text", "intent"], ["hi", "a"]]})),
        ("FILES", "f.zip", zipped({f"{n}.csv": CLEAN for n in range(101)})),
        ("SHEET_CELLS", "f.xlsx", workbook({"f": [["text", "intent"], *[["hi", "a"]] * 60]})),
    ],
    ids=range(5),
)
def test_a_size_past_its_limit_is_refused(read, monkeypatch, limit, name, content):
    assert read(name, content).examples
    monkeypatch.setattr(limits, limit, 100)
    with pytest.raises(DataError, match="the limit of"):
        read(name, content)


def test_a_stray_cell_in_the_far_corner_is_refused(read):
    def stray(book):
        book.active["XFD1048576"] = "x"

    with pytest.raises(DataError, match="limit"):
        read("f.xlsx", workbook({"f": [["text", "intent"]]}, stray))


def gives_examples_or_an_error(read, name, content, **options):
    with contextlib.suppress(DataError):
        examples = read(name, content, **options).examples
        assert examples
        assert all(
            e.text.encode() and all(e.intents) and e.place.startswith(name) for e in examples
        )


SAMPLES = (
    EXPORTS | PLAIN | {"f.csv": CLEAN, "f.xlsx": workbook({"f": csv.reader(CLEAN.split("\n"))})}
)
PIECES = [piece.encode() for piece in [*"\"'\n\t,;:[]{}-+*&!|>#\\ \0я", "null", "text", "intent"]]
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "layout": st.sampled_from(["columns", "sheets", "blocks"]),
        "text_column": st.sampled_from(["1", "9", "text", "intent"]),
        "intent_column": st.sampled_from(["1", "2", "text", "?"]),
    },
)


@seeded
@given(st.sampled_from(sorted(SAMPLES)), st.data())
def test_a_damaged_file_gives_examples_or_a_clear_error(read, name, data):
    content = bytearray(as_bytes(SAMPLES[name]))
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(content)))
        patch = data.draw(st.sampled_from(PIECES) | st.binary(max_size=3))
        content[start : start + data.draw(st.sampled_from([0, len(patch), 20]))] = patch
    gives_examples_or_an_error(read, name, bytes(content))


@seeded
@given(st.data())
def test_a_whole_workbook_with_a_damaged_sheet_gives_examples_or_a_clear_error(read, data):
    with zipfile.ZipFile(io.BytesIO(SAMPLES["f.xlsx"])) as book:
        files = {name: book.read(name) for name in book.namelist()}
    sheet = files["xl/worksheets/sheet1.xml"]
    at = data.draw(st.integers(0, len(sheet)))
    patch = data.draw(st.sampled_from([b"", b"0", b"99999", b"Z", b"-1", b"<", b"\xff"]))
    files["xl/worksheets/sheet1.xml"] = sheet[:at] + patch + sheet[at + 1 :]
    gives_examples_or_an_error(read, "f.xlsx", zipped(files))


KEYS = st.sampled_from(
    [
        *("text", "intent", "intents", "examples", "nlu", "name", "tag", "patterns", "entities"),
        *("rasa_nlu_data", "common_examples", "luis_schema_version", "assets", "utterances"),
        *("counterexamples", "resource", "sampleUtterances", "userSays", "data", "<<", ""),
    ]
)
TREES = st.recursive(
    st.sampled_from([None, True, 7, "", "hi", "a+b", "- x\n- y\n"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)


@seeded
@given(st.sampled_from(["f.json", "f.yml", "f_usersays_en.json"]), TREES, OPTIONS)
def test_any_tree_gives_examples_or_a_clear_error(read, name, tree, options):
    gives_examples_or_an_error(read, name, tree if isinstance(tree, dict) else [tree], **options)


@seeded
@given(st.lists(st.sampled_from([*PIECES, b"\n", b",", b"a"]), max_size=25), OPTIONS)
def test_any_table_gives_examples_or_a_clear_error(read, pieces, options):
    gives_examples_or_an_error(read, "f.csv", b"".join(pieces), **options)


WORDS = st.lists(
    st.sampled_from([*"+-=@'\"\\,;\n\t aяé", "text", "intent", "#N/A", "```", "__label__x"]),
    min_size=1,
    max_size=4,
).map(lambda parts: tidy("".join(parts)))


@seeded
@given(
    st.lists(
        st.tuples(WORDS.filter(bool), st.lists(WORDS, max_size=2).map(intents_of)).filter(
            lambda row: row != ("text", ("intent",))  # That is a repeated header.
        ),
        min_size=1,
        max_size=4,
    )
)
def test_a_written_sheet_reads_back_to_the_same_examples(read, rows):
    sheet = io.StringIO()
    write_sheet(sheet, ["text", "intent"], [(text, join_label(names)) for text, names in rows])
    assert [(e.text, e.intents) for e in read("f.csv", sheet.getvalue()).examples] == rows
    for row in csv.reader(io.StringIO(sheet.getvalue())):
        assert not any(cell.startswith(("=", "+", "-", "@")) for cell in row)

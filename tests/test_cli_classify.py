import json
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import intentd
from cli import lines
from cli.classify import _describe
from intentd.errors import DataError
from tests.conftest import INTENTD, SHOP_CSV, clean_env
from training.labels import split_label


def answers(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def read_lines(path, encoding="utf-8"):
    return [line for batch in lines.line_batches(path, encoding) for line in batch]


def test_the_command_and_the_python_api_give_the_same_answers(cli, own_store):
    texts = ["где моя зарплата", "", "хочу в отпуск"]
    model = intentd.load(own_store.root, "office")
    printed = answers(cli("classify", *texts, "--name", "office", "--json"))
    assert [answer["intent"] for answer in printed] == ["salary", None, "vacation"]
    assert printed == [answer.to_dict() for answer in model.classify_many(texts)]


def test_without_a_name_the_model_called_default_comes_first(cli, own_store):
    assert answers(cli("classify", "hi", "--json"))[0]["model"] == "shop"
    own_store.publish("default", own_store.load("office"))
    assert answers(cli("classify", "hi", "--json"))[0]["model"] == "default"


def test_a_command_says_when_a_server_would_pick_another_model(cli, own_store):
    assert cli("classify", "hi").stderr == ""
    assert "--name shop" in cli("train", SHOP_CSV, "--encoder", "none").stderr
    assert "--name shop" in cli("classify", "hi").stderr
    assert cli("classify", "hi", "--name", "default").stderr == ""
    assert cli("classify", "hi", env={"INTENTD_DEFAULT_MODEL": "default"}).stderr == ""


def test_printed_intents_read_back_as_the_same_label():
    intents = ["a+b", "C++"]
    answer = SimpleNamespace(intents=intents, confidence=1, explanation=None)
    (line,) = _describe("text", answer, ranked=False)
    assert split_label(line.split("\t")[0]) == intents


def test_each_text_gets_one_line_that_no_terminal_obeys(cli, own_store):
    printed = cli("classify", "refund please", "qzx\n\x1b[2J\tvbnk").stdout.splitlines()
    assert [line.split("\t")[::2] for line in printed] == [
        ["refund", "refund please"],
        ["none", r"qzx\n\x1b[2J\tvbnk"],
    ]


def test_options_reach_the_model(cli, own_store):
    def ask(*flags):
        return answers(cli("classify", "please cancel my order", "--json", *flags))[0]

    assert len(ask("--top-k", 2)["probabilities"]) == 2
    assert ask("--threshold", 1)["intent"] is None
    assert set(ask("--allowed-intents", "affirm, deny")["probabilities"]) == {"affirm", "deny"}


def test_an_explanation_shows_words_and_examples(cli, own_store):
    printed = cli("classify", "please cancel my order", "--explain").stdout
    assert re.search(r"^  for cancel_order: .*cancel \+0\.\d\d", printed, re.MULTILINE)
    assert 'like "cancel my order" (cancel_order' in printed


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "--file"),
        (["hi", "--file", "-"], "--file"),
        (["--file", "missing.txt"], "missing.txt"),
        (["--file", "-", "--encoding", "base64"], "not a text encoding"),
        (["hi", "--allowed-intents", "greet,gret"], "gret"),
        (["hi", "--threshold", "7"], "threshold"),
        (["hi", "--name", "shp"], "office, shop"),
        (["hi", "--version", "9"], "no version 9"),
    ],
)
def test_bad_input_names_its_cause(cli, own_store, arguments, cause):
    result = cli("classify", *arguments, ok=False)
    assert cause in result.stderr
    assert result.stdout == ""


def test_a_pipe_is_answered_line_by_line(own_store):
    command = [*INTENTD, "classify", "--file", "-", "--models", own_store.root]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=clean_env(), text=True, **pipes) as process:
        for text, intent in (("hello", "greet"), ("", "none"), ("goodbye", "goodbye")):
            print(text, file=process.stdin, flush=True)
            assert process.stdout.readline().split("\t")[0] == intent
    assert process.returncode == 0


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    texts=st.lists(st.text("aё😀 \0\x0c\u2028", max_size=6), max_size=8),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    saved_as=st.sampled_from([("utf-8", "utf-8"), ("utf-8-sig", "utf-8"), ("utf-16", "utf-16")]),
    block=st.integers(1, 9),
)
def test_lines_are_the_same_however_they_were_saved(
    tmp_path_factory, texts, ending, saved_as, block
):
    path = tmp_path_factory.getbasetemp() / "lines.txt"
    path.write_bytes(ending.join([*texts, "last"]).encode(saved_as[0]))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "_BLOCK_BYTES", block)
        assert read_lines(path, saved_as[1]) == [*texts, "last"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_is_known_by_its_byte_order_mark(tmp_path, encoding):
    (tmp_path / "texts").write_bytes("\ufeffпривет\r\nпока\r\n".encode(encoding))
    assert read_lines(tmp_path / "texts") == ["привет", "пока"]


@pytest.mark.parametrize("encoding", ["cp1251", "koi8-r"])
def test_another_encoding_is_refused_until_it_is_named(tmp_path, encoding):
    (tmp_path / "texts").write_bytes("привет\n".encode(encoding))
    with pytest.raises(DataError, match="--encoding"):
        read_lines(tmp_path / "texts")
    assert read_lines(tmp_path / "texts", encoding) == ["привет"]


def test_a_file_with_no_line_breaks_is_refused(tmp_path):
    (tmp_path / "texts").write_text("first\n" + "x" * (lines.MAX_LINE_LENGTH + 1))
    with pytest.raises(DataError, match="line 2"):
        read_lines(tmp_path / "texts")


def test_help_and_the_package_import_nothing_heavy():
    code = "import sys, intentd, cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pydantic", "httpx", "fastapi", "sklearn"} & set(loaded)


def test_every_public_name_can_be_imported():
    assert all(getattr(intentd, name).__name__ == name for name in intentd.__all__)

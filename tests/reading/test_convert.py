"""`intentd convert`, and the reader's flags as a user types them."""

import json

import pytest

from tests.reading.conftest import pairs

AWKWARD = {
    "affirm": ["+", "'+", "@bot да", "#N/A", "__label__x"],
    "C++": ["-", "=1+1", 'say "hi", twice;\nthen\tstop'],
    "=cmd": ["007"],
    "None": ["погода"],
}


@pytest.mark.parametrize("flags", [[], ["--bom"]])
def test_converted_examples_read_back_the_same_and_stay_text(cli, read, flags):
    original = read("bot.json", AWKWARD)
    table = cli("convert", "bot.json", *flags, env={"PYTHONIOENCODING": "ascii"}).stdout
    assert pairs(read("bot.csv", table)) == pairs(original)
    assert table.startswith("\ufeff" * len(flags) + "text,intent\n'+,affirm\n''+,affirm\n")
    assert {"'-,C++", "'=1+1,C++", "007,'=cmd", "погода,none"} <= set(table.split("\n"))


def test_what_was_left_out_goes_to_standard_error(cli, read):
    read("nlu.md", "## intent:fly\n- to [Paris](city)\n## intent:unused")
    result = cli("convert", "nlu.md")
    assert result.stdout == "text,intent\nto Paris,fly\n"
    assert '"city"' in result.stderr
    assert '"unused"' in result.stderr


def test_flags_settle_an_ambiguous_table(cli, tmp_path):
    (tmp_path / "f.csv").write_bytes("№;Что;Зачем\n1;привет всем;а\n".encode("cp866"))
    flags = "--encoding", "cp866", "--text-column", "что", "--intent-column", "3"
    assert cli("convert", "f.csv", *flags).stdout == "text,intent\nпривет всем,а\n"


def test_every_data_command_merges_sources_with_rename(cli, read):
    read("a.csv", "text,intent\nhello,Hi\nпогода,другое\nsee you,bye\n")
    read("b.yml", "greet: [hey]")
    data = "a.csv", "b.yml", "--rename", "Hi=greet", "--rename", "другое=none"
    modelled = *data, "--encoder", "none", "--json"
    converted = "text,intent\nhello,greet\nпогода,none\nsee you,bye\nhey,greet\n"
    assert cli("convert", *data).stdout == converted
    assert json.loads(cli("check", *modelled).stdout)["intents"] == {"bye": 1, "greet": 2}
    assert json.loads(cli("train", *modelled).stdout)["intents"] == ["bye", "greet"]


@pytest.mark.parametrize("pair", ["greet", "=greet", "greet="])
def test_a_rename_needs_both_names(cli, pair):
    assert "OLD=NEW" in cli("convert", "f.csv", "--rename", pair, ok=False).stderr


def test_yaml_words_are_still_strings_in_the_model(cli, read):
    read("bot.yml", "yes: [true]\nno: [null]\n404: [12:30]\n007: [bond]\n")
    cli("train", "bot.yml", "--encoder", "none")
    answers = cli("classify", "true", "null", "12:30", "bond", "--json").stdout.splitlines()
    assert [json.loads(answer)["intent"] for answer in answers] == ["yes", "no", "404", "007"]

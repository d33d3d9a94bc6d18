"""JSON, YAML, other tools' exports, and folders of them."""

import json

import pytest

from intentd.errors import DataError
from tests.reading.conftest import as_bytes, pairs, zipped
from training.reading import read_examples

ROWS = [("привет", "greet"), ("to Paris", "fly"), ("погода", "none")]
RECORDS = [{"text": text, "intent": intent} for text, intent in ROWS]
WITH_CITY = [RECORDS[0], RECORDS[1] | {"entities": [{"entity": "city"}]}, RECORDS[2]]
MAP = {intent: [text] for text, intent in ROWS}

RASA = """version: "3.1"
nlu:
- intent: greet
  examples: |
    # a comment
    - привет
- synonym: Paris
  examples: |
    - City of Light
- intent: fly
  examples:
  - text: |
      to [Paris](city:PAR)
    metadata: {sentiment: neutral}
- intent: nlu_fallback
  examples: |
    - погода
- intent: unused
stories:
- story: hello
  steps:
  - intent: greet
"""
DIALOGFLOW = {
    "agent.json": {"language": "en", "mlMinConfidence": 0.3},
    "package.json": {"version": "1.0.0"},
    "entities/city.json": {"name": "city", "isEnum": False},
    "entities/city_entries_en.json": [{"value": "Paris", "synonyms": ["Paris"]}],
    "intents/a.json": {"name": "greet", "fallbackIntent": False},
    "intents/a_usersays_ru.json": [{"data": [{"text": "привет"}]}],
    "intents/b.json": {"name": "fly", "fallbackIntent": False},
    "intents/b_usersays_en.json": [
        {"data": [{"text": "to "}, {"text": "Paris", "alias": "to", "meta": "@city"}]}
    ],
    "intents/c.json": {"name": "Default Fallback Intent", "fallbackIntent": True},
    "intents/c_usersays_ru.json": [{"data": [{"text": "погода"}]}],
    "intents/d.json": {"name": "unused", "fallbackIntent": False},
}
EXPORTS = {
    "nlu.yml": RASA,
    "nlu.md": "<!-- two\nlines -->\n## intent:greet <!-- x -->\n- привет\n## synonym:Paris\n- PAR\n"
    '## intent: fly\n* to [Paris]{"entity": "city"}\n## intent:none\n- погода\n## intent:unused',
    "agent.zip": zipped(DIALOGFLOW),
    "luis.json": {
        "luis_schema_version": "7.0.0",
        "intents": [{"name": "None"}, {"name": "unused"}],
        "utterances": WITH_CITY,
    },
    "clu.json": {
        "projectFileVersion": "2022-05-01",
        "assets": {
            "intents": [{"category": "unused"}],
            "utterances": [*WITH_CITY, {"text": "hi", "intent": "greet", "dataset": "Test"}],
        },
    },
    "watson.json": {
        "intents": [
            {"intent": "greet", "examples": [{"text": "привет"}]},
            {"intent": "fly", "examples": [{"text": "to Paris"}]},
            {"intent": "unused", "examples": []},
        ],
        "entities": [{"entity": "city"}],
        "counterexamples": [{"text": "погода"}],
    },
}
PLAIN = {
    "records.json": RECORDS,
    "wrapped.json": {"version": 2, "data": [{"Фраза": t, "Label": [i]} for t, i in ROWS]},
    "rasa.json": {"rasa_nlu_data": {"common_examples": RECORDS}},
    "tags.json": {"intents": [{"tag": i, "patterns": [t], "responses": ["ok"]} for t, i in ROWS]},
    "named.json": [{"name": i, "examples": [t]} for t, i in ROWS],
    "map.json": MAP,
    "nested.json": {"intents": {i: {"examples": [t], "responses": ["ok"]} for t, i in ROWS}},
    "columns.json": {"text": [t for t, _ in ROWS], "intent": [i for _, i in ROWS]},
    "grid.json": [["text", "intent"], *ROWS],
    "commented.json": "// mine\n" + json.dumps(RECORDS)[:-1] + ", /* more later */ ]",
    "lines.jsonl": "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "lines.json": ",\n".join(map(json.dumps, RECORDS)),
    "utf16.json": json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
    "json.txt": RECORDS,
    "map.yml": "greet:\n- привет\nfly: to Paris\nnone: |\n  погода\n",
    "pasted.yml": "greet:\n  - привет\nfly: [to Paris]\nnone: [погода]".replace(" ", "\xa0"),
    "cp1251.yaml": "---\ngreet: [привет]\n---\nfly: [to Paris]\nnone: [погода]".encode("cp1251"),
    "fast.txt": "__label__greet привет\n\nto Paris __label__fly\n__label__none\tпогода",
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_its_phrases_negatives_entities_and_empty_intents(read, name):
    dataset = read(name, EXPORTS[name])
    assert pairs(dataset) == ROWS
    assert dataset.warnings == []
    assert dataset.notes[-1].endswith('"city".')
    assert list(dataset.empty_intents) == ["unused"]


@pytest.mark.parametrize("name", PLAIN)
def test_plain_forms_give_the_same_examples(read, name):
    dataset = read(name, PLAIN[name])
    assert pairs(dataset) == ROWS
    assert dataset.warnings == []


@pytest.mark.parametrize(
    "name", ["nlu.yml", "nlu.md", "luis.json", "watson.json", "map.json", "map.yml"]
)
def test_a_place_is_the_line_of_the_phrase(read, tmp_path, name):
    dataset = read(name, (EXPORTS | PLAIN)[name])
    lines = (tmp_path / name).read_text(encoding="utf-8").split("\n")
    for example in dataset.examples:
        number = int(example.place.removeprefix(f"{name}, line "))
        assert example.text.split()[-1] in lines[number - 1]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1251"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_every_text_format_reads_the_same_when_windows_saves_it(read, encoding, line_end):
    for name, content in (EXPORTS | PLAIN).items():
        if not isinstance(content, bytes):
            text = as_bytes(content).decode().replace("\r\n", "\n").replace("\n", line_end)
            dataset = read(name, text.encode(encoding))
            assert (pairs(dataset), dataset.warnings) == (ROWS, []), name


def test_markdown_drops_no_phrase_unseen(read):
    body = "## intent:a\n" + "- x\n" * 20 + "# a comment\n- y\n## regex:zip\n- [0-9]\n"
    dataset = read("nlu.md", f"Our phrases\n- orphan\n{body}## intnt:b\n- lost\n")
    assert pairs(dataset) == [("x", "a")] * 20 + [("y", "a")]
    assert [warning.split('"')[1] for warning in dataset.warnings] == ["orphan", "lost"]


def test_rasa_blocks_need_no_nlu_key(read):
    blocks = "- intent: a\n  examples: |\n    - to [Paris](city)\n"
    blocks += "- regex: b\n  examples: |\n    - c"
    assert pairs(read("f.yml", blocks)) == [("to Paris", "a")]


def test_lex_slots_become_their_names(read):
    v1 = {"resource": {"intents": [{"name": "fly", "sampleUtterances": ["to {city}"]}]}}
    folder = "Bot/BotLocales/en_US/Intents"
    v2 = {
        "Manifest.json": {"metaData": {"resourceType": "BOT"}},
        f"{folder}/fly/Intent.json": {
            "name": "fly",
            "sampleUtterances": [{"utterance": "to {city}"}],
        },
        f"{folder}/fly/Slots/city/Slot.json": {"name": "city", "identifier": "X1"},
        f"{folder}/FallbackIntent/Intent.json": {
            "name": "FallbackIntent",
            "parentIntentSignature": "AMAZON.FallbackIntent",
            "sampleUtterances": None,
        },
    }
    for dataset in (read("v1.json", v1), read("v2.zip", zipped(v2))):
        assert pairs(dataset) == [("to city", "fly")]
        assert (dataset.warnings, dataset.empty_intents) == ([], {})
        assert '"city"' in dataset.notes[0]


def test_rasa_markup_is_reduced_but_plain_brackets_stay(read):
    phrase = '[a][{"entity": "x"}, {"entity": "y"}] [b] (c) [d](z)'
    dataset = read("nlu.yml", f"nlu:\n- intent: one+two\n  examples: |\n    - {phrase}\n    - -\n")
    assert pairs(dataset) == [("a [b] (c) d", "one+two"), ("-", "one+two")]
    assert dataset.notes[0].endswith('"x", "y", "z".')


@pytest.mark.parametrize(
    "block",
    ["{name}:\n- null\n- 12:30\n- 1.50\n", "- intent: {name}\n  examples: [null, 12:30, 1.50]\n"],
)
def test_yaml_words_stay_the_strings_that_were_typed(read, block):
    names = ["yes", "no", "404", "007"]
    blocks = "".join(block.format(name=name) for name in names)
    dataset = read("bot.yml", f"nlu:\n{blocks}" if "intent" in block else blocks)
    assert pairs(dataset) == [(text, name) for name in names for text in ("null", "12:30", "1.50")]


def test_json_numbers_stay_as_typed_and_lists_are_whole_names(read):
    lines = '{"text": 1.50, "intent": 7}\n{"text": "x", "intent": ["a+b", "c"]}\n'
    lines += '{"text": "y", "intent": []}'
    examples = read("f.jsonl", lines).examples
    assert [(e.text, e.intents) for e in examples] == [
        ("1.50", ("7",)),
        ("x", ("a+b", "c")),
        ("y", ()),
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [("f.yml", "a: [x]\nb: [y]\na: [z]"), ("f.json", '{"a": ["x"], "b": ["y"], "a": ["z"]}')],
)
def test_an_intent_given_twice_keeps_both_lists(read, name, content):
    assert pairs(read(name, content)) == [("x", "a"), ("y", "b"), ("z", "a")]


def test_intents_named_like_columns_are_still_a_map(read):
    dataset = read("f.json", {"question": ["why"], "topic": ["news"], "greet": ["hi"]})
    assert pairs(dataset) == [("why", "question"), ("news", "topic"), ("hi", "greet")]


def test_an_order_number_is_not_a_yaml_comment(read):
    dataset = read("f.yml", "a: #1 first\n- где заказ #123?\n- hi # a comment\n- 'so' #2\n")
    assert pairs(dataset) == [("где заказ #123?", "a"), ("hi", "a"), ("so", "a")]


def test_yaml_aliases_and_commands_are_read(read):
    dataset = read("f.yml", "a: &both [x]\nb: *both\nc:\n- !help me")
    assert pairs(dataset) == [("x", "a"), ("x", "b"), ("!help me", "c")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("f.json", '[{"text": "a", "intent": "b"},\n{"text" "c"}]', "line 2: not valid JSON"),
        ("f.jsonl", '{"text": "a", "intent": "b"}\n{"text": "c', "line 2: not valid JSON"),
        ("f.json", [{"q": "a", "a": "b"}], '"q", "a".*--text-column'),
        ("f.json", [{"text": "a", "intent": "b"}, {"text": "c"}], "intent is empty in 1 of 2"),
        ("f.yml", "a:\n- hi\n- note: call me", "line 3: .*Put quotes"),
        ("f.yml", "a:\n\t- hi", "line 2: not valid YAML"),
        ("f.yml", "nlu:\n- intent: a\n  exampels: [x]", 'line 2: expected "examples"'),
        ("f.yml", "nlu:\n- intent: a\n  examples: >\n    - x\n    - y", r'line 3: .*Write "\|"'),
        (
            "f.yml",
            "nlu:\n- intent: a\n  examples: [x]\n  intent: b",
            'line 4: "intent" is given twice',
        ),
        ("f.md", "## intent:a\n- x\n<!-- oops\n- y", "line 3: this comment is not closed"),
        ("f.zip", zipped(DIALOGFLOW)[:-40], "cannot be unpacked"),
    ],
)
def test_a_broken_file_gets_its_place_and_cause(read, name, content, message):
    with pytest.raises(DataError, match=message):
        read(name, content)


EMPTY = {
    "nlu.yml": 'version: "3.1"\nnlu:\n- intent: greet\n',
    "domain.yml": "intents: [greet, bye]\nactions: [utter_hi]",
    "luis.json": {"luis_schema_version": "7", "intents": [{"name": "a"}], "utterances": []},
    "agent.zip": zipped({n: c for n, c in DIALOGFLOW.items() if "usersays" not in n}),
    "list.json": [],
    "settings.json": {"debug": True},
}


@pytest.mark.parametrize("name", EMPTY)
def test_an_export_with_no_examples_is_an_error_and_never_a_model(cli, read, tmp_path, name):
    with pytest.raises(DataError, match=f"{name}: no"):
        read(name, EMPTY[name])
    assert name in cli("train", name, "--encoder", "none", ok=False).stderr
    assert not (tmp_path / "models").exists()


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(DataError, match=r"gone\.csv: there is no such file"):
        read_examples([tmp_path / "gone.csv"])


def test_a_dialogflow_folder_reads_like_its_zip(read):
    assert pairs(read("agent", files=DIALOGFLOW)) == ROWS


def test_a_rasa_project_gives_its_training_data_only(read):
    files = {
        "data/nlu/nlu.yml": RASA,
        "data/rules.yml": "rules:\n- rule: hi\n  steps:\n  - intent: greet",
        "data/regions.json": {"north": ["Oslo"]},
        "domain.yml": "intents:\n- greet\n- forgotten: {use_entities: []}\nactions: [utter_hi]",
        "config.yml": "language: en\npipeline:",
        "results/intent_errors.json": RECORDS,
        "tests/test_nlu.yml": RASA,
        ".github/ci.yml": "{{ not yaml",
    }
    dataset = read("bot", files=files)
    assert pairs(dataset) == ROWS
    assert list(dataset.empty_intents) == ["unused", "forgotten"]
    assert ["regions.json" in warning for warning in dataset.warnings] == [True]


def test_test_files_in_a_folder_stay_out_of_training(read):
    dataset = read("bot", files={"train.json": RECORDS, "test.csv": "text,intent\nhi,greet"})
    assert pairs(dataset) == ROWS
    assert "left out test.csv" in dataset.warnings[0]


def test_a_broken_file_in_a_folder_stops_the_reading(read):
    with pytest.raises(DataError, match=r"more\.yml, line"):
        read("bot", files={"nlu.yml": RASA, "more.yml": "a: [x"})


def test_a_folder_of_phrase_lists_is_a_file_per_intent(read):
    files = {"greet.txt": "hi, there\n", "bye.txt": "see you"}
    assert pairs(read("bot", files=files, layout="sheets")) == [
        ("see you", "bye"),
        ("hi, there", "greet"),
    ]


def test_renaming_merges_labels_and_maps_a_catch_all_to_none(read):
    table = "text,intent\na,Hi\nb,greet+Hi\nc,другое\nd,both"
    rename = {"Hi": "greet", "другое": "none", "both": "x+y", "gret": "z"}
    dataset = read("f.csv", table, rename=rename)
    assert pairs(dataset) == [("a", "greet"), ("b", "greet"), ("c", "none"), ("d", "x+y")]
    assert dataset.warnings == ['--rename: there is no intent "gret". Did you mean "greet"?']
    assert dataset.empty_intents == {}

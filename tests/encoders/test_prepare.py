"""Folders that are mistyped, unsupported or damaged, and the store's own copy."""

import json
import shutil

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import helper
from safetensors.numpy import save_file

from intentd.errors import EncoderError
from tests.conftest import SHOP_CSV
from tests.encoders import tiny
from tests.encoders.conftest import cosines
from training.encoders import source


@pytest.fixture(autouse=True)
def no_download(monkeypatch):
    monkeypatch.setattr(source, "download", lambda *given: pytest.fail(f"Downloaded {given}"))


@pytest.fixture
def refusal(prepare, encoders):
    """The one-line message that a model gets. Nothing may be left in the store."""

    def message(name):
        with pytest.raises(EncoderError) as raised:
            prepare(name)
        assert not list(encoders.glob("*"))
        assert "\n" not in str(raised.value)
        return str(raised.value)

    return message


@pytest.mark.parametrize("name", ["tinny", "./tinny", "tiny/typo", "/no/such", "~/no/such", ""])
def test_a_mistyped_folder_is_an_error_and_no_download(monkeypatch, folder, refusal, name):
    monkeypatch.chdir(folder.parent)
    assert f"no encoder folder {name!r}" in refusal(name)


@pytest.mark.parametrize(
    ("file", "change", "named"),
    [
        ("config.json", {"model_type": "gpt2"}, "the gpt2 architecture"),
        ("config.json", {"hidden_act": "relu"}, "the relu activation"),
        ("config.json", {"position_embedding_type": "relative_key"}, "relative_key positions"),
        ("1_Pooling/config.json", {"pooling_mode": "cls"}, "cls pooling"),
        ("1_Pooling/config.json", {"pooling_mode": None, "pooling_mode_max_tokens": 1}, "max pool"),
    ],
)
def test_a_model_that_needs_an_export_is_told_how_to_get_one(folder, refusal, file, change, named):
    tiny.edit_json(folder / file, **change)
    message = refusal(folder)
    assert named in message
    assert "export_script.py" in message


def test_a_dense_layer_is_never_skipped(folder, refusal):
    tiny.write_head(folder, dense=True)
    assert "a Dense layer" in refusal(folder)


def test_the_command_reports_an_unsupported_model_and_stores_nothing(cli, folder, tmp_path):
    tiny.edit_json(folder / "config.json", model_type="gpt2")
    assert "gpt2" in cli("train", SHOP_CSV, "--encoder", folder, ok=False).stderr
    assert not (tmp_path / "models" / "default").exists()


@pytest.mark.parametrize("content", [None, b"", b"[1]", b"\xff\x00 not this"])
@pytest.mark.parametrize(
    "file", ["config.json", "tokenizer.json", "model.safetensors", "1_Pooling/config.json"]
)
def test_a_missing_or_damaged_file_is_named(folder, refusal, file, content):
    (folder / file).unlink()
    if content is not None:
        (folder / file).write_bytes(content)
    assert file in refusal(folder)


@pytest.mark.parametrize("change", [{"num_hidden_layers": 3}, {"num_attention_heads": 5}])
def test_settings_that_do_not_fit_the_weights_are_refused(folder, refusal, change):
    tiny.edit_json(folder / "config.json", **change)
    assert "no usable" in refusal(folder)


def test_a_tokenizer_with_more_tokens_than_the_weights_is_refused(folder, refusal):
    weights, table = tiny.tiny_weights("bert"), "embeddings.word_embeddings.weight"
    save_file(weights | {table: weights[table][:-1]}, folder / "model.safetensors")
    assert f"{len(tiny.VOCABULARY)} tokens" in refusal(folder)


def test_weights_that_are_not_numbers_are_refused(folder, refusal):
    weights = tiny.tiny_weights("bert")
    weights["encoder.layer.1.output.dense.bias"][0] = np.nan
    save_file(weights, folder / "model.safetensors")
    assert "not numbers" in refusal(folder)


def test_a_damaged_export_is_named(tmp_path, refusal):
    path = tiny.tiny_export(tmp_path / "t5") / "onnx/model.onnx"
    path.write_bytes(path.read_bytes()[:5000])
    assert "onnx/model.onnx" in refusal(tmp_path / "t5")


def test_an_export_with_an_unknown_step_is_refused(tmp_path, refusal):
    path = tiny.tiny_export(tmp_path / "t5") / "modules.json"
    tiny.write_json(path, [*json.loads(path.read_text()), {"type": "my.Router", "path": "2"}])
    assert "a Router layer" in refusal(tmp_path / "t5")


def test_an_export_that_mixes_the_texts_of_a_batch_is_refused(tmp_path, refusal):
    path = tiny.tiny_export(tmp_path / "t5") / "onnx/model.onnx"
    model = onnx.load(path)
    output = model.graph.output[0]
    model.graph.node.append(helper.make_node("Softmax", [output.name], ["mixed"], axis=0))
    output.name = "mixed"
    onnx.save(model, path)
    assert "other texts in a batch" in refusal(tmp_path / "t5")


@pytest.mark.parametrize("kind", [np.float16, ml_dtypes.bfloat16])
def test_half_precision_and_a_task_prefix_are_read(folder, prepare, reference, kind):
    weights = tiny.tiny_weights("bert").items()
    save_file({f"bert.{name}": one.astype(kind) for name, one in weights}, folder / source.WEIGHTS)
    found = prepare(folder).embed(tiny.TEXTS)[:, : tiny.WIDTH]
    assert cosines(found, reference["bert"][0]).min() > 0.999


def test_a_model_is_stored_once_and_outlives_its_folder(folder, prepare, encoders):
    digest = prepare(folder).info.digest
    assert prepare(folder).info.digest == digest
    shutil.rmtree(folder)
    assert prepare(folder).info.digest == digest
    assert [path.name for path in encoders.iterdir()] == [digest]


def test_a_changed_folder_is_read_again(folder, prepare):
    before = prepare(folder).info.digest
    tiny.tiny_model(folder, "mpnet")
    assert prepare(folder).info.digest != before


def test_a_damaged_copy_is_prepared_again(folder, prepare, encoders):
    graph = encoders / prepare(folder).info.digest / "graph.onnx"
    intact = graph.read_bytes()
    graph.write_bytes(intact[:-1])
    prepare(folder)
    assert graph.read_bytes() == intact

import hashlib
import json
import pickle
import pickletools
import random
import shutil
import tracemalloc
from pathlib import Path

import joblib
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from intentd.errors import DamagedModelError, NewerFormatError
from intentd.serialise import read_metadata, read_state, write_version

NUMERIC = arrays.boolean_dtypes() | arrays.integer_dtypes() | arrays.floating_dtypes()
ARRAYS = arrays.arrays(NUMERIC, arrays.array_shapes(min_dims=0, min_side=0)).map(np.transpose)
LEAVES = st.none() | st.integers() | st.floats() | st.text() | st.binary() | ARRAYS
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner))


@pytest.fixture(scope="module")
def metadata(lexical_store):
    return lexical_store.metadata("shop", 1)


@pytest.fixture
def folder(own_store):
    return own_store.folder("shop", 1)


def replace_model_file(folder, content):
    """Put in other content with a matching checksum, as whoever can write the store could."""
    (folder / "model.joblib").write_bytes(content)
    fields = json.loads((folder / "metadata.json").read_bytes())
    fields["checksums"]["model.joblib"] = hashlib.sha256(content).hexdigest()
    (folder / "metadata.json").write_text(json.dumps(fields))


@settings(max_examples=50, derandomize=True, deadline=None)
@given(value=VALUES)
def test_any_state_comes_back_as_it_was(tmp_path_factory, metadata, value):
    folder = tmp_path_factory.mktemp("version")
    written = write_version(folder, metadata, {"value": value})
    assert read_metadata(folder) == written
    np.testing.assert_equal(read_state(folder, written), {"value": value})


def test_the_file_is_joblib_and_names_no_class_or_function(tmp_path, metadata):
    state = {"weights": np.eye(3), "stray": [np.float64(0.5), np.str_("word")]}
    write_version(tmp_path, metadata, state)
    assert joblib.load(tmp_path / "model.joblib")["stray"] == [0.5, "word"]
    opcodes = {op.name for op, *_ in pickletools.genops((tmp_path / "model.joblib").read_bytes())}
    assert not opcodes & {"GLOBAL", "STACK_GLOBAL", "REDUCE", "BUILD"}


@pytest.mark.parametrize("value", [Path(), {1, 2}, np.array(["text"]), np.array([None])])
def test_state_that_is_not_plain_data_is_not_written(tmp_path, metadata, value):
    with pytest.raises(TypeError, match="data only"):
        write_version(tmp_path, metadata, {"value": value})


def test_loading_holds_each_array_once(tmp_path, metadata):
    weights = np.ones((2000, 1000), np.float32)
    written = write_version(tmp_path, metadata, {"weights": weights})
    tracemalloc.start()
    loaded = read_state(tmp_path, written)["weights"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.1 * weights.nbytes
    assert (loaded.dtype, loaded.flags.aligned) == (np.float32, True)


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_a_file_that_names_a_callable_is_refused_without_running_it(
    own_store, folder, tmp_path, protocol
):
    marker = tmp_path / "ran"

    class TouchesMarker:
        def __reduce__(self):
            return Path.touch, (marker,)

    content = pickle.dumps({"weights": TouchesMarker()}, protocol)
    replace_model_file(folder, content)
    with pytest.raises(DamagedModelError, match="names code"):
        own_store.load()
    assert not marker.exists()
    pickle.loads(content)
    assert marker.exists(), "a plain load would have run it"


@pytest.mark.parametrize("state", [{}, [], {"weights": ("O", (1,), bytearray(8))}, {"a": (1, 2)}])
def test_plain_data_that_is_no_model_is_refused(own_store, folder, state):
    replace_model_file(folder, pickle.dumps(state, 5))
    with pytest.raises(DamagedModelError):
        own_store.load()


@pytest.mark.parametrize("name", ["model.joblib", "metadata.json"])
def test_a_flipped_bit_or_a_cut_is_noticed(own_store, folder, name):
    path = folder / name
    whole = path.read_bytes()
    chance = random.Random(1)
    for place in chance.sample(range(len(whole) - 1), 30):
        flipped = bytearray(whole)
        flipped[place] ^= 1 << chance.randrange(4)
        for content in (flipped, whole[:place]):
            path.write_bytes(content)
            with pytest.raises((DamagedModelError, NewerFormatError), match="shop"):
                own_store.load()
    path.unlink()
    with pytest.raises(DamagedModelError, match=name):
        own_store.load()


def test_windows_line_endings_are_not_damage(own_store, folder):
    path = folder / "metadata.json"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert own_store.load().metadata.version == 1


def test_a_newer_format_gets_one_sentence_saying_what_to_do(folder, cli):
    shutil.rmtree(folder)
    folder.mkdir()
    (folder / "metadata.json").write_text('{"format": 2, "everything": "else has changed"}')
    message = cli("classify", "hello", ok=False).stderr.strip()
    assert "upgrade intentd" in message
    assert ". " not in message and "\n" not in message

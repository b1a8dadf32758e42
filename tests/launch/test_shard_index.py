"""An index that is parsed in pieces gives what it gives whole."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mxpreflight.host import safetensors

NAMES = st.lists(st.sampled_from(["model.", "mtp", "层", '"', "}", ",", '.safetensors"', "0", "1"]), max_size=4).map(
    "".join
)
SHARDS = st.sampled_from(["a.safetensors", "b.safetensors", "c.bin"])


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("index") / "index.json"

    def read(text):
        path.write_text(text)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(safetensors, "PIECE_BYTES", 30)
            return safetensors.shard_index(str(path), optional=["mtp"])

    return read


@given(st.dictionaries(NAMES, SHARDS, max_size=12), st.sampled_from([None, 2]), st.booleans())
def test_any_index(read, places, indent, metadata_last):
    parts = [("metadata", {"from": "old.safetensors", "total_size": 1}), ("weight_map", places)]
    text = json.dumps(dict(parts[::-1] if metadata_last else parts), indent=indent, ensure_ascii=False)
    needed = {shard for name, shard in places.items() if "mtp" not in name}
    assert read(text) == {shard: shard in needed for shard in places.values()}


@given(st.data())
def test_one_that_is_cut_or_has_lost_a_byte_of_its_syntax_is_garbled(read, data):
    text = json.dumps({"weight_map": {f"t{n}": "a.safetensors" for n in range(9)}})
    at = data.draw(st.sampled_from([at for at, sign in enumerate(text) if sign in '{}":,']))
    assert (read(text[:at]), read(text[:at] + text[at + 1 :])) == (None, None)

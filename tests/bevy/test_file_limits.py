"""A file past a stated limit is refused before it is read or unpacked."""

import struct
import tracemalloc
import zlib

import pytest

from gamemcp import ToolError
from gamemcp_bevy.engine.formats.files import MAX_FILE_BYTES
from gamemcp_bevy.engine.formats.gltf.copying import MAX_TEXTURES
from gamemcp_bevy.engine.formats.loading import load_world
from gamemcp_bevy.engine.formats.localgpt.worlds import MAX_RON_BYTES
from gamemcp_bevy.engine.world import World
from gamemcp_bevy.shared.limits import MAX_ENTITIES
from tests.bevy.gltf_files import poster, red_over_blue, write


def refusal(file):
    tracemalloc.start()
    try:
        with pytest.raises(ToolError) as refused:
            load_world(file, World().assets)
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()
    assert refused.value.code == "too_large"
    return refused.value.message


def lengthen(file, size):
    with file.open("wb") as opened:
        opened.truncate(size)
    return file


@pytest.mark.parametrize(
    ("name", "limit"), [("a.glb", MAX_FILE_BYTES), ("world.json", MAX_FILE_BYTES), ("world.ron", MAX_RON_BYTES)]
)
def test_a_file_that_is_too_long(tmp_path, name, limit):
    assert f"the limit is {limit >> 20} MB" in refusal(lengthen(tmp_path / name, limit + 1))


def test_a_model_whose_texture_file_is_too_long(tmp_path):
    write(tmp_path / "a.gltf", poster() | {"images": [{"uri": "a.png"}]})
    lengthen(tmp_path / "a.png", MAX_FILE_BYTES + 1)
    assert "the limit is 512 MB" in refusal(tmp_path / "a.gltf")


def test_too_many_entities_are_counted_before_any_is_read(tmp_path):
    unreadable = dict.fromkeys(range(MAX_ENTITIES + 1), 0)
    write(tmp_path / "world.json", {"format": "gamemcp-world", "version": 1, "entities": unreadable, "singletons": {}})
    (tmp_path / "world.ron").write_text(f"(entities: {list(unreadable.values())})")
    for name in ("world.json", "world.ron"):
        with pytest.raises(ToolError, match="the limit is 100,000"):
            load_world(tmp_path / name, World().assets)


def test_a_crowded_ron_file_is_counted_without_being_parsed(tmp_path):
    crowd = '(name: ("a [(")), /* () */ // (\n' * (MAX_ENTITIES + 1)
    (tmp_path / "world.ron").write_text(f"(meta: (entities: [()]), entities: [{crowd}], not RON at all")
    with pytest.raises(ToolError, match="100,001 entities"):
        load_world(tmp_path / "world.ron", World().assets)


def test_too_many_textures(tmp_path):
    write(tmp_path / "a.gltf", poster() | {"images": [{"uri": "a.png"}] * (MAX_TEXTURES + 1)})
    assert "1,000 textures" in refusal(tmp_path / "a.gltf")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [8193, 10_000, 60_000])
def test_a_texture_with_too_many_pixels_is_known_by_its_header(tmp_path, side):
    png = bytearray(red_over_blue())
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    write(tmp_path / "a.gltf", poster(png))
    assert "67,108,864 pixels" in refusal(tmp_path / "a.gltf")

"""Damaged files give a LoadError that names the file and the cause, and nothing else."""

import gzip
import warnings
from contextlib import suppress

import numpy as np
import pytest

import vsgpy as vsg
from tests.osgb import writers as w
from tests.osgb.inspection import pages_of
from tests.osgb.test_format import varied_scene
from vsgpy.io.osgb import stream
from vsgpy.scene import summarize


@pytest.fixture(
    scope="module",
    params=[(91, "IncludeFile"), (161, "IncludeData"), (130, "IncludeFile Compressor=zlib")],
    ids=["old", "new", "zlib"],
)
def sound_bytes(request, tmp_path_factory):
    (version, options), folder = request.param, tmp_path_factory.mktemp("sound")
    return w.convert(
        folder / "a.osgb", varied_scene(folder), version, f"WriteImageHint={options}"
    ).read_bytes()


def test_a_file_cut_anywhere_is_refused(tmp_path, sound_bytes):
    lengths = np.random.default_rng(1).integers(40, len(sound_bytes), 150).tolist()
    for length in [*range(1, 40), *lengths, len(sound_bytes) - 1]:
        (tmp_path / "a.osgb").write_bytes(sound_bytes[:length])
        with pytest.raises(vsg.LoadError, match=r"a\.osgb: .*cut short"):
            vsg.load(tmp_path / "a.osgb")


def test_a_corrupt_file_loads_or_is_refused_as_a_tile_and_as_a_survey(tmp_path, sound_bytes):
    random, refused = np.random.default_rng(2), 0
    for _ in range(250):
        data = np.frombuffer(sound_bytes, np.uint8).copy()
        start = random.integers(8, len(data))
        data[start : start + random.choice([1, 1, 4])] = random.choice([0, 1, 127, 255, random.integers(256)])
        (tmp_path / "a.osgb").write_bytes(data.tobytes())
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", vsg.LoadWarning)
            try:
                summarize(vsg.load(tmp_path / "a.osgb"))
            except vsg.LoadError as error:
                assert "a.osgb" in str(error)
                refused += 1
            with suppress(vsg.LoadError):
                for page in pages_of(vsg.load(tmp_path)):
                    page()
    assert refused > 25


def self_holding(writer):
    return writer.file(writer.group([w.string("osg::Group") + w.numbers(99)], identity=99))


def doubling(writer):
    node = writer.group([], identity=100)
    for identity in range(100, 140):
        node = writer.group([node, w.string("osg::Group") + w.numbers(identity)], identity=identity + 1)
    return writer.file(node)


@pytest.mark.parametrize(
    ("bytes_of", "cause"),
    [
        (lambda writer: b"#Ascii Scene\n", "not an OSGB file"),
        (lambda writer: bytes.fromhex("6c910ea11afb4545") + bytes(40), "big-endian"),
        (lambda writer: writer.file(writer.tile(), 79), "version is 79, and only 80 to 161"),
        (lambda writer: writer.file(writer.tile(), 162), "version is 162"),
        (lambda writer: writer.file(writer.tile(), compressor="lz4"), 'compressor "lz4"'),
        (lambda writer: writer.file(b"not gzip", compressor="zlib"), "compressed data is damaged"),
        (lambda writer: writer.file(w.string("NULL")), "root is not a node"),
        (lambda writer: writer.file(writer.tile(indices=[0, 1, 4])), "an index is 4"),
        (self_holding, "under itself"),
        (doubling, "more than 1,048,576 nodes"),
    ],
)
def test_the_cause_is_named(tmp_path, bytes_of, cause):
    (tmp_path / "a.osgb").write_bytes(bytes_of(w.OldFile()))
    with pytest.raises(vsg.LoadError, match=cause):
        vsg.load(tmp_path / "a.osgb")


def test_inflating_has_a_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "MOST_INFLATED", 2**20)
    (tmp_path / "a.osgb").write_bytes(w.OldFile().file(gzip.compress(bytes(2**21)), compressor="zlib"))
    with pytest.raises(vsg.LoadError, match="inflates to more than 1 MiB"):
        vsg.load(tmp_path / "a.osgb")

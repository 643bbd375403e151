import io
import os
import resource
import struct
import zipfile

import numpy as np
import pytest
from oracle import DTYPES, assert_same, each, sample

import trine as tr

SAVERS = ["savez", "savez_compressed"]
ARRAYS = {dtype: sample((3, 4), dtype) for dtype in DTYPES} | {
    "empty": np.ones((0, 2)),
    "scalar": np.array(7),
    "größe/with.dots": np.arange(3),
    "several pieces": sample(1_200_001, "int64"),
    "zeros": np.zeros(3_000_000, "uint8"),  # as compressible as anything can be
}


def npy(x, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, x, version)
    return stream.getvalue()


def archive(members, method=zipfile.ZIP_STORED):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as opened:
        for name, contents in members.items():
            opened.writestr(name, contents)
    return bytearray(stream.getvalue())


@pytest.fixture
def load(tmp_path):
    def load(contents):
        (tmp_path / "a.npz").write_bytes(contents)
        return tr.load(tmp_path / "a.npz")

    return load


@each("saver", SAVERS)
def test_numpys_archives(tmp_path, saver):
    getattr(np, saver)(tmp_path / "a.npz", **ARRAYS)
    with tr.load(tmp_path / "a.npz") as loaded:
        assert loaded.files == list(ARRAYS)
        for name, x in ARRAYS.items():
            assert_same(loaded[name], x)
    with pytest.raises(ValueError, match="closed"):
        loaded["empty"]


@each("saver", SAVERS)
def test_numpy_reads_ours(tmp_path, saver):
    named = {name: tr.asarray(x) for name, x in ARRAYS.items()}
    getattr(tr, saver)(tmp_path / "a", named["int16"].T[::-1], [1.5], **named)
    assert zipfile.ZipFile(tmp_path / "a.npz").testzip() is None
    expected = ARRAYS | {"arr_0": ARRAYS["int16"].T[::-1], "arr_1": np.array([1.5])}
    theirs, ours = np.load(tmp_path / "a.npz"), tr.load(tmp_path / "a.npz")
    assert theirs.files == ours.files == list(expected)
    for name, x in expected.items():
        np.testing.assert_array_equal(theirs[name], x, strict=True)
        assert_same(ours[name], x)
    is_smaller = (tmp_path / "a.npz").stat().st_size < ARRAYS["several pieces"].nbytes + 100_000
    assert is_smaller == (saver == "savez_compressed")


def test_numpys_spellings(tmp_path):
    tr.savez(tmp_path / "a.npz", x=[1], allow_pickle=False)
    assert np.load(tmp_path / "a.npz").files == ["x"]
    assert tr.load(tmp_path / "a.npz")["x.npy"].tolist() == [1]


def test_a_damaged_name_does_not_give_another_array(load):
    whole = archive({"a.npy": npy(np.ones(1)), "b.npy": npy(np.zeros(1))})
    whole[whole.rindex(b"b.npy")] = ord("a")
    with pytest.raises(tr.FileError, match="damaged in a member's name"):
        load(whole)["a"]


def test_an_empty_archive(tmp_path):
    tr.savez(tmp_path / "a.npz")
    assert np.load(tmp_path / "a.npz").files == tr.load(tmp_path / "a.npz").files == []


def test_versions_byte_orders_and_layouts(load):
    x = sample((3, 4), "complex64")
    members = {f"{major}.npy": npy(np.asfortranarray(x, ">c8"), (major, 0)) for major in (1, 2, 3)}
    loaded = load(archive(members | {"folder/": b""}, zipfile.ZIP_DEFLATED) + b"trailing bytes")
    assert list(loaded) == ["1", "2", "3"]
    for each_one in loaded.values():
        assert_same(each_one, x)


def test_an_unreadable_member_spares_the_others(load):
    loaded = load(
        archive({"names.npy": npy(np.array(["a"])), "notes.txt": b"hello", "x.npy": npy(np.arange(3))})
    )
    assert "names" in loaded
    with pytest.raises(tr.FileError, match=r"a.npz: names: dtype '<U1' \(strings\) is not supported"):
        loaded["names"]
    with pytest.raises(tr.FileError, match=r"notes\.txt: this is not a \.npy file"):
        loaded["notes.txt"]
    with pytest.raises(KeyError):
        loaded["y"]
    assert_same(loaded["x"], np.arange(3))


@each("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_no_damage_gives_wrong_values(load, method):
    x = np.arange(20.0)
    whole = archive({"x.npy": npy(x)}, method)
    refused = 0
    for place in range(len(whole)):
        for damaged in [whole[:place], whole[:place] + bytes([whole[place] ^ 0x10]) + whole[place + 1 :]]:
            try:
                assert_same(load(damaged)["x"], x)
            except (tr.FileError, KeyError):
                refused += 1
    assert refused > 1.5 * len(whole)


def test_limits_on_expansion(load):
    whole = archive({"x.npy": npy(np.zeros(1000))}, zipfile.ZIP_DEFLATED)
    entry = whole.index(b"PK\1\2")
    inflated = bytearray(whole)
    struct.pack_into("<I", inflated, entry + 24, 2**31)
    with pytest.raises(tr.FileError, match=r"it claims 2147483648 bytes, which its \d+ cannot hold"):
        load(inflated)["x"]

    large = archive({"x.npy": npy(np.zeros(1000))})
    entry, end = large.index(b"PK\1\2"), large.index(b"PK\5\6")
    repeated = large[:end] + large[entry:]
    struct.pack_into("<I", repeated, len(repeated) - 10, 2 * (end - entry))
    with pytest.raises(tr.FileError, match="its members claim more bytes than the archive has"):
        load(repeated)
    with pytest.raises(tr.FileError, match="compression method 14 is not supported"):
        load(large[: entry + 10] + b"\x0e" + large[entry + 11 :])["x"]


def test_a_failed_save_leaves_the_old_file(tmp_path):
    tr.savez(tmp_path / "a.npz", old=[1])
    with pytest.raises(ValueError, match="the name 'arr_0' is given twice"):
        tr.savez(tmp_path / "a.npz", [2], arr_0=[3])
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    large = tr.asarray(np.zeros(100_000))
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        with pytest.raises(tr.FileError, match="File too large"):
            tr.savez(tmp_path / "a.npz", new=large)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert os.listdir(tmp_path) == ["a.npz"]
    assert np.load(tmp_path / "a.npz").files == ["old"]


def test_numpy_spellings_are_taken(tmp_path):
    tr.save(tmp_path / "one", tr.arange(3), allow_pickle=False)
    assert np.load(tmp_path / "one.npy").tolist() == [0, 1, 2]
    np.savez(tmp_path / "all", a=[1])
    with tr.load(tmp_path / "all.npz") as ours, np.load(tmp_path / "all.npz") as theirs:
        for name in "a", "a.npy", "b.npy", 0:
            assert (name in ours) == (name in theirs)

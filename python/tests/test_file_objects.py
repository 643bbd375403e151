"""Open files in place of paths, and the spellings in the headers that NumPy reads."""

import gzip
import io
import os
import string
import struct
import warnings
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from oracle import DTYPES, assert_same, each, sample
from PIL import Image

import trine as tr

X = sample((5, 7, 3), "uint8")


class Trickle(io.RawIOBase):
    """It cannot seek, and moves a few bytes at a time, as a socket may."""

    def __init__(self, contents=b""):
        self.contents = io.BytesIO(contents)

    def readinto(self, buffer):
        return self.contents.readinto(memoryview(buffer)[:7])

    def write(self, data):
        return self.contents.write(data[:7])


def saved(save, *arrays):
    file = io.BytesIO()
    save(file, *arrays)
    return file.getvalue()


def npy(header, data=b""):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + data


@each("opener", [open, gzip.open])
def test_several_arrays_in_one_file(tmp_path, opener):
    arrays = [X, np.ones((0, 2)), np.array(2j), np.arange(600_000)[::-1] // 1000]
    with opener(tmp_path / "all", "ab") as file:
        for x in arrays:
            tr.save(file, x)
    with opener(tmp_path / "all", "rb") as ours, opener(tmp_path / "all", "rb") as theirs:
        for x in arrays:
            assert_same(tr.load(ours), x)
            np.testing.assert_array_equal(np.load(theirs), x, strict=True)
        with pytest.raises(EOFError):
            tr.load(ours)


@each("saver", ["savez", "savez_compressed"])
@each("prefix", [b"", b"something else"])
def test_archives_in_file_objects(saver, prefix):
    for writer in tr, np:
        file = io.BytesIO()
        file.write(prefix)
        getattr(writer, saver)(file, X, y=np.arange(3))
        assert zipfile.ZipFile(file).testzip() is None
        for reader in tr, np:
            file.seek(len(prefix))
            with reader.load(file) as archive:
                assert_same([tr.asarray(archive["y"]), tr.asarray(archive["arr_0"])], [np.arange(3), X])
        assert not file.closed


def test_threads_share_an_archive_in_a_file_object():
    archive = tr.NpzFile(io.BytesIO(saved(np.savez, *np.arange(40_000).reshape(40, -1))))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda name: int(archive[name][0]), archive)) == list(range(0, 40_000, 1000))


def test_files_that_cannot_seek():
    for save, load in [
        (tr.save, tr.load),
        (tr.savez_compressed, lambda file: tr.load(file)["arr_0"]),
        (tr.image.write, tr.image.read),
    ]:
        file = Trickle()
        save(file, X)
        assert_same(load(Trickle(file.contents.getvalue())), X)
        reader, writer = os.pipe()
        os.write(writer, file.contents.getvalue())
        os.close(writer)
        assert_same(load(f"/dev/fd/{reader}"), X)
        os.close(reader)


def test_images_in_file_objects(tmp_path):
    with open(tmp_path / "a.JPG", "wb") as file:
        tr.image.write(file, X)
    tr.image.write(tmp_path / "b", X, format="jpeg")
    jpeg = saved(lambda file: tr.image.write(file, X, format="JPEG"))
    assert jpeg == (tmp_path / "a.JPG").read_bytes() == (tmp_path / "b").read_bytes()
    assert Image.open(io.BytesIO(jpeg)).format == "JPEG"
    png = saved(tr.image.write, X)
    np.testing.assert_array_equal(Image.open(io.BytesIO(png)), X)
    first, second, third = tr.image.read_many([io.BytesIO(png), tmp_path / "b", io.BytesIO(b"text")])
    assert_same([first, second], [X, np.asarray(tr.image.read(io.BytesIO(jpeg)))])
    assert str(third) == "read: this is neither a PNG nor a JPEG file"
    with open(tmp_path / "a.gif", "wb") as file, pytest.raises(ValueError, match="'gif' is not one of"):
        tr.image.write(file, X)


def test_bad_file_objects():
    class Failing(io.BytesIO):
        def read(self, size=-1):
            return super().read(size) if self.tell() == 0 and size > 0 else 1 / 0

        def write(self, data):
            return 1 / 0

    for use in [
        tr.load,
        tr.image.read,
        *(lambda f, w=w: w(f, X) for w in (tr.save, tr.savez, tr.image.write)),
    ]:
        with pytest.raises(ZeroDivisionError):
            use(Failing(saved(np.save, X)))
        with pytest.raises(TypeError, match="binary mode"):
            use(io.StringIO())
        with pytest.raises(TypeError, match="expected a path or a binary file, not int"):
            use(3)
    vast = npy("{'descr': '<f8', 'fortran_order': False, 'shape': (1000000000000000,)}")
    for contents in vast, saved(np.save, X)[:-1], saved(np.save, X)[:20]:
        with pytest.raises(tr.FileError, match="load: the file is truncated"):
            tr.load(io.BytesIO(contents))


def test_every_spelling_of_a_dtype_that_numpy_reads(tmp_path):
    codes = [*string.ascii_letters, "?", *(f"{kind}{size}" for kind in "biufc" for size in (1, 2, 4, 8, 16))]
    names = [name for name in np.sctypeDict if isinstance(name, str)] + ["int", "float", "complex", "", "f3"]
    read = set()
    for spelling in [order + code for order in ["", *"<>=|"] for code in codes + names]:
        header = f"{{'descr': '{spelling}', 'fortran_order': False, 'shape': (2,)}}"
        (tmp_path / "a").write_bytes(npy(header, b"\1\0" * 32))
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                want = np.load(tmp_path / "a")
        except (ValueError, TypeError):
            want = None
        if want is not None and want.dtype.name in DTYPES:
            assert_same(tr.load(tmp_path / "a"), want.astype(want.dtype.name))
            read.add(spelling)
        else:
            with pytest.raises(tr.FileError, match="is not supported"):
                tr.load(tmp_path / "a")
    assert {"<d", "float64", ">H", "?", "intc"} <= read


def test_a_header_from_python_2(tmp_path):
    (tmp_path / "a").write_bytes(
        npy("{u'descr': u'|u1', u'fortran_order': False, u'shape': (1L, 2L), }", b"\7\6")
    )
    assert tr.load(tmp_path / "a").tolist() == [[7, 6]]


def test_damage_in_the_directory_hides_no_array(tmp_path):
    whole = saved(lambda file: np.savez(file, a=[1], b=[2]))
    first, second, end = whole.index(b"PK\1\2"), whole.rindex(b"PK\1\2"), whole.index(b"PK\5\6")
    for place, value in [(first + 32, end - second), (end + 12, second - first), (second + 50, ord("/"))]:
        (tmp_path / "a.npz").write_bytes(whole[:place] + bytes([value]) + whole[place + 1 :])
        with pytest.raises(tr.FileError, match="damaged"):
            tr.load(tmp_path / "a.npz")

"""Saving changes only a file's contents, as NumPy's does, and a failure keeps the old ones."""

import contextlib
import errno
import io
import json
import os
import pickle
import resource
import stat
import struct
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import trine as tr

X = np.arange(12, dtype="uint8").reshape(3, 4)
NOBODY = 65534
WRITERS = {
    "save": (".npy", tr.save, np.load),
    "savez": (".npz", tr.savez, lambda file: np.load(file)["arr_0"]),
    "savez_compressed": (".npz", tr.savez_compressed, lambda file: np.load(file)["arr_0"]),
    "write": (".png", tr.image.write, lambda file: np.asarray(Image.open(file))),
}
is_root = os.geteuid() == 0


class Target:
    def __init__(self, folder, writer):
        self.suffix, self.save, self.load = WRITERS[writer]
        self.folder, self.path = folder, folder / f"a{self.suffix}"

    def assert_saved(self, contents):
        np.testing.assert_array_equal(self.load(io.BytesIO(contents)), X, strict=True)


@pytest.fixture(params=WRITERS)
def target(request):
    # Other users cannot enter pytest's own folders.
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        yield Target(Path(folder), request.param)


@contextlib.contextmanager
def as_a_plain_user():
    tr.asarray(X).tolist()  # The backend is loaded first, from wherever it is.
    tr.image.write(io.BytesIO(), X)
    if is_root:
        os.seteuid(NOBODY)
    try:
        yield
    finally:
        os.seteuid(os.getuid())


def acl_granting(user):
    entries = [(1, 6, -1), (2, 6, user), (4, 0, -1), (0x10, 6, -1), (0x20, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def set_attribute(path, name, value):
    try:
        os.setxattr(path, name, value)
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        pytest.skip("the file system has no such attributes")


def metadata(path):
    status = path.stat()
    return status.st_uid, status.st_gid, status.st_mode, {n: os.getxattr(path, n) for n in os.listxattr(path)}


def test_owner_mode_and_attributes_stay(target):
    target.path.write_bytes(b"old")
    if is_root:
        os.chown(target.path, 1234, 4321)
    set_attribute(target.path, "system.posix_acl_access", acl_granting(77))
    set_attribute(target.path, "user.origin", b"run 7")
    before = metadata(target.path)
    with target.path.open("rb") as reader:
        target.save(target.path, X)
        assert reader.read() == b"old"  # and never half of each
    assert metadata(target.path) == before
    target.assert_saved(target.path.read_bytes())


def test_only_a_new_file_takes_its_folders_acl(target):
    target.path.write_bytes(b"old")
    set_attribute(target.folder, "system.posix_acl_default", acl_granting(77))
    before = metadata(target.path)
    target.save(target.path, X)
    assert metadata(target.path) == before
    target.save(target.path.with_stem("ours"), X)
    np.save(target.folder / "theirs.npy", X)
    assert metadata(target.path.with_stem("ours")) == metadata(target.folder / "theirs.npy")


@pytest.mark.parametrize("old", [b"", b"old", b"old" * 1000])
def test_hard_links_stay(target, old):
    target.path.write_bytes(old)
    os.link(target.path, target.folder / "other")
    target.save(target.path, X)
    target.save(target.path.with_stem("new"), X)
    assert (target.folder / "other").read_bytes() == target.path.with_stem("new").read_bytes()
    assert len(os.listdir(target.folder)) == 3


def test_links_to_a_file_not_yet_made_stay(target):
    (target.folder / "inner").mkdir()
    target.path.symlink_to("inner/link")
    (target.folder / "inner/link").symlink_to("data")
    for _ in range(2):
        target.save(target.path, X)
        assert target.path.is_symlink()
        target.assert_saved((target.folder / "inner/data").read_bytes())


def test_a_file_that_is_open_for_writing_gets_the_data(target):
    with tempfile.NamedTemporaryFile(suffix=target.suffix) as file:
        os.pwrite(file.fileno(), b"old", 0)
        target.save(file.name, X)
        target.assert_saved(file.read())


def test_an_empty_file_that_its_maker_holds_gets_the_data(target):
    target.path.touch()
    with target.path.open("rb") as held:
        target.save(target.path, X)
        target.assert_saved(held.read())


def test_pipes_and_devices(target):
    os.mkfifo(target.path)
    reader = os.open(target.path, os.O_RDONLY | os.O_NONBLOCK)
    target.save(target.path, X)
    target.assert_saved(os.read(reader, 10_000))
    os.close(reader)
    assert stat.S_ISFIFO(target.path.stat().st_mode)
    terminal, device = os.openpty()
    target.path.with_stem("device").symlink_to(os.ttyname(device))
    target.save(target.path.with_stem("device"), X)
    assert os.read(terminal, 2) in {b"\x93N", b"PK", b"\x89P"}
    os.close(terminal)
    os.close(device)


@pytest.mark.parametrize("folder_mode", [0o555, 0o777, 0o1777], ids=oct)
def test_a_writable_file_of_someone_else(target, folder_mode):
    target.path.write_bytes(b"old")
    target.path.chmod(0o666)
    target.folder.chmod(folder_mode)
    before = metadata(target.path)
    with as_a_plain_user():
        target.save(target.path, X)
    assert metadata(target.path) == before
    assert os.listdir(target.folder) == [target.path.name]
    target.assert_saved(target.path.read_bytes())


def test_a_read_only_file_is_refused(target):
    target.path.write_bytes(b"old")
    target.path.chmod(0o444)
    with as_a_plain_user(), pytest.raises(PermissionError):
        target.save(target.path, X)
    assert target.path.read_bytes() == b"old"


@pytest.mark.parametrize("folder_mode", [0o555, 0o777], ids=oct)
def test_a_failed_save_in_place_keeps_the_old_data(target, folder_mode):
    target.path.write_bytes(b"old")
    target.path.chmod(0o666)
    os.link(target.path, target.folder / "other")
    target.folder.chmod(folder_mode)
    noise = tr.asarray(np.random.default_rng(0).integers(0, 256, (200, 200), "uint8"))
    tr.finish_compiling()  # The limit holds for every file of the process.
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with as_a_plain_user():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
        try:
            with pytest.raises(tr.FileError) as raised:
                target.save(target.path, noise)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert raised.value.errno == errno.EFBIG
    assert [path.read_bytes() for path in target.folder.iterdir()] == [b"old", b"old"]


def test_threads_that_save_at_one_path_never_mix_their_data(tmp_path):
    def save_and_load(number):
        tr.save(tmp_path / "a.npy", np.full(10_000 + number, number))
        loaded = np.asarray(tr.load(tmp_path / "a.npy"))
        return (loaded == len(loaded) - 10_000).all()

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(save_and_load, range(1000)))


def test_the_profiles_trace_is_saved_alike(tmp_path):
    (tmp_path / "data").write_bytes(b"old")
    (tmp_path / "data").chmod(0o600)
    (tmp_path / "trace.json").symlink_to("data")
    variables = os.environ | {"TRINE_PROFILE": str(tmp_path / "trace.json"), "TRINE_BACKEND": "serial"}
    program = "import trine; print(trine.ones(2).sum())"
    subprocess.run([sys.executable, "-c", program], env=variables, check=True, capture_output=True)
    assert json.loads((tmp_path / "data").read_text())
    assert stat.S_IMODE((tmp_path / "data").stat().st_mode) == 0o600


def raised_by(action, *arguments):
    with pytest.raises(OSError) as raised:
        action(*arguments)
    return raised.value


def bad_paths(folder, suffix):
    (folder / "file").touch()
    (folder / f"folder{suffix}").mkdir()
    (folder / f"loop{suffix}").symlink_to(f"loop{suffix}")
    return [
        str(folder / f"{name}{suffix}") for name in ["missing/\udcff", "file/a", "folder", "loop", "a" * 300]
    ]


def assert_like(ours, theirs):
    for error in ours, pickle.loads(pickle.dumps(ours)):
        assert isinstance(error, tr.FileError)
        assert isinstance(error, type(theirs))
        assert (error.errno, error.strerror, error.filename) == (
            theirs.errno,
            theirs.strerror,
            theirs.filename,
        )
        assert theirs.strerror in str(error)


def test_errors_of_writers_are_pythons(target):
    for path in bad_paths(target.folder, target.suffix):
        assert_like(raised_by(target.save, path, X), raised_by(open, path, "wb"))


def test_errors_of_readers_are_pythons(tmp_path):
    for path in bad_paths(tmp_path, ""):
        errors = [raised_by(read, path) for read in (tr.load, tr.NpzFile, tr.image.read)]
        for error in errors + tr.image.read_many([path]):
            assert_like(error, raised_by(open, path, "rb"))


def test_a_malformed_file_has_a_name_but_no_errno(tmp_path):
    (tmp_path / "a").write_bytes(b"text")
    for read in tr.load, tr.NpzFile, tr.image.read:
        error = raised_by(read, tmp_path / "a")
        assert (type(error), error.errno, error.filename) == (tr.FileError, None, str(tmp_path / "a"))

"""What is odd but loses no pixel is read, as by Pillow. Damage that changes the result is refused."""

import io
import struct
import zlib

import numpy as np
import pytest
from oracle import assert_same, each
from PIL import Image
from real_data import photographs

import trine as tr


@pytest.fixture
def read(tmp_path):
    def read(contents):
        (tmp_path / "image").write_bytes(contents)
        return tr.image.read(tmp_path / "image")

    return read


def jpeg(mode="RGB", **options):
    file = io.BytesIO()
    Image.fromarray(photographs()[0, 100:196, 200:328]).convert(mode).save(file, "JPEG", **options)
    return file.getvalue()


def by_pillow(contents, mode=None):
    return np.asarray(Image.open(io.BytesIO(contents)).convert(mode))


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(*chunks, colour=3):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 2, 1, 8, colour, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + b"".join(chunks) + chunk(b"IEND", b"")


def flipped(contents, place, bit=1):
    return contents[:place] + bytes([contents[place] ^ bit]) + contents[place + 1 :]


PALETTE = chunk(b"PLTE", bytes(range(10, 16)))
ALPHAS = chunk(b"tRNS", b"\x20\x40")
DATA = chunk(b"IDAT", zlib.compress(b"\0\0\1"))
TURNED = b"II*\0" + struct.pack("<IHHHIII", 8, 1, 0x112, 3, 1, 3, 0)


@each("mode", ["RGB", "L"])
@each(
    "options", [{}, {"restart_marker_rows": 1}, {"optimize": True, "subsampling": 1}, {"progressive": True}]
)
def test_stray_bytes_before_a_marker(read, mode, options):
    plain = jpeg(mode, **options)
    want = np.asarray(read(plain))
    places = [
        plain.index(marker)
        for marker in (b"\xff\xdb", b"\xff\xda", b"\xff\xd1", b"\xff\xd9")
        if marker in plain
    ]
    for place in [*places, plain.rindex(b"\xff\xc4"), plain.rindex(b"\xff\xda")]:
        for stray in b"\x12", b"\x55\xaa" * 9, b"left over in the camera's buffer" * 9, bytes(40):
            contents = plain[:place] + stray + plain[place:]
            np.testing.assert_array_equal(by_pillow(contents), by_pillow(plain))
            assert_same(read(contents), want)


def test_a_jpeg_without_its_last_marker_or_its_tables(read):
    plain = jpeg()
    without_tables = (
        plain[: plain.index(b"\xff\xc4")] + plain[plain.index(b"\xff\xda") :]
    )  # as in Motion JPEG
    for contents in plain[:-2], plain[:-1], plain[:-2] + bytes(99), plain + b"trailer", without_tables:
        assert_same(read(contents), np.asarray(read(plain)))


@each("progressive", [False, True])
def test_a_scan_that_goes_on_after_the_image_is_damaged(read, progressive):
    plain = jpeg(progressive=progressive)
    place = plain.index(b"\xff\xc2" if progressive else b"\xff\xc0") + 7
    for width in 112, 96, 80, 64:
        with pytest.raises(tr.FileError, match="Corrupt JPEG data"):
            read(plain[:place] + struct.pack(">H", width) + plain[place + 2 :])


@each("colour", [0, 3])
def test_no_damage_to_a_png_changes_the_result(read, colour):
    parts = [PALETTE, ALPHAS] if colour == 3 else [chunk(b"tRNS", b"\0\1")]
    whole = png(*parts, chunk(b"tEXt", b"a\0b"), DATA, chunk(b"eXIf", TURNED), colour=colour)
    want = by_pillow(whole, "RGBA" if colour == 3 else "LA")[:, ::-1]
    assert_same(read(whole), want)
    harmless = []
    for place in range(len(whole)):
        for bit in 1, 0x20:
            try:
                assert_same(read(flipped(whole, place, bit)), want)
                harmless.append(place)
            except tr.FileError:
                pass
    assert whole.index(b"a\0b") in harmless


def test_a_wrong_checksum_of_the_pixels(read):
    data = zlib.compress(b"\0\0\1", 0)
    with pytest.raises(tr.FileError, match="IDAT"):
        read(png(PALETTE, chunk(b"IDAT", flipped(data[:-4], len(data) - 5)), chunk(b"IDAT", data[-4:])))


def test_odd_transparency_is_kept(read):
    want = by_pillow(png(PALETTE, ALPHAS, DATA), "RGBA")
    for chunks in [
        (ALPHAS, PALETTE, DATA),
        (PALETTE, DATA, ALPHAS),
        (PALETTE, chunk(b"tRNS", b"\x20\x40\7"), DATA),
    ]:
        np.testing.assert_array_equal(by_pillow(png(*chunks), "RGBA"), want)
        assert_same(read(png(*chunks)), want)
    with pytest.raises(tr.FileError, match="tRNS"):
        read(png(chunk(b"tRNS", b"\1"), DATA, colour=0))


def test_other_odd_pngs(read):
    plain = png(PALETTE, DATA)
    surplus = png(PALETTE, chunk(b"IDAT", zlib.compress(b"\0\0\1\0\0\0") + b"more"))
    for contents in plain[:-12], plain[:-3], plain[:-4] + bytes(4), plain + b"trailer", surplus:
        assert_same(read(contents), by_pillow(contents, "RGB"))
    assert_same(
        read(png(PALETTE, chunk(b"eXIf", b"Exif\0\0" + TURNED), DATA)), by_pillow(plain, "RGB")[:, ::-1]
    )

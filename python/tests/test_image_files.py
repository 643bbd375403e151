import io
import os
import resource
import struct
import subprocess
import sys
import zlib

import cv2
import numpy as np
import pytest
from oracle import assert_same, assert_small, assert_within, double, each, pairs, sample
from PIL import Image, ImageOps
from real_data import photograph_files, photographs

import trine as tr

# Pillow and OpenCV bring their own libjpeg. Two may differ by a level in the inverse transform, which the
# conversion to RGB can double and rounds again.
JPEG_LEVELS = 3
# Of the mean error of Pillow's file at the same quality, whose tables are the same as ours.
TIMES_PILLOWS_LOSS = 1.02

ORIENTATION = 0x112


@pytest.fixture
def photo():
    """Its sides are not multiples of a JPEG block."""
    return photographs()[0, 100:147, 200:261].copy()


@pytest.fixture
def read_bytes(tmp_path):
    """The file has no suffix, since its contents say what it is."""

    def read(contents, **options):
        (tmp_path / "image").write_bytes(contents)
        return tr.image.read(tmp_path / "image", **options)

    return read


def encoded(image, kind, **options):
    file = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(file, kind, **options)
    return file.getvalue()


def opened(contents):
    return Image.open(io.BytesIO(contents))


def assert_decoded(got, want, note=""):
    __tracebackhide__ = True
    assert_within(got, double(np.asarray(want)), JPEG_LEVELS, "uint8", note)


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(width, height, rows, depth=8, colour=0, interlaced=False):
    """For the files that neither library writes."""
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, interlaced))
    data = chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row for row in rows)))
    return b"\x89PNG\r\n\x1a\n" + header + data + chunk(b"IEND", b"")


def swap_red_and_blue(x):
    return x if x.ndim == 2 else np.ascontiguousarray(x[..., [2, 1, 0, 3][: x.shape[2]]])


# Reading


def test_photographs():
    for path, want in zip(photograph_files(), photographs(), strict=True):
        assert_decoded(tr.image.read(path), want)
        assert_decoded(tr.image.read(path), swap_red_and_blue(cv2.imread(path)))


@each("channels", [(), (2,), (3,), (4,)])
def test_png_channels(read_bytes, channels):
    for shape in [(1, 1), (13, 17)]:
        x = sample((*shape, *channels), "uint8")
        assert_same(read_bytes(encoded(x, "PNG")), x)


@each("channels", [(), (3,), (4,)])
def test_png_of_16_bits(read_bytes, channels):
    x = sample((13, 17, *channels), "uint16")
    assert_same(read_bytes(cv2.imencode(".png", swap_red_and_blue(x))[1].tobytes()), x)


def test_png_of_narrow_greys(read_bytes):
    x = sample((13, 17), "bool")
    assert_same(read_bytes(encoded(x, "PNG")), x.astype("uint8") * 255)
    assert_same(read_bytes(png(3, 1, [b"\x1b"], depth=2)), np.array([[0, 85, 170]], "uint8"))
    assert_same(read_bytes(png(3, 1, [b"\x1f\x80"], depth=4)), np.array([[17, 255, 136]], "uint8"))


@each("colours", [2, 4, 16, 256])
def test_png_palettes(read_bytes, photo, colours):
    image = Image.fromarray(photo).quantize(colours)
    assert_same(read_bytes(encoded(image, "PNG")), np.asarray(image.convert("RGB")))
    for transparency in [1, bytes([200, 7])]:
        contents = encoded(image, "PNG", transparency=transparency)
        assert_same(read_bytes(contents), np.asarray(opened(contents).convert("RGBA")))


def test_a_transparent_colour_becomes_alpha(read_bytes, photo):
    alpha = np.where((photo == photo[3, 4]).all(axis=2), 0, 255).astype("uint8")
    contents = encoded(photo, "PNG", transparency=tuple(photo[3, 4].tolist()))
    assert_same(read_bytes(contents), np.dstack([photo, alpha]))
    grey = photo[..., 0]
    alpha = np.where(grey == grey[3, 4], 0, 255).astype("uint8")
    assert_same(read_bytes(encoded(grey, "PNG", transparency=int(grey[3, 4]))), np.dstack([grey, alpha]))


@each("shape", [(1, 1), (2, 3), (13, 17)])
def test_interlaced_png(read_bytes, shape):
    x = sample((*shape, 3), "uint8")
    passes = [x[::8, ::8], x[::8, 4::8], x[4::8, ::4], x[::4, 2::4], x[2::4, ::2], x[::2, 1::2], x[1::2]]
    rows = [row.tobytes() for part in passes if part.size for row in part]
    contents = png(shape[1], shape[0], rows, colour=2, interlaced=True)
    np.testing.assert_array_equal(opened(contents), x)
    assert_same(read_bytes(contents), x)


@each("progressive", [False, True])
@each("mode", ["L", "RGB", "CMYK"])
def test_jpeg(read_bytes, photo, mode, progressive):
    inks = Image.frombytes("CMYK", (61, 47), np.dstack([255 - photo, photo[::-1, :, 0] // 2]).tobytes())
    image = inks if mode == "CMYK" else Image.fromarray(photo).convert(mode)
    for subsampling in [0, 1, 2] if mode == "RGB" else [0]:
        contents = encoded(image, "JPEG", progressive=progressive, subsampling=subsampling)
        assert_decoded(read_bytes(contents), opened(contents).convert("L" if mode == "L" else "RGB"))


def test_jpeg_by_opencv_with_restart_markers(read_bytes, photo):
    contents = cv2.imencode(".jpg", photo, [cv2.IMWRITE_JPEG_RST_INTERVAL, 2])[1]
    assert_decoded(
        read_bytes(contents.tobytes()), swap_red_and_blue(cv2.imdecode(contents, cv2.IMREAD_COLOR))
    )


@each("kind", ["PNG", "JPEG"])
def test_what_follows_the_image_is_ignored(read_bytes, photo, kind):
    contents = encoded(photo, kind)
    assert_decoded(read_bytes(contents + b"a trailer" * 9), opened(contents))


@each("orientation", range(1, 9))
@each("kind", ["PNG", "JPEG"])
def test_orientations(read_bytes, photo, kind, orientation):
    for order, x in [("<", photo), (">", photo[..., 0])]:
        exif = Image.Exif()
        exif.endian = order
        exif[0x10F] = "an earlier entry"
        exif[ORIENTATION] = orientation
        contents = encoded(x, kind, exif=exif.tobytes())
        assert_decoded(read_bytes(contents), ImageOps.exif_transpose(opened(contents)))
        assert_decoded(read_bytes(contents, upright=False), opened(contents))


@each(
    "exif",
    [
        b"",
        b"II*\0",
        b"II*\0\xff\xff\xff\xff",
        b"II*\0\x08\0\0\0\xff\xff\x12\x01",
        b"II*\0" + struct.pack("<IHHHII", 8, 1, ORIENTATION, 3, 1, 9),
    ],
)
def test_damaged_exif_leaves_the_image_as_it_is(read_bytes, photo, exif):
    contents = encoded(photo, "JPEG", exif=b"Exif\0\0" + exif)
    assert_decoded(read_bytes(contents), opened(encoded(photo, "JPEG")))


def test_paths_and_devices(tmp_path, photo):
    path = tmp_path / "φωτό 1.png"
    tr.image.write(os.fsencode(path), photo)
    for given in [path, str(path), os.fsencode(path)]:
        assert_same(tr.image.read(given), photo)
    assert tr.image.read(path).device == tr.image.read_many([path])[0].device == tr.zeros(1).device
    assert tr.image.read(path, device="serial").device == tr.Device("serial")
    assert tr.image.read_many([path], device="serial")[0].device == tr.Device("serial")


# Bad files


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("PNG", {}, "PNG: the file is truncated"),
        ("JPEG", {}, "JPEG: Premature end"),
        ("JPEG", {"progressive": True}, "JPEG: Premature end"),
    ],
)
def test_truncated_files(read_bytes, photo, kind, options, message):
    contents = encoded(photo, kind, **options)
    # Only a progressive file needs its last marker, to show that no scan is missing.
    unneeded = 12 if kind == "PNG" else 0 if options else 2
    longest = len(contents) - unneeded - 1
    for length in [*range(3, longest, 97), longest - 1, longest]:
        with pytest.raises(tr.FileError, match=f"read: .*image: {message}"):
            read_bytes(contents[:length])


def test_corrupt_png(read_bytes, photo):
    contents = encoded(photo, "PNG")
    for place in range(3, len(contents), 101):
        with pytest.raises(tr.FileError, match=r"read: .*image: PNG: \w"):
            read_bytes(contents[:place] + bytes([contents[place] ^ 4]) + contents[place + 1 :])
    for rows in [[b"abc"], [b"abc", b"d"]]:
        with pytest.raises(tr.FileError, match="PNG: Not enough image data"):
            read_bytes(png(3, 2, rows))
    with pytest.raises(tr.FileError, match="PNG: Invalid IHDR data"):
        read_bytes(png(0, 2, []))


def test_corrupt_jpeg(read_bytes, photo):
    contents = encoded(photo, "JPEG")
    with pytest.raises(tr.FileError, match=r"read: .*image: JPEG: Corrupt JPEG data"):
        read_bytes(contents[:-400] + contents[-2:])
    # JPEG has no checksum, so a changed byte may go unnoticed, but must do no worse.
    refused = 0
    for place in range(3, len(contents), 7):
        try:
            image = read_bytes(contents[:place] + bytes([contents[place] ^ 0x81]) + contents[place + 1 :])
            assert image.dtype == np.uint8
        except tr.FileError:
            refused += 1
    assert refused > 0


def test_what_is_no_image(read_bytes, photo, tmp_path):
    with pytest.raises(tr.FileError, match=r"read: .*image: the file is empty"):
        read_bytes(b"")
    for contents in [b"\xff", b"some text", encoded(photo, "BMP")]:
        with pytest.raises(tr.FileError, match="this is neither a PNG nor a JPEG file"):
            read_bytes(contents)
    with pytest.raises(FileNotFoundError, match=r"missing\.png"):
        tr.image.read(tmp_path / "missing.png")
    with pytest.raises(tr.FileError, match="this is not a regular file"):
        tr.image.read(tmp_path)


@each("kind", ["PNG", "JPEG"])
def test_the_pixel_limit(read_bytes, photo, kind):
    contents = encoded(photo, kind)
    assert read_bytes(contents, max_pixels=61 * 47).shape == photo.shape
    with pytest.raises(
        tr.FileError, match=r"its header claims 61x47 pixels, over the limit of 2866 \(max_pixels\)"
    ):
        read_bytes(contents, max_pixels=61 * 47 - 1)


def test_a_huge_header_is_refused_before_allocating(read_bytes, photo):
    jpeg = bytearray(encoded(photo, "JPEG", progressive=True))
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc2") + 5, 65_000, 65_000)
    claims = {side: png(side, side, [b""], depth=16, colour=6) for side in [16_385, 65_536, 2**31 - 1]}
    for side, contents in {**claims, 65_000: jpeg}.items():
        with pytest.raises(tr.FileError, match=f"claims {side}x{side} pixels, over the limit of {2**28}"):
            read_bytes(contents)


def test_compressed_text_is_not_inflated(tmp_path):
    plain = png(1, 1, [b"\7"])
    text = chunk(b"zTXt", b"note\0\0" + zlib.compress(b"a" * 7_000_000))
    (tmp_path / "a.png").write_bytes(plain[:33] + text * 100 + plain[33:])
    program = """import resource, sys, trine
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
before = peak()
print(trine.image.read(sys.argv[1], device="serial").item(), peak() - before)"""
    pixel, kibibytes = subprocess.check_output([sys.executable, "-c", program, tmp_path / "a.png"]).split()
    assert int(pixel) == 7
    assert int(kibibytes) < 100_000  # The text is seven times that.


def test_zeros_before_the_end_of_a_jpeg_are_padding(read_bytes, photo):
    plain = encoded(Image.fromarray(photo), "JPEG")
    assert_decoded(read_bytes(plain[:-2] + bytes(32) + plain[-2:]), np.asarray(opened(plain)))


def test_no_kind_of_bad_file_stops_the_others(tmp_path):
    (tmp_path / "vast.png").write_bytes(png(2**28, 1, [], depth=16, colour=6))
    (tmp_path / "good.png").write_bytes(png(1, 1, [b"\7"]))
    vast, unnamable, good = tr.image.read_many([tmp_path / "vast.png", "a\0b", tmp_path / "good.png"])
    assert "vast.png: PNG: the file is truncated" in str(vast)
    assert "null byte" in str(unnamable)
    assert good.item() == 7


def test_read_many_reports_bad_files_and_does_the_rest(tmp_path, photo):
    images = [sample((3 + number, 5, 3), "uint8") for number in range(40)]
    paths = [tmp_path / f"{number}.png" for number in range(40)]
    for path, x in zip(paths, images, strict=True):
        path.write_bytes(encoded(x, "PNG"))
    paths[0].write_bytes(b"")
    paths[7].write_bytes(paths[7].read_bytes()[:-30])
    paths[8].unlink()
    paths[20].write_bytes(encoded(photo, "JPEG"))
    paths[39].write_bytes(b"text")
    reasons = {0: "is empty", 7: "truncated", 8: "No such file", 20: "over the limit of 1000", 39: "neither"}
    results = tr.image.read_many(iter(paths), max_pixels=1000)
    for number, (result, x) in enumerate(zip(results, images, strict=True)):
        if number in reasons:
            assert isinstance(result, tr.FileError)
            assert str(paths[number]) in str(result)
            assert reasons[number] in str(result)
        else:
            assert_same(result, x)


def test_read_many_arguments(tmp_path, photo):
    assert tr.image.read_many([]) == []
    exif = Image.Exif()
    exif[ORIENTATION] = 6
    path = tmp_path / "turned.png"
    path.write_bytes(encoded(photo, "PNG", exif=exif.tobytes()))
    assert_same(tr.image.read_many([path, path]), [np.rot90(photo, -1)] * 2)
    assert_same(tr.image.read_many([path], upright=False), [photo])
    with pytest.raises(TypeError, match="read_many: expected several paths, not one"):
        tr.image.read_many(str(path))


# Writing


@each("progressive", [False, True])
@each("dtype", ["uint8", "uint16"])
@each("channels", [1, 2, 3, 4])
def test_writing_png(tmp_path, channels, dtype, progressive):
    path, x = tmp_path / "image.png", sample((13, 17, channels), dtype)
    tr.image.write(path, x, progressive=progressive)
    x = x[..., 0] if channels == 1 else x
    assert_same(tr.image.read(path), x)
    # OpenCV repeats a grey that has alpha.
    want = x[..., [0, 0, 0, 1]] if channels == 2 else swap_red_and_blue(x)
    np.testing.assert_array_equal(cv2.imread(str(path), cv2.IMREAD_UNCHANGED), want, strict=True)
    image = opened(path.read_bytes())
    assert bool(image.info.get("interlace")) == progressive
    if dtype == "uint8":
        np.testing.assert_array_equal(image, x, strict=True)


@each("progressive", [False, True])
@each("quality", [1, 50, 95, 100])
def test_writing_jpeg(tmp_path, quality, progressive):
    path = tmp_path / "image.JPEG"
    for x in [photographs()[0], photographs()[1, :99, :77, 0]]:
        tr.image.write(path, x, quality=quality, progressive=progressive)
        ours, theirs = opened(path.read_bytes()), opened(encoded(x, "JPEG", quality=quality))
        assert (ours.format, ours.mode, ours.quantization) == ("JPEG", theirs.mode, theirs.quantization)
        assert bool(ours.info.get("progressive")) == progressive
        losses = [np.abs(np.asarray(image) - double(x)).mean() for image in (ours, theirs)]
        assert_small(losses[0], TIMES_PILLOWS_LOSS * losses[1])
        assert_decoded(tr.image.read(path), swap_red_and_blue(cv2.imread(str(path), cv2.IMREAD_UNCHANGED)))


def test_writing_views(tmp_path):
    for x, a, note in pairs(sample((13, 17, 3), "uint8")):
        tr.image.write(tmp_path / "image.png", a)
        np.testing.assert_array_equal(opened((tmp_path / "image.png").read_bytes()), x, note)


@pytest.mark.parametrize(
    ("name", "shape", "dtype", "options", "error", "message"),
    [
        ("a.gif", (2, 2), "uint8", {}, ValueError, "the name must end in .png, .jpg or .jpeg"),
        ("png", (2, 2), "uint8", {}, ValueError, "the name must end in"),
        ("a.png", (4,), "uint8", {}, tr.ShapeError, r"an image is .*, not \(4,\)"),
        ("a.png", (0, 2), "uint8", {}, tr.ShapeError, "none of them 0"),
        ("a.png", (1, 2, 2, 3), "uint8", {}, tr.ShapeError, r"shape \(1, 2, 2, 3\) is not that of one image"),
        ("a.png", (2, 2, 5), "uint8", {}, tr.ShapeError, "PNG holds 1 to 4 channels, not 5"),
        ("a.jpg", (2, 2, 4), "uint8", {}, tr.ShapeError, "JPEG holds 1 or 3 channels, not 4"),
        ("a.png", (2, 2), "float32", {}, TypeError, "PNG holds uint8 or uint16, not float32"),
        ("a.jpg", (2, 2), "uint16", {}, TypeError, "JPEG holds uint8, not uint16"),
        ("a.jpg", (2, 2), "uint8", {"quality": 0}, ValueError, "the quality must be from 1 to 100, not 0"),
        (
            "a.jpg",
            (2, 2),
            "uint8",
            {"quality": 101},
            ValueError,
            "the quality must be from 1 to 100, not 101",
        ),
        ("a.jpg", (1, 70_000), "uint8", {}, tr.FileError, "JPEG: Maximum supported image dimension"),
    ],
)
def test_a_refused_write_leaves_the_old_file(tmp_path, name, shape, dtype, options, error, message):
    (tmp_path / name).write_bytes(b"old")
    with pytest.raises(error, match=f"write: .*{message}"):
        tr.image.write(tmp_path / name, np.zeros(shape, dtype), **options)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {name: b"old"}


@each("name", ["a.png", "a.jpg"])
def test_a_write_that_fails_midway_leaves_the_old_file(tmp_path, name):
    (tmp_path / name).write_bytes(b"old")
    x = tr.asarray(sample((600, 600, 3), "uint8"))
    tr.finish_compiling()  # The limit holds for every file of the process.
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(tr.FileError, match=f"write: .*{name}: File too large"):
            tr.image.write(tmp_path / name, x)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {name: b"old"}


def test_writing_where_no_file_can_be(tmp_path, photo):
    with pytest.raises(tr.FileError, match=r"write: .*a\.png: No such file or directory"):
        tr.image.write(tmp_path / "missing" / "a.png", photo)
    (tmp_path / "folder.png").mkdir()
    with pytest.raises(tr.FileError, match="Is a directory"):
        tr.image.write(tmp_path / "folder.png", photo)

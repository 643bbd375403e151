#include <cerrno>
#include <sstream>
#include <system_error>

#include <trine/trine.h>
#include <unistd.h>

#include "support/files.hpp"
#include "tests/helpers.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("files");

using support::read_or_empty;

std::string npy_with_header(const std::string& header, const std::string& data = "") {
  return std::string("\x93NUMPY\1") + '\0' + static_cast<char>(header.size()) + '\0' + header + data;
}

TEST_CASE("every dtype loads from NumPy's file, and saves to the same bytes") {
  const TemporaryDirectory directory;
  for (const DType dtype : all_dtypes) {
    const std::string original = data_file(std::string(name(dtype)));
    const Array x = load(original);
    CHECK_ARRAY(x, dtype, {2, 3}, dtype == bool_ ? Values{0, 1, 1, 1, 1, 1} : Values{0, 1, 2, 3, 4, 5});
    save(directory.path() + "/copy.npy", x);
    CHECK(read_or_empty(directory.path() + "/copy.npy") == read_or_empty(original));
  }
}

TEST_CASE("byte orders, layouts, shapes and versions") {
  CHECK_ARRAY(load(data_file("big_endian")) + 1, int32, {2, 259});
  CHECK_ARRAY(load(data_file("big_endian_complex")), complex64, {Exact(1.5, -2)});
  CHECK_ARRAY(load(data_file("fortran")), int64, {2, 3}, {1, 2, 3, 4, 5, 6});
  CHECK_ARRAY(load(data_file("scalar")), int64, {}, {7});
  CHECK_ARRAY(load(data_file("empty")), float64, {0, 2}, {});
  CHECK_ARRAY(load(data_file("version2")), float64, {1.5, 2});
  CHECK_ARRAY(load(data_file("version3")), float64, {1.5, 2});
  const TemporaryDirectory directory;
  const std::string loose =
      npy_with_header("{\"shape\":( 1L,2L ),\n'fortran_order':False,\"descr\":'u1'}", "\7\11");
  CHECK_ARRAY(load(directory.write("loose.npy", loose)), uint8, {1, 2}, {7, 9});
}

TEST_CASE("views and large arrays survive the round trip") {
  const TemporaryDirectory directory;
  const std::string path = directory.path() + "/x.npy";
  for (const Array& x :
       {transpose(reshape(arange(700'000), {1000, 700})), full({}, 2.5), zeros({3, 0}, int8)}) {
    save(path, x);
    CHECK_ARRAY(load(path), x);
  }
}

TEST_CASE("a dtype that is not supported is refused by name") {
  CHECK_ERROR(load(data_file("extended")), FileError, "dtype '<f16' (extended precision) is not supported");
  CHECK_ERROR(load(data_file("objects")), FileError, "Python objects");
  CHECK_ERROR(load(data_file("structured")), FileError, "structured dtypes");
}

TEST_CASE("a file cut at any length is refused") {
  const TemporaryDirectory directory;
  const std::string whole = read_or_empty(data_file("int16"));
  REQUIRE_EQ(whole.size(), 140);
  for (std::size_t length = 0; length < whole.size(); ++length) {
    CHECK_ERROR(load(directory.write("cut.npy", whole.substr(0, length))), FileError,
                "cut.npy: the file is truncated");
  }
  CHECK_EQ(load(directory.write("cut.npy", whole)).size(), 6);
}

TEST_CASE("malformed files are refused before anything is allocated") {
  const TemporaryDirectory directory;
  const auto load_text = [&](const std::string& text) { return load(directory.write("bad.npy", text)); };
  const auto load_shape = [&](const std::string& shape) {
    return load_text(npy_with_header("{'descr': '<f8', 'fortran_order': False, 'shape': " + shape + "}"));
  };
  const Cost cost = cost_of([&] {
    CHECK_ERROR(load_shape("(1000000000,)"), FileError, "needs 8000000000 bytes, and 0 are there");
    CHECK_ERROR(load_shape("(4294967296, 4294967296)"), FileError, "overflows");
    CHECK_ERROR(load_shape("(99999999999999999999,)"), FileError, "overflows");
    CHECK_ERROR(load_shape("(-1,)"), FileError, "expected an extent");
    CHECK_ERROR(load_shape("(0,), 'shape': (0,)"), FileError, "repeats 'shape'");
    CHECK_ERROR(load_shape("(0,), 'colour': 1"), FileError, "unknown key 'colour'");
    CHECK_ERROR(load_text(npy_with_header("{'descr': '<f8'}")), FileError, "lacks one of");
    CHECK_ERROR(load_text(npy_with_header("{'descr")), FileError, "malformed");
    CHECK_ERROR(load_text("1,2,3\n4,5,6\n"), FileError, "not a .npy file");
    CHECK_ERROR(load_text("PK\3\4 and so on"), FileError, ".npz");
    CHECK_ERROR(load_text("\x93NUMPY\4\1.."), FileError, "version 4.1");
    CHECK_ERROR(load(directory.path() + "/missing.npy"), FileError, "missing.npy: No such file");
    CHECK_ERROR(load(directory.path()), FileError, "not a regular file");
  });
  CHECK_EQ(cost.extra_bytes, 0);
}

TEST_CASE("a save that fails leaves the old file, and one that works keeps links and permissions") {
  const TemporaryDirectory directory;
  const std::string path = directory.write("kept.npy", "old");
  CHECK_ERROR(save(path, arange(2)[asarray({5})]), IndexError, "index 5");
  CHECK_ERROR(save(directory.path() + "/no/such.npy", ones(1)), FileError, "No such file");
  CHECK_EQ(read_or_empty(path), "old");
  CHECK_EQ(support::list_directory(directory.path()).size(), 1);

  const std::string link = directory.path() + "/link.npy";
  REQUIRE_EQ(symlink(path.c_str(), link.c_str()), 0);
  REQUIRE_EQ(chmod(path.c_str(), 0600), 0);
  save(link, ones(1));
  CHECK_ARRAY(load(path), float64, {1});
  CHECK_EQ(support::File::open_for_reading(path).status().st_mode & 0777U, 0600);
}

TEST_CASE("arrays print as NumPy prints them") {
  CHECK_EQ(to_string(asarray({1.5, -2.25, 100.0})), "[  1.5   -2.25 100.  ]");
  CHECK_EQ(to_string(reshape(arange(6), {2, 3}) - 2), "[[-2 -1  0]\n [ 1  2  3]]");
  CHECK_EQ(to_string(asarray({true, false})), "[ True False]");
  CHECK_EQ(to_string(reshape(arange(8), {2, 2, 2})), "[[[0 1]\n  [2 3]]\n\n [[4 5]\n  [6 7]]]");
  CHECK_EQ(to_string(arange(2000)), "[   0    1    2 ... 1997 1998 1999]");
  CHECK_EQ(to_string(reshape(arange(10'000), {100, 100})),
           "[[   0    1    2 ...   97   98   99]\n [ 100  101  102 ...  197  198  199]\n"
           " [ 200  201  202 ...  297  298  299]\n ...\n [9700 9701 9702 ... 9797 9798 9799]\n"
           " [9800 9801 9802 ... 9897 9898 9899]\n [9900 9901 9902 ... 9997 9998 9999]]");
  CHECK_EQ(to_string(asarray({0.1F, 1.0F / 3})), "[0.1        0.33333334]");
  CHECK_EQ(to_string(asarray({1e-5, 1.5})), "[1.0e-05 1.5e+00]");
  CHECK_EQ(to_string(asarray({nan, 1.5, -inf})), "[ nan  1.5 -inf]");
  CHECK_EQ(to_string(make(complex128, {Exact(1, 2), Exact(-0.5, -1.25)})), "[ 1. +2.j   -0.5-1.25j]");
  CHECK_EQ(to_string(arange(30) * 1000),
           "[    0  1000  2000  3000  4000  5000  6000  7000  8000  9000 10000 11000\n"
           " 12000 13000 14000 15000 16000 17000 18000 19000 20000 21000 22000 23000\n"
           " 24000 25000 26000 27000 28000 29000]");
  CHECK_EQ(to_string(full({}, 2.0)), "2.0");
  CHECK_EQ(to_string(full({}, 0.1, float32)), "0.1");
  CHECK_EQ(to_string(full({}, std::complex(1.0, -2.0))), "(1-2j)");
  CHECK_EQ(to_string(full({}, std::complex(0.0, -0.61))), "-0.61j");
  CHECK_EQ(to_string(full({}, 2.01337e15, float32)), "2.01337e+15");
  CHECK_EQ(to_string(zeros({0, 3})), "[]");
}

TEST_CASE("a stream gives arrays its precision and notation") {
  const auto written = [](const auto& value, int precision, std::ios::fmtflags notation = {}) {
    std::ostringstream text;
    text.setf(notation, std::ios::floatfield);
    text.precision(precision);
    text << value;
    return text.str();
  };
  const Array x = asarray({3.14159265358979, -27.182818284, 0.5});
  CHECK_EQ(written(x, 6), "[  3.14159 -27.1828    0.5    ]");
  CHECK_EQ(written(x, 2), "[  3.1 -27.    0.5]");
  CHECK_EQ(written(x, 0), "[ 3.e+00 -3.e+01  5.e-01]");
  CHECK_EQ(written(x, 17), "[  3.14159265358979 -27.182818284        0.5             ]");
  CHECK_EQ(written(x, 2, std::ios::fixed), "[  3.14 -27.18   0.50]");
  CHECK_EQ(written(x, 2, std::ios::scientific), "[ 3.14e+00 -2.72e+01  5.00e-01]");
  CHECK_EQ(written(asarray({0.00123456, 0.0}), 3), "[0.00123 0.     ]");
  CHECK_EQ(written(asarray({999.6, 10.0}), 3), "[1.e+03 1.e+01]");
  CHECK_EQ(written(asarray({1e-9, 1e9, nan}), 1, std::ios::fixed),
           "[         0.0 1000000000.0          nan]");
  CHECK_EQ(written(asarray({0.1F}), 12), "[0.1]");
  CHECK_EQ(written(make(complex128, {Exact(1, 2.126)}), 2, std::ios::fixed), "[1.00+2.13j]");
  CHECK_EQ(written(full({}, std::complex(1.0, -2.126)), 3), "(1-2.13j)");
  CHECK_EQ(written(asarray({123456, 7}), 2, std::ios::scientific), "[123456      7]");

  // A 0-d array is written as the number itself is.
  for (const double value : {2.0, -0.0, 3.14159265358979, 999999.5, 1.25e-7, 1e300, -inf, nan}) {
    for (const std::ios::fmtflags notation : {std::ios::fmtflags{}, std::ios::fixed, std::ios::scientific}) {
      for (const int precision : {-1, 0, 3, 6, 20}) {
        CHECK_EQ(written(full({}, value), precision, notation), written(value, precision, notation));
      }
    }
  }
  CHECK_EQ(written(full({}, 0.1F, float32), 12), written(0.1F, 12));
}

TEST_CASE("archives") {
  const TemporaryDirectory directory;
  const std::string path = directory.path() + "/run.npz";
  savez_compressed(path, {{"x", arange(3)}, {"y", ones(2, float32)}});
  const NpzFile archive(path);
  CHECK_EQ(archive.files(), std::vector<std::string>{"x", "y"});
  CHECK_ARRAY(archive["x"], int64, {0, 1, 2});
  CHECK_ARRAY(archive["y"], float32, {1, 1});
  CHECK_ERROR(archive["z"], FileError, "it has no array named 'z'");
}

TEST_CASE("an error has the system's reason and the path") {
  const TemporaryDirectory directory;
  const std::string missing = directory.path() + "/no/such.png";
  const auto error_of = [](const auto& action) {
    try {
      action();
    } catch (const FileError& error) {
      return error;
    }
    return FileError("none");
  };
  for (const FileError& error :
       {error_of([&] { save(missing, ones(1)); }), error_of([&] { savez(missing, {}); }),
        error_of([&] { load(missing); }), error_of([&] { NpzFile(missing).files(); }),
        error_of([&] { image::read(missing); }), error_of([&] {
          image::write(missing, ones({1, 1}, uint8));
        })}) {
    CHECK(error.code() == std::errc::no_such_file_or_directory);
    CHECK_EQ(error.path(), missing);
  }
  CHECK(image::read_many({missing})[0].error.code == std::errc::no_such_file_or_directory);

  trine_array* result = nullptr;
  for (const auto& [path, reason] :
       {std::pair(missing, ENOENT), std::pair(directory.write("text", "text"), 0)}) {
    errno = EIO;
    const trine_code code = trine_load(path.c_str(), nullptr, &result);
    const int given = errno;
    CHECK_EQ(code, TRINE_FILE_ERROR);
    CHECK_EQ(given, reason);
  }
}

TEST_CASE("streams and contents in memory") {
  std::stringstream arrays;
  save(arrays, arange(3));
  save(arrays, ones(2, float32));
  CHECK_ARRAY(load(arrays), int64, {0, 1, 2});
  CHECK_ARRAY(load(arrays), float32, {1, 1});
  CHECK_ERROR(load(arrays), FileError, "load: the file is truncated");
  CHECK_ERROR(save(arrays, ones(1)), FileError, "save: the stream cannot be written");

  std::stringstream archive;
  savez_compressed(archive, {{"x", arange(3)}});
  CHECK_ARRAY(NpzFile(archive)["x"], int64, {0, 1, 2});
  CHECK_ARRAY(image::decode(image::encode(full({1, 2}, 7, uint8))), uint8, {1, 2}, {7, 7});
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test

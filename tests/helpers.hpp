#pragma once

#include <complex>
#include <cstdint>
#include <functional>
#include <limits>
#include <ostream>
#include <string>
#include <typeinfo>
#include <vector>

#include <doctest/doctest.h>
#include <trine/trine.hpp>

namespace trine::test {

using std::int16_t, std::int32_t, std::int64_t, std::int8_t, std::uint16_t, std::uint32_t, std::uint64_t,
    std::uint8_t;

/// Holds every value of every dtype exactly, so that few helpers need to be templates.
using Real = long double;
using Exact = std::complex<Real>;
using Values = std::vector<Exact>;
static_assert(std::numeric_limits<Real>::digits >= 64);

inline constexpr double inf = std::numeric_limits<double>::infinity();
inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();
inline constexpr DType integer_dtypes[] = {int8, int16, int32, int64, uint8, uint16, uint32, uint64};
inline constexpr DType real_dtypes[] = {float32, float64};
inline constexpr DType complex_dtypes[] = {complex64, complex128};
inline constexpr DType all_dtypes[] = {bool_,  int8,   int16,   int32,   int64,     uint8,     uint16,
                                       uint32, uint64, float32, float64, complex64, complex128};

/// Past the sizes at which threads and blocks start, and a multiple of no tile or vector.
inline constexpr int64_t many = 150'001;

/// The dtype's spacing at 1, lowest value and highest value.
Real epsilon_of(DType dtype);
Real lowest_of(DType dtype);
Real highest_of(DType dtype);
/// The nearest value that a floating dtype has.
Exact rounded_to(DType dtype, Exact value);

/// These two convert on the host, and so launch no cast.
Array make(DType dtype, const Values& values);
Array make(DType dtype, const Values& values, const Shape& shape);
Values read(const Array& array);

Values generate(int64_t count, const std::function<Exact(int64_t)>& element);
/// `values`, repeated and cut to this length.
Values tiled(const Values& values, int64_t count);

/// The same numbers on every machine.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}
  uint64_t bits();
  int64_t below(int64_t limit) { return static_cast<int64_t>(bits() % static_cast<uint64_t>(limit)); }
  double between(double low, double high) {
    return low + (high - low) * static_cast<double>(bits() >> 11U) * 0x1p-53;
  }
  /// Integers over the dtype's whole range, or floats from -1 to 1.
  Values values(DType dtype, int64_t count);

 private:
  uint64_t state_;
};

/// Each of these gives an empty text, or the first difference.
using Close = std::function<bool(Exact actual, Exact expected, std::size_t index)>;
std::string difference(const Array& actual, DType dtype, const Shape& shape, const Values& expected,
                       const Close& close);
/// Equal values and signs of zero; any NaN equals any other.
bool identical(Exact actual, Exact expected, std::size_t index = 0);
std::string difference(const Array& actual, DType dtype, const Shape& shape, const Values& expected);
std::string difference(const Array& actual, DType dtype, const Values& expected);
std::string difference(const Array& actual, const Array& expected);

/// Empty if `action` throws exactly this type with a message that has this text.
std::string wrong_error(const std::function<void()>& action, const std::type_info& type,
                        const std::string& text);

/// The launches that `action` makes, and the most bytes that it has in use on top of those before.
struct Cost {
  int64_t launches;
  int64_t extra_bytes;
};
Cost cost_of(const std::function<void()>& action);

/// An evaluated array with the same elements and layout, so that nothing fuses across it.
Array stored(Array array);

/// A new directory that is removed with everything in it.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  const std::string& path() const { return path_; }
  /// Makes the directories on the way, and returns the file's path.
  std::string write(const std::string& name, const std::string& contents) const;

 private:
  std::string path_;
};

inline std::string data_file(const std::string& name) {
  return TRINE_TEST_SOURCE "/tests/data/" + name + ".npy";
}

}  // namespace trine::test

#define CHECK_ARRAY(...) CHECK_EQ(::trine::test::difference(__VA_ARGS__), "")
#define CHECK_ERROR(expression, Type, text) \
  CHECK_EQ(::trine::test::wrong_error([&] { static_cast<void>(expression); }, typeid(Type), text), "")

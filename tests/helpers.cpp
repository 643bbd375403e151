#include "tests/helpers.hpp"

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace trine::test {
namespace {

template <class T>
constexpr bool is_complex = !std::is_arithmetic_v<T>;

/// Calls `visit` with a value of the dtype's C++ type.
template <class Visit>
auto with_type(DType dtype, const Visit& visit) {
  switch (dtype) {
    case bool_: return visit(bool{});
    case int8: return visit(int8_t{});
    case int16: return visit(int16_t{});
    case int32: return visit(int32_t{});
    case int64: return visit(int64_t{});
    case uint8: return visit(uint8_t{});
    case uint16: return visit(uint16_t{});
    case uint32: return visit(uint32_t{});
    case uint64: return visit(uint64_t{});
    case float32: return visit(float{});
    case float64: return visit(double{});
    case complex64: return visit(std::complex<float>{});
    default: return visit(std::complex<double>{});
  }
}

template <class T>
T narrow(Exact value) {
  if constexpr (is_complex<T>) {
    return static_cast<T>(value);
  } else {
    return static_cast<T>(value.real());
  }
}

template <class T>
Exact widen(T value) {
  if constexpr (is_complex<T>) {
    return {value.real(), value.imag()};
  } else {
    return static_cast<Real>(value);
  }
}

DType part_of(DType dtype) { return dtype == complex64 ? float32 : (dtype == complex128 ? float64 : dtype); }

bool same(Real a, Real b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

}  // namespace

Real epsilon_of(DType dtype) {
  return with_type(part_of(dtype),
                   []<class T>(T) { return widen(std::numeric_limits<T>::epsilon()).real(); });
}

Real lowest_of(DType dtype) {
  return with_type(part_of(dtype), []<class T>(T) { return widen(std::numeric_limits<T>::lowest()).real(); });
}

Real highest_of(DType dtype) {
  return with_type(part_of(dtype), []<class T>(T) { return widen(std::numeric_limits<T>::max()).real(); });
}

Exact rounded_to(DType dtype, Exact value) {
  return with_type(dtype, [&]<class T>(T) { return widen(narrow<T>(value)); });
}

Array make(DType dtype, const Values& values) { return make(dtype, values, values.size()); }

Array make(DType dtype, const Values& values, const Shape& shape) {
  return with_type(dtype, [&]<class T>(T) {
    std::vector<T> elements;
    elements.reserve(values.size());
    for (const Exact& value : values) elements.push_back(narrow<T>(value));
    return reshape(asarray(elements), shape);
  });
}

Values read(const Array& array) {
  return with_type(array.dtype(), [&]<class T>(T) {
    Values values;
    for (const T element : array.to_vector<T>()) values.push_back(widen(element));
    return values;
  });
}

Values generate(int64_t count, const std::function<Exact(int64_t)>& element) {
  Values values;
  values.reserve(static_cast<std::size_t>(count));
  for (int64_t i = 0; i < count; ++i) values.push_back(element(i));
  return values;
}

Values tiled(const Values& values, int64_t count) {
  return generate(count, [&](int64_t i) { return values[static_cast<std::size_t>(i) % values.size()]; });
}

uint64_t Random::bits() {
  state_ = state_ * 6364136223846793005U + 1442695040888963407U;
  const uint64_t mixed = (state_ ^ (state_ >> 32U)) * 0xd6e8feb86659fd93U;
  return mixed ^ (mixed >> 32U);
}

Values Random::values(DType dtype, int64_t count) {
  return with_type(dtype, [&]<class T>(T) {
    return generate(count, [&](int64_t) {
      if constexpr (std::is_integral_v<T>) {
        return widen(static_cast<T>(dtype == bool_ ? bits() % 2 : bits()));
      } else {
        return widen(narrow<T>({between(-1, 1), between(-1, 1)}));
      }
    });
  });
}

bool identical(Exact actual, Exact expected, std::size_t /*index*/) {
  return same(actual.real(), expected.real()) && same(actual.imag(), expected.imag());
}

std::string difference(const Array& actual, DType dtype, const Shape& shape, const Values& expected,
                       const Close& close) {
  std::ostringstream text;
  text.precision(20);
  if (actual.dtype() != dtype || actual.shape() != shape || actual.size() != std::ssize(expected)) {
    text << actual.dtype() << actual.shape() << " is not " << dtype << shape << " with " << expected.size()
         << " values";
    return text.str();
  }
  const Values values = read(actual);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (close(values[i], expected[i], i)) continue;
    text << dtype << shape << " element " << i << " is " << values[i] << ", not " << expected[i];
    break;
  }
  return text.str();
}

std::string difference(const Array& actual, DType dtype, const Shape& shape, const Values& expected) {
  return difference(actual, dtype, shape, expected, identical);
}

std::string difference(const Array& actual, DType dtype, const Values& expected) {
  return difference(actual, dtype, expected.size(), expected);
}

std::string difference(const Array& actual, const Array& expected) {
  return difference(actual, expected.dtype(), expected.shape(), read(expected));
}

std::string wrong_error(const std::function<void()>& action, const std::type_info& type,
                        const std::string& text) {
  try {
    action();
    return "nothing was thrown";
  } catch (const std::exception& error) {
    const std::string message = error.what();
    if (typeid(error) == type && message.find(text) != std::string::npos) return "";
    return typeid(error).name() + (": " + message);
  }
}

Cost cost_of(const std::function<void()>& action) {
  reset_peak_bytes();
  const Stats before = stats();
  action();
  const Stats after = stats();
  return {after.launches - before.launches, after.peak_bytes - before.bytes_in_use};
}

Array stored(Array array) {
  eval(array);
  return array;
}

TemporaryDirectory::TemporaryDirectory()
    : path_(std::filesystem::temp_directory_path() / "trine-test-XXXXXX") {
  REQUIRE(mkdtemp(path_.data()) != nullptr);
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TemporaryDirectory::write(const std::string& name, const std::string& contents) const {
  const std::filesystem::path file = std::filesystem::path(path_) / name;
  std::filesystem::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << contents;
  return file;
}

}  // namespace trine::test

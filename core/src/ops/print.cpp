#include <algorithm>
#include <charconv>
#include <cmath>
#include <ostream>

#include <fmt/core.h>
#include <trine/creation.hpp>
#include <trine/manipulation.hpp>

#include "base/dtypes.hpp"
#include "base/shapes.hpp"

namespace trine {

using namespace detail;

namespace {

using Texts = std::vector<std::string>;

constexpr std::int64_t most_in_full = 1000;
constexpr std::int64_t edge = 3;
constexpr std::size_t line_width = 75;
constexpr int numpy_decimals = 8;
/// No double has a digit beyond this many decimals.
constexpr std::streamsize longest_fraction = 1074;

/// How floats are written. All but the first are a stream's notations.
struct Style {
  enum class Notation : std::uint8_t { numpy, general, fixed, scientific };
  Notation notation = Notation::numpy;
  int precision = numpy_decimals;  ///< Significant digits in the general notation, and otherwise decimals.
};
using enum Style::Notation;

Style style_of(const std::ostream& stream) {
  // These two corrections are those that a stream makes for a double.
  const int precision =
      stream.precision() < 0 ? 6 : static_cast<int>(std::min(stream.precision(), longest_fraction));
  const std::ios::fmtflags notation = stream.flags() & std::ios::floatfield;
  if (notation == std::ios::fixed) return {fixed, precision};
  if (notation == std::ios::scientific) return {scientific, precision};
  return {general, std::max(precision, 1)};
}

/// The power of ten of a finite value, once it is rounded to this many significant digits.
int exponent_of(double value, int digits) {
  const std::string text = fmt::format("{:.{}e}", value, digits - 1);
  return std::stoi(text.substr(text.find('e') + 1));
}

std::size_t widest(const Texts& texts) {
  std::size_t width = 0;
  for (const std::string& text : texts) width = std::max(width, text.size());
  return width;
}

Texts right_aligned(Texts texts, std::size_t least_width = 0) {
  const std::size_t width = std::max(widest(texts), least_width);
  for (std::string& text : texts) text.insert(0, width - text.size(), ' ');
  return texts;
}

double first_with_exponent(DType dtype) {
  if (dtype == float16) return 1e3;
  return component_of(dtype) == float32 ? 1e6 : 1e8;
}

bool needs_exponents(const std::vector<double>& values, DType dtype, Style style) {
  if (style.notation == fixed || style.notation == scientific) return style.notation == scientific;
  double smallest = INFINITY;
  double largest = 0;
  for (const double value : values) {
    if (!std::isfinite(value) || value == 0) continue;
    smallest = std::min(smallest, std::abs(value));
    largest = std::max(largest, std::abs(value));
  }
  if (style.notation == general && exponent_of(largest, style.precision) >= style.precision) return true;
  return largest >= first_with_exponent(dtype) || smallest < rounded_to(dtype, 1e-4) ||
         largest / smallest > 1000;
}

double parse(const std::string& text) {
  double value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

/// Unless the style sets their number, the fewest decimals that tell the value from its neighbours, up to the
/// precision and without trailing zeros.
int decimals_for(double value, DType dtype, bool exponents, Style style) {
  if (style.notation == fixed || style.notation == scientific) return style.precision;
  int most_decimals = style.precision;
  if (style.notation == general) most_decimals -= 1 + (exponents ? 0 : exponent_of(value, style.precision));
  const auto text_with = [&](int decimals) {
    return exponents ? fmt::format("{:.{}e}", value, decimals) : fmt::format("{:.{}f}", value, decimals);
  };
  const auto read_back = [&](int decimals) { return rounded_to(dtype, parse(text_with(decimals))); };
  const double finest = read_back(most_decimals);
  int decimals = 0;
  while (read_back(decimals) != finest) ++decimals;
  return decimals;
}

/// In one notation, with their points in one column.
Texts format_reals(const std::vector<double>& values, DType dtype, bool imaginary, Style style) {
  const bool exponents = needs_exponents(values, dtype, style);
  std::vector<int> decimals;
  decimals.reserve(values.size());
  for (const double value : values)
    decimals.push_back(std::isfinite(value) ? decimals_for(value, dtype, exponents, style) : 0);
  const int most = *std::max_element(decimals.begin(), decimals.end());
  Texts texts;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double value = std::isnan(values[i]) ? std::abs(values[i]) : values[i];
    std::string text =
        exponents ? fmt::format("{:#.{}e}", value, most) : fmt::format("{:#.{}f}", value, decimals[i]);
    if (imaginary) text = fmt::format("{}{}j", std::signbit(value) ? "" : "+", text);
    if (!exponents && std::isfinite(value)) text.append(static_cast<std::size_t>(most - decimals[i]), ' ');
    texts.push_back(std::move(text));
  }
  return right_aligned(std::move(texts));
}

template <class T>
Texts format_integers(const Array& array) {
  Texts texts;
  for (const T value : array.to_vector<T>()) texts.push_back(std::to_string(value));
  return right_aligned(std::move(texts));
}

Texts format_elements(const Array& array, Style style) {
  const DType dtype = array.dtype();
  if (dtype == bool_) {
    Texts texts;
    for (const bool value : array.to_vector<bool>()) texts.emplace_back(value ? "True" : "False");
    return right_aligned(std::move(texts), array.ndim() > 0 ? 5 : 0);
  }
  if (is_integer(dtype))
    return dtype == uint64 ? format_integers<std::uint64_t>(array) : format_integers<std::int64_t>(array);
  Texts texts = format_reals(real(array).to_vector<double>(), dtype, false, style);
  if (is_complex(dtype)) {
    const Texts imaginary = format_reals(imag(array).to_vector<double>(), dtype, true, style);
    for (std::size_t i = 0; i < texts.size(); ++i) texts[i] += imaginary[i];
  }
  return texts;
}

/// A stream's notations give what it writes for a double, and NumPy's gives every digit that the value needs.
std::string format_lone_real(double value, DType dtype, Style style) {
  if (std::isnan(value)) return "nan";
  if (style.notation == general) return fmt::format("{:.{}g}", value, style.precision);
  if (style.notation == fixed) return fmt::format("{:.{}f}", value, style.precision);
  if (style.notation == scientific) return fmt::format("{:.{}e}", value, style.precision);
  if (component_of(dtype) == float64 || std::isinf(value)) return fmt::format("{}", value);
  const std::string digits = fmt::format("{:.{}e}", value, decimals_for(value, dtype, true, style));
  return std::abs(value) < first_with_exponent(dtype) ? fmt::format("{}", parse(digits)) : digits;
}

std::string format_lone(const Array& array, Style style) {
  if (!is_inexact(array.dtype())) return format_elements(array, style)[0];
  const auto value = array.item<std::complex<double>>();
  const std::string real = format_lone_real(value.real(), array.dtype(), style);
  if (!is_complex(array.dtype()))
    return style.notation == numpy && real.find_first_of(".en") == std::string::npos ? real + ".0" : real;
  const std::string imaginary = format_lone_real(value.imag(), array.dtype(), style);
  if (real == "0") return imaginary + "j";
  return fmt::format("({}{}{}j)", real, imaginary.starts_with('-') ? "" : "+", imaginary);
}

/// Nests the elements in brackets. Along the `shortened` axes, "..." stands between the two edges.
class Layout {
 public:
  Layout(Shape shape, AxisSet shortened, Texts elements)
      : shape_(std::move(shape)), shortened_(shortened), elements_(std::move(elements)) {}

  std::string text() {
    write(0);
    return text_;
  }

 private:
  void write(std::size_t axis) {  // NOLINT(misc-no-recursion): as deep as the rank
    const bool innermost = axis + 1 == shape_.size();
    text_ += '[';
    for (std::int64_t i = 0; i < shape_[axis]; ++i) {
      if (i == edge && contains(shortened_, axis)) {
        separate(axis, 3);
        text_ += "...";
      }
      if (i > 0) separate(axis, innermost ? elements_[next_].size() : 0);
      if (innermost) {
        text_ += elements_[next_++];
      } else {
        write(axis + 1);
      }
    }
    text_ += ']';
  }

  void separate(std::size_t axis, std::size_t next_width) {
    const std::size_t inner_axes = shape_.size() - axis - 1;
    const std::size_t column = text_.size() - (text_.rfind('\n') + 1);
    if (inner_axes == 0 && column + 1 + next_width + shape_.size() <= line_width) {
      text_ += ' ';
      return;
    }
    text_.erase(text_.find_last_not_of(' ') + 1);
    text_.append(std::max<std::size_t>(inner_axes, 1), '\n').append(axis + 1, ' ');
  }

  Shape shape_;
  AxisSet shortened_;
  Texts elements_;
  std::size_t next_ = 0;
  std::string text_;
};

std::string format_array(const Array& array, Style style) {
  if (array.size() == 0) return "[]";
  if (array.ndim() == 0) return format_lone(array, style);
  Array shown = array;
  AxisSet shortened = 0;
  for (std::int64_t axis = 0; array.size() > most_in_full && axis < array.ndim(); ++axis) {
    if (array.shape()[axis] <= 2 * edge) continue;
    shown = take(shown, asarray({0, 1, 2, -3, -2, -1}, int32, array.device()), axis);
    shortened |= AxisSet{1} << axis;
  }
  return Layout(shown.shape(), shortened, format_elements(shown, style)).text();
}

}  // namespace

std::string to_string(const Array& array) { return format_array(array, {}); }

std::ostream& operator<<(std::ostream& stream, const Array& array) {
  return stream << format_array(array, style_of(stream));
}

}  // namespace trine

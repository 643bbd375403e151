#include "python/src/arithmetic.hpp"

#include <algorithm>
#include <array>
#include <cfenv>
#include <cfloat>
#include <complex>
#include <cstdint>
#include <type_traits>

#include <trine/elementwise.hpp>

#include "backends/common/dispatch.hpp"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace trine::python {
namespace {

namespace operation = scalar::operation;
using Bits = std::uint64_t;

constexpr std::size_t dtype_count = static_cast<std::size_t>(complex128) + 1;

template <class T>
struct ByDType : std::array<T, dtype_count> {
  constexpr T& operator[](DType dtype) { return this->data()[static_cast<std::size_t>(dtype)]; }
  constexpr const T& operator[](DType dtype) const { return this->data()[static_cast<std::size_t>(dtype)]; }
};

constexpr bool is_exact(DType dtype) { return dtype < float16; }
constexpr bool is_signed(DType dtype) { return dtype >= int8 && dtype <= int64; }
constexpr bool is_complex(DType dtype) { return dtype >= complex64; }

/// Whether the thread rounds to nearest, keeps subnormals and does not trap, as the backends do.
bool has_default_arithmetic() {
#ifdef __x86_64__
  return (_mm_getcsr() & ~_MM_EXCEPT_MASK) == _MM_MASK_MASK;
#else
  const volatile float smallest_normal = FLT_MIN;
  return std::fegetround() == FE_TONEAREST && smallest_normal / 2 != 0;
#endif
}

template <class T>
Bits bits_of(T value) {
  if constexpr (scalar::is_floating<T>) {
    return scalar::to_bits(value);
  } else {
    return static_cast<Bits>(+value);
  }
}

/// Has `make(Tag<T>{})` for each real dtype that has a C type, and null for the others.
template <class Entry, class Make>
constexpr ByDType<Entry> for_each_type(const Make& make) {
  ByDType<Entry> table{};
#define TRINE_ENTRY(name, type) table[dtype_of<type>] = make(scalar::Tag<type>{});
  TRINE_TYPES(TRINE_ENTRY)
#undef TRINE_ENTRY
  return table;
}

using Cast = Bits (*)(Bits);

template <class From>
constexpr ByDType<Cast> casts_from() {
  ByDType<Cast> table = for_each_type<Cast>([]<class To>(scalar::Tag<To>) -> Cast {
    return [](Bits bits) { return bits_of(scalar::cast<To>(scalar::from_bits<From>(bits))); };
  });
  table[bool_] = [](Bits bits) -> Bits { return scalar::not_equal(scalar::from_bits<From>(bits), From{0}); };
  return table;
}

/// By the source's dtype, and then by the result's.
constexpr auto casts = [] {
  auto table = for_each_type<ByDType<Cast>>([]<class From>(scalar::Tag<From>) { return casts_from<From>(); });
  table[bool_] = table[uint8];
  return table;
}();

/// The library's promotions, by the dtypes of an array and of another, or of a weak scalar.
struct Promotions {
  Promotions() {
    for (std::size_t first = 0; first < dtype_count; ++first) {
      const auto array = static_cast<DType>(first);
      for (std::size_t second = 0; second < dtype_count; ++second)
        strong[array][static_cast<DType>(second)] = result_type(array, static_cast<DType>(second));
      for (const Scalar& scalar : {Scalar(true), Scalar(1), Scalar(1.0), Scalar(std::complex(1.0))})
        weak[array][scalar.dtype()] = result_type(array, scalar);
    }
  }

  DType of(NumberOperand a, NumberOperand b) const {
    if (a.number->dtype == b.number->dtype) return a.number->dtype;
    if (a.is_weak) return weak[b.number->dtype][a.number->dtype];
    return (b.is_weak ? weak : strong)[a.number->dtype][b.number->dtype];
  }

  ByDType<ByDType<DType>> strong{};
  ByDType<ByDType<DType>> weak{};
} const promotions;

using Kernel = Bits (*)(Bits, Bits);

template <class Operation, class T>
Bits kernel(Bits a, Bits b) {
  return bits_of(Operation::apply(scalar::from_bits<T>(a), scalar::from_bits<T>(b)));
}

/// `OnBools` is the operation that serves for bools, if any does.
template <class Operation, class OnBools = void>
constexpr ByDType<Kernel> kernels() {
  ByDType<Kernel> table = for_each_type<Kernel>([]<class T>(scalar::Tag<T>) -> Kernel {
    if constexpr (Operation::template takes<T>) return kernel<Operation, T>;
    return nullptr;
  });
  if constexpr (!std::is_void_v<OnBools>) table[bool_] = kernel<OnBools, scalar::u8>;
  return table;
}

template <class Operation>
struct Reversed : Operation {
  template <class T>
  static auto apply(T a, T b) {
    return Operation::apply(b, a);
  }
};

template <int mask>
struct Flipped : operation::bit_xor {
  template <class T>
  static T apply(T a, T /*again*/) {
    return scalar::bit_xor(a, static_cast<T>(mask));
  }
};

/// Of the powers of floats, `compute` lets only squares through.
struct Power : operation::multiply {
  template <class T>
  static T apply(T base, [[maybe_unused]] T exponent) {
    if constexpr (scalar::is_floating<T>) {
      return scalar::multiply(base, base);
    } else {
      return scalar::pow(base, exponent);
    }
  }
};

/// Which dtype a function works in, given that in which its operands are combined.
/// Only sums and products take complex numbers.
enum class Family : std::uint8_t { sum, product, arithmetic, quotient, root, power, comparison, logic };

/// The library squares an array only for a weak 2, and refuses an integer's negative powers.
bool is_plain_exponent(NumberOperand exponent, DType dtype) {
  const auto& [bits, own] = *exponent.number;
  if (is_exact(dtype)) return !is_signed(own) || static_cast<std::int64_t>(bits[0]) >= 0;
  return exponent.is_weak && bits[0] == (own == float64 ? bits_of(2.0) : 2);
}

[[gnu::always_inline]] inline bool cast_real(NumberOperand given, DType dtype, Bits& result) {
  const auto& [bits, own] = *given.number;
  result = bits[0];
  if (own == dtype) return true;
  const Cast function = casts[own][dtype];
  if (function == nullptr) return false;
  result = function(bits[0]);
  if (!given.is_weak || dtype == bool_ || !is_exact(dtype)) return true;
  // A weak number must fit.
  return own != float64 && result == bits[0] && (dtype != uint64 || static_cast<std::int64_t>(result) >= 0);
}

double real_part(const Number& number, std::size_t part) {
  const bool is_single = number.dtype == float32 || number.dtype == complex64;
  return is_single ? scalar::from_bits<float>(number.bits[part])
                   : scalar::from_bits<double>(number.bits[part]);
}

}  // namespace

struct Rule {
  ByDType<Kernel> kernels;  ///< By the dtype in which it works.
  Family family = Family::arithmetic;
};

namespace {

template <class Function>
struct Row {
  Function function;
  Rule rule;
};

template <class Operation>
constexpr Rule comparison{kernels<Operation, Operation>(), Family::comparison};

constexpr std::array<Row<Unary>, 11> unary_rules{{
    {negative, {kernels<operation::negative>()}},
    {abs, {kernels<operation::abs, operation::abs>()}},
    {square, {kernels<operation::multiply>()}},
    {sqrt, {kernels<operation::sqrt>(), Family::root}},
    {floor, {kernels<operation::floor>()}},
    {ceil, {kernels<operation::ceil>()}},
    {trunc, {kernels<operation::trunc>()}},
    {isnan, comparison<operation::not_equal>},
    {bitwise_invert, {kernels<Flipped<-1>, Flipped<1>>()}},
    {logical_not, {kernels<Flipped<1>, Flipped<1>>(), Family::logic}},
    // The lesser of a number and itself.
    {positive, {kernels<operation::minimum>()}},
}};

constexpr std::array<Row<Binary>, 23> binary_rules{{
    {add, {kernels<operation::add, operation::bit_or>(), Family::sum}},
    {subtract, {kernels<operation::subtract>(), Family::sum}},
    {multiply, {kernels<operation::multiply, operation::multiply>(), Family::product}},
    {divide, {kernels<operation::divide>(), Family::quotient}},
    {floor_divide, {kernels<operation::floor_divide>()}},
    {remainder, {kernels<operation::remainder>()}},
    {pow, {kernels<Power>(), Family::power}},
    {minimum, {kernels<operation::minimum, operation::minimum>()}},
    {maximum, {kernels<operation::maximum, operation::maximum>()}},
    {equal, comparison<operation::equal>},
    {not_equal, comparison<operation::not_equal>},
    {less, comparison<operation::less>},
    {less_equal, comparison<operation::less_equal>},
    {greater, comparison<Reversed<operation::less>>},
    {greater_equal, comparison<Reversed<operation::less_equal>>},
    {bitwise_and, {kernels<operation::bit_and, operation::bit_and>()}},
    {bitwise_or, {kernels<operation::bit_or, operation::bit_or>()}},
    {bitwise_xor, {kernels<operation::bit_xor, operation::bit_xor>()}},
    {bitwise_left_shift, {kernels<operation::shift_left>()}},
    {bitwise_right_shift, {kernels<operation::shift_right>()}},
    {logical_and, {kernels<operation::bit_and, operation::bit_and>(), Family::logic}},
    {logical_or, {kernels<operation::bit_or, operation::bit_or>(), Family::logic}},
    {logical_xor, {kernels<operation::bit_xor, operation::bit_xor>(), Family::logic}},
}};

template <class Rows, class Function>
const Rule* rule_among(const Rows& rows, Function function) {
  const auto found = std::ranges::find(rows, function, &Row<Function>::function);
  return found == rows.end() ? nullptr : &found->rule;
}

constexpr DType part_of(DType dtype) { return dtype == complex64 ? float32 : float64; }

bool cast_complex(NumberOperand given, DType dtype, std::array<Bits, 2>& parts) {
  const auto& [bits, own] = *given.number;
  if (!is_complex(own)) return cast_real(given, part_of(dtype), parts[0]);
  const Cast function = casts[part_of(own)][part_of(dtype)];
  parts = own == dtype ? bits : std::array{function(bits[0]), function(bits[1])};
  return true;
}

/// As in the library, a real factor stays real.
[[gnu::noinline]] bool compute_complex(const Rule& rule, NumberOperand a, NumberOperand b, DType dtype,
                                       Number& result) {
  std::array<Bits, 2> x{};
  std::array<Bits, 2> y{};
  if (!cast_complex(a, dtype, x) || !cast_complex(b, dtype, y)) return false;
  const DType part = part_of(dtype);
  const Kernel own = rule.kernels[part];
  result.dtype = dtype;
  if (rule.family == Family::sum) {
    result.bits = {own(x[0], y[0]), own(x[1], y[1])};
  } else if (!is_complex(b.number->dtype)) {
    result.bits = {own(x[0], y[0]), own(x[1], y[0])};
  } else if (!is_complex(a.number->dtype)) {
    result.bits = {own(y[0], x[0]), own(y[1], x[0])};
  } else {
    static constexpr ByDType<Kernel> plus = kernels<operation::add>();
    static constexpr ByDType<Kernel> minus = kernels<operation::subtract>();
    result.bits = {minus[part](own(x[0], y[0]), own(x[1], y[1])),
                   plus[part](own(x[0], y[1]), own(x[1], y[0]))};
  }
  return true;
}

}  // namespace

const Rule* find_rule(Unary function) { return rule_among(unary_rules, function); }
const Rule* find_rule(Binary function) { return rule_among(binary_rules, function); }

bool compute(const Rule& rule, NumberOperand a, NumberOperand b, Number& result) {
  DType dtype = promotions.of(a, b);
  if (!is_exact(dtype) && !has_default_arithmetic()) return false;
  switch (rule.family) {
    case Family::sum:
    case Family::product:
      if (is_complex(dtype)) return compute_complex(rule, a, b, dtype, result);
      break;
    case Family::arithmetic: break;
    case Family::quotient:
    case Family::root:
      if (!is_exact(dtype)) break;
      if (!has_default_arithmetic()) return false;
      dtype = rule.family == Family::root ? promotions.strong[dtype][float32] : float64;
      break;
    case Family::power:
      if (!is_plain_exponent(b, dtype)) return false;
      break;
    case Family::comparison:
      // Integers are compared exactly, even if one is weak and does not fit the other's dtype.
      if (a.number->dtype == b.number->dtype || dtype == uint64) break;
      if (!is_exact(a.number->dtype) || !is_exact(b.number->dtype)) break;
      if (a.number->dtype == uint64 || b.number->dtype == uint64) return false;
      dtype = int64;
      break;
    case Family::logic: dtype = bool_; break;
  }
  const Kernel kernel = rule.kernels[dtype];
  Bits first = 0;
  Bits second = 0;
  if (kernel == nullptr || !cast_real(a, dtype, first) || !cast_real(b, dtype, second)) return false;
  result.bits[0] = kernel(first, second);
  result.bits[1] = 0;
  result.dtype = rule.family == Family::comparison ? bool_ : dtype;
  return true;
}

bool cast(NumberOperand given, DType dtype, Number& result) {
  if (!has_default_arithmetic()) return false;
  result.bits = {};
  result.dtype = dtype;
  if (!is_complex(dtype)) return cast_real(given, dtype, result.bits[0]);
  result.bits = given.number->bits;
  return given.number->dtype == dtype || cast_real(given, part_of(dtype), result.bits[0]);
}

Scalar scalar_of(const Number& number) {
  if (number.dtype == bool_) return number.bits[0] != 0;
  if (is_signed(number.dtype)) return static_cast<std::int64_t>(number.bits[0]);
  if (is_exact(number.dtype)) return number.bits[0];
  if (is_complex(number.dtype)) return std::complex(real_part(number, 0), real_part(number, 1));
  return real_part(number, 0);
}

std::optional<Scalar> scalar_beside(const Number& number, DType array) {
  if (!has_default_arithmetic()) return std::nullopt;
  const Scalar scalar = scalar_of(number);
  if (result_type(array, scalar) != promotions.strong[array][number.dtype]) return std::nullopt;
  return scalar;
}

}  // namespace trine::python

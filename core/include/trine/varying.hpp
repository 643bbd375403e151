// The floating-point arguments of a frozen function. docs/compile-cpp.md is the guide.
#pragma once

#include <cmath>
#include <concepts>
#include <functional>
#include <span>
#include <type_traits>

#include <trine/recording.hpp>

namespace trine {

// The functions below are found through their arguments, and hide none of <cmath>.
namespace varying {

template <class T>
concept Float = std::same_as<T, float> || std::same_as<T, double>;

/// A float or double that may differ at each replay. Operations and kernels take it as any number, and it
/// computes as a T does.
template <Float T>
class Varying : public Scalar {
 public:
  Varying() : Scalar(T{}) {}
  explicit Varying(T constant) : Scalar(constant) {}
  /// From a real number that a T holds exactly.
  explicit Varying(const Scalar& number) : Scalar(number) {}
  Varying& operator=(T constant) { return *this = Varying(constant); }

  /// The recording then serves only this value.
  operator T() const { return static_cast<T>(value().real()); }
};

template <class T>
struct PlainOf {
  using type = T;
};
template <class T>
struct PlainOf<Varying<T>> {
  using type = T;
};
template <class T>
using Plain = typename PlainOf<T>::type;

template <class T>
concept Number = Float<Plain<T>> || std::integral<T>;
/// At least one varies, so these overloads never capture the functions of arrays or of plain numbers.
template <class... T>
concept Numbers = (Number<T> && ...) && (!std::same_as<T, Plain<T>> || ...);

/// Applies a stateless function to one or two numbers, as `In`. A bool pins that outcome, and not the
/// operands.
template <class In, class Function, class... T>
auto compute(Function /*function*/, const T&... numbers) {
  const auto operand = []<class U>(const U& number) {
    if constexpr (std::same_as<U, Plain<U>>) {
      return Scalar(static_cast<In>(number));
    } else {
      return Scalar(number);
    }
  };
  const auto formula = [](std::span<const Scalar> constants) {
    const auto first = static_cast<In>(constants[0].value().real());
    if constexpr (sizeof...(T) == 1) {
      return Scalar(Function{}(first));
    } else {
      return Scalar(Function{}(first, static_cast<In>(constants[1].value().real())));
    }
  };
  const Scalar operands[] = {operand(numbers)...};
  const Scalar result = recording::derive(formula, operands);
  using Out = std::invoke_result_t<Function, std::conditional_t<true, In, T>...>;
  if constexpr (std::same_as<Out, bool>) {
    return result.integer_bits() != 0;
  } else {
    return Varying<Out>(result);
  }
}

template <class T>
Varying<T> operator+(const Varying<T>& x) {
  return x;
}
template <class T>
Varying<T> operator-(const Varying<T>& x) {
  return compute<T>(std::negate<T>{}, x);
}

#define TRINE_OPERATOR(symbol, function)                                      \
  template <class A, class B>                                                 \
  requires Numbers<A, B>                                                      \
  auto operator symbol(const A& a, const B& b) {                              \
    return compute<std::common_type_t<Plain<A>, Plain<B>>>(function{}, a, b); \
  }
#define TRINE_UPDATING_OPERATOR(symbol, function)                         \
  TRINE_OPERATOR(symbol, function)                                        \
  template <class T, Number B>                                            \
  Varying<T>& operator symbol##=(Varying<T>& a, const B& b) {             \
    return a = compute<T>([](T rounded) { return rounded; }, a symbol b); \
  }
TRINE_UPDATING_OPERATOR(+, std::plus<>)
TRINE_UPDATING_OPERATOR(-, std::minus<>)
TRINE_UPDATING_OPERATOR(*, std::multiplies<>)
TRINE_UPDATING_OPERATOR(/, std::divides<>)
TRINE_OPERATOR(==, std::equal_to<>)
TRINE_OPERATOR(!=, std::not_equal_to<>)
TRINE_OPERATOR(<, std::less<>)
TRINE_OPERATOR(<=, std::less_equal<>)
TRINE_OPERATOR(>, std::greater<>)
TRINE_OPERATOR(>=, std::greater_equal<>)
#undef TRINE_UPDATING_OPERATOR
#undef TRINE_OPERATOR

// clang-format off
#define TRINE_VARYING_UNARY(X) \
  X(abs) X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atanh) X(cbrt) X(ceil) X(cos) X(cosh) X(erf) X(erfc) \
  X(exp) X(exp2) X(expm1) X(fabs) X(floor) X(isfinite) X(isinf) X(isnan) X(log) X(log10) X(log1p) X(log2) \
  X(round) X(signbit) X(sin) X(sinh) X(sqrt) X(tan) X(tanh) X(tgamma) X(trunc)
#define TRINE_VARYING_BINARY(X) X(atan2) X(copysign) X(fmax) X(fmin) X(fmod) X(hypot) X(pow)
// clang-format on

#define TRINE_FUNCTION(name)                                        \
  template <class T>                                                \
  auto name(const Varying<T>& x) {                                  \
    return compute<T>([](T plain) { return std::name(plain); }, x); \
  }
TRINE_VARYING_UNARY(TRINE_FUNCTION)
#undef TRINE_FUNCTION

#define TRINE_FUNCTION(name)                                                                \
  template <class A, class B>                                                               \
  requires Numbers<A, B>                                                                    \
  auto name(const A& a, const B& b) {                                                       \
    using In = decltype(std::name(Plain<A>{}, Plain<B>{}));                                 \
    return compute<In>([](In first, In second) { return std::name(first, second); }, a, b); \
  }
TRINE_VARYING_BINARY(TRINE_FUNCTION)
#undef TRINE_FUNCTION
#undef TRINE_VARYING_BINARY
#undef TRINE_VARYING_UNARY

}  // namespace varying

using varying::Varying;

}  // namespace trine

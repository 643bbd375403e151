// Each takes its operands and then `out`, so that a result can be fused into its destination.
#include <trine/elementwise.hpp>

#include "python/src/calls.hpp"

namespace trine::python {
namespace {

Array finish(Array result, std::optional<Array> out) {
  if (!out) return result;
  copyto(*out, std::move(result));
  return *std::move(out);
}

template <Array (*function)(Array)>
Array unary(Array x, std::optional<Array> out) {
  return finish(function(std::move(x)), std::move(out));
}

template <Array (*function)(Operand, Operand)>
Array binary(Operand a, Operand b, std::optional<Array> out) {
  return finish(function(std::move(a), std::move(b)), std::move(out));
}

}  // namespace

void define_elementwise(nb::module_& module) {
#define TRINE_UNARY(name) define_releasing<WithoutGilIfWorking>(module, #name, unary<trine::name>)
#define TRINE_BINARY(name) define_releasing<WithoutGilIfWorking>(module, #name, binary<trine::name>)
  TRINE_UNARY(abs);
  TRINE_UNARY(acos);
  TRINE_UNARY(acosh);
  TRINE_UNARY(asin);
  TRINE_UNARY(asinh);
  TRINE_UNARY(atan);
  TRINE_UNARY(atanh);
  TRINE_UNARY(bitwise_invert);
  TRINE_UNARY(cbrt);
  TRINE_UNARY(ceil);
  TRINE_UNARY(conj);
  TRINE_UNARY(cos);
  TRINE_UNARY(cosh);
  TRINE_UNARY(erf);
  TRINE_UNARY(erfc);
  TRINE_UNARY(exp);
  TRINE_UNARY(exp2);
  TRINE_UNARY(expm1);
  TRINE_UNARY(floor);
  TRINE_UNARY(isfinite);
  TRINE_UNARY(isinf);
  TRINE_UNARY(isnan);
  TRINE_UNARY(log);
  TRINE_UNARY(log10);
  TRINE_UNARY(log1p);
  TRINE_UNARY(log2);
  TRINE_UNARY(logical_not);
  TRINE_UNARY(negative);
  TRINE_UNARY(positive);
  TRINE_UNARY(reciprocal);
  TRINE_UNARY(sign);
  TRINE_UNARY(signbit);
  TRINE_UNARY(sin);
  TRINE_UNARY(sinh);
  TRINE_UNARY(sqrt);
  TRINE_UNARY(square);
  TRINE_UNARY(tan);
  TRINE_UNARY(tanh);
  TRINE_UNARY(trunc);
  TRINE_BINARY(add);
  TRINE_BINARY(atan2);
  TRINE_BINARY(bitwise_and);
  TRINE_BINARY(bitwise_left_shift);
  TRINE_BINARY(bitwise_or);
  TRINE_BINARY(bitwise_right_shift);
  TRINE_BINARY(bitwise_xor);
  TRINE_BINARY(copysign);
  TRINE_BINARY(divide);
  TRINE_BINARY(equal);
  TRINE_BINARY(floor_divide);
  TRINE_BINARY(greater);
  TRINE_BINARY(greater_equal);
  TRINE_BINARY(hypot);
  TRINE_BINARY(less);
  TRINE_BINARY(less_equal);
  TRINE_BINARY(logaddexp);
  TRINE_BINARY(logical_and);
  TRINE_BINARY(logical_or);
  TRINE_BINARY(logical_xor);
  TRINE_BINARY(maximum);
  TRINE_BINARY(minimum);
  TRINE_BINARY(multiply);
  TRINE_BINARY(nextafter);
  TRINE_BINARY(not_equal);
  TRINE_BINARY(pow);
  TRINE_BINARY(remainder);
  TRINE_BINARY(subtract);
#undef TRINE_UNARY
#undef TRINE_BINARY
  define(
      module, "round", +[](Array x, std::int64_t decimals) { return round(std::move(x), decimals); });
  define(module, "where", static_cast<Array (*)(Array, Operand, Operand)>(where));
  define(module, "clip", static_cast<Array (*)(Array, std::optional<Operand>, std::optional<Operand>)>(clip));
  define(module, "nan_to_num", nan_to_num);
  define(
      module, "isclose", +[](Operand a, Operand b, double rtol, double atol, bool equal_nan) {
        return isclose(std::move(a), std::move(b), {.rtol = rtol, .atol = atol, .equal_nan = equal_nan});
      });
  define(
      module, "allclose", +[](Operand a, Operand b, double rtol, double atol, bool equal_nan) {
        return allclose(std::move(a), std::move(b), {.rtol = rtol, .atol = atol, .equal_nan = equal_nan});
      });
  define(module, "array_equal", array_equal);
  define(module, "copyto", copyto);
}

}  // namespace trine::python

// Makes a function of arrays from each formula, with SciPy's dtypes.
#include <array>
#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

#include <trine/special.hpp>

#include "ops/apply.hpp"
#include "special/formulas.hpp"

namespace trine::special {

using namespace detail;

namespace {

/// float32 if that holds every array, and otherwise float64. Scalars are weak.
template <class... Arguments>
DType dtype_for(const Arguments&... arguments) {
  DType common = bool_;
  DType floating = float32;
  for (const Argument* argument : {&arguments...}) {
    if (argument->scalar) continue;
    common = result_type(common, argument->dtype());
    floating = result_type(floating, argument->dtype());
  }
  for (const Argument* argument : {&arguments...}) {
    if (argument->scalar && is_inexact(argument->dtype()))
      floating = result_type(floating, result_type(common, *argument->scalar));
  }
  return floating;
}

template <auto formula, std::size_t count>
ir::Value lower_real(const Call& call) {
  return [&]<std::size_t... place>(std::index_sequence<place...> /*places*/) {
    return formula(call[place].re...);
  }
  (std::make_index_sequence<count>{});
}

Lowering complex_lowering(std::string_view name) {
  namespace of_complex = formulas::of_complex;
  if (name == "gamma") return [](const Call& call) { return of_complex::gamma(call[0]); };
  if (name == "digamma") return [](const Call& call) { return of_complex::digamma(call[0]); };
  if (name == "xlogy") return [](const Call& call) { return of_complex::xlogy(call[0], call[1]); };
  if (name == "xlog1py") return [](const Call& call) { return of_complex::xlog1py(call[0], call[1]); };
  return nullptr;
}

template <class... Arguments>
Array elementwise(const char* name, Lowering lower, const Arguments&... arguments) {
  DType dtype = dtype_for(arguments...);
  // SciPy's `logit` alone takes short integers and float16 to float64.
  if (std::string_view(name) == "logit" && ((arguments.dtype() != float32) && ...))
    dtype = result_type(dtype, float64);
  if (is_complex(dtype)) lower = complex_lowering(name);
  dtype = working_dtype(lower != nullptr ? Takes::inexact : Takes::real_inexact, dtype, name);
  return apply({name, lower, dtype, dtype}, {{arguments, dtype}...});
}

}  // namespace

#define TRINE_DEFINE(name) \
  Array name(Array x) { return elementwise(#name, lower_real<formulas::name, 1>, Argument(x)); }
TRINE_UNARY_SPECIAL_FUNCTIONS(TRINE_DEFINE)
#undef TRINE_DEFINE

#define TRINE_DEFINE(name)                                                              \
  Array name(Operand a, Operand b) {                                                    \
    return elementwise(#name, lower_real<formulas::name, 2>, Argument(a), Argument(b)); \
  }
TRINE_BINARY_SPECIAL_FUNCTIONS(TRINE_DEFINE)
#undef TRINE_DEFINE

#define TRINE_DEFINE(name)                                                                           \
  Array name(Operand a, Operand b, Operand x) {                                                      \
    return elementwise(#name, lower_real<formulas::name, 3>, Argument(a), Argument(b), Argument(x)); \
  }
TRINE_TERNARY_SPECIAL_FUNCTIONS(TRINE_DEFINE)
#undef TRINE_DEFINE

}  // namespace trine::special

// SciPy's special functions. Most are listed and described in special_table.h: they broadcast and fuse, and
// kernels may call them. docs/special.md is the guide.
#pragma once

#include <optional>

#include <trine/special_table.h>
#include <trine/array.hpp>
#include <trine/by_name.hpp>
#include <trine/traced.hpp>

namespace trine::special {

#define TRINE_DECLARE(name)                                                            \
  TRINE_API Array name(Array x);                                                       \
  inline Traced name(const Traced& x, tracing::Place place = tracing::Place::here()) { \
    return {"special_" #name, {tracing::Use(x, place).value}};                         \
  }
TRINE_UNARY_SPECIAL_FUNCTIONS(TRINE_DECLARE)
#undef TRINE_DECLARE

#define TRINE_DECLARE(name)                                                                  \
  TRINE_API Array name(Operand a, Operand b);                                                \
  template <class A, class B>                                                                \
  requires tracing::Uses<A, B> Traced name(const A& a, const B& b,                           \
                                           tracing::Place place = tracing::Place::here()) {  \
    return {"special_" #name, {tracing::Use(a, place).value, tracing::Use(b, place).value}}; \
  }
TRINE_BINARY_SPECIAL_FUNCTIONS(TRINE_DECLARE)
#undef TRINE_DECLARE

#define TRINE_DECLARE(name)                                                                              \
  TRINE_API Array name(Operand a, Operand b, Operand x);                                                 \
  template <class A, class B, class X>                                                                   \
  requires tracing::Uses<A, B, X> Traced name(const A& a, const B& b, const X& x,                        \
                                              tracing::Place place = tracing::Place::here()) {           \
    return {"special_" #name,                                                                            \
            {tracing::Use(a, place).value, tracing::Use(b, place).value, tracing::Use(x, place).value}}; \
  }
TRINE_TERNARY_SPECIAL_FUNCTIONS(TRINE_DECLARE)
#undef TRINE_DECLARE

struct LogSumExpOptions {
  ByName by_name = {};
  Axes axis = {};
  std::optional<Array> b = std::nullopt;  ///< Factors of the exponentials. They broadcast with the exponents.
  bool keepdims = false;
};
/// `log(sum(b * exp(a)))`, without overflow. A negative sum gives NaN.
TRINE_API Array logsumexp(Array a, const LogSumExpOptions& options = {});

struct SignedLogarithm {
  Array logarithm;  ///< Of the size.
  Array sign;
};
TRINE_API SignedLogarithm logsumexp_with_sign(Array a, const LogSumExpOptions& options = {});

/// `exp(x) / sum(exp(x))` along these axes, and its logarithm.
TRINE_API Array softmax(Array x, const Axes& axes = {});
TRINE_API Array log_softmax(Array x, const Axes& axes = {});

}  // namespace trine::special

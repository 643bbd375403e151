// The formula of each function in <trine/special_table.h>. Its arguments are all float32 or all float64, and
// so is its result.
#pragma once

#include <trine/special_table.h>

#include "ir/value.hpp"
#include "special/toolkit.hpp"

namespace trine::special::formulas {

#define TRINE_DECLARE(name) Expr name(Expr x);
TRINE_UNARY_SPECIAL_FUNCTIONS(TRINE_DECLARE)
#undef TRINE_DECLARE
#define TRINE_DECLARE(name) Expr name(Expr, Expr);
TRINE_BINARY_SPECIAL_FUNCTIONS(TRINE_DECLARE)
#undef TRINE_DECLARE
#define TRINE_DECLARE(name) Expr name(Expr a, Expr b, Expr x);
TRINE_TERNARY_SPECIAL_FUNCTIONS(TRINE_DECLARE)
#undef TRINE_DECLARE

/// The few that take complex numbers too.
namespace of_complex {
ir::Value gamma(const ir::Value& given);
ir::Value digamma(const ir::Value& given);
ir::Value xlogy(const ir::Value& x, const ir::Value& y);
ir::Value xlog1py(const ir::Value& x, const ir::Value& y);
}  // namespace of_complex

}  // namespace trine::special::formulas

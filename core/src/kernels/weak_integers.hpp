// A weak integer stands for Python's, which never wraps. It has 64 bits, so a result that needs more is an
// error. Nothing is checked where the ranges prove that the result fits.
#pragma once

#include <span>
#include <string_view>

#include "kernels/tracer.hpp"

namespace trine::detail {

/// A variable that starts within `counter_start`, and moves only by `counter_step` at a time, would need
/// months at one point to leave `counter_range`. So `n += 1` needs no check.
constexpr ir::Range counter_start{-(Wide{1} << 60), Wide{1} << 60};
constexpr ir::Range counter_step{-256, 256};
constexpr ir::Range counter_range{-(Wide{1} << 61), Wide{1} << 61};

/// For a function of weak integers: adds the checks that its result needs, and notes what is known of it.
void check_weak_result(Tracer& tracer, std::string_view function, std::span<const Symbol> operands,
                       Symbol& result);
/// Python's `int(number)`.
ir::Expr to_weak_integer(Tracer& tracer, const Symbol& number);

}  // namespace trine::detail

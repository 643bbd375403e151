// Products of arrays with any number of axes, and the linear algebra that builds on linalg.hpp.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <trine/array.hpp>
#include <trine/linalg.hpp>

namespace trine {

/// Einstein's summation: `einsum("ij,jk->ik", {a, b})`. It contracts two operands at a time, as a matrix
/// product where it can, in an order that keeps the intermediate results small. The operands are first cast
/// to `dtype`. One operand of which nothing is summed or cast gives a view.
TRINE_API Array einsum(std::string_view subscripts, std::vector<Array> operands,
                       std::optional<DType> dtype = std::nullopt);

/// Sums over the last axes of both.
TRINE_API Array inner(Array a, Array b);
/// The sum of `conj(a) * b`, with both flattened.
TRINE_API Array vdot(Array a, Array b);
/// The Kronecker product: a block `a[i, j] * b` for each element of `a`.
TRINE_API Array kron(Array a, Array b);

namespace linalg {

/// The norm of each matrix times that of its inverse, by default in the 2-norm.
TRINE_API Array cond(Array x, const NormOrder& order = {});
/// The product of two or more matrices, in the cheapest order. The first and the last may be vectors.
TRINE_API Array multi_dot(std::vector<Array> arrays);
/// The inverse for `tensordot` over `count` axes.
TRINE_API Array tensorinv(Array a, std::int64_t count = 2);
/// The `x` for which `tensordot(a, x, x.ndim())` is `b`, once these axes of `a` have been moved to its end.
TRINE_API Array tensorsolve(Array a, Array b, const Axes& axes = {});

}  // namespace linalg
}  // namespace trine

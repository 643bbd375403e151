// Triangular systems, and the LU and Cholesky factors that lead to them.
#include <algorithm>
#include <cstdint>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/kernel.hpp>
#include <trine/linalg.hpp>
#include <trine/reduction.hpp>
#include <trine/solvers.hpp>

#include "array/routine.hpp"
#include "base/fail.hpp"
#include "linalg/sides.hpp"

namespace trine::linalg {

using namespace detail;
using std::int64_t;

namespace {

/// As LAPACK is chosen in SciPy: in single precision if that holds the elements.
DType lapack_dtype(const Array& x) { return result_type(x.dtype(), float32); }

struct Triangle {
  bool lower;
  bool unit_diagonal = false;
  Transpose trans = Transpose::none;
};

/// Solves with these triangles of `a`, one after the other. The sides have the whole batch.
Array substitute(const Array& a, const Array& sides, std::initializer_list<Triangle> triangles,
                 const char* operation) {
  const DType dtype = result_type(lapack_dtype(a), lapack_dtype(sides));
  Array x = column_major(sides, dtype, operation);
  if (x.size() == 0) return x;
  const int64_t rows = rows_of(x);
  // The columns of all the sides of one matrix follow one another anyway.
  const int64_t batch = element_count(batch_of(a)) == 1 ? 1 : element_count(batch_of(x));
  const int64_t columns = x.size() / rows / batch;
  if (std::max(rows, columns) > INT32_MAX)
    fail<ShapeError>("{}: a side of {} is over the limit of {}", operation, std::max(rows, columns),
                     INT32_MAX);
  // A row-major matrix is the column-major one of its transpose, so neither order needs a copy.
  const bool by_rows = state_of(a).strides[a.shape().size() - 1] == 1;
  const Array whole = batch == 1 ? a : broadcast_to(a, joined(batch_of(x), {rows, rows}));
  const Array matrices = dense(by_rows ? whole : matrix_transpose(whole), dtype, operation);
  for (const auto [lower, unit_diagonal, trans] : triangles) {
    trine_routine_call call = routine_call(TRINE_ROUTINE_TRIANGULAR, dtype);
    call.triangular = {batch,        rows, columns, lower != by_rows, (trans != Transpose::none) != by_rows,
                       unit_diagonal};
    const bool conjugates = trans == Transpose::conjugate && is_complex(a.dtype());
    if (conjugates) x.assign(conj(x));
    run_routine(call, {matrices}, {x}, operation);
    if (conjugates) x.assign(conj(x));
  }
  return x;
}

/// Exchanges rows as the pivots say, or undoes that. To make the exchanges in turn would be one long chain of
/// loads and stores, so each row follows its own way through them.
Array exchange_rows(const Array& x, const Array& pivots, bool undoes = false) {
  static const auto sources = kernel("exchange_rows",
                                     [](auto matrix, auto row, auto others, auto start, auto step) {
                                       auto source = var(astype(row, int32));
                                       for_(others.shape(1), [&](auto iteration) {
                                         const Traced own = astype(start + iteration * step, int32);
                                         const Traced other = others(matrix, start + iteration * step);
                                         source =
                                             where(source == own, other, where(source == other, own, source));
                                       });
                                       return Traced(source);
                                     },
                                     {.checks = false, .frozen = true});
  if (x.size() == 0) return x;
  const int64_t count = pivots.shape()[pivots.shape().size() - 1];
  const Shape batch = leading(pivots.shape(), 1);
  const Array places =
      sources({element_count(batch), rows_of(x)}, reshape(in_dtype(pivots, int32), {-1, count}),
              undoes ? 0 : count - 1, undoes ? 1 : -1);
  const Array column = reshape(places, joined(batch, {rows_of(x), 1}));
  return take_along_axis(x, broadcast_to(column, joined(batch_of(x), {rows_of(x), 1})), -2);
}

Array block(const Array& x, Slice rows, Slice columns) { return x[{ellipsis, rows, columns}]; }

/// Backends factorise only square matrices. Others are cut into a left and a right part until they are
/// square, or have one column.
LuFactors factorise(const Array& a) {  // NOLINT(misc-no-recursion): as deep as the logarithm of the columns
  const int64_t rows = rows_of(a);
  const int64_t columns = columns_of(a);
  if (rows == columns) {
    const auto [lu, pivots] = lu_of_square(a, "lu_factor");
    return {lu, pivots - 1};
  }
  if (columns == 1) {
    const Array pivots = astype(argmax(abs(real(a)) + abs(imag(a)), -2), int32);
    const Array column = exchange_rows(a, pivots);
    const Array top = block(column, {0, 1}, {});
    return {concat({top, block(column, {1, rows}, {}) / where(top == 0, 1, top)}, -2), pivots};
  }
  const int64_t half = std::min(rows, columns > rows ? columns : columns / 2);
  const LuFactors left = factorise(block(a, {}, {0, half}));
  const Array right = exchange_rows(block(a, {}, {half, columns}), left.piv);
  const Array square = block(left.lu, {0, half}, {});
  const Array upper = substitute(square, block(right, {0, half}, {}), {{true, true}}, "lu_factor");
  const Array top = concat({square, upper}, -1);
  if (half == rows) return {top, left.piv};
  const Array below = block(left.lu, {half, rows}, {});
  const LuFactors corner = factorise(block(right, {half, rows}, {}) - matmul(below, upper));
  return {concat({top, concat({exchange_rows(below, corner.piv), corner.lu}, -1)}, -2),
          concat({left.piv, corner.piv + half}, -1)};
}

}  // namespace

Array solve_triangular(const Array& a, const Array& b, const TriangularOptions& options) {
  constexpr const char* name = "solve_triangular";
  require_square(a, name);
  const Array sides = sides_for(a, b, name);
  Checks checks(name);
  if (options.check_finite) checks.finite(a, "a").finite(b, "b");
  if (!options.unit_diagonal && sides.size() > 0) checks.regular(diagonal(a));
  const Array x = substitute(a, sides, {{options.lower, options.unit_diagonal, options.trans}}, name);
  checks.run();
  return shaped_like(x, b);
}

LuFactors lu_factor(Array a, bool check_finite) {
  const DType dtype = lapack_dtype(a);
  const Array matrices = in_dtype(std::move(a), dtype);
  factor_dtype(matrices, "lu_factor");
  if (check_finite) Checks("lu_factor").finite(matrices, "a").run();
  if (matrices.size() > 0) return factorise(matrices);
  const int64_t count = std::min(rows_of(matrices), columns_of(matrices));
  return {copy(matrices), zeros(joined(batch_of(matrices), count), int32, matrices.device())};
}

Array lu_solve(const LuFactors& factors, const Array& b, Transpose trans, bool check_finite) {
  constexpr const char* name = "lu_solve";
  const auto& [lu, pivots] = factors;
  require_square(lu, name);
  require_same_device(lu, pivots, name);
  if (pivots.shape() != leading(lu.shape(), 1))
    fail<ShapeError>("{}: piv has shape {}, and lu {}", name, to_string(pivots.shape()),
                     to_string(lu.shape()));
  if (!is_integer(pivots.dtype()) && pivots.size() > 0) fail<TypeError>("{}: piv must have integers", name);
  const Array sides = sides_for(lu, b, name);
  if (check_finite) {
    Checks checks(name);
    checks.none_of(pivots < 0 || pivots >= rows_of(lu), "piv has a row that is out of range");
    checks.finite(b, "b").regular(diagonal(lu)).run();
  }
  const Triangle lower{true, true, trans};
  const Triangle upper{false, false, trans};
  return shaped_like(trans == Transpose::none
                         ? substitute(lu, exchange_rows(sides, pivots), {lower, upper}, name)
                         : exchange_rows(substitute(lu, sides, {upper, lower}, name), pivots, true),
                     b);
}

CholeskyFactor cho_factor(Array a, bool lower, bool check_finite) {
  require_square(a, "cho_factor");
  if (check_finite) Checks("cho_factor").finite(a, "a").run();
  const DType dtype = lapack_dtype(a);
  return {cholesky(in_dtype(std::move(a), dtype), !lower), lower};
}

Array cho_solve(const CholeskyFactor& factor, const Array& b, bool check_finite) {
  constexpr const char* name = "cho_solve";
  require_square(factor.c, name);
  const Array sides = sides_for(factor.c, b, name);
  if (check_finite) Checks(name).finite(factor.c, "c").finite(b, "b").run();
  const Triangle own{factor.lower};
  const Triangle adjoint{factor.lower, false, Transpose::conjugate};
  return shaped_like(
      substitute(factor.c, sides, {factor.lower ? own : adjoint, factor.lower ? adjoint : own}, name), b);
}

}  // namespace trine::linalg

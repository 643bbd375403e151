#include "sparse/iteration.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <trine/creation.hpp>
#include <trine/reduction.hpp>

#include "array/state.hpp"
#include "base/dtypes.hpp"
#include "base/fail.hpp"
#include "sparse/keeping.hpp"

namespace trine {

using namespace detail;
using namespace detail::sparsity;
using std::int64_t;

namespace {

Array checked_product(const LinearOperator::Product& product, const Array& x, int64_t taken, int64_t given,
                      const char* operation) {
  Array result =
      checked_vector(product(checked_vector(x, taken, "x", operation)), given, "the result", operation);
  require_same_device(x, result, operation);
  return result;
}

/// The transpose is made at the first call, since most solvers make none.
LinearOperator::Product adjoint_product(const sparse::SparseArray& matrix) {
  using Kept = std::unique_ptr<const sparse::SparseArray>;
  return [matrix, flipped = std::make_shared<Kept>()](const Array& x) {
    return conjugated(matmul(keep(*flipped, [&] { return tocsr(transpose(matrix)); }), conjugated(x)));
  };
}

}  // namespace

namespace sparse::linalg {

LinearOperator::LinearOperator(Shape shape, Product matvec, Product rmatvec, DType dtype, Device device)
    : shape_(std::move(shape)),
      matvec_(std::move(matvec)),
      rmatvec_(std::move(rmatvec)),
      dtype_(dtype),
      device_(device) {
  if (shape_.size() != 2 || shape_[0] < 0 || shape_[1] < 0)
    fail<ShapeError>("LinearOperator: expected 2-D, but the shape is {}", to_string(shape_));
  if (!matvec_) throw ValueError("LinearOperator: matvec is empty");
}

LinearOperator::LinearOperator(const SparseArray& matrix)
    : LinearOperator(
          matrix.shape(), [rows = tocsr(matrix)](const Array& x) { return matmul(rows, x); },
          adjoint_product(matrix), matrix.dtype(), matrix.device()) {}

LinearOperator::LinearOperator(const Array& matrix)
    : LinearOperator(
          matrix.shape(), [matrix](const Array& x) { return trine::matmul(matrix, x); },
          [matrix](const Array& x) { return conjugated(trine::matmul(conjugated(x), matrix)); },
          matrix.dtype(), matrix.device()) {}

Array LinearOperator::matvec(const Array& x) const {
  return checked_product(matvec_, x, shape_[1], shape_[0], "matvec");
}

Array LinearOperator::rmatvec(const Array& x) const {
  if (!rmatvec_) throw ValueError("rmatvec: the operator was made without one");
  return checked_product(rmatvec_, x, shape_[0], shape_[1], "rmatvec");
}

}  // namespace sparse::linalg

namespace detail::sparsity {

Pace::Pace(std::optional<int64_t> interval, Device device, const char* operation) {
  if (interval || device.uses_host_memory())
    interval_ = checked_count(interval.value_or(1), "check_every", operation);
}

bool Pace::is_due(int64_t done) {
  if (done < next_) return false;
  const int64_t growing = done < 4 ? std::max<int64_t>(done, 1) : std::clamp<int64_t>(done / 8, 4, 32);
  next_ = done + std::min(interval_.value_or(growing), INT64_MAX - done);
  return true;
}

DType solving_dtype(DType a, DType b) { return computed_in(result_type(average_of(a), average_of(b))); }

Array conjugated(const Array& x) { return is_complex(x.dtype()) ? conj(x) : x; }

Array inner_product(const Array& a, const Array& b) {
  return vecdot(in_dtype(a, widened(a.dtype())), in_dtype(b, widened(b.dtype())));
}

Array squared_norm(const Array& x) {
  return is_complex(x.dtype()) ? real(inner_product(x, x)) : inner_product(x, x);
}

Array ratio_if(const Array& condition, const Array& numerator, const Array& denominator) {
  return where(condition, numerator / denominator, 0);
}

Array scaled(const Array& factor, const Array& vector) {
  return in_dtype(factor, is_complex(factor.dtype()) ? vector.dtype() : component_of(vector.dtype())) *
         vector;
}

Array normalised(const Array& vector, const Array& norm) {
  return vector / in_dtype(where(norm > 0, norm, 1), component_of(vector.dtype()));
}

Array checked_vector(const Array& x, int64_t length, const char* name, const char* operation) {
  if (x.shape() == Shape(length)) return x;
  if (x.shape() == Shape{length, 1} || (x.ndim() == 0 && length == 1)) return reshape(x, length);
  fail<ShapeError>("{}: {} has shape {}, but must have {} elements", operation, name, to_string(x.shape()),
                   length);
}

void require_square_operator(const LinearOperator& a, const char* operation) {
  if (a.shape()[0] != a.shape()[1])
    fail<ShapeError>("{}: A must be square, not of shape {}", operation, to_string(a.shape()));
}

void require_like(const std::optional<LinearOperator>& other, const LinearOperator& a, const char* name,
                  const char* operation) {
  if (!other || other->shape() == a.shape()) return;
  fail<ShapeError>("{}: {} has shape {}, but A has shape {}", operation, name, to_string(other->shape()),
                   to_string(a.shape()));
}

double checked_tolerance(double value, const char* name, const char* operation) {
  if (!(value >= 0)) fail<ValueError>("{}: {} must be 0 or more, not {}", operation, name, value);
  return value;
}

int64_t checked_count(int64_t value, const char* name, const char* operation) {
  if (value < 1) fail<ValueError>("{}: {} must be 1 or more, not {}", operation, name, value);
  return value;
}

double checked_norm(const Array& b, const char* operation) {
  const double norm = std::sqrt(squared_norm(b).item<double>());
  if ((norm < 1e-135 || norm > 1e150) && (any(b) && all(isfinite(b))).item<bool>())
    fail<ValueError>("{}: the squares of b are too small or too large for float64; scale it", operation);
  return norm;
}

System::System(const LinearOperator& a, const Array& given, const sparse::linalg::SolveOptions& options,
               const char* operation)
    : b(checked_vector(given, a.shape()[0], "b", operation)),
      maxiter(
          checked_count(options.maxiter.value_or(std::max<int64_t>(10 * b.size(), 1)), "maxiter", operation)),
      pace(options.callback ? 1 : options.check_every, given.device(), operation),
      a_(a),
      preconditioner_(options.M) {
  require_square_operator(a, operation);
  require_like(options.M, a, "M", operation);
  const double rtol = checked_tolerance(options.rtol, "rtol", operation);
  const double atol = checked_tolerance(options.atol, "atol", operation);
  DType dtype = solving_dtype(a.dtype(), b.dtype());
  if ((options.M && is_complex(options.M->dtype())) || (options.x0 && is_complex(options.x0->dtype())))
    dtype = result_type(dtype, complex64);
  b = in_dtype(std::move(b), dtype);
  if (options.x0) {
    require_same_device(b, *options.x0, operation);
    x = astype(checked_vector(*options.x0, b.size(), "x0", operation), dtype);
  }
  b_norm = checked_norm(b, operation);
  goal = !std::isfinite(b_norm) ? NAN : std::max(atol, b_norm > 0 ? rtol * b_norm : 0);
  const bool starts_at_zero = !options.x0 || b_norm == 0;
  if (starts_at_zero) x = zeros(b.size(), dtype, b.device());
  r = starts_at_zero ? copy(b) : residual();
}

Array System::apply(const Array& vector) const { return in_dtype(a_.matvec(vector), b.dtype()); }

Array System::precondition(const Array& vector) const {
  return preconditioner_ ? in_dtype(preconditioner_->matvec(vector), b.dtype()) : vector;
}

}  // namespace detail::sparsity
}  // namespace trine

// What the iterative solvers share.
//
// A solver's numbers stay on the device, in double precision, and the host looks at them only now and then.
// So a solver may go past its goal before the host knows. Such iterations must change no bit of the result,
// and must give the operators finite vectors.
#pragma once

#include <cstdint>
#include <optional>

#include <trine/elementwise.hpp>
#include <trine/sparse_linalg.hpp>

namespace trine::detail::sparsity {

using sparse::linalg::LinearOperator;

/// Says when the host should look. A wait costs a GPU about as much as a small iteration, and the iterations
/// past the goal are wasted, so the interval is a small part of those that are done.
class Pace {
 public:
  Pace(std::optional<std::int64_t> interval, Device device, const char* operation);

  bool is_due(std::int64_t done);

 private:
  std::optional<std::int64_t> interval_;
  std::int64_t next_ = 0;
};

/// float64 or complex128.
inline DType widened(DType dtype) { return result_type(dtype, float64); }
/// The dtype of the vectors of a problem with these two in it.
DType solving_dtype(DType a, DType b);

/// A real array is given back as it is, with no copy.
Array conjugated(const Array& x);
// These two have double precision.
Array inner_product(const Array& a, const Array& b);
Array squared_norm(const Array& x);
/// `numerator / denominator` if the 0-d condition holds, and otherwise 0.
Array ratio_if(const Array& condition, const Array& numerator, const Array& denominator);
/// A vector times a 0-d array, in the vector's dtype.
Array scaled(const Array& factor, const Array& vector);
/// A vector over its norm, unless that is 0.
Array normalised(const Array& vector, const Array& norm);

/// From shape (length,) or (length, 1).
Array checked_vector(const Array& x, std::int64_t length, const char* name, const char* operation);
void require_square_operator(const LinearOperator& a, const char* operation);
void require_like(const std::optional<LinearOperator>& other, const LinearOperator& a, const char* name,
                  const char* operation);
/// Gives the value, and throws ValueError if it is negative or NaN.
double checked_tolerance(double value, const char* name, const char* operation);
/// Gives the count, and throws ValueError if it is below 1.
std::int64_t checked_count(std::int64_t value, const char* name, const char* operation);
/// It waits for the device, and throws ValueError if the squares that a solver takes would leave the range.
double checked_norm(const Array& b, const char* operation);

/// A square system, checked and ready to be solved.
class System {
 public:
  System(const LinearOperator& a, const Array& given, const sparse::linalg::SolveOptions& options,
         const char* operation);

  Array apply(const Array& vector) const;
  /// Without a preconditioner, it is the vector itself.
  Array precondition(const Array& vector) const;
  /// `b - A x`, in an array of its own.
  Array residual() const { return b - apply(x); }

  Array b;
  Array x;  ///< The start, which the solver may write.
  Array r;  ///< The residual of that, which it may write too.
  double b_norm;
  double goal;  ///< For the residual's norm. It is NaN if `b` is not finite.
  std::int64_t maxiter;
  Pace pace;

 private:
  const LinearOperator& a_;
  const std::optional<LinearOperator>& preconditioner_;
};

}  // namespace trine::detail::sparsity

// Each identity between matrices is tried on one vector with no pattern, which takes only quadratic time.
#include <algorithm>
#include <cmath>

#include "validation/outcome.hpp"

namespace trine::validation {
namespace {

using std::int64_t;
using Real = long double;
using Vector = std::vector<Number>;

Real norm_of(const Vector& values) {
  Real squares = 0;
  for (const Number value : values) squares += std::norm(value);
  return std::sqrt(squares);
}

/// Of length 1.
Vector probe(int64_t size) {
  Vector values(size);
  for (int64_t i = 0; i < size; ++i)
    values[i] = (i * i % 7 % 2 == 0 ? 1 : -1) * (1.5L + std::sin(static_cast<Real>(i)) / 2);
  const Real norm = norm_of(values);
  for (Number& value : values) value /= norm;
  return values;
}

/// Column-major.
struct Matrix {
  /// One of a batch.
  Matrix(const Elements& all, int64_t index, int64_t height, int64_t width)
      : rows(height), columns(width), entries(height * width) {
    for (int64_t i = 0; i < rows * columns; ++i) entries[i] = all[index * rows * columns + i];
  }

  /// With `entry(row, column)` in each place.
  template <class Entry>
  Matrix with(const Entry& entry) const {
    Matrix result = *this;
    for (int64_t i = 0; i < rows * columns; ++i) result.entries[i] = entry(i % rows, i / rows);
    return result;
  }
  Number at(int64_t row, int64_t column) const { return entries[row + column * rows]; }
  Matrix lower() const {
    return with([&](int64_t i, int64_t j) { return i >= j ? at(i, j) : 0; });
  }
  Matrix upper() const {
    return with([&](int64_t i, int64_t j) { return i <= j ? at(i, j) : 0; });
  }
  /// From the lower triangle.
  Matrix hermitian() const {
    return with([&](int64_t i, int64_t j) {
      return i > j ? at(i, j) : (i == j ? at(i, i).real() : std::conj(at(j, i)));
    });
  }
  Real norm() const { return norm_of(entries); }

  /// A vector of another length is cut, or padded with zeros.
  Vector operator*(const Vector& x) const {
    Vector y(rows);
    for (int64_t i = 0; i < rows * std::min(columns, std::ssize(x)); ++i)
      y[i % rows] += entries[i] * x[i / rows];
    return y;
  }
  Vector adjoint_times(const Vector& x) const {
    Vector y(columns);
    for (int64_t i = 0; i < rows * columns; ++i) y[i / rows] += std::conj(entries[i]) * x[i % rows];
    return y;
  }

  int64_t rows, columns;
  Vector entries;
};

Vector scaled(Vector x, const Matrix& factors) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] *= factors.entries[i];
  return x;
}

/// The checks of one matrix of the batch.
class Factors {
 public:
  Factors(Outcome& outcome, int64_t index)
      : outcome_(outcome),
        sizes_(outcome.call.factor),
        index_(index),
        given_(outcome.given(0), index, sizes_.rows, sizes_.columns),
        left_(outcome.actual(0), index, sizes_.rows, sizes_.columns),
        probe_(probe(sizes_.columns)),
        share_(15 * std::max(sizes_.rows, sizes_.columns) * outcome.given(0).epsilon()) {
    if (outcome.call.routine == TRINE_ROUTINE_CHOLESKY || outcome.call.routine == TRINE_ROUTINE_EIGH)
      given_ = given_.hermitian();
  }

  void check() const {
    if (!std::isfinite(given_.norm())) return outcome_.judge.leave_open();
    // Whether a nearly singular matrix fails may differ.
    if (outcome_.actual(1, TRINE_TYPE_i32)[index_].real() != 0)
      return outcome_.judge.compare_unbounded(outcome_.expected(1, TRINE_TYPE_i32)[index_].real() != 0, 1);
    switch (outcome_.call.routine) {
      case TRINE_ROUTINE_SOLVE: return check_solve();
      case TRINE_ROUTINE_CHOLESKY:
        return require_rebuilt(left_.lower() * left_.lower().adjoint_times(probe_));
      case TRINE_ROUTINE_QR:
        return require_rebuilt(orthonormal(2, sizes_.rows, sizes_.extra) * (left_.upper() * probe_));
      case TRINE_ROUTINE_EIGH: return check_eigh();
      case TRINE_ROUTINE_EIG: return check_eig();
      default: return check_svd();
    }
  }

 private:
  void require_equal(const char* what, Vector a, const Vector& b, Real scale) const {
    for (std::size_t i = 0; i < a.size(); ++i) a[i] -= b[i];
    outcome_.judge.require_small(what, index_, norm_of(a), share_ * (scale + fading_));
  }
  void require_rebuilt(const Vector& product) const {
    require_equal("the residual of matrix", given_ * probe_, product, given_.norm());
  }

  Matrix orthonormal(int entry, int64_t rows, int64_t columns) const {
    Matrix q(outcome_.actual(entry), index_, rows, columns);
    const Vector x = probe(columns);
    require_equal("the distance from orthonormal of the vectors of matrix", q.adjoint_times(q * x), x, 1);
    return q;
  }

  /// Those of Hermitian matrices, and singular values, are as well conditioned as can be.
  Matrix real_values() const {
    Matrix values(outcome_.actual(2, outcome_.call.type), index_, sizes_.columns, 1);
    const Elements expected = outcome_.expected(2, outcome_.call.type);
    for (int64_t i = 0, place = index_ * sizes_.columns; i < sizes_.columns; ++i, ++place)
      outcome_.judge.compare("value", place, values.entries[i], expected[place],
                             2 * share_ * (given_.norm() + fading_));
    return values;
  }

  void check_solve() const {
    const Matrix lower =
        left_.lower().with([&](int64_t i, int64_t j) { return i > j ? left_.at(i, j) : Real(i == j); });
    const Matrix upper = left_.upper();
    Vector product = given_ * probe_;
    for (int64_t row = 0; row < sizes_.rows; ++row) {
      const auto pivot =
          static_cast<int64_t>(outcome_.actual(2, TRINE_TYPE_i32)[index_ * sizes_.rows + row].real());
      if (pivot < 1 || pivot > sizes_.rows) outcome_.judge.object("a pivot is out of range");
      std::swap(product[row], product[pivot - 1]);
    }
    require_equal("the residual of the factors of matrix", product, lower * (upper * probe_),
                  std::max(given_.norm(), upper.norm()));
    if (sizes_.extra == 0) return;
    const Matrix sides(outcome_.given(3), index_, sizes_.rows, sizes_.extra);
    const Matrix solutions(outcome_.actual(3), index_, sizes_.rows, sizes_.extra);
    // A solution may rightly overflow.
    if (!std::isfinite(solutions.norm()) &&
        !std::isfinite(Matrix(outcome_.expected(3), index_, sizes_.rows, sizes_.extra).norm()))
      return outcome_.judge.leave_open();
    const Vector x = probe(sizes_.extra);
    require_equal("the residual of system", given_ * (solutions * x), sides * x,
                  (std::max(given_.norm(), upper.norm()) + fading_) * (solutions.norm() + fading_));
  }

  void check_eigh() const {
    const Matrix values = real_values();
    if (sizes_.extra == 0) return;
    const Matrix vectors = orthonormal(0, sizes_.rows, sizes_.rows);
    require_rebuilt(vectors * scaled(vectors.adjoint_times(probe_), values));
  }

  void check_eig() const {
    const Matrix values(outcome_.actual(2, outcome_.call.type, 2), index_, sizes_.rows, 1);
    Number trace = 0;
    for (int64_t i = 0; i < sizes_.rows; ++i) trace += given_.at(i, i) - values.entries[i];
    require_equal("the gap between the trace and the values of matrix", {trace}, {0}, given_.norm());
    if (sizes_.extra == 0) return;
    const Matrix packed(outcome_.actual(3), index_, sizes_.rows, sizes_.rows);
    const Matrix vectors = packed.with([&](int64_t i, int64_t j) {
      const Real side = outcome_.call.components == 1 ? values.entries[j].imag() : 0;
      if (side > 0 && j + 1 < sizes_.rows) return Number(packed.at(i, j).real(), packed.at(i, j + 1).real());
      return side < 0 && j > 0 ? Number(packed.at(i, j - 1).real(), -packed.at(i, j).real())
                               : packed.at(i, j);
    });
    require_equal("the residual of matrix", given_ * (vectors * probe_), vectors * scaled(probe_, values),
                  given_.norm() * vectors.norm());
  }

  void check_svd() const {
    const Matrix values = real_values();
    if (sizes_.extra == 0) return;
    require_rebuilt(orthonormal(3, sizes_.rows, sizes_.extra) *
                    scaled(orthonormal(4, sizes_.columns, sizes_.columns) * probe_, values));
  }

  Outcome& outcome_;
  const trine_factor_sizes& sizes_;
  int64_t index_;
  Matrix given_;
  Matrix left_;  ///< What the routine left in its place.
  Vector probe_;
  Real share_;  ///< As in LAPACK's own tests.
  /// Below this size, roundings no longer shrink with the numbers.
  Real fading_ = sizes_.rows * outcome_.given(0).tiniest() / outcome_.given(0).epsilon();
};

}  // namespace

void check_factorisations(Outcome& outcome) {
  for (int64_t index = 0; index < outcome.call.factor.batch; ++index) Factors(outcome, index).check();
}

}  // namespace trine::validation

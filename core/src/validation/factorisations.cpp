// Each identity between matrices is tried on one vector with no pattern, which takes only quadratic time.
#include <algorithm>
#include <cmath>

#include "validation/matrix.hpp"
#include "validation/outcome.hpp"

namespace trine::validation {
namespace {

/// Of length 1.
Vector probe(int64_t size) {
  Vector values(size);
  for (int64_t i = 0; i < size; ++i)
    values[i] = (i * i % 7 % 2 == 0 ? 1 : -1) * (1.5L + std::sin(static_cast<Real>(i)) / 2);
  const Real norm = norm_of(values);
  for (Number& value : values) value /= norm;
  return values;
}

Vector scaled(Vector x, const Matrix& factors) {
  for (std::size_t i = 0; i < x.size(); ++i) x[i] *= factors.entries[i];
  return x;
}

/// Below this size, roundings no longer shrink with the numbers.
Real fading_of(Outcome& outcome) {
  return outcome.call.factor.rows * outcome.given(0).tiniest() / outcome.given(0).epsilon();
}

struct Residual {
  const char* what;
  Real size;
  Real scale;  ///< Of the numbers whose roundings it comes from.
};

/// How well one backend's factors of one matrix of the batch meet their identities.
class Factors {
 public:
  using Side = Elements (Outcome::*)(int, std::optional<unsigned>, unsigned);

  Factors(Outcome& outcome, Side side, int64_t index, const Matrix& given)
      : outcome_(outcome),
        side_(side),
        sizes_(outcome.call.factor),
        index_(index),
        given_(given),
        left_(result(0), index, sizes_.rows, sizes_.columns),
        probe_(probe(sizes_.columns)) {}

  std::vector<Residual> residuals() && {
    switch (outcome_.call.routine) {
      case TRINE_ROUTINE_SOLVE: measure_solve(); break;
      case TRINE_ROUTINE_CHOLESKY:
        compare_rebuilt(left_.lower() * left_.lower().adjoint_times(probe_));
        break;
      case TRINE_ROUTINE_QR:
        compare_rebuilt(orthonormal(2, sizes_.rows, sizes_.extra) * (left_.upper() * probe_));
        break;
      case TRINE_ROUTINE_EIGH: measure_eigh(); break;
      case TRINE_ROUTINE_EIG: measure_eig(); break;
      default: measure_svd();
    }
    return std::move(residuals_);
  }

 private:
  Elements result(int entry, std::optional<unsigned> type = std::nullopt, unsigned components = 1) const {
    return (outcome_.*side_)(entry, type, components);
  }

  void compare(const char* what, Vector a, const Vector& b, Real scale) {
    for (std::size_t i = 0; i < a.size(); ++i) a[i] -= b[i];
    residuals_.push_back({what, norm_of(a), scale + fading_});
  }
  void compare_rebuilt(const Vector& product) {
    compare("the residual of matrix", given_ * probe_, product, given_.norm());
  }

  Matrix orthonormal(int entry, int64_t rows, int64_t columns) {
    Matrix q(result(entry), index_, rows, columns);
    const Vector x = probe(columns);
    compare("the distance from orthonormal of the vectors of matrix", q.adjoint_times(q * x), x, 1);
    return q;
  }

  Matrix real_values() const { return {result(2, outcome_.call.type), index_, sizes_.columns, 1}; }

  void measure_solve() {
    const Matrix lower =
        left_.lower().with([&](int64_t i, int64_t j) { return i > j ? left_.at(i, j) : Real(i == j); });
    const Matrix upper = left_.upper();
    Vector product = given_ * probe_;
    for (int64_t row = 0; row < sizes_.rows; ++row) {
      const auto pivot = static_cast<int64_t>(result(2, TRINE_TYPE_i32)[index_ * sizes_.rows + row].real());
      if (pivot < 1 || pivot > sizes_.rows) outcome_.judge.object("a pivot is out of range");
      std::swap(product[row], product[pivot - 1]);
    }
    compare("the residual of the factors of matrix", product, lower * (upper * probe_),
            std::max(given_.norm(), upper.norm()));
    if (sizes_.extra == 0) return;
    const Matrix sides(outcome_.given(3), index_, sizes_.rows, sizes_.extra);
    const Matrix solutions(result(3), index_, sizes_.rows, sizes_.extra);
    const Vector x = probe(sizes_.extra);
    compare("the residual of system", given_ * (solutions * x), sides * x,
            (std::max(given_.norm(), upper.norm()) + fading_) * (solutions.norm() + fading_));
  }

  void measure_eigh() {
    const Matrix values = real_values();
    if (sizes_.extra == 0) return;
    const Matrix vectors = orthonormal(0, sizes_.rows, sizes_.rows);
    compare_rebuilt(vectors * scaled(vectors.adjoint_times(probe_), values));
  }

  void measure_eig() {
    const Matrix values(result(2, outcome_.call.type, 2), index_, sizes_.rows, 1);
    Number trace = 0;
    for (int64_t i = 0; i < sizes_.rows; ++i) trace += given_.at(i, i) - values.entries[i];
    compare("the gap between the trace and the values of matrix", {trace}, {0}, given_.norm());
    if (sizes_.extra == 0) return;
    const Matrix packed(result(3), index_, sizes_.rows, sizes_.rows);
    const Matrix vectors = packed.with([&](int64_t i, int64_t j) {
      const Real side = outcome_.call.components == 1 ? values.entries[j].imag() : 0;
      if (side > 0 && j + 1 < sizes_.rows) return Number(packed.at(i, j).real(), packed.at(i, j + 1).real());
      return side < 0 && j > 0 ? Number(packed.at(i, j - 1).real(), -packed.at(i, j).real())
                               : packed.at(i, j);
    });
    compare("the residual of matrix", given_ * (vectors * probe_), vectors * scaled(probe_, values),
            given_.norm() * vectors.norm());
  }

  void measure_svd() {
    const Matrix values = real_values();
    if (sizes_.extra == 0) return;
    compare_rebuilt(orthonormal(3, sizes_.rows, sizes_.extra) *
                    scaled(orthonormal(4, sizes_.columns, sizes_.columns) * probe_, values));
  }

  Outcome& outcome_;
  Side side_;
  const trine_factor_sizes& sizes_;
  int64_t index_;
  const Matrix& given_;
  Matrix left_;  ///< What the routine left in its place.
  Vector probe_;
  Real fading_ = fading_of(outcome_);
  std::vector<Residual> residuals_;
};

bool solutions_overflow(Outcome& outcome, int64_t index) {
  const trine_factor_sizes& sizes = outcome.call.factor;
  const auto overflow = [&](const Elements& all) {
    return !std::isfinite(Matrix(all, index, sizes.rows, sizes.extra).norm());
  };
  return outcome.call.routine == TRINE_ROUTINE_SOLVE && sizes.extra > 0 && overflow(outcome.actual(3)) &&
         overflow(outcome.expected(3));
}

void check_matrix(Outcome& outcome, int64_t index) {
  const trine_factor_sizes& sizes = outcome.call.factor;
  const unsigned routine = outcome.call.routine;
  Matrix given(outcome.given(0), index, sizes.rows, sizes.columns);
  if (routine == TRINE_ROUTINE_CHOLESKY || routine == TRINE_ROUTINE_EIGH) given = given.hermitian();
  const Real norm = given.norm();
  if (!std::isfinite(norm)) return outcome.judge.leave_open();
  // Whether a nearly singular matrix fails may differ.
  const bool reference_failed = outcome.expected(1, TRINE_TYPE_i32)[index].real() != 0;
  if (outcome.actual(1, TRINE_TYPE_i32)[index].real() != 0)
    return outcome.judge.compare_unbounded(reference_failed, 1);
  if (solutions_overflow(outcome, index)) return outcome.judge.leave_open();

  const Real epsilon = outcome.given(0).epsilon();
  const Real share = 15 * std::max(sizes.rows, sizes.columns) * epsilon;  // As in LAPACK's own tests.
  // These values are as well conditioned as can be.
  if (routine == TRINE_ROUTINE_EIGH || routine == TRINE_ROUTINE_SVD) {
    const Elements actual = outcome.actual(2, outcome.call.type);
    const Elements expected = outcome.expected(2, outcome.call.type);
    const Real bound = 2 * share * (norm + fading_of(outcome));
    for (int64_t place = index * sizes.columns; place < (index + 1) * sizes.columns; ++place)
      outcome.judge.compare("value", place, actual[place], expected[place], bound);
  }
  const std::vector<Residual> tested = Factors(outcome, &Outcome::actual, index, given).residuals();
  const std::vector<Residual> usual = reference_failed
                                          ? std::vector<Residual>()
                                          : Factors(outcome, &Outcome::expected, index, given).residuals();
  for (std::size_t i = 0; i < tested.size(); ++i) {
    const auto [what, size, scale] = tested[i];
    // That share is for the worst case, and would pass a large float32 result that is plainly wrong.
    const Real near_usual = usual.empty() ? HUGE_VALL : 128 * usual[i].size + 30 * epsilon * scale;
    outcome.judge.require_small(what, index, size, std::fmin(share * scale, near_usual));
  }
}

}  // namespace

void check_factorisations(Outcome& outcome) {
  for (int64_t index = 0; index < outcome.call.factor.batch; ++index) check_matrix(outcome, index);
}

void check_triangular(Outcome& outcome) {
  const trine_triangular_sizes& sizes = outcome.call.triangular;
  const Vector x = probe(sizes.columns);
  const Real epsilon = outcome.given(0).epsilon();
  const Real fading = sizes.rows * outcome.given(0).tiniest() / epsilon;
  for (int64_t index = 0; index < sizes.batch; ++index) {
    const Matrix stored(outcome.given(0), index, sizes.rows, sizes.rows);
    const Matrix triangle = sizes.lower != 0 ? stored.lower() : stored.upper();
    const Matrix a = stored.with([&](int64_t i, int64_t j) {
      if (i == j && sizes.unit_diagonal != 0) return Number(1);
      return sizes.transposed != 0 ? triangle.at(j, i) : triangle.at(i, j);
    });
    if (!std::isfinite(a.norm() + Matrix(outcome.expected(1), index, sizes.rows, sizes.columns).norm())) {
      outcome.judge.leave_open();
      continue;
    }
    const Matrix solutions(outcome.actual(1), index, sizes.rows, sizes.columns);
    const Vector wanted = Matrix(outcome.given(1), index, sizes.rows, sizes.columns) * x;
    Vector residual = a * (solutions * x);
    for (int64_t i = 0; i < sizes.rows; ++i) residual[i] -= wanted[i];
    outcome.judge.require_small(
        "the residual of system", index, norm_of(residual),
        15 * sizes.rows * epsilon * (a.norm() + fading) * (solutions.norm() + fading));
  }
}

}  // namespace trine::validation

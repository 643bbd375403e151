// Saad and Schultz's GMRES, with restarts. The device builds the basis, and the host solves the small
// least-squares problem. Steps past the goal are simply left out of that.
#include <algorithm>
#include <cmath>

#include <trine/creation.hpp>

#include "base/dtypes.hpp"
#include "sparse/basis.hpp"

namespace trine::sparse::linalg {

using namespace detail;
using namespace detail::sparsity;

namespace {

using std::int64_t;
using Complex = std::complex<double>;

/// The weights of the basis that leave the least residual. Givens rotations keep the matrix triangular as its
/// columns come.
class LeastResidual {
 public:
  LeastResidual(double start, double epsilon) : right_side_{start}, epsilon_(epsilon) {}

  double residual() const { return std::abs(right_side_.back()); }
  int64_t size() const { return std::ssize(columns_); }

  /// A column that depends on the earlier ones is left out, and must be the last.
  void add(Expansion step) {
    std::vector<Complex>& column = step.coefficients;
    double size = 0;
    for (std::size_t row = 0; row < rotations_.size(); ++row) {
      rotations_[row].apply(column[row], column[row + 1]);
      size = std::hypot(size, std::abs(column[row]));
    }
    const double pivot = std::hypot(std::abs(column.back()), step.rest);
    if (step.rest == 0 && pivot <= 4 * epsilon_ * size) return;
    rotations_.push_back({column.back() / pivot, step.rest / pivot});
    column.back() = pivot;
    columns_.push_back(std::move(column));
    right_side_.emplace_back(0);
    rotations_.back().apply(right_side_[right_side_.size() - 2], right_side_.back());
  }

  std::vector<Complex> weights() const {
    std::vector<Complex> solution(right_side_.begin(), right_side_.end() - 1);
    for (std::size_t column = solution.size(); column-- > 0;) {
      solution[column] /= columns_[column][column];
      for (std::size_t row = 0; row < column; ++row)
        solution[row] -= solution[column] * columns_[column][row];
    }
    return solution;
  }

 private:
  struct Rotation {
    void apply(Complex& upper, Complex& lower) const {
      lower = cosine * lower - sine * std::exchange(upper, std::conj(cosine) * upper + sine * lower);
    }

    Complex cosine;
    double sine;
  };

  std::vector<Rotation> rotations_;
  std::vector<std::vector<Complex>> columns_;
  std::vector<Complex> right_side_;
  double epsilon_;
};

class Gmres {
 public:
  Gmres(System& system, const RestartOptions& options)
      : system_(system),
        options_(options),
        length_(std::min(checked_count(options.restart, "restart", "gmres"), system.b.size())),
        basis_(length_ + 1, system.b.size(), system.b.dtype(), system.b.device()) {}

  bool is_out_of_steps() const { return options_.counts_steps && steps_ >= system_.maxiter; }

  enum class End : std::uint8_t { length, target, whole_space };

  /// Improves `x` until the preconditioned residual has shrunk by this factor, or the basis is full.
  End cycle(double factor) {
    basis_.set(0, system_.precondition(system_.r));
    const double start = basis_.expansions(0, 1)[0].rest;
    LeastResidual best(start, epsilon_of(component_of(system_.b.dtype())));
    const End end = extend(best, factor * start);
    if (best.size() > 0) system_.x += basis_.combined(asarray(best.weights(), {}, system_.x.device()));
    return end;
  }

 private:
  End extend(LeastResidual& best, double target) {
    const int64_t length = options_.counts_steps ? std::min(length_, system_.maxiter - steps_) : length_;
    for (int64_t place = 1; place <= length; ++place) {
      basis_.set(place, system_.precondition(system_.apply(basis_[place - 1])));
      if (!system_.pace.is_due(++started_) && place < length && !options_.step_callback) continue;
      for (const Expansion& step : basis_.expansions(best.size() + 1, place + 1)) {
        best.add(step);
        ++steps_;
        if (options_.step_callback) options_.step_callback(best.residual() / system_.b_norm);
        if (step.rest == 0) return End::whole_space;
        if (!(best.residual() > target)) return End::target;
      }
    }
    return End::length;
  }

  System& system_;
  const RestartOptions& options_;
  int64_t length_;
  Basis basis_;
  int64_t steps_ = 0;    ///< Those that were used.
  int64_t started_ = 0;  ///< With those past the end of a cycle.
};

}  // namespace

Solution gmres(const LinearOperator& a, const Array& b, const SolveOptions& options,
               const RestartOptions& restarts) {
  System system(a, b, options, "gmres");
  Gmres solver(system, restarts);
  const auto residual_norm = [&] { return std::sqrt(squared_norm(system.r).item<double>()); };
  double norm = residual_norm();
  // The true residual may shrink less than the preconditioned one. Later cycles then aim for at least this.
  double caution = 1;
  for (int64_t done = 0; done < system.maxiter && norm > system.goal && !solver.is_out_of_steps(); ++done) {
    const Gmres::End end = solver.cycle(std::min(caution, system.goal / norm));
    system.r = system.residual();
    const double before = std::exchange(norm, residual_norm());
    if (options.callback) options.callback(system.x);
    // Another cycle in the same space could only remove rounding errors.
    if (end == Gmres::End::whole_space && norm > before / 2) break;
    caution = end == Gmres::End::target ? caution / 4 : std::min(2 * caution, 1.0);
  }
  return {system.x, norm <= system.goal ? 0 : system.maxiter};
}

}  // namespace trine::sparse::linalg

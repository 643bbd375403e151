// Conjugate gradients, and van der Vorst's stabilised biconjugate gradients.
#include <utility>

#include <trine/creation.hpp>
#include <trine/runtime.hpp>

#include "base/dtypes.hpp"
#include "sparse/iteration.hpp"

namespace trine::sparse::linalg {

using namespace detail;
using namespace detail::sparsity;
using std::int64_t;

Solution cg(const LinearOperator& a, const Array& b, const SolveOptions& options) {
  System system(a, b, options, "cg");
  Array& x = system.x;
  Array& r = system.r;
  const double goal = system.goal * system.goal;
  Array squares = squared_norm(r);
  Array p;
  Array previous;
  for (int64_t done = 0; done < system.maxiter; ++done) {
    if (system.pace.is_due(done) || done + 1 == system.maxiter) {
      // No iteration would get rid of a NaN.
      if (const auto seen = squares.item<double>(); !(seen > goal))
        return {x, seen <= goal ? 0 : system.maxiter};
    }
    // At the goal the steps are zero, so the residual stays there.
    const auto step = [&](const Array& numerator, const Array& denominator) {
      return ratio_if(squares > goal, numerator, denominator);
    };
    const Array z = system.precondition(r);
    const Array rho = options.M ? inner_product(r, z) : squares;
    if (done == 0) {
      p = copy(z);
    } else {
      p.assign(z + scaled(step(rho, previous), p));
    }
    const Array q = system.apply(p);
    const Array curvature = inner_product(p, q);
    x += scaled(step(rho, curvature), p);
    r -= scaled(step(rho, curvature), q);
    previous = rho;
    squares = squared_norm(r);
    eval(x, r, squares);
    if (options.callback) options.callback(x);
  }
  return {x, system.maxiter};
}

namespace {

/// The ends of `bicgstab`. Those for a breakdown have SciPy's numbers.
enum Outcome : std::int8_t { running = 1, not_finite = 2, converged = 0, no_direction = -10, no_step = -11 };

/// The first end that the iterations have come to. It lies on the device.
class Status {
 public:
  explicit Status(Device device) : code_(full({}, static_cast<int>(running), int32, device)) {}

  Array is_running() const { return code_ == static_cast<int>(running); }
  void end_if(const Array& condition, Outcome outcome) {
    code_ = where(is_running() && condition, static_cast<int>(outcome), code_);
  }
  const Array& code() const { return code_; }
  Outcome read() const { return static_cast<Outcome>(code_.item<int>()); }

 private:
  Array code_;
};

}  // namespace

Solution bicgstab(const LinearOperator& a, const Array& b, const SolveOptions& options) {
  System system(a, b, options, "bicgstab");
  Array& x = system.x;
  Array& r = system.r;
  const double goal = system.goal * system.goal;
  const double epsilon = epsilon_of(component_of(x.dtype()));
  const Array shadow = copy(r);
  Array squares = squared_norm(r);
  const Array least_cosine = epsilon * epsilon * sqrt(squares);
  Array rho = inner_product(shadow, r);
  Status status(x.device());
  Array p = copy(r);
  for (int64_t done = 0; done < system.maxiter; ++done) {
    status.end_if(squares <= goal, converged);
    status.end_if(!(squares > goal), not_finite);
    status.end_if(abs(rho) <= least_cosine * sqrt(squares), no_direction);
    if (system.pace.is_due(done) && status.read() != running) break;

    const Array y = system.precondition(p);
    const Array v = system.apply(y);
    const Array slope = inner_product(shadow, v);
    status.end_if(slope == 0, no_step);
    const Array alpha = ratio_if(status.is_running(), rho, slope);
    r -= scaled(alpha, v);
    status.end_if(squared_norm(r) <= goal, converged);

    const Array z = system.precondition(r);
    const Array t = system.apply(z);
    const Array t_squares = squared_norm(t);
    const Array omega = ratio_if(status.is_running() && t_squares != 0, inner_product(t, r), t_squares);
    status.end_if(omega == 0, no_step);
    x += scaled(alpha, y) + scaled(omega, z);
    r -= scaled(omega, t);
    squares = squared_norm(r);
    const Array previous = std::exchange(rho, inner_product(shadow, r));
    const Array beta = ratio_if(status.is_running(), rho * alpha, previous * omega);
    p.assign(r + scaled(beta, p - scaled(omega, v)));
    eval(x, p, squares, status.code());
    if (options.callback && status.read() == running) options.callback(x);
  }
  const Outcome outcome = status.read();
  return {x, outcome > 0 ? system.maxiter : int64_t{outcome}};
}

}  // namespace trine::sparse::linalg

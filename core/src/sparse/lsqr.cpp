// Paige and Saunders's LSQR, with the letters of their paper. A kernel of one point takes its recurrences of
// numbers a step further, so they stay on the device.
#include <algorithm>
#include <cmath>
#include <limits>

#include <trine/runtime.hpp>

#include "sparse/iteration.hpp"
#include "sparse/unchecked.hpp"

namespace trine::sparse::linalg {

using namespace detail;
using namespace detail::sparsity;

namespace {

using std::int64_t;

// clang-format off
/// The places of the numbers in the array that holds them.
enum Field : std::uint8_t {
  // What is given.
  damp, a_tolerance, b_tolerance, least_inverse_condition, b_norm, most_iterations,
  // The factorisation of the bidiagonal matrix, and a second one from which the norm of x follows.
  alpha, rho_bar, phi_bar, cosine, sine, z,
  // Sums of squares.
  a_squares, d_squares, psi_squares, z_squares,
  // What is reported.
  stop, iterations, r_norm, ar_norm, x_norm,
  // The factors for the vectors, which are 0 after the stop.
  x_step, w_step, inverse_rho,
  field_count
};
// clang-format on

struct Advance {
  void operator()(const Traced& /*point*/, const TracedArray& before, const TracedArray& after,
                  const TracedArray& betas, const TracedArray& alphas, const TracedArray& w_squares) const {
    const auto old = [&](Field field) -> Traced { return before(static_cast<int>(field)); };
    const Traced is_running = old(stop) == 0;
    const auto set = [&](Field field, const Traced& value) {
      after(static_cast<int>(field)) =
          where(is_running, value, field >= x_step ? astype(0, float64) : old(field));
      return value;
    };
    for (int given = damp; given < alpha; ++given) after(given) = before(given);
    const Traced& beta = betas(0);
    const Traced next_alpha = set(alpha, alphas(0));

    // One rotation removes the damping, and another the subdiagonal.
    const Traced damped = hypot(old(rho_bar), old(damp));
    const Traced psi = old(damp) / damped * old(phi_bar);
    const Traced rest = old(rho_bar) / damped * old(phi_bar);
    const Traced rho = hypot(damped, beta);
    const Traced c = damped / rho;
    const Traced s = beta / rho;
    const Traced theta = s * next_alpha;
    const Traced phi = c * rest;
    set(rho_bar, -c * next_alpha);
    set(x_step, phi / rho);
    set(w_step, -theta / rho);
    set(inverse_rho, 1 / rho);

    const Traced gamma_bar = -old(cosine) * rho;
    const Traced right_side = phi - old(sine) * rho * old(z);
    const Traced gamma = hypot(gamma_bar, theta);
    set(cosine, gamma_bar / gamma);
    set(sine, theta / gamma);
    set(z_squares, old(z_squares) + square(set(z, right_side / gamma)));

    const Traced x_size = set(x_norm, sqrt(old(z_squares) + square(right_side / gamma_bar)));
    const Traced a_size =
        sqrt(set(a_squares, old(a_squares) + square(old(alpha)) + square(beta) + square(old(damp))));
    const Traced condition = a_size * sqrt(set(d_squares, old(d_squares) + w_squares(0) / square(rho)));
    const Traced r_size =
        set(r_norm, sqrt(square(set(phi_bar, s * rest)) + set(psi_squares, old(psi_squares) + square(psi))));
    const Traced ar_size = set(ar_norm, next_alpha * abs(s * phi));

    // Each test overrules those before it.
    const Traced count = set(iterations, old(iterations) + 1);
    Traced reason = var(where(count >= old(most_iterations) || isnan(r_size), 7, 0));
    const auto test = [&](int first, const auto& of_b, const auto& of_a, const auto& inverse_condition) {
      reason = where(inverse_condition * condition >= 1, first + 2, reason);
      reason = where(ar_size <= of_a * a_size * r_size, first + 1, reason);
      reason = where(r_size <= of_b * old(b_norm) + of_a * a_size * x_size, first, reason);
    };
    constexpr double rounding = std::numeric_limits<double>::epsilon() / 2;
    test(4, rounding, rounding, rounding);
    test(1, old(b_tolerance), old(a_tolerance), old(least_inverse_condition));
    set(stop, astype(reason, float64));
  }
};

}  // namespace

LsqrSolution lsqr(const LinearOperator& a, const Array& b, const LsqrOptions& options) {
  constexpr const char* operation = "lsqr";
  static const auto& advance = lasting_kernel(operation, Advance{});
  const int64_t unknowns = a.shape()[1];
  const Device device = b.device();
  DType dtype = solving_dtype(a.dtype(), b.dtype());
  if (options.x0) dtype = solving_dtype(dtype, options.x0->dtype());
  Pace pace(options.check_every, device, operation);
  const int64_t limit =
      checked_count(options.iter_lim.value_or(2 * unknowns + (unknowns == 0)), "iter_lim", operation);
  std::vector<double> seen(field_count);
  seen[damp] = checked_tolerance(std::abs(options.damp), "damp", operation);
  seen[a_tolerance] = checked_tolerance(options.atol, "atol", operation);
  seen[b_tolerance] = checked_tolerance(options.btol, "btol", operation);
  seen[least_inverse_condition] =
      checked_tolerance(options.conlim, "conlim", operation) > 0 ? 1 / options.conlim : 0;
  seen[most_iterations] = static_cast<double>(limit);
  seen[cosine] = -1;

  Array u = astype(checked_vector(b, a.shape()[0], "b", operation), dtype);
  seen[b_norm] = checked_norm(u, operation);
  Array x = zeros(unknowns, widened(dtype), device);
  if (options.x0) {
    const Array start = in_dtype(checked_vector(*options.x0, unknowns, "x0", operation), dtype);
    x.assign(start);
    u -= a.matvec(start);
  }
  const auto normalise = [](Array& vector) {
    Array norm = sqrt(squared_norm(vector));
    vector.assign(normalised(vector, norm));
    return norm;
  };
  seen[r_norm] = seen[phi_bar] = normalise(u).item<double>();
  Array v = astype(a.rmatvec(u), dtype);
  Array v_norm = normalise(v);
  seen[alpha] = seen[rho_bar] = v_norm.item<double>();
  seen[ar_norm] = seen[alpha] * seen[r_norm];
  Array w = copy(v);
  Array variances = zeros(unknowns, float64, device);

  Array state = asarray(seen, {}, device);
  Array spare = empty_like(state);
  const bool is_solved = seen[alpha] == 0 || seen[r_norm] == 0;
  for (int64_t done = 1; !is_solved && seen[stop] == 0; ++done) {
    u.assign(a.matvec(v) - scaled(v_norm, u));
    const Array u_norm = normalise(u);
    v.assign(a.rmatvec(u) - scaled(u_norm, v));
    v_norm = normalise(v);
    advance(1, state, spare, u_norm[newaxis], v_norm[newaxis], squared_norm(w)[newaxis]);
    std::swap(state, spare);
    const auto number = [&](Field field) { return state[static_cast<int>(field)]; };
    x += number(x_step) * w;
    if (options.calc_var) variances += square(abs(w) * number(inverse_rho));
    w.assign(v + scaled(number(w_step), w));
    if (pace.is_due(done) || done == limit) seen = state.to_vector<double>();
  }
  const double plain_squares = seen[r_norm] * seen[r_norm] - seen[damp] * seen[damp] * seen[z_squares];
  return {.x = x,
          .istop = std::llround(seen[stop]),
          .itn = std::llround(seen[iterations]),
          .r1norm = std::copysign(std::sqrt(std::abs(plain_squares)), plain_squares),
          .r2norm = seen[r_norm],
          .anorm = std::sqrt(seen[a_squares]),
          .acond = std::sqrt(seen[a_squares] * seen[d_squares]),
          .arnorm = seen[ar_norm],
          .xnorm = seen[x_norm],
          .var = variances};
}

}  // namespace trine::sparse::linalg

// The sequence is the leading eigenvector of Slepian's tridiagonal matrix T. Above that eigenvalue, and only
// there, `shift - T` is positive definite. So bisection finds such a shift, and inverse iteration the vector.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "signal/windows.hpp"

namespace trine::detail {

std::vector<double> slepian_sequence(std::int64_t length, double half_bandwidth) {
  const auto n = static_cast<double>(length);
  const double cosine = std::cos(2 * std::numbers::pi * half_bandwidth / n);
  // Between samples i - 1 and i.
  const auto coupling = [&](std::int64_t i) {
    return static_cast<double>(i) * static_cast<double>(length - i) / 2;
  };
  std::vector<double> pivots(length);
  const auto factorise = [&](double shift) {
    for (std::int64_t i = 0; i < length; ++i) {
      const double offset = (n - 1) / 2 - static_cast<double>(i);
      pivots[i] = shift - offset * offset * cosine - (i == 0 ? 0 : coupling(i) * coupling(i) / pivots[i - 1]);
      if (!(pivots[i] > 0)) return false;
    }
    return true;
  };
  double below = -n * n;
  double above = n * n;
  for (int halving = 0; halving < 56; ++halving) {
    const double middle = (below + above) / 2;
    (factorise(middle) ? above : below) = middle;
  }
  factorise(above);

  std::vector<double> sequence(length, 1);
  for (int iteration = 0; iteration < 4; ++iteration) {
    for (std::int64_t i = 1; i < length; ++i) sequence[i] += coupling(i) * sequence[i - 1] / pivots[i - 1];
    for (std::int64_t i = length; i-- > 0;)
      sequence[i] = (sequence[i] + (i + 1 == length ? 0 : coupling(i + 1) * sequence[i + 1])) / pivots[i];
    const double largest = std::ranges::max(sequence);
    for (double& value : sequence) value /= largest;
  }
  return sequence;
}

}  // namespace trine::detail

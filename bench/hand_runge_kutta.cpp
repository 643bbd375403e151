#include "bench/hand_runge_kutta.hpp"

#include <cmath>
#include <cstddef>

namespace trine::bench {
namespace {

constexpr double h = time_step;

double acceleration(double x, double v, double drive) { return drive - damping * v - x - x * x * x; }

void lorenz_slope(const std::vector<double>& x, double t, std::vector<double>& slope) {
  const std::size_t n = x.size();
  const double drive = forcing + std::sin(t);
  slope[0] = (x[1] - x[n - 2]) * x[n - 1] - x[0] + drive;
  slope[1] = (x[2] - x[n - 1]) * x[0] - x[1] + drive;
  for (std::size_t i = 2; i < n - 1; ++i) slope[i] = (x[i + 1] - x[i - 2]) * x[i - 1] - x[i] + drive;
  slope[n - 1] = (x[0] - x[n - 3]) * x[n - 2] - x[n - 1] + drive;
}

}  // namespace

void hand_oscillators_step(std::vector<double>& x, std::vector<double>& v, double t) {
  const double early = std::cos(t);
  const double midway = std::cos(t + h / 2);
  const double late = std::cos(t + h);
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double v1 = v[i];
    const double a1 = acceleration(x[i], v1, early);
    const double v2 = v1 + h / 2 * a1;
    const double a2 = acceleration(x[i] + h / 2 * v1, v2, midway);
    const double v3 = v1 + h / 2 * a2;
    const double a3 = acceleration(x[i] + h / 2 * v2, v3, midway);
    const double v4 = v1 + h * a3;
    const double a4 = acceleration(x[i] + h * v3, v4, late);
    x[i] += h / 6 * (v1 + 2 * v2 + 2 * v3 + v4);
    v[i] += h / 6 * (a1 + 2 * a2 + 2 * a3 + a4);
  }
}

void hand_lorenz_step(std::vector<double>& x, std::array<std::vector<double>, 5>& work, double t) {
  auto& [k1, k2, k3, k4, trial] = work;
  const std::size_t n = x.size();
  lorenz_slope(x, t, k1);
  for (std::size_t i = 0; i < n; ++i) trial[i] = x[i] + h / 2 * k1[i];
  lorenz_slope(trial, t + h / 2, k2);
  for (std::size_t i = 0; i < n; ++i) trial[i] = x[i] + h / 2 * k2[i];
  lorenz_slope(trial, t + h / 2, k3);
  for (std::size_t i = 0; i < n; ++i) trial[i] = x[i] + h * k3[i];
  lorenz_slope(trial, t + h, k4);
  for (std::size_t i = 0; i < n; ++i) x[i] += h / 6 * (k1[i] + 2 * k2[i] + 2 * k3[i] + k4[i]);
}

}  // namespace trine::bench

// Two systems of differential equations, and their classical Runge-Kutta steps as plain loops on one core.
#pragma once

#include <array>
#include <vector>

namespace trine::bench {

/// A thousand such steps are too short for chaos to magnify rounding errors much.
constexpr double time_step = 0.001;

/// Of driven Duffing oscillators: x'' = cos(t) - damping x' - x - x³.
constexpr double damping = 0.1;
void hand_oscillators_step(std::vector<double>& x, std::vector<double>& v, double t);

/// Of Lorenz's model of 1996, on a ring: x'[i] = (x[i + 1] - x[i - 2]) x[i - 1] - x[i] + forcing + sin(t).
constexpr double forcing = 8;
/// Each of the work vectors is as long as `x`.
void hand_lorenz_step(std::vector<double>& x, std::array<std::vector<double>, 5>& work, double t);

}  // namespace trine::bench

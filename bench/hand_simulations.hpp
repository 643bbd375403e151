// The simulations as plain, fused OpenMP loops.
#pragma once

#include <cstdint>

namespace trine::bench {

/// One lattice Boltzmann step between two states of (9, side, side). Both must begin as the free stream,
/// whose particles then stay where the edges would send them. The edges themselves come to hold no meaning.
void hand_flow_step(const double* f, double* next, const std::uint8_t* solid, std::int64_t side);

/// Conjugate gradients for a source of ones, from a guess of zeros. `x` is a cube, and `work` has room for
/// three that are two points wider.
void hand_conjugate_gradients(double* x, double* work, std::int64_t side, int iterations);

}  // namespace trine::bench

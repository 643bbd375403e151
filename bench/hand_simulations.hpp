// The simulations as plain, fused OpenMP loops.
#pragma once

#include <cstdint>
#include <span>

namespace trine::bench {

constexpr double atom_cutoff = 2.5;
constexpr double atom_time_step = 0.002;

/// One lattice Boltzmann step between two states of (9, side, side). Both must begin as the free stream,
/// whose particles then stay where the edges would send them. The edges themselves come to hold no meaning.
void hand_flow_step(const double* f, double* next, const std::uint8_t* solid, std::int64_t side);

/// A sparse matrix in the compressed sparse row format.
struct SparseRows {
  const std::int32_t* starts;
  const std::int32_t* columns;
  const double* values;
};

/// Conjugate gradients for a source of ones, from a guess of zeros. `x` is a cube, and `work` has room for
/// three that are two points wider. Without a matrix, it uses the 27-point stencil.
void hand_conjugate_gradients(double* x, double* work, std::int64_t side, int iterations,
                              const SparseRows* matrix);

/// A leapfrog step of Lennard-Jones atoms in a periodic box, with cell lists that it builds anew.
void hand_dynamics_step(std::span<double> position, std::span<double> velocity, double box);

}  // namespace trine::bench

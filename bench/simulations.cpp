// Times the example simulations beside plain OpenMP loops, and checks that they agree.
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "bench/benchmarks.hpp"
#include "bench/compiled_steps.hpp"
#include "bench/hand_simulations.hpp"
#include "bench/jobs.hpp"
#include "bench/kernel_steps.hpp"
#include "bench/turns.hpp"
#include "examples/simulations/conjugate_gradients.hpp"
#include "examples/simulations/lattice_boltzmann.hpp"

namespace trine::bench {
namespace {

// With a power of two, the lattice's 18 planes would fight over the same sets of the cache.
constexpr std::int64_t lattice_side = 1000;
constexpr std::int64_t cube_side = 128;
constexpr int steps = 20;

using Doubles = std::unique_ptr<double, void (*)(void*)>;

Doubles allocate(std::int64_t count) {
  const Hand& hand = hand_openmp();
  return {static_cast<double*>(hand.allocate(static_cast<std::size_t>(count) * sizeof(double))),
          hand.deallocate};
}

/// The example's step, with slices in place of `roll`. The edges of `next` are never written.
void step_by_slices(const Array& f, const Array& next, const Array& solid) {
  using lattice_boltzmann::directions;
  const std::vector<Array> collided = lattice_boltzmann::collide(f, solid);
  const auto from = [](int shift) { return Slice{1 - shift, lattice_side - 1 - shift}; };
  for (std::size_t k = 0; k < directions.size(); ++k) {
    next[{k, from(0), from(0)}] = collided[k][{from(directions[k].y), from(directions[k].x)}];
  }
}

bool measure_flow(bool by_slices) {
  const Array solid = lattice_boltzmann::cylinder(lattice_side, lattice_side);
  const Array edge = lattice_boltzmann::free_stream();
  Array f = edge[{ellipsis, newaxis}] * ones({lattice_side, lattice_side});
  Array next = copy(f);
  eval(solid, f, next);
  const auto inner = [](const Array& state) { return state[{Slice{}, Slice{1, -1}, Slice{1, -1}}]; };

  const std::vector<std::uint8_t> hand_solid = solid.to_vector<std::uint8_t>();
  Doubles hand_f = allocate(f.size());
  Doubles hand_next = allocate(f.size());
  for (double* state : {hand_f.get(), hand_next.get()}) f.copy_to_host(state, f.size(), float64);

  const auto ours = [&] {
    for (int done = 0; done < steps; ++done) {
      if (by_slices) {
        step_by_slices(f, next, solid);
        std::swap(f, next);
      } else {
        f = lattice_boltzmann::step(f, solid, edge);
      }
    }
    return inner(f);
  };
  const auto theirs = [&] {
    for (int done = 0; done < steps; ++done) {
      hand_flow_step(hand_f.get(), hand_next.get(), hand_solid.data(), lattice_side);
      std::swap(hand_f, hand_next);
    }
  };
  return compare({by_slices ? "Lattice Boltzmann, slices" : "Lattice Boltzmann, `roll`",
                  fmt::format("{}²", lattice_side), steps},
                 ours, theirs, [&] { return inner(from_host(hand_f.get(), f.shape(), float64)); });
}

bool measure_conjugate_gradients(const char* form, const std::function<Array(const Array&)>& apply,
                                 const SparseRows* matrix = nullptr) {
  const Array b = ones({cube_side, cube_side, cube_side});
  eval(b);
  const Doubles x = allocate(b.size());
  const Doubles work = allocate(3 * (cube_side + 2) * (cube_side + 2) * (cube_side + 2));
  return compare(
      {fmt::format("Conjugate gradients, {}", form), fmt::format("{}³", cube_side), steps},
      [&] { return conjugate_gradients::solve(b, 0, steps, apply).x; },
      [&] { hand_conjugate_gradients(x.get(), work.get(), cube_side, steps, matrix); },
      [&] { return from_host(x.get(), b.shape(), float64); });
}

}  // namespace

bool time_simulations(const Words& backends, const Words& words) {
  const bool only_compiled = !words.empty();
  if (only_compiled && words != Words{"--compiled"})
    throw ValueError("it takes only backends and --compiled");
  bool agreed = true;
  for (const std::string& name : backends) {
    const auto scope = use_device(name);
    fmt::print("\n{}: {}. For each step:\n", name, default_device().info().description);
    if (!only_compiled) {
      print_heading("ms", "Loops");
      for (const bool by_slices : {false, true}) agreed = measure_flow(by_slices) && agreed;
      agreed = measure_conjugate_gradients("slices", conjugate_gradients::laplacian) && agreed;
      agreed = measure_conjugate_gradients("a kernel", laplacian_by_kernel) && agreed;
      const SparseLaplacian sparse(cube_side);
      const SparseRows rows = sparse.for_loops();
      agreed = measure_conjugate_gradients("a CSR kernel", std::cref(sparse), &rows) && agreed;
      agreed = measure_dynamics() && agreed;
    }
    agreed = measure_compiled_steps() && agreed;
  }
  return agreed;
}

}  // namespace trine::bench

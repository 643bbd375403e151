#include "bench/kernel_steps.hpp"

#include <algorithm>
#include <array>
#include <string>

#include <trine/trine.hpp>

#include "bench/turns.hpp"

namespace trine::bench {
namespace {

using std::int64_t;

/// Of the 27 cells around one, counted in row-major order.
std::array<int64_t, 3> shift_of(int64_t neighbour) {
  return {neighbour / 9 - 1, neighbour / 3 % 3 - 1, neighbour % 3 - 1};
}

void dynamics_step(Array& position, const Array& velocity, double box) {
  static const auto accelerate = kernel("accelerate", [](auto i, auto p, auto corners, auto members,
                                                         auto starts, auto cells, auto side, auto v) {
    const auto own = p(i);
    auto force = var(own * 0);
    for_(27, [&](auto neighbour) {
      const auto along = [&](int axis, int unit) {
        return (corners(i, axis) + floor_divide(neighbour, unit) % 3 - 1) % cells;
      };
      const auto cell = (along(0, 9) * cells + along(1, 3)) * cells + along(2, 1);
      for_(starts(cell), starts(cell + 1), [&](auto member) {
        const auto far = own - p(members(member));
        const auto gap = far - side * round(far / side);
        const auto squared = dot(gap, gap);
        if_(squared > 0 && squared < atom_cutoff * atom_cutoff, [&] {
          const auto sixth = 1 / (squared * squared * squared);
          force += gap * (24 * sixth * (2 * sixth - 1) / squared);
        });
      });
    });
    v(i) += atom_time_step * force;
  });
  const auto cells = static_cast<int>(box / atom_cutoff);
  const Array corners = astype(position * cells / box, int32) % cells;
  const auto corner = [&](int axis) { return corners[{Slice{}, axis}]; };
  const Array homes = (corner(0) * cells + corner(1)) * cells + corner(2);
  const Array members = argsort(homes);
  const Array starts = searchsorted(homes[members], arange(cells * cells * cells + 1));
  accelerate({position.shape()[0]}, position, corners, members, starts, cells, box, velocity);
  position += atom_time_step * velocity;
  position -= box * floor(position / box);
}

}  // namespace

Array laplacian_by_kernel(const Array& p) {
  static const auto stencil = kernel("stencil", [](auto i, auto j, auto k, auto x) {
    auto value = var(27 * x(i, j, k));
    for (int neighbour = 0; neighbour < 27; ++neighbour) {
      const auto [down, across, along] = shift_of(neighbour);
      value -= x(i + down, j + across, k + along);
    }
    return value;
  });
  const Slice inner{1, p.shape()[0] - 1};
  return stencil({inner, inner, inner}, p);
}

SparseLaplacian::SparseLaplacian(int64_t side) : side_(side) {
  std::vector<std::int32_t> padded_columns;
  for (int64_t row = 0; row < side * side * side; ++row) {
    for (int64_t neighbour = 0; neighbour < 27; ++neighbour) {
      const std::array<int64_t, 3> shift = shift_of(neighbour);
      const int64_t i = row / side / side + shift[0];
      const int64_t j = row / side % side + shift[1];
      const int64_t k = row % side + shift[2];
      if (std::min({i, j, k}) < 0 || std::max({i, j, k}) >= side) continue;
      columns_.push_back(static_cast<std::int32_t>((i * side + j) * side + k));
      padded_columns.push_back(
          static_cast<std::int32_t>(((i + 1) * (side + 2) + j + 1) * (side + 2) + k + 1));
      values_.push_back(columns_.back() == row ? 26 : -1);
    }
    starts_.push_back(static_cast<std::int32_t>(columns_.size()));
  }
  own_starts_ = asarray(starts_);
  own_columns_ = asarray(padded_columns);
  own_values_ = asarray(values_);
}

Array SparseLaplacian::operator()(const Array& p) const {
  static const auto product = kernel("product", [](auto row, auto starts, auto columns, auto values, auto x) {
    auto total = var(0.0);
    for_(starts(row), starts(row + 1), [&](auto k) { total += values(k) * x(columns(k)); });
    return total;
  });
  const Array flat =
      product({side_ * side_ * side_}, own_starts_, own_columns_, own_values_, reshape(p, {-1}));
  return reshape(flat, {side_, side_, side_});
}

bool measure_dynamics() {
  constexpr int64_t side = 40;
  constexpr int64_t atoms = side * side * side;
  constexpr int steps = 5;
  constexpr double spacing = 1.1;
  const Array number = arange(atoms);
  const Array lattice =
      stack({floor_divide(number, side * side), floor_divide(number, side) % side, number % side}, 1);
  const std::vector<double> first =
      (spacing * lattice + 0.1 * random::Generator(0).random({atoms, 3})).to_vector<double>();
  std::vector<double> hand_position;
  const auto ours = [&] {
    Array position = reshape(asarray(first), {atoms, 3});
    const Array velocity = zeros_like(position);
    for (int done = 0; done < steps; ++done) dynamics_step(position, velocity, side * spacing);
    return position;
  };
  const auto theirs = [&] {
    hand_position = first;
    std::vector<double> velocity(first.size());
    for (int done = 0; done < steps; ++done) hand_dynamics_step(hand_position, velocity, side * spacing);
  };
  return compare({"Molecular dynamics, a kernel", std::to_string(atoms), steps}, ours, theirs, [&] {
    return reshape(asarray(hand_position), {atoms, 3});
  });
}

}  // namespace trine::bench

#include "ir/layout.hpp"

#include <algorithm>

#include "support/program_info.hpp"

namespace trine::ir {
namespace {

constexpr std::int64_t no_axis = -1;

/// Merged axes, each with the domain axis that gives its strides.
struct Axes {
  Shape extents;
  Shape sources;
};

/// Appends the kept or the reduced axes, and returns how many they became.
std::size_t append_group(Axes& axes, const Domain& domain, std::span<const Placement> placements,
                         bool reduced) {
  const std::size_t first = axes.extents.size();
  for (const std::int64_t axis : domain.order) {
    const std::int64_t extent = domain.extents[axis];
    if (extent == 1 || detail::contains(domain.reduced, axis) != reduced) continue;
    const std::size_t last = axes.extents.size() - 1;
    const auto continues = [&](const Placement& placement) {
      return placement.strides[axes.sources[last]] == placement.strides[axis] * extent;
    };
    if (axes.extents.size() > first && std::all_of(placements.begin(), placements.end(), continues)) {
      axes.extents[last] *= extent;
      axes.sources[last] = axis;
    } else {
      axes.extents.push_back(extent);
      axes.sources.push_back(axis);
    }
  }
  return axes.extents.size() - first;
}

std::size_t append_unit_axis(Axes& axes) {
  axes.extents.push_back(1);
  axes.sources.push_back(no_axis);
  return 1;
}

bool innermost_is_reduced(const Domain& domain, bool reduces) {
  for (std::size_t place = domain.order.size(); place-- > 0;) {
    const std::int64_t axis = domain.order[place];
    if (domain.extents[axis] > 1) return detail::contains(domain.reduced, axis);
  }
  return reduces;
}

void classify(trine_operand& operand, const void* address, const Shape& strides, std::size_t innermost) {
  const std::int64_t step = strides[innermost];
  operand.walk = step == 1 ? TRINE_WALK_CONTIGUOUS : (step == 0 ? TRINE_WALK_REPEATED : TRINE_WALK_STRIDED);
  operand.fixed = std::all_of(strides.begin(), strides.end(), [](std::int64_t each) { return each == 0; });
  operand.aligned =
      step == 1 && operand.components > 0 && rows_are_aligned(operand, address, strides, innermost);
}

}  // namespace

bool rows_are_aligned(const trine_operand& operand, const void* address, const Shape& strides,
                      std::size_t along) {
  constexpr std::size_t vector_bytes = 16;
  auto row_starts = reinterpret_cast<std::uintptr_t>(address);
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if (axis != along)
      row_starts |= static_cast<std::uintptr_t>(strides[axis]) * support::element_size(operand);
  }
  return row_starts % vector_bytes == 0;
}

Layout lay_out(Program& program, const Domain& domain, std::span<const Placement> placements) {
  const bool reduces = !program.accumulators.empty();
  const bool inner = innermost_is_reduced(domain, reduces);
  Axes axes;
  std::size_t kept = append_group(axes, domain, placements, false);
  if (kept == 0 && !inner) kept = append_unit_axis(axes);
  std::size_t reduced = append_group(axes, domain, placements, true);
  if (reduced == 0 && reduces) reduced = append_unit_axis(axes);

  const std::size_t innermost = (inner ? kept + reduced : kept) - 1;
  const std::int64_t row = (inner ? reduced : kept) == 1 ? 0 : axes.extents[innermost];
  bool wide = detail::element_count(axes.extents) >= narrow_limit;

  Layout layout{axes.extents, {}, {}};
  layout.data.reserve(placements.size());
  layout.strides.reserve(placements.size() * axes.extents.size());
  for (std::size_t index = 0; index < placements.size(); ++index) {
    const Placement& placement = placements[index];
    Shape strides;
    for (const std::int64_t source : axes.sources)
      strides.push_back(source == no_axis ? 0 : placement.strides[source]);
    classify(program.operands[index], placement.address, strides, innermost);
    const detail::Reach reach = detail::reach_of(axes.extents, strides);
    wide = wide || reach.highest >= narrow_limit || reach.lowest <= -narrow_limit;
    layout.data.push_back(placement.address);
    layout.strides.insert(layout.strides.end(), strides.begin(), strides.end());
  }

  trine_program& header = program.header;
  header.kept_rank = static_cast<std::uint8_t>(kept);
  header.reduced_rank = static_cast<std::uint8_t>(reduced);
  header.reduces_innermost = inner ? 1 : 0;
  header.row_multiple = row % 16 == 0 ? 16 : (row % 4 == 0 ? 4 : 1);
  header.wide_index = wide ? 1 : 0;
  return layout;
}

}  // namespace trine::ir

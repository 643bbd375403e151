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

constexpr std::size_t vector_bytes = 16;

}  // namespace

bool rows_are_aligned(const trine_operand& operand, const void* address, const Shape& strides,
                      std::size_t along) {
  auto row_starts = reinterpret_cast<std::uintptr_t>(address);
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if (axis != along)
      row_starts |= static_cast<std::uintptr_t>(strides[axis]) * support::element_size(operand);
  }
  return row_starts % vector_bytes == 0;
}

void lay_out(Program& program, const Domain& domain, std::span<const Placement> placements, Layout& layout) {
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

  const std::size_t rank = axes.extents.size();
  layout.data.resize(placements.size());
  layout.strides.resize(placements.size() * rank);
  std::int64_t* strides = layout.strides.data();
  for (std::size_t index = 0; index < placements.size(); ++index, strides += rank) {
    const Placement& placement = placements[index];
    trine_operand& operand = program.operands[index];
    auto row_starts = reinterpret_cast<std::uintptr_t>(layout.data[index] = placement.address);
    detail::Reach reach;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      const std::int64_t stride = axes.sources[axis] == no_axis ? 0 : placement.strides[axes.sources[axis]];
      strides[axis] = stride;
      (stride < 0 ? reach.lowest : reach.highest) += (axes.extents[axis] - 1) * stride;
      if (axis != innermost)
        row_starts |= static_cast<std::uintptr_t>(stride) * support::element_size(operand);
    }
    const std::int64_t step = strides[innermost];
    operand.walk = step == 1 ? TRINE_WALK_CONTIGUOUS : (step == 0 ? TRINE_WALK_REPEATED : TRINE_WALK_STRIDED);
    operand.fixed = reach.lowest == reach.highest ? 1 : 0;
    operand.aligned = step == 1 && operand.components > 0 && row_starts % vector_bytes == 0 ? 1 : 0;
    wide = wide || reach.highest >= narrow_limit || reach.lowest <= -narrow_limit;
  }
  layout.extents = std::move(axes.extents);

  trine_program& header = program.header;
  header.kept_rank = static_cast<std::uint8_t>(kept);
  header.reduced_rank = static_cast<std::uint8_t>(reduced);
  header.reduces_innermost = inner ? 1 : 0;
  header.row_multiple = row % 16 == 0 ? 16 : (row % 4 == 0 ? 4 : 1);
  header.wide_index = wide ? 1 : 0;
}

}  // namespace trine::ir

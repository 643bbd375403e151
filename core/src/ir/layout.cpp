#include "ir/layout.hpp"

#include <algorithm>
#include <array>
#include <type_traits>

#include "support/program_info.hpp"

namespace trine::ir {
namespace {

using std::int64_t;

constexpr std::size_t vector_bytes = 16;
constexpr int64_t no_axis = -1;

// The bits of an operand's class, above its `trine_walk`.
constexpr unsigned walk_bits = 3;
constexpr unsigned aligned_bit = 4;
constexpr unsigned fixed_bit = 8;

/// Merged axes, each with the domain axis that gives its strides.
struct Axes {
  /// Appends the kept or the reduced axes, and returns how many they became.
  std::size_t append_group(const Domain& domain, std::span<const Walk> walks, bool reduced) {
    const std::size_t first = count;
    const int64_t* const given = domain.extents.begin();
    for (const int64_t axis : domain.order) {
      const int64_t extent = given[axis];
      if (extent == 1 || detail::contains(domain.reduced, axis) != reduced) continue;
      const auto continues = [&](const Walk& walk) {
        return walk.strides[sources[count - 1]] == walk.strides[axis] * extent;
      };
      if (count > first && std::ranges::all_of(walks, continues)) {
        extents[count - 1] *= extent;
        sources[count - 1] = axis;
      } else {
        append(extent, axis);
      }
    }
    return count - first;
  }

  std::size_t append(int64_t extent, int64_t source) {
    extents[count] = extent;
    sources[count++] = source;
    return 1;
  }

  int64_t* extents;
  std::size_t count = 0;
  std::array<int64_t, TRINE_MAX_RANK + 2> sources;
};

bool innermost_is_reduced(const Domain& domain, bool reduces) {
  for (std::size_t place = domain.order.size(); reduces && place-- > 0;) {
    const int64_t axis = domain.order[place];
    if (domain.extents[axis] > 1) return detail::contains(domain.reduced, axis);
  }
  return reduces;
}

/// Fills in the operands' lists. `count` is that of the axes, as a number or as a constant.
template <class Count>
DomainClass classify(const Axes& axes, Count count, std::size_t kept, bool inner, std::span<const Walk> walks,
                     const Merged& merged) {
  const std::size_t innermost = (inner ? count : kept) - 1;
  int64_t row = (inner ? count - kept : kept) == 1 ? 0 : axes.extents[innermost];
  int64_t points = 1;
  for (std::size_t axis = 0; axis < count; ++axis) points *= axes.extents[axis];
  bool wide = points >= narrow_limit;
  bool all_aligned = true;

  int64_t* strides = merged.strides;
  for (std::size_t index = 0; index < walks.size(); ++index, strides += count) {
    const auto [address, given, element_bytes] = walks[index];
    auto row_starts = reinterpret_cast<std::uintptr_t>(merged.data[index] = address);
    detail::Reach reach;
    for (std::size_t axis = 0; axis < count; ++axis) {
      const int64_t stride = strides[axis] = axes.sources[axis] == no_axis ? 0 : given[axes.sources[axis]];
      (stride < 0 ? reach.lowest : reach.highest) += (axes.extents[axis] - 1) * stride;
      if (axis != innermost) row_starts |= static_cast<std::uintptr_t>(stride * element_bytes);
    }
    const int64_t step = strides[innermost];
    unsigned bits =
        step == 1 ? TRINE_WALK_CONTIGUOUS : (step == 0 ? TRINE_WALK_REPEATED : TRINE_WALK_STRIDED);
    if (reach.lowest == reach.highest) bits |= fixed_bit;
    if (step == 1 && element_bytes > 0) {
      bits |= row_starts % vector_bytes == 0 ? aligned_bit : 0;
      all_aligned = all_aligned && row_starts % vector_bytes == 0;
    }
    merged.classes[index] = static_cast<std::uint8_t>(bits);
    wide = wide || reach.highest >= narrow_limit || reach.lowest <= -narrow_limit;
  }
  // A small launch gains nothing from alignment, and moving offsets would give it a kernel for each mixture.
  if (!all_aligned && points <= few_points) {
    for (std::size_t index = 0; index < walks.size(); ++index) merged.classes[index] &= ~aligned_bit;
    row = row == 0 ? 0 : 1;
  }
  return {static_cast<std::uint8_t>(kept), static_cast<std::uint8_t>(count - kept), inner,
          static_cast<std::uint8_t>(row % 16 == 0 ? 16 : (row % 4 == 0 ? 4 : 1)), wide};
}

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

DomainClass merge_axes(const Domain& domain, bool reduces, std::span<const Walk> walks,
                       const Merged& merged) {
  const bool inner = innermost_is_reduced(domain, reduces);
  Axes axes;
  axes.extents = merged.extents;
  std::size_t kept = axes.append_group(domain, walks, false);
  if (kept == 0 && !inner) kept = axes.append(1, no_axis);
  if (reduces && axes.append_group(domain, walks, true) == 0) axes.append(1, no_axis);
  // Most tiny launches have one axis, and need no loops over them.
  if (axes.count == 1)
    return classify(axes, std::integral_constant<std::size_t, 1>(), kept, inner, walks, merged);
  return classify(axes, axes.count, kept, inner, walks, merged);
}

void set_classes(Program& program, const DomainClass& domain, const std::uint8_t* operands) {
  trine_program& header = program.header;
  header.kept_rank = domain.kept_rank;
  header.reduced_rank = domain.reduced_rank;
  header.reduces_innermost = domain.reduces_innermost ? 1 : 0;
  header.row_multiple = domain.row_multiple;
  header.wide_index = domain.wide_index ? 1 : 0;
  for (trine_operand& operand : program.operands) {
    const unsigned bits = *operands++;
    operand.walk = bits & walk_bits;
    operand.aligned = (bits & aligned_bit) != 0 ? 1 : 0;
    operand.fixed = (bits & fixed_bit) != 0 ? 1 : 0;
  }
}

void walks_of(const Program& program, std::span<const Placement> placements, std::vector<Walk>& walks) {
  walks.clear();
  for (const auto& [address, strides] : placements) {
    const auto bytes = static_cast<int64_t>(support::element_size(program.operands[walks.size()]));
    walks.push_back({address, strides.begin(), bytes});
  }
}

Layout lay_out(Program& program, const Domain& domain, std::span<const Placement> placements) {
  std::vector<Walk> walks;
  walks_of(program, placements, walks);
  std::vector<int64_t> extents(domain.extents.size() + 2);
  std::vector<std::uint8_t> classes(walks.size());
  Layout layout{{}, std::vector<void*>(walks.size()), std::vector<int64_t>(walks.size() * extents.size())};
  const DomainClass merged =
      merge_axes(domain, !program.accumulators.empty(), walks,
                 {extents.data(), layout.data.data(), layout.strides.data(), classes.data()});
  set_classes(program, merged, classes.data());
  extents.resize(merged.rank());
  layout.extents = extents;
  layout.strides.resize(walks.size() * merged.rank());
  return layout;
}

}  // namespace trine::ir

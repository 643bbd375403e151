// The serial backend takes points and lanes in turn, so a clock that ticks as each begins tells whose an
// earlier access was. A variant of the program keeps stamps in shadow memory, for each element and each kind
// of access: that of the first access, and of the first in the latest loop over lanes. A stamp is the time
// plus the instruction's number. The variant fails a check where it finds another's stamp of a kind that
// conflicts.
#include "validation/races.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/fail.hpp"
#include "base/shapes.hpp"
#include "ir/builder.hpp"
#include "runtime/registry.hpp"
#include "support/groups.hpp"
#include "support/program_info.hpp"
#include "support/regions.hpp"
#include "validation/rewriter.hpp"

namespace trine::validation {
namespace {

using ir::Expr;
using std::int64_t, std::uint32_t;

enum Kind : std::uint8_t { read, write, update, kind_count };
enum Stamp : std::uint8_t { of_points, of_lanes, stamp_count };
constexpr int64_t stamps_of_an_element = int64_t{kind_count} * stamp_count;
/// The sites of races follow this one, which is past all of the kernel's own.
constexpr uint32_t first_site = 1U << 30U;

Kind kind_of(const trine_instruction& access) {
  if (access.opcode == TRINE_OP_gather) return read;
  return TRINE_TARGET_UPDATE(access.c) == TRINE_UPDATE_STORE ? write : update;
}

uint32_t operand_of(const trine_instruction& access) {
  return access.opcode == TRINE_OP_gather ? access.b : TRINE_TARGET_OPERAND(access.c);
}

/// A Program cannot read a float's bits. This tells the zeros apart as they would, and takes NaNs to be
/// alike.
Expr are_identical(Expr a, Expr b) {
  if (!support::is_floating(a.type)) return a == b;
  return (a == b && ir::copysign(1, a) == ir::copysign(1, b)) || (ir::is_nan(a) && ir::is_nan(b));
}

/// A table's part of the shadow memory, whose first cell is the clock.
struct Shadow {
  const Watched::Table* table;
  int64_t start;
  int64_t lowest;  ///< Of the table's offsets.

  std::string element_at(int64_t cell) const {
    const Shape& strides = table->strides;
    std::vector<std::size_t> axes(strides.size());
    std::iota(axes.begin(), axes.end(), 0);
    std::ranges::sort(axes, std::greater{}, [&](std::size_t axis) { return std::abs(strides[axis]); });
    Shape index = Shape::filled(axes.size(), 0);
    int64_t rest = (cell - start) / stamps_of_an_element;
    for (const std::size_t axis : axes) {
      const int64_t last = table->shape[axis] - 1;
      const int64_t steps = strides[axis] == 0 ? 0 : std::min(rest / std::abs(strides[axis]), last);
      rest -= steps * std::abs(strides[axis]);
      index[axis] = strides[axis] < 0 ? last - steps : steps;
    }
    return fmt::format("element {} of {}", index.size() == 1 ? std::to_string(index[0]) : to_string(index),
                       table->name);
  }
};
using Shadows = std::map<uint32_t, Shadow>;  ///< By operand.

class Instrumenter {
 public:
  Instrumenter(const ir::Program& original, const Watched& watched, const Shadows& shadows)
      : original_(original), watched_(watched), shadows_(shadows), rewriter_(original) {}

  ir::Program run() {
    rewriter_.program.operands.push_back({TRINE_TYPE_i64, 1, TRINE_WALK_REPEATED, 0, 1, 0});
    point_start_ = tick();
    loop_start_ = builder_.emit(TRINE_OP_variable, TRINE_TYPE_i64);
    lane_start_ = builder_.emit(TRINE_OP_variable, TRINE_TYPE_i64);
    const support::Regions regions(original_.instructions);
    uint32_t lanes_end = 0;
    return rewriter_.run([&](uint32_t value, const trine_instruction& instruction) {
      const bool begins = support::begins_lanes(instruction);
      if (begins && value > lanes_end) {
        lanes_end = regions.end_of(value);
        set(loop_start_, tick());
      }
      if (watched_.places.contains(value) && shadows_.contains(operand_of(instruction)))
        watch(value, instruction, value < lanes_end);
      const uint32_t copy = rewriter_.emit(instruction);
      if (begins) set(lane_start_, tick());
      return copy;
    });
  }

 private:
  Expr number(int64_t value) { return builder_.bits(TRINE_TYPE_i64, static_cast<std::uint64_t>(value)); }
  Expr get(Expr variable) { return builder_.emit(TRINE_OP_read, variable.type, variable.id); }
  void set(Expr variable, Expr to) { builder_.emit(TRINE_OP_assign, to.type, variable.id, to.id); }
  Expr load(Expr cell) {
    return builder_.emit(TRINE_OP_gather, TRINE_TYPE_i64, cell.id, rewriter_.last_operand());
  }
  void store(Expr cell, Expr value) {
    builder_.emit(TRINE_OP_scatter, TRINE_TYPE_i64, cell.id, value.id,
                  TRINE_TARGET(rewriter_.last_operand(), 0U, TRINE_UPDATE_STORE));
  }
  Expr tick() {
    const Expr now = load(number(0)) + number(std::ssize(original_.instructions));
    store(number(0), now);
    return now;
  }

  /// Many points may set one flag, so a store of what the element holds already is let pass.
  Expr changes_nothing(const trine_instruction& access) {
    if (kind_of(access) != write) return builder_.constant(TRINE_TYPE_u8, 0);
    const auto type = static_cast<trine_type>(access.type);
    return are_identical(
        builder_.emit(TRINE_OP_gather, type, access.a, operand_of(access), TRINE_TARGET_COMPONENT(access.c)),
        Expr{&builder_, access.b, type});
  }

  void watch(uint32_t value, const trine_instruction& access, bool in_lanes) {
    const Shadow& shadow = shadows_.at(operand_of(access));
    const Kind kind = kind_of(access);
    const Expr offset{&builder_, access.a, TRINE_TYPE_i64};
    const Expr first = (offset - number(shadow.lowest)) * number(stamps_of_an_element) + number(shadow.start);
    const Expr harmless = changes_nothing(access);
    // Stamps from before `since` no longer count, and those from `own` on are this point's or lane's.
    const auto compare = [&](Stamp stamp, Expr since, Expr own) {
      for (const Kind other : {read, write, update}) {
        const Expr cell = first + number(other * int64_t{stamp_count} + stamp);
        const Expr seen = load(cell);
        if (other != kind || kind == write) {
          const Expr holds = harmless || seen < since || seen >= own;
          builder_.emit(TRINE_OP_require, TRINE_TYPE_u8, holds.id, cell.id, first_site + value);
        }
        if (other == kind) store(cell, select(seen < since, own + number(value), seen));
      }
    };
    if (!shadow.table->is_shared) compare(of_points, number(1), point_start_);
    if (in_lanes) compare(of_lanes, get(loop_start_), get(lane_start_));
  }

  const ir::Program& original_;
  const Watched& watched_;
  const Shadows& shadows_;
  Rewriter rewriter_;
  ir::Builder builder_{rewriter_.program};
  Expr point_start_;
  Expr loop_start_;  ///< These two are variables.
  Expr lane_start_;
};

}  // namespace

void require_no_race(detail::DeviceState& device, const ir::Program& program,
                     const trine_arguments& arguments, std::span<const Block> blocks, const Watched& watched,
                     const std::string& operation) {
  const trine_program view = program.view();
  const std::size_t rank = support::rank_of(view);
  if (watched.tables.empty() ||
      support::argument_words(rank, view.operand_count + 1, view.scalar_count) > TRINE_MAX_ARGUMENT_WORDS)
    return;
  Shadows shadows;
  int64_t cells = 1;
  for (const Watched::Table& table : watched.tables) {
    if (detail::element_count(table.shape) == 0) continue;
    const detail::Reach reach = detail::reach_of(table.shape, table.strides);
    shadows.emplace(table.operand, Shadow{&table, cells, reach.lowest});
    cells += (reach.highest - reach.lowest + 1) * stamps_of_an_element;
  }

  Snapshot copies(device, blocks);
  std::vector<int64_t> stamps(cells);
  std::vector<void*> data;
  for (const void* address : std::span(arguments.data, view.operand_count))
    data.push_back(copies.at(address));
  data.push_back(stamps.data());
  std::vector<int64_t> strides(data.size() * rank);
  std::copy_n(arguments.strides, view.operand_count * rank, strides.begin());
  trine_fault fault{};
  detail::open_device("serial", "TRINE_VALIDATE")
      .launch_uncounted(Instrumenter(program, watched, shadows).run(),
                        {arguments.extents, data.data(), strides.data(), arguments.scalars, &fault},
                        "TRINE_VALIDATE");
  // The launch itself raises the kernel's own faults.
  if (fault.site <= first_site) return;

  const auto later = static_cast<uint32_t>(fault.site - 1 - first_site);
  const auto earlier = static_cast<uint32_t>(stamps[fault.value] % view.instruction_count);
  const auto cell = static_cast<int64_t>(fault.value);
  const Shadow& shadow = shadows.at(operand_of(view.instructions[later]));
  const auto deed = [&](uint32_t access) {
    constexpr std::array verbs{"reads", "writes", "updates"};
    return fmt::format("{} it{}", verbs.at(kind_of(view.instructions[access])), watched.places.at(access));
  };
  detail::fail<ValidationError>("TRINE_VALIDATE: {}: two {} race on {}: one {}, and another {}", operation,
                                (cell - shadow.start) % stamp_count == of_lanes ? "lanes" : "points",
                                shadow.element_at(cell), deed(earlier), deed(later));
}

}  // namespace trine::validation

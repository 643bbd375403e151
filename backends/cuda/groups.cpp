#include "backends/cuda/groups.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "support/groups.hpp"

namespace trine::cuda {
namespace {

using support::begins_lanes;
using support::Regions;

/// What a kernel may declare, less the result of `once_for_all`.
constexpr std::size_t shared_room = (std::size_t{48} << 10) - support::shared_alignment;

}  // namespace

bool runs_as_groups(const trine_program& program) {
  return program.accumulator_count == 0 && program.kept_rank <= 3 && support::has_groups(program);
}

unsigned group_threads(const trine_program& program) {
  unsigned threads = 1;
  for (const trine_instruction& step : support::body_of(program)) {
    if (begins_lanes(step) && step.c == 0) threads = std::max(threads, step.a * step.b);
  }
  return threads;
}

GroupSource::GroupSource(const trine_program& program)
    : program_(program),
      regions_(program),
      threads_(group_threads(program)),
      sizes_(support::fitting_sizes(program, shared_room)) {}

std::string GroupSource::declarations() const {
  std::string text = "    __shared__ u64 broadcast;\n";
  for (std::uint32_t number = 0; number < program_.operand_count; ++number) {
    if (!is_in_shared_memory(number)) continue;
    const trine_operand& operand = program_.operands[number];
    text +=
        fmt::format("    __shared__ __align__({}) Pack<{}, {}> shared{}[{}];\n", support::shared_alignment,
                    support::type_info[operand.type].name, operand.components, number, sizes_[number]);
  }
  return text;
}

std::uint32_t GroupSource::outermost_lanes(std::uint32_t value) const {
  std::uint32_t found = Regions::none;
  while ((value = regions_.around(value)) != Regions::none) {
    if (begins_lanes(at(value))) found = value;
  }
  return found;
}

bool GroupSource::is_written(std::uint32_t operand) const {
  return std::ranges::any_of(support::body_of(program_), [&](const trine_instruction& step) {
    return step.opcode == TRINE_OP_scatter && TRINE_TARGET_OPERAND(step.c) == operand;
  });
}

bool GroupSource::may_differ_between_threads(std::uint32_t gather) const {
  return !is_in_lanes(gather) && !is_in_shared_memory(at(gather).b) && is_written(at(gather).b);
}

std::string GroupSource::once(const std::string& expression) {
  return fmt::format("once_for_all(broadcast, [&] {{ return {}; }})", expression);
}

bool GroupSource::reads_written_memory_outside_lanes() const {
  const auto body = support::body_of(program_);
  for (std::uint32_t value = 0; value < body.size(); ++value) {
    if (at(value).opcode == TRINE_OP_gather && !is_in_lanes(value) && is_written(at(value).b)) return true;
  }
  return false;
}

// The lane's statements are a lambda, so that one whose check fails still comes to the barrier.
std::string GroupSource::begin_lanes(std::uint32_t loop) const {
  const auto [opcode, type, inside, extent, zeroed] = at(loop);
  const std::uint32_t counter = loop - 1;
  if (is_in_lanes(loop)) return fmt::format("v{} = lane / {} % {}; do {{", counter, inside, extent);
  const std::uint32_t lanes = inside * extent;
  const std::string each =
      lanes <= threads_
          ? fmt::format("if (const unsigned lane = threadIdx.x; {})",
                        lanes < threads_ ? fmt::format("lane < {}", lanes) : "true")
          : fmt::format("for (unsigned lane = threadIdx.x; lane < {}; lane += {})", lanes, threads_);
  return fmt::format("{}{} [&] {{ __builtin_assume(lane < {}); v{} = lane / {}; do {{",
                     reads_written_memory_outside_lanes() ? "__syncthreads(); " : "", each, lanes, counter,
                     inside);
}

std::string GroupSource::end_lanes(std::uint32_t loop) const {
  if (is_in_lanes(loop)) return "} while (false);";
  const auto inside = support::body_of(program_).subspan(loop, regions_.end_of(loop) - loop);
  const bool may_fail = std::ranges::count(inside, TRINE_OP_require, &trine_instruction::opcode) > 0;
  return fmt::format("}} while (false); }}(); {}",
                     may_fail ? "if (__syncthreads_or(fault.site != 0)) return;" : "__syncthreads();");
}

std::optional<std::string> GroupSource::loop_statement(std::uint32_t value) const {
  if (begins_lanes(at(value))) return begin_lanes(value);
  if (at(value).opcode == TRINE_OP_end && begins_lanes(at(at(value).a))) return end_lanes(at(value).a);
  return std::nullopt;
}

}  // namespace trine::cuda

#include "backends/cuda/held_inputs.hpp"

#include <algorithm>
#include <cstdint>

#include "backends/cuda/kernel_source.hpp"
#include "backends/cuda/schedule.hpp"
#include "support/program_info.hpp"

namespace trine::cuda {
namespace {

// Shorter rows, and wider or more inputs, were slower on an H200 than reading them again from the cache.
constexpr std::int64_t shortest_row = 128;
constexpr std::size_t most_bytes_of_a_point = 4;
constexpr std::int64_t longest_row = std::int64_t{standard_width} * steps_in_a_row * block_threads;
// In additions. Every step is written out, and compiling takes time in proportion.
constexpr std::int64_t most_cost = 96;

/// Where an operand has the element of each point, in a form that does not depend on how axes were merged.
struct Reading {
  struct Run {
    std::int64_t extent;
    std::int64_t stride;
    bool operator==(const Run&) const = default;
  };

  Reading(const StageLaunch& stage, std::uint32_t operand)
      : data(stage.arguments->data[operand]),
        type(stage.program->operands[operand].type),
        element_size(support::element_size(stage.program->operands[operand])) {
    const std::size_t rank = support::rank_of(*stage.program);
    for (std::size_t axis = rank; axis-- > 0;) {
      const Run run{stage.arguments->extents[axis], stage.arguments->strides[operand * rank + axis]};
      if (!runs.empty() && run.stride == runs.back().stride * runs.back().extent) {
        runs.back().extent *= run.extent;
      } else if (run.extent > 1) {
        runs.push_back(run);
      }
    }
  }

  bool operator==(const Reading&) const = default;
  bool is_same_along(std::int64_t row) const { return runs[0].stride == 0 && runs[0].extent % row == 0; }

  const void* data;
  unsigned type;
  std::size_t element_size;
  std::vector<Run> runs;  ///< From the innermost.
};

std::optional<std::size_t> maker_of(const Reading& reading, std::span<const StageLaunch> stages) {
  for (std::size_t place = 0; place + 1 < stages.size(); ++place) {
    const std::uint32_t sink = stages[place].program->sinks[0].operand;
    const trine_operand& result = stages[place].program->operands[sink];
    if (stages[place].arguments->data[sink] == reading.data && result.type == reading.type &&
        support::element_size(result) == reading.element_size)
      return place;
  }
  return std::nullopt;
}

}  // namespace

HeldInputs held_inputs(std::span<const StageLaunch> stages) {
  const std::int64_t row = support::domain_size(*stages[0].program, stages[0].arguments->extents).reduced;
  std::int64_t cost = 0;
  for (const StageLaunch& stage : stages) cost += support::body_cost(*stage.program);
  if (row < shortest_row || row > longest_row || row % standard_width != 0 || cost > most_cost) return {};

  std::vector<Reading> readings;
  for (const StageLaunch& stage : stages) {
    for (const std::uint32_t operand : loaded_operands(*stage.program)) readings.emplace_back(stage, operand);
  }
  HeldInputs inputs;
  std::size_t bytes = 0;
  for (const Reading& reading : readings) {
    const auto first = static_cast<std::size_t>(std::ranges::find(readings, reading) - readings.begin());
    const int steps_if_varying = std::ranges::count(readings, reading) > 1 ? steps_in_a_row : 0;
    const int steps = reading.is_same_along(row) ? 1 : steps_if_varying;
    if (first == inputs.size() && steps > 1) bytes += std::max(reading.element_size, sizeof(std::uint32_t));
    inputs.push_back({first, steps, maker_of(reading, stages)});
  }
  return bytes > 0 && bytes <= most_bytes_of_a_point ? inputs : HeldInputs();
}

}  // namespace trine::cuda

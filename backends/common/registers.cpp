#include "backends/common/registers.hpp"

#include <algorithm>
#include <array>

#include "support/regions.hpp"

namespace trine::plugin {
namespace {

constexpr std::uint32_t never = UINT32_MAX;

std::vector<std::uint32_t> last_uses(const trine_program& program) {
  std::vector<std::uint32_t> last(program.instruction_count);
  const support::Regions regions(program);
  for (std::uint32_t value = 0; value < program.instruction_count; ++value) {
    last[value] = value;
    support::for_each_input(program.instructions[value], [&](std::uint32_t input) {
      last[input] = std::max(last[input], value);
      // A loop needs what comes from outside it again in its next iteration.
      for (auto region = regions.around(value); !regions.holds(region, input);
           region = regions.around(region)) {
        if (program.instructions[region].opcode == TRINE_OP_begin_loop)
          last[input] = std::max(last[input], regions.end_of(region));
      }
    });
  }
  for (const trine_accumulator& accumulator : support::accumulators_of(program)) {
    last[accumulator.input] = last[accumulator.combined] = never;
  }
  for (const trine_sink& sink : support::sinks_of(program)) {
    support::for_each_input(program.operands[sink.operand], sink,
                            [&](std::uint32_t value) { last[value] = never; });
  }
  return last;
}

}  // namespace

Registers allocate_registers(const trine_program& program, const std::vector<bool>& needs_slot) {
  std::vector<std::uint32_t> last = last_uses(program);
  Registers registers{std::vector<std::uint32_t>(program.instruction_count, Registers::none)};
  std::array<std::vector<std::uint32_t>, 2> free_by_width;
  const auto size_of = [&](std::uint32_t value) {
    return support::type_info[program.instructions[value].type].size;
  };

  for (std::uint32_t value = 0; value < program.instruction_count; ++value) {
    const auto free_if_dead = [&](std::uint32_t other) {
      if (last[other] != value || !needs_slot[other]) return;
      free_by_width[size_of(other) / 8].push_back(registers.slots[other]);
      last[other] = never;
    };
    support::for_each_input(program.instructions[value], [&](std::uint32_t input) {
      if (size_of(input) == size_of(value)) free_if_dead(input);
    });
    if (needs_slot[value]) {
      std::vector<std::uint32_t>& free = free_by_width[size_of(value) / 8];
      if (free.empty()) {
        free.push_back(registers.slot_count);
        registers.slot_count += size_of(value) == 8 ? 2 : 1;
      }
      registers.slots[value] = free.back();
      free.pop_back();
    }
    support::for_each_input(program.instructions[value], free_if_dead);
    free_if_dead(value);
    if (program.instructions[value].opcode != TRINE_OP_end) continue;
    for (std::uint32_t outer = 0; outer < program.instructions[value].a; ++outer) free_if_dead(outer);
  }
  return registers;
}

}  // namespace trine::plugin

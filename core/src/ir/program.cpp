#include "ir/program.hpp"

#include <cstddef>
#include <type_traits>
#include <utility>

#include "support/regions.hpp"

namespace trine::ir {
namespace {

template <class T>
void append_bytes(std::string& key, const T* items, std::size_t count) {
  static_assert(std::has_unique_object_representations_v<T>, "padding would make equal keys differ");
  key.append(reinterpret_cast<const char*>(items), count * sizeof(T));
}

/// Calls `visit` with a reference to each value that is used from outside the instruction list.
template <class Visit>
void for_each_result(Program& program, const Visit& visit) {
  for (trine_accumulator& accumulator : program.accumulators) {
    visit(accumulator.input);
    visit(accumulator.combined);
  }
  for (trine_sink& sink : program.sinks) support::for_each_input(program.operands[sink.operand], sink, visit);
}

}  // namespace

trine_program Program::view() const {
  trine_program result = header;
  result.version = TRINE_PROGRAM_VERSION;
  result.instruction_count = static_cast<std::uint32_t>(instructions.size());
  result.operand_count = static_cast<std::uint32_t>(operands.size());
  result.accumulator_count = static_cast<std::uint32_t>(accumulators.size());
  result.sink_count = static_cast<std::uint32_t>(sinks.size());
  result.instructions = instructions.data();
  result.operands = operands.data();
  result.accumulators = accumulators.data();
  result.sinks = sinks.data();
  return result;
}

bool Program::has_loop() const { return support::body_has(view(), TRINE_OP_begin_loop); }

bool Program::is_repeatable() const {
  return std::ranges::none_of(instructions, [&](const trine_instruction& step) {
    if (step.opcode != TRINE_OP_scatter) return false;
    const unsigned update = TRINE_TARGET_UPDATE(step.c);
    return update == TRINE_UPDATE_EXCHANGE ||
           (update == TRINE_UPDATE_ADD && (support::is_floating(step.type) || support::is_irregular(view())));
  });
}

std::string Program::key() const {
  const trine_program all = view();
  const std::uint32_t fields[] = {all.kept_rank,         all.reduced_rank, all.reduces_innermost,
                                  all.row_multiple,      all.wide_index,   all.order_matters,
                                  all.combine_begin,     all.finish_begin, all.operand_count,
                                  all.accumulator_count, all.sink_count,   all.scalar_count};
  std::string key;
  key.reserve(sizeof fields + sizeof(trine_instruction) * (instructions.size() + 8));
  append_bytes(key, fields, std::size(fields));
  append_bytes(key, operands.data(), operands.size());
  append_bytes(key, accumulators.data(), accumulators.size());
  append_bytes(key, sinks.data(), sinks.size());
  append_bytes(key, instructions.data(), instructions.size());
  return key;
}

void Program::for_each_use(const std::function<void(std::uint32_t)>& visit) {
  for (const trine_instruction& instruction : instructions) support::for_each_input(instruction, visit);
  for_each_result(*this, visit);
}

void Program::remove_unused() {
  // First a mark on each value that is used, then its new number.
  std::vector<std::uint32_t> places(instructions.size() + 1, 0);
  const support::Regions regions(instructions);
  bool look_again = true;
  const auto mark = [&](std::uint32_t value) {
    if (value == support::Regions::none || places[value] != 0) return;
    places[value] = 1;
    // What a variable or a region needs may lie behind the instruction that needs them.
    const unsigned opcode = instructions[value].opcode;
    look_again = look_again || opcode == TRINE_OP_variable || support::begins_region(opcode);
  };
  for_each_result(*this, mark);
  while (std::exchange(look_again, false)) {
    for (auto current = static_cast<std::uint32_t>(instructions.size()); current-- > 0;) {
      const auto [opcode, type, a, b, c] = instructions[current];
      const bool steers = opcode == TRINE_OP_end || opcode == TRINE_OP_loop_while;
      if (support::has_effect(opcode) || (opcode == TRINE_OP_assign && places[a] != 0) ||
          (steers && places[regions.around(current)] != 0)) {
        places[current] = 1;
      }
      if (places[current] == 0) continue;
      support::for_each_input(instructions[current], mark);
      mark(regions.around(current));
    }
  }
  const auto renumber = [&](std::uint32_t& value) { value = places[value]; };
  std::uint32_t kept = 0;
  for (std::size_t value = 0; value < places.size(); ++value) {
    const bool used = places[value] != 0;
    places[value] = kept;
    if (!used) continue;
    support::for_each_input(instructions[value], renumber);
    instructions[kept++] = instructions[value];
  }
  instructions.resize(kept);
  for_each_result(*this, renumber);
  renumber(header.combine_begin);
  renumber(header.finish_begin);
}

}  // namespace trine::ir

#include "ir/program.hpp"

#include <cstddef>
#include <type_traits>

#include "support/program_info.hpp"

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

void Program::remove_unused() {
  // First a mark on each value that is used, then its new number.
  std::vector<std::uint32_t> places(instructions.size() + 1, 0);
  const auto mark = [&](std::uint32_t value) { places[value] = 1; };
  for_each_result(*this, mark);
  for (std::size_t value = instructions.size(); value-- > 0;) {
    if (instructions[value].opcode == TRINE_OP_check_index) places[value] = 1;
    if (places[value] != 0) support::for_each_input(instructions[value], mark);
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

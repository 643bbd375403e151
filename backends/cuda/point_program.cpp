#include "backends/cuda/point_program.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <span>
#include <utility>

#include "backends/common/registers.hpp"
#include "backends/cuda/schedule.hpp"
#include "support/program_info.hpp"

namespace trine::cuda {
namespace {

bool is_eligible(const trine_program& program) {
  // These bounds keep every place, and the number of every step and access, within a byte.
  const bool is_short =
      program.instruction_count + program.scalar_count + 2 * most_accumulators <= first_uniform &&
      program.sink_count <= 32;
  return is_short && support::rank_of(program) <= sequence_rank && program.wide_index == 0 &&
         schedule_of(program) != Schedule::columns && !support::body_has(program, TRINE_OP_begin_loop) &&
         !support::body_has(program, TRINE_OP_check_index) && !support::body_has(program, TRINE_OP_require);
}

/// Whether the value is there before the first step of its section.
bool is_given(unsigned opcode) {
  return opcode == TRINE_OP_constant || opcode == TRINE_OP_scalar || opcode == TRINE_OP_load ||
         opcode == TRINE_OP_accumulator || opcode == TRINE_OP_incoming;
}

Shortcut shortcut_for(const PointStep& step) {
  if (step.opcode == TRINE_OP_begin_if) return Shortcut::begin_if;
  if (!support::is_floating(step.type) || !support::is_floating(step.input_type)) return Shortcut::none;
  const bool is_wide = step.type == TRINE_TYPE_f64;
  switch (step.opcode) {
    case TRINE_OP_add: return is_wide ? Shortcut::add_f64 : Shortcut::add_f32;
    case TRINE_OP_subtract: return is_wide ? Shortcut::subtract_f64 : Shortcut::subtract_f32;
    case TRINE_OP_multiply: return is_wide ? Shortcut::multiply_f64 : Shortcut::multiply_f32;
    case TRINE_OP_divide: return is_wide ? Shortcut::divide_f64 : Shortcut::divide_f32;
    case TRINE_OP_cast:
      if (step.type == step.input_type) return Shortcut::none;
      return is_wide ? Shortcut::widen : Shortcut::narrow;
    default: return Shortcut::none;
  }
}

/// In nanoseconds, on an H200.
int cost_of(const PointStep& step) {
  if (step.shortcut < Shortcut::divide_f64) return 60;
  return step.shortcut != Shortcut::none
             ? 150
             : 300 + 20 * static_cast<int>(support::instruction_cost(step.opcode));
}

int cost_of(std::span<const PointStep> steps) {
  int cost = 0;
  for (const PointStep& step : steps) cost += cost_of(step);
  return cost;
}

template <class Record>
void append(std::vector<u64>& words, const Record& record) {
  words.resize(words.size() + words_of<Record>);
  std::memcpy(&words[words.size() - words_of<Record>], &record, sizeof record);
}

class PointAssembler {
 public:
  explicit PointAssembler(const trine_program& program)
      : program_(program), places_(program.instruction_count) {}

  PointProgram assemble() && {
    place_loads();
    place_other_values();
    add_stores();
    add_steps(0, program_.combine_begin);
    result_.header.body_end = step_count();
    result_.point_cost += 250 + 50 * result_.header.store_count + cost_of(steps_);
    if (program_.accumulator_count > 0) add_reduction();
    steps_.emplace_back();
    for (const PointStep& step : steps_) append(result_.code, step);
    return std::move(result_);
  }

 private:
  unsigned char step_count() const { return static_cast<unsigned char>(steps_.size()); }

  unsigned char add_access(std::uint32_t number, std::uint32_t component, Place stored = 0) {
    const trine_operand& operand = program_.operands[number];
    const std::size_t bytes = support::type_info[operand.type].size;
    result_.accesses.push_back({number,
                                {component * bytes,
                                 {},
                                 static_cast<unsigned char>(support::element_size(operand)),
                                 static_cast<unsigned char>(bytes),
                                 stored}});
    return static_cast<unsigned char>(result_.accesses.size() - 1);
  }

  void place_loads() {
    std::size_t bytes = 8;
    for (unsigned char& count : result_.header.load_counts) {
      for (std::uint32_t value = 0; value < program_.combine_begin; ++value) {
        const trine_instruction& load = program_.instructions[value];
        if (load.opcode != TRINE_OP_load || support::type_info[load.type].size != bytes) continue;
        places_[value] = add_access(load.b, load.c);
        ++count;
      }
      result_.point_cost += 200 * static_cast<int>(support::divide_up(count, 4));
      bytes /= 2;
    }
  }

  void place_other_values() {
    std::vector<bool> needs_slot(program_.instruction_count);
    for (std::uint32_t value = 0; value < program_.instruction_count; ++value)
      needs_slot[value] = !is_given(program_.instructions[value].opcode);
    const plugin::Registers registers = plugin::allocate_registers(program_, needs_slot);
    // A reduction's states take over the slots of the loads.
    const std::size_t given_slots =
        std::max<std::size_t>(result_.accesses.size(), 2 * program_.accumulator_count);
    std::map<std::uint32_t, std::size_t> slots;  // Here a value of any size takes one.
    for (std::uint32_t value = 0; value < program_.instruction_count; ++value) {
      const trine_instruction& instruction = program_.instructions[value];
      switch (instruction.opcode) {
        case TRINE_OP_load: break;
        case TRINE_OP_scalar: places_[value] = first_uniform + instruction.a; break;
        case TRINE_OP_constant:
          places_[value] = first_uniform + program_.scalar_count + result_.constants.size();
          result_.constants.push_back(support::constant_bits(instruction));
          break;
        case TRINE_OP_accumulator: places_[value] = 2 * instruction.a; break;
        case TRINE_OP_incoming: places_[value] = 2 * instruction.a + 1; break;
        default:
          places_[value] =
              slots.try_emplace(registers.slots[value], given_slots + slots.size()).first->second;
      }
    }
    result_.slot_count = given_slots + slots.size();
  }

  void add_stores() {
    result_.header.first_store = result_.accesses.size();
    for (const trine_sink& sink : support::sinks_of(program_)) {
      for (std::uint32_t part = 0; part < program_.operands[sink.operand].components; ++part)
        add_access(sink.operand, part, places_[sink.values[part]]);
    }
    result_.header.store_count = result_.accesses.size() - result_.header.first_store;
  }

  void add_steps(std::uint32_t begin, std::uint32_t end) {
    std::vector<std::size_t> open_regions;
    for (std::uint32_t value = begin; value < end; ++value) {
      const trine_instruction& instruction = program_.instructions[value];
      if (instruction.opcode == TRINE_OP_begin_if) open_regions.push_back(steps_.size());
      if (instruction.opcode == TRINE_OP_end) {
        steps_[open_regions.back()].target = step_count();
        open_regions.pop_back();
      } else if (!is_given(instruction.opcode)) {
        steps_.push_back(step_for(instruction, places_[value]));
      }
    }
  }

  PointStep step_for(const trine_instruction& instruction, Place slot) {
    const auto [opcode, type, a, b, c] = instruction;
    const std::size_t inputs = support::opcode_info[opcode].inputs;
    PointStep step{};
    step.opcode = opcode;
    step.type = type;
    step.input_type = support::input_type(program_, instruction);
    step.slot = opcode == TRINE_OP_assign ? places_[a] : slot;
    if (inputs > 0) step.a = places_[a];
    if (inputs > 1) step.b = places_[b];
    if (inputs > 2) step.c = places_[c];
    if (opcode == TRINE_OP_position) step.target = add_access(b, 0);
    if (opcode == TRINE_OP_gather) step.target = add_access(b, c);
    if (opcode == TRINE_OP_scatter) {
      step.target = add_access(TRINE_TARGET_OPERAND(c), TRINE_TARGET_COMPONENT(c));
      step.c = TRINE_TARGET_UPDATE(c);
    }
    step.shortcut = shortcut_for(step);
    return step;
  }

  void add_reduction() {
    PointReduction reduction{};
    for (const trine_accumulator& member : support::accumulators_of(program_)) {
      reduction.identities[reduction.member_count] = member.identity;
      reduction.inputs[reduction.member_count] = places_[member.input];
      reduction.combined[reduction.member_count++] = places_[member.combined];
    }
    reduction.adds_one_double = program_.accumulator_count == 1 &&
                                support::memberwise_opcode(program_) == TRINE_OP_add &&
                                program_.instructions[program_.accumulators[0].input].type == TRINE_TYPE_f64;
    add_steps(program_.combine_begin, program_.finish_begin);
    reduction.finish_begin = step_count();
    result_.combine_cost =
        reduction.adds_one_double ? 10 : 250 + cost_of(std::span(steps_).subspan(result_.header.body_end));
    add_steps(program_.finish_begin, program_.instruction_count);
    reduction.end = step_count();
    result_.point_cost += 400 + cost_of(std::span(steps_).subspan(reduction.finish_begin));
    append(result_.code, reduction);
  }

  const trine_program& program_;
  std::vector<Place> places_;  ///< For each value.
  std::vector<PointStep> steps_;
  PointProgram result_;
};

}  // namespace

std::optional<PointProgram> assemble_for_points(const trine_program& program) {
  if (!is_eligible(program)) return std::nullopt;
  return PointAssembler(program).assemble();
}

}  // namespace trine::cuda

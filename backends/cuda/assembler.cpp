// A value takes a slot only if it must: scalars, constants and loads with one use are fetched by the step
// that uses them, and a result that only the next step needs stays in its register.
#include "backends/cuda/assembler.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <utility>

#include "backends/common/registers.hpp"
#include "backends/cuda/schedule.hpp"
#include "support/regions.hpp"

namespace trine::cuda {
namespace {

static_assert(sizeof(Step) == 16 && interpreter_words == TRINE_MAX_ARGUMENT_WORDS);
static_assert(arithmetic_action(TRINE_OPCODE_COUNT, 0) <= 2048 && TRINE_TYPE_COUNT <= 16);
static_assert(sizeof(Interpretation) <= 4096, "the limit on kernel parameters");

constexpr std::uint32_t no_value = UINT32_MAX;

unsigned size_log_of(unsigned type) { return std::countr_zero<unsigned>(support::type_info[type].size); }

/// The values that have no step of their own.
std::vector<bool> folded_values(const trine_program& program) {
  // Only a first or a second input can be loaded, so any other use counts twice.
  std::vector<int> uses(program.instruction_count);
  for (std::uint32_t value = 0; value < program.instruction_count; ++value) {
    int place = 0;
    support::for_each_input(program.instructions[value],
                            [&](std::uint32_t input) { uses[input] += place++ < 2 ? 1 : 2; });
  }
  for (const trine_accumulator& accumulator : support::accumulators_of(program)) uses[accumulator.input] += 2;
  for (const trine_sink& sink : support::sinks_of(program))
    support::for_each_input(program.operands[sink.operand], sink,
                            [&](std::uint32_t value) { uses[value] += 2; });
  const bool loads_may_wait =
      !support::body_has(program, TRINE_OP_scatter) && !support::body_has(program, TRINE_OP_begin_loop);
  std::vector<bool> folded(program.instruction_count);
  for (std::uint32_t value = 0; value < program.instruction_count; ++value) {
    const unsigned opcode = program.instructions[value].opcode;
    folded[value] = opcode == TRINE_OP_constant || opcode == TRINE_OP_scalar ||
                    (opcode == TRINE_OP_load && loads_may_wait && uses[value] == 1);
  }
  return folded;
}

Combining combining_of(unsigned opcode, unsigned type) {
  if (opcode != TRINE_OP_add || type == TRINE_TYPE_f32) return Combining::by_opcode;
  return type == TRINE_TYPE_f64 ? Combining::adding_doubles : Combining::adding_integers;
}

void describe_domain(const trine_program& program, Bytecode& code) {
  code.schedule = schedule_of(program);
  code.kept_rank = program.kept_rank;
  code.reduced_rank = program.reduced_rank;
  code.along_reduced = program.reduces_innermost != 0;
  const int rank = code.kept_rank + code.reduced_rank;
  code.inner_axis = (code.along_reduced ? code.reduced_rank : code.kept_rank) > 0 ? rank - 1 : -1;
  code.outer_axes = code.inner_axis >= 0 ? rank - 1 : rank;
}

class Assembler {
 public:
  explicit Assembler(const trine_program& program)
      : program_(program),
        regions_(program),
        folded_(folded_values(program)),
        needs_slot_(program.instruction_count),
        places_(program.instruction_count),
        registers_{std::vector<std::uint32_t>(program.instruction_count)} {}

  Assembly assemble() && {
    // The first pass finds the values that need slots, and the places of the steps.
    write_sections();
    registers_ = plugin::allocate_registers(program_, needs_slot_);
    write_sections();
    assembly_.code.value_slots = static_cast<int>(registers_.slot_count);
    describe_domain(program_, assembly_.code);
    return std::move(assembly_);
  }

 private:
  void write_sections() {
    assembly_ = {};
    Bytecode& code = assembly_.code;
    const auto members = support::accumulators_of(program_);
    const std::optional<unsigned> opcode = support::memberwise_opcode(program_);
    code.accumulator_count = static_cast<int>(members.size());
    code.combines_by_steps = !members.empty() && !opcode;
    code.combining_opcode = static_cast<unsigned char>(opcode.value_or(0));

    write_section(0, program_.combine_begin);
    if (members.empty()) write_stores();
    code.combine_begin = next_place();
    for (std::size_t member = 0; member < members.size(); ++member) {
      const auto type = static_cast<unsigned char>(program_.instructions[members[member].input].type);
      code.accumulators[member] = {members[member].identity,
                                   source_of(members[member].input),
                                   {},
                                   combining_of(code.combining_opcode, type),
                                   type};
    }
    if (code.combines_by_steps) {
      write_section(program_.combine_begin, program_.finish_begin);
      for (std::size_t member = 0; member < members.size(); ++member)
        code.accumulators[member].combined = source_of(members[member].combined);
    }
    code.finish_begin = next_place();
    write_section(program_.finish_begin, program_.instruction_count);
    if (!members.empty()) write_stores();
    code.end = next_place();
  }

  int next_place() const { return static_cast<int>(assembly_.steps.size()); }

  void write_section(std::uint32_t begin, std::uint32_t end) {
    latest_ = no_value;
    for (std::uint32_t value = begin; value < end; ++value) {
      if (folded_[value]) continue;
      places_[value] = next_place();
      assembly_.steps.push_back(step_for(value));
      latest_ = value;
    }
  }

  void write_stores() {
    for (const trine_sink& sink : support::sinks_of(program_)) {
      for (std::uint32_t part = 0; part < program_.operands[sink.operand].components; ++part) {
        Step step{};
        step.action = store_action;
        step.slot = no_slot;
        step.first = source_of(sink.values[part]);
        step.third = operand_source(sink.operand, part);
        assembly_.steps.push_back(step);
        latest_ = sink.values[part];
      }
    }
  }

  Step step_for(std::uint32_t value) {
    const trine_instruction& instruction = program_.instructions[value];
    const auto [opcode, type, a, b, c] = instruction;
    Step step{};
    const bool is_wide = size_log_of(type) == wide_size_log;
    const unsigned input_type = support::input_type(program_, instruction);
    step.action = opcode;
    step.is_wide = is_wide ? 1 : 0;
    step.input_type = input_type;
    step.slot = needs_slot_[value] ? registers_.slots[value] : no_slot;
    // A jump may lead to an end.
    if (opcode == TRINE_OP_end) latest_ = no_value;
    const std::size_t inputs = support::opcode_info[opcode].inputs;
    if (inputs > 0) step.first = source_of(a);
    if (inputs > 1) step.second = source_of(b);
    if (inputs > 2) step.third = stored_source(c);
    switch (opcode) {
      case TRINE_OP_load:
      case TRINE_OP_variable:
        step.action = TRINE_OP_read;
        step.first = opcode == TRINE_OP_load ? operand_source(b, c) : constant_source(type, 0);
        break;
      case TRINE_OP_position: step.third = operand_source(b, 0); break;
      case TRINE_OP_gather: step.third = operand_source(b, c); break;
      case TRINE_OP_scatter:
        step.third = operand_source(TRINE_TARGET_OPERAND(c), TRINE_TARGET_COMPONENT(c));
        step.third.update = TRINE_TARGET_UPDATE(c);
        break;
      case TRINE_OP_check_index:
      case TRINE_OP_require: step.number = c; break;
      case TRINE_OP_accumulator:
      case TRINE_OP_incoming: step.number = a; break;
      case TRINE_OP_assign:
        step.slot = slot_source(a).index;
        step.is_wide = step.first.size_log == wide_size_log ? 1 : 0;
        break;
      case TRINE_OP_begin_if: step.number = places_[regions_.end_of(value)]; break;
      case TRINE_OP_loop_while: step.number = places_[regions_.end_of(regions_.around(value))]; break;
      case TRINE_OP_end:
        if (program_.instructions[a].opcode == TRINE_OP_begin_loop) step.action = repeat_action;
        step.number = places_[a] + 1;
        break;
      case TRINE_OP_cast: step.action = cast_action(type, input_type); break;
      default:
        if (!support::opcode_info[opcode].arithmetic) break;
        step.action = is_long(opcode, is_wide) ? long_action : arithmetic_action(opcode, input_type);
        step.number = opcode;
    }
    return step;
  }

  Source source_of(std::uint32_t value) {
    return value == latest_ ? source(Origin::held, program_.instructions[value].type, 0)
                            : stored_source(value);
  }

  Source stored_source(std::uint32_t value) {
    const trine_instruction& made = program_.instructions[value];
    if (!folded_[value]) return slot_source(value);
    if (made.opcode == TRINE_OP_load) return operand_source(made.b, made.c);
    if (made.opcode == TRINE_OP_constant) return constant_source(made.type, support::constant_bits(made));
    return source(Origin::scalar, made.type,
                  support::argument_words(support::rank_of(program_), program_.operand_count, made.a));
  }

  static Source source(Origin origin, unsigned type, std::size_t index) {
    Source result{};
    result.origin = origin;
    result.size_log = size_log_of(type);
    result.index = index;
    return result;
  }

  Source slot_source(std::uint32_t value) {
    needs_slot_[value] = true;
    return source(Origin::slot, program_.instructions[value].type, registers_.slots[value]);
  }

  Source constant_source(unsigned type, std::uint64_t bits) {
    assembly_.constants.push_back(bits);
    return source(Origin::constant, type, assembly_.constants.size() - 1);
  }

  Source operand_source(std::uint32_t number, std::uint32_t component) const {
    const trine_operand& operand = program_.operands[number];
    Source result =
        source(Origin::operand, operand.type, support::argument_words(support::rank_of(program_), number, 0));
    result.packed =
        operand.components == 1 && access_of(program_, operand, standard_width) == Access::packed ? 1 : 0;
    result.components = operand.components;
    result.component = component;
    return result;
  }

  const trine_program& program_;
  const support::Regions regions_;
  const std::vector<bool> folded_;
  std::vector<bool> needs_slot_;
  std::vector<unsigned> places_;  ///< Of each value's step.
  plugin::Registers registers_;
  std::uint32_t latest_ = no_value;  ///< The value that the previous step left in the first register.
  Assembly assembly_;
};

}  // namespace

Assembly assemble(const trine_program& program) { return Assembler(program).assemble(); }

void put_inner_strides_last(const trine_program& program, u64* words) {
  if (schedule_of(program) != Schedule::columns) return;
  const std::size_t rank = support::rank_of(program);
  for (std::size_t operand = 0; operand < program.operand_count; ++operand) {
    u64* strides = words + support::argument_words(rank, operand, 0) + 1;
    std::rotate(strides, strides + program.kept_rank, strides + rank);
  }
}

}  // namespace trine::cuda

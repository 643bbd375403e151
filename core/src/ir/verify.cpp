#include "ir/verify.hpp"

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "base/fail.hpp"
#include "support/program_info.hpp"

namespace trine::ir {
namespace {

using support::Accepts;
using support::Yields;

enum class Section : std::uint8_t { body, combine, finish };

class Verifier {
 public:
  explicit Verifier(const trine_program& program) : program_(program), ended_(program.instruction_count) {}

  void run() {
    check_header();
    for (std::uint32_t value = 0; value < program_.instruction_count; ++value) {
      place_ = fmt::format("%{}: ", value);
      check_instruction(value);
    }
    place_.clear();
    require(open_.empty(), "a region has no end");
    for (const trine_operand& operand : support::operands_of(program_)) {
      require(operand.type < TRINE_TYPE_COUNT && operand.components <= 2 &&
                  operand.walk <= TRINE_WALK_REPEATED && operand.tally <= program_.scalar_count,
              "an operand is malformed");
    }
    for (const trine_accumulator& accumulator : support::accumulators_of(program_)) {
      require(type_in(Section::body, accumulator.input) == type_in(Section::combine, accumulator.combined),
              "an accumulator changes type");
    }
    for (const trine_sink& sink : support::sinks_of(program_)) {
      const trine_operand& target = operand(sink.operand);
      require(target.components > 0, "a sink has no memory");
      for (unsigned part = 0; part < target.components; ++part) {
        require(type_in(reduces() ? Section::finish : Section::body, sink.values[part]) == target.type,
                "a sink's value has the wrong type");
      }
    }
  }

 private:
  void require(bool condition, std::string_view fault) const {
    if (!condition) detail::fail<Error>("invalid program: {}{}", place_, fault);
  }

  bool reduces() const { return program_.accumulator_count > 0; }

  Section section_of(std::uint32_t value) const {
    if (value < program_.combine_begin) return Section::body;
    return value < program_.finish_begin ? Section::combine : Section::finish;
  }

  unsigned type_in(Section section, std::uint32_t value) const {
    require(value < program_.instruction_count && section_of(value) == section,
            "a value is outside its section");
    require(!ended_[value], "a value is used after its region has ended");
    return program_.instructions[value].type;
  }

  const trine_operand& operand(std::uint32_t index) const {
    require(index < program_.operand_count, "no such operand");
    return program_.operands[index];
  }

  void check_header() const {
    const std::size_t rank = support::rank_of(program_);
    require(program_.version == TRINE_PROGRAM_VERSION, "unknown version");
    require(rank >= 1 && rank <= TRINE_MAX_RANK, "the rank is out of range");
    require(support::argument_words(rank, program_.operand_count, program_.scalar_count) <=
                TRINE_MAX_ARGUMENT_WORDS,
            "too many arguments");
    require(program_.accumulator_count <= TRINE_MAX_ACCUMULATORS, "too many accumulators");
    require(program_.sink_count > 0 || !reduces(), "there is no sink");
    require(reduces() == (program_.reduced_rank > 0), "reduced axes and accumulators go together");
    require(program_.reduces_innermost != 0 ? reduces() : program_.kept_rank > 0,
            "there is no innermost axis");
    require(program_.combine_begin <= program_.finish_begin &&
                program_.finish_begin <= program_.instruction_count &&
                (reduces() || program_.combine_begin == program_.instruction_count),
            "the sections are out of order");
  }

  void check_instruction(std::uint32_t value) {
    const trine_instruction& instruction = program_.instructions[value];
    require(instruction.opcode < TRINE_OPCODE_COUNT && instruction.type < TRINE_TYPE_COUNT,
            "unknown opcode or type");
    const Section section = section_of(value);
    const bool takes_variable = instruction.opcode == TRINE_OP_read || instruction.opcode == TRINE_OP_assign;
    support::for_each_input(instruction, [&](const std::uint32_t& input) {
      require(input < value, "a value is used before it is defined");
      type_in(section, input);
      require((program_.instructions[input].opcode == TRINE_OP_variable) ==
                  (takes_variable && &input == &instruction.a),
              "a variable and a value are mixed up");
    });
    require(allowed_in(section, instruction.opcode), "not allowed in this section");
    require(well_typed(instruction), "wrong types");
    check_nesting(value);
  }

  void check_nesting(std::uint32_t value) {
    const auto [opcode, type, a, b, c] = program_.instructions[value];
    if (opcode == TRINE_OP_load || opcode == TRINE_OP_position)
      require(open_.empty(), "not allowed in a region");
    if (opcode == TRINE_OP_loop_while) {
      require(!open_.empty() && program_.instructions[open_.back()].opcode == TRINE_OP_begin_loop,
              "not directly inside a loop");
    }
    if (support::begins_region(opcode)) open_.push_back(value);
    if (opcode != TRINE_OP_end) return;
    require(!open_.empty() && open_.back() == a, "not the innermost region");
    open_.pop_back();
    std::fill(ended_.begin() + a, ended_.begin() + value + 1, true);
  }

  static bool allowed_in(Section section, unsigned opcode) {
    switch (opcode) {
      case TRINE_OP_constant:
      case TRINE_OP_scalar:
      case TRINE_OP_cast:
      case TRINE_OP_select: return true;
      case TRINE_OP_accumulator: return section != Section::body;
      case TRINE_OP_incoming: return section == Section::combine;
      default: return support::opcode_info[opcode].arithmetic || section == Section::body;
    }
  }

  bool well_typed(const trine_instruction& instruction) const {
    const auto type_of = [&](std::uint32_t value) { return program_.instructions[value].type; };
    const auto [opcode, type, a, b, c] = instruction;
    switch (opcode) {
      case TRINE_OP_constant:
      case TRINE_OP_variable:
      case TRINE_OP_cast: return true;
      case TRINE_OP_read: return type_of(a) == type;
      case TRINE_OP_assign: return type_of(a) == type && type_of(b) == type;
      case TRINE_OP_begin_loop: return type == TRINE_TYPE_u8;
      case TRINE_OP_begin_if:
      case TRINE_OP_loop_while:
      case TRINE_OP_end: return type_of(a) == TRINE_TYPE_u8 && type == TRINE_TYPE_u8;
      case TRINE_OP_require: return type_of(a) == TRINE_TYPE_u8 && !support::is_floating(type_of(b));
      case TRINE_OP_fma:
        return support::is_floating(type) && type_of(a) == type && type_of(b) == type && type_of(c) == type;
      case TRINE_OP_scatter: {
        const trine_operand& target = operand(TRINE_TARGET_OPERAND(c));
        return TRINE_TARGET_COMPONENT(c) < target.components && TRINE_TARGET_UPDATE(c) < TRINE_UPDATE_COUNT &&
               type == target.type && type_of(b) == type && type_of(a) == TRINE_TYPE_i64;
      }
      case TRINE_OP_scalar: return a < program_.scalar_count;
      case TRINE_OP_position:
        return operand(b).components == 0 && type == TRINE_TYPE_i64 && c <= support::rank_of(program_);
      case TRINE_OP_load: return c < operand(b).components && type == operand(b).type;
      case TRINE_OP_gather:
        return c < operand(b).components && type == operand(b).type && type_of(a) == TRINE_TYPE_i64;
      case TRINE_OP_check_index:
        return (type_of(a) == TRINE_TYPE_i64 || type_of(a) == TRINE_TYPE_u64) &&
               type_of(b) == TRINE_TYPE_i64 && type == TRINE_TYPE_i64;
      case TRINE_OP_accumulator:
      case TRINE_OP_incoming:
        return a < program_.accumulator_count && type == type_of(program_.accumulators[a].input);
      case TRINE_OP_select: return type_of(a) == TRINE_TYPE_u8 && type_of(b) == type && type_of(c) == type;
      default: break;
    }
    const support::OpcodeInfo& info = support::opcode_info[opcode];
    const unsigned input = type_of(a);
    return (info.inputs == 1 || type_of(b) == input) &&
           (info.accepts != Accepts::word || input == TRINE_TYPE_u64) &&
           (info.accepts == Accepts::any ||
            (info.accepts == Accepts::floating) == support::is_floating(input)) &&
           type == (info.yields == Yields::truth ? unsigned{TRINE_TYPE_u8} : input);
  }

  const trine_program& program_;
  std::string place_;
  std::vector<std::uint32_t> open_;
  std::vector<bool> ended_;  ///< For each value, whether its region has.
};

}  // namespace

void verify(const trine_program& program) { Verifier(program).run(); }

}  // namespace trine::ir

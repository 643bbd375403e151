#include "backends/common/reference_interpreter.hpp"

#include <array>
#include <bit>
#include <cstring>

#include "backends/common/plugin_support.hpp"
#include "support/program_info.hpp"

namespace trine::plugin {

using std::int64_t;
using std::uint64_t;

static_assert(std::endian::native == std::endian::little, "a value's bytes must be the first of its word");

class ReferenceInterpreter::Launch {
 public:
  Launch(const ReferenceInterpreter& interpreter, const trine_arguments& arguments)
      : program_(interpreter.program_),
        functions_(interpreter.functions_),
        regions_(interpreter.regions_),
        arguments_(arguments),
        rank_(support::rank_of(program_)),
        coordinates_(rank_),
        values_(program_.instruction_count) {}

  void run() {
    const support::DomainSize size = support::domain_size(program_, arguments_.extents);
    for (int64_t result = 0; result < size.kept && !stopped_; ++result) {
      if (program_.accumulator_count == 0) {
        execute(0, program_.combine_begin);
      } else {
        accumulator_ = combine(identity(), reduce(size.reduced));
        execute(program_.finish_begin, program_.instruction_count);
      }
      store();
      advance(0, program_.kept_rank);
    }
  }

 private:
  using State = std::array<uint64_t, TRINE_MAX_ACCUMULATORS>;

  /// Reduces the next `count` points. Halving keeps the rounding error of a sum logarithmic in the count.
  State reduce(int64_t count) {  // NOLINT(misc-no-recursion): at most 62 deep
    if (stopped_) return identity();
    if (count == 1) {
      execute(0, program_.combine_begin);
      advance(program_.kept_rank, rank_);
      return state_from(&trine_accumulator::input);
    }
    const State first_half = reduce(count / 2);
    return combine(first_half, reduce(count - count / 2));
  }

  State identity() const {
    State state{};
    for (std::size_t i = 0; i < program_.accumulator_count; ++i) state[i] = program_.accumulators[i].identity;
    return state;
  }

  State combine(const State& left, const State& right) {
    accumulator_ = left;
    incoming_ = right;
    execute(program_.combine_begin, program_.finish_begin);
    return state_from(&trine_accumulator::combined);
  }

  State state_from(std::uint32_t trine_accumulator::*value) const {
    State state{};
    for (std::size_t i = 0; i < program_.accumulator_count; ++i)
      state[i] = values_[program_.accumulators[i].*value];
    return state;
  }

  /// Moves to the next point along these axes; after the last comes the first.
  void advance(std::size_t first_axis, std::size_t end_axis) {
    for (std::size_t axis = end_axis; axis-- > first_axis;) {
      if (++coordinates_[axis] < arguments_.extents[axis]) return;
      coordinates_[axis] = 0;
    }
  }

  int64_t offset(std::uint32_t operand) const {
    int64_t sum = 0;
    for (std::size_t axis = 0; axis < rank_; ++axis)
      sum += coordinates_[axis] * arguments_.strides[operand * rank_ + axis];
    return sum;
  }

  std::size_t component_size(std::uint32_t operand) const {
    return support::type_info[program_.operands[operand].type].size;
  }

  char* address(std::uint32_t operand, int64_t extra_offset, std::uint32_t component) const {
    const int64_t place =
        (offset(operand) + extra_offset) * program_.operands[operand].components + component;
    return static_cast<char*>(arguments_.data[operand]) +
           place * static_cast<int64_t>(component_size(operand));
  }

  uint64_t load(std::uint32_t operand, int64_t extra_offset, std::uint32_t component) const {
    uint64_t bits = 0;
    std::memcpy(&bits, address(operand, extra_offset, component), component_size(operand));
    return bits;
  }

  void store() const {
    for (const trine_sink& sink : support::sinks_of(program_)) {
      for (std::uint32_t component = 0; component < program_.operands[sink.operand].components; ++component) {
        std::memcpy(address(sink.operand, 0, component), &values_[sink.values[component]],
                    component_size(sink.operand));
      }
    }
  }

  uint64_t check_index(const trine_instruction& check) const {
    const uint64_t index = values_[check.a];
    const uint64_t extent = values_[check.b];
    const bool from_end =
        program_.instructions[check.a].type == TRINE_TYPE_i64 && static_cast<int64_t>(index) < 0;
    const uint64_t wrapped = from_end ? index + extent : index;
    if (wrapped < extent) return wrapped;
    report(*arguments_.fault, check.c, index);
    return 0;
  }

  uint64_t scatter(const trine_instruction& write) const {
    void* component = address(TRINE_TARGET_OPERAND(write.c), static_cast<int64_t>(values_[write.a]),
                              TRINE_TARGET_COMPONENT(write.c));
    return find_host_scatter(TRINE_TARGET_UPDATE(write.c), write.type, true)(component, values_[write.b]);
  }

  bool holds(std::uint32_t condition) const { return static_cast<std::uint8_t>(values_[condition]) != 0; }

  uint64_t evaluate(std::uint32_t value) const {
    const trine_instruction& instruction = program_.instructions[value];
    const auto [opcode, type, a, b, c] = instruction;
    switch (opcode) {
      case TRINE_OP_constant: return support::constant_bits(instruction);
      case TRINE_OP_scalar: return arguments_.scalars[a];
      case TRINE_OP_load: return load(b, 0, c);
      case TRINE_OP_position: return static_cast<uint64_t>(offset(b));
      case TRINE_OP_gather: return load(b, static_cast<int64_t>(values_[a]), c);
      case TRINE_OP_check_index: return check_index(instruction);
      case TRINE_OP_accumulator: return accumulator_[a];
      case TRINE_OP_incoming: return incoming_[a];
      case TRINE_OP_scatter: return scatter(instruction);
      case TRINE_OP_select: return holds(a) ? values_[b] : values_[c];
      case TRINE_OP_variable: return 0;
      case TRINE_OP_read: return values_[a];
      default: break;
    }
    const std::size_t inputs = support::opcode_info[opcode].inputs;
    return functions_[value](values_[a], inputs > 1 ? values_[b] : 0, inputs > 2 ? values_[c] : 0);
  }

  void count_iteration() {
    constexpr uint64_t between_checks = 1024;
    if (++iterations_ % between_checks == 0 && interrupted()) throw Interrupted();
  }

  /// Returns the instruction after which the point goes on.
  std::uint32_t step(std::uint32_t value) {
    const auto [opcode, type, a, b, c] = program_.instructions[value];
    switch (opcode) {
      case TRINE_OP_begin_loop: count_iteration(); break;
      case TRINE_OP_begin_if: return holds(a) ? value : regions_.end_of(value);
      case TRINE_OP_loop_while: return holds(a) ? value : regions_.end_of(regions_.around(value));
      case TRINE_OP_end:
        if (program_.instructions[a].opcode != TRINE_OP_begin_loop) break;
        count_iteration();
        return a;
      case TRINE_OP_assign: values_[a] = values_[b]; break;
      case TRINE_OP_require:
        if (holds(a)) break;
        report(*arguments_.fault, c, extended(program_.instructions[b].type, values_[b]));
        stopped_ = true;
        return program_.instruction_count;
      default: values_[value] = evaluate(value);
    }
    return value;
  }

  void execute(std::uint32_t begin, std::uint32_t end) {
    for (std::uint32_t value = begin; value < end; ++value) value = step(value);
  }

  const trine_program& program_;
  const std::vector<HostFunction>& functions_;
  const support::Regions& regions_;
  const trine_arguments& arguments_;
  const std::size_t rank_;
  std::vector<int64_t> coordinates_;
  std::vector<uint64_t> values_;
  State accumulator_{};
  State incoming_{};
  uint64_t iterations_ = 0;
  bool stopped_ = false;
};

ReferenceInterpreter::ReferenceInterpreter(const trine_program& program)
    : program_(program), regions_(program) {
  for (const trine_instruction& instruction : std::span(program.instructions, program.instruction_count))
    functions_.push_back(find_host_function(program, instruction));
}

void ReferenceInterpreter::run(const trine_arguments& arguments) const { Launch(*this, arguments).run(); }

}  // namespace trine::plugin

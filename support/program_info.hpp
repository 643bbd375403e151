// Facts about opcodes and Programs, for core and the backends.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include <trine/program.h>

namespace trine::support {

enum class Accepts : std::uint8_t { any, integer, floating, word };
enum class Yields : std::uint8_t { same, truth };

struct OpcodeInfo {
  std::string_view name;
  std::size_t inputs;  ///< How many of the fields a, b, c are values.
  bool arithmetic = false;
  Accepts accepts = Accepts::any;
  Yields yields = Yields::same;
};

#define TRINE_STRUCTURAL(name, inputs) OpcodeInfo{#name, inputs},
#define TRINE_ARITHMETIC(name, inputs, accepts, yields) \
  OpcodeInfo{#name, inputs, true, Accepts::accepts, Yields::yields},
inline constexpr std::array opcode_info{TRINE_STRUCTURAL_OPCODES(TRINE_STRUCTURAL)
                                            TRINE_ARITHMETIC_OPCODES(TRINE_ARITHMETIC)};
#undef TRINE_STRUCTURAL
#undef TRINE_ARITHMETIC

struct TypeInfo {
  std::string_view name;
  std::size_t size;
};

#define TRINE_TYPE(name, type) TypeInfo{#name, sizeof(type)},
inline constexpr std::array type_info{TRINE_TYPES(TRINE_TYPE)};
#undef TRINE_TYPE

inline bool is_floating(unsigned type) { return type == TRINE_TYPE_f32 || type == TRINE_TYPE_f64; }
inline bool is_signed(unsigned type) { return type <= TRINE_TYPE_i64 || is_floating(type); }
/// Whether, on floats, it calls a math library whose last bits may differ between backends.
inline bool is_transcendental(unsigned opcode) { return opcode >= TRINE_OP_exp; }

/// A rough cost, in additions.
inline std::int64_t instruction_cost(unsigned opcode) {
  if (opcode == TRINE_OP_constant || opcode == TRINE_OP_scalar) return 0;
  if (is_transcendental(opcode) || opcode == TRINE_OP_floor_divide || opcode == TRINE_OP_remainder ||
      opcode == TRINE_OP_threefry) {
    return 12;
  }
  // Few loops are worth writing for fewer turns than this pays for.
  if (opcode == TRINE_OP_begin_loop) return 256;
  return opcode == TRINE_OP_gather || opcode == TRINE_OP_scatter ? 6 : 1;
}

inline bool begins_region(unsigned opcode) {
  return opcode == TRINE_OP_begin_if || opcode == TRINE_OP_begin_loop;
}
/// Whether it must run even if nothing uses its value.
inline bool has_effect(unsigned opcode) {
  return opcode == TRINE_OP_scatter || opcode == TRINE_OP_check_index || opcode == TRINE_OP_require;
}

inline std::size_t rank_of(const trine_program& program) { return program.kept_rank + program.reduced_rank; }
inline std::size_t innermost_axis(const trine_program& program) {
  return (program.reduces_innermost != 0 ? rank_of(program) : program.kept_rank) - 1;
}
inline std::size_t element_size(const trine_operand& operand) {
  return type_info[operand.type].size * operand.components;
}
inline std::uint64_t constant_bits(const trine_instruction& instruction) {
  return instruction.a | std::uint64_t{instruction.b} << 32U;
}
inline std::size_t argument_words(std::size_t rank, std::size_t operands, std::size_t scalars) {
  return rank + operands * (1 + rank) + scalars;
}

inline std::span<const trine_instruction> body_of(const trine_program& program) {
  return {program.instructions, program.combine_begin};
}
inline bool body_has(const trine_program& program, unsigned opcode) {
  return std::ranges::any_of(body_of(program), [&](const auto& step) { return step.opcode == opcode; });
}
/// Whether it is a user's kernel or function, whose points take paths or addresses of their own.
inline bool is_irregular(const trine_program& program) {
  return std::ranges::any_of(body_of(program), [](const trine_instruction& step) {
    return begins_region(step.opcode) || (step.opcode == TRINE_OP_position && step.c != 0) ||
           step.opcode == TRINE_OP_require;
  });
}

inline std::span<const trine_operand> operands_of(const trine_program& program) {
  return {program.operands, program.operand_count};
}
inline std::span<const trine_accumulator> accumulators_of(const trine_program& program) {
  return {program.accumulators, program.accumulator_count};
}
inline std::span<const trine_sink> sinks_of(const trine_program& program) {
  return {program.sinks, program.sink_count};
}

/// Calls `visit` with a reference to each field of the instruction that is a value.
template <class Instruction, class Visit>
void for_each_input(Instruction& instruction, const Visit& visit) {
  const std::size_t inputs = opcode_info[instruction.opcode].inputs;
  if (inputs > 0) visit(instruction.a);
  if (inputs > 1) visit(instruction.b);
  if (inputs > 2) visit(instruction.c);
}

/// Calls `visit` with a reference to each field of the sink that is a value.
template <class Sink, class Visit>
void for_each_input(const trine_operand& operand, Sink& sink, const Visit& visit) {
  for (unsigned part = 0; part < operand.components; ++part) visit(sink.values[part]);
}

/// The type that selects an instruction's code: that of its first input if that can differ from its own.
inline unsigned input_type(const trine_program& program, const trine_instruction& instruction) {
  const bool by_input = opcode_info[instruction.opcode].arithmetic || instruction.opcode == TRINE_OP_cast ||
                        instruction.opcode == TRINE_OP_check_index;
  if (instruction.opcode == TRINE_OP_require) return program.instructions[instruction.b].type;
  return by_input ? program.instructions[instruction.a].type : instruction.type;
}

/// An i64 offset as a value, which is an i32 if the offset was widened from one, plus a constant.
inline std::pair<std::uint32_t, std::int64_t> split_offset(const trine_program& program,
                                                           std::uint32_t offset) {
  const trine_instruction* at = program.instructions;
  std::int64_t constant = 0;
  if (at[offset].opcode == TRINE_OP_add && at[at[offset].b].opcode == TRINE_OP_constant) {
    constant = static_cast<std::int64_t>(constant_bits(at[at[offset].b]));
    offset = at[offset].a;
  }
  const bool widened = at[offset].opcode == TRINE_OP_cast && at[at[offset].a].type == TRINE_TYPE_i32;
  return {widened ? at[offset].a : offset, constant};
}

/// The opcode of a reduction that merges each member, by itself, with that one opcode.
inline std::optional<unsigned> memberwise_opcode(const trine_program& program) {
  std::optional<unsigned> common;
  for (std::uint32_t member = 0; member < program.accumulator_count; ++member) {
    const trine_instruction& merge = program.instructions[program.accumulators[member].combined];
    const auto reads = [&](std::uint32_t value, unsigned opcode) {
      return program.instructions[value].opcode == opcode && program.instructions[value].a == member;
    };
    if (opcode_info[merge.opcode].inputs != 2 || common.value_or(merge.opcode) != merge.opcode ||
        !reads(merge.a, TRINE_OP_accumulator) || !reads(merge.b, TRINE_OP_incoming)) {
      return std::nullopt;
    }
    common = merge.opcode;
  }
  return common;
}

/// The cost of one point, its store included.
inline std::int64_t body_cost(const trine_program& program) {
  std::int64_t cost = 1;
  for (const trine_instruction& instruction : body_of(program)) {
    cost += instruction_cost(instruction.opcode);
  }
  return cost;
}

/// The number of results of a launch, and of points behind each (1 without a reduction).
struct DomainSize {
  std::int64_t kept = 1;
  std::int64_t reduced = 1;
};
inline DomainSize domain_size(const trine_program& program, const std::int64_t* extents) {
  DomainSize size;
  for (std::size_t axis = 0; axis < rank_of(program); ++axis) {
    (axis < program.kept_rank ? size.kept : size.reduced) *= extents[axis];
  }
  return size;
}

inline std::int64_t divide_up(std::int64_t count, std::int64_t size) { return (count + size - 1) / size; }

}  // namespace trine::support

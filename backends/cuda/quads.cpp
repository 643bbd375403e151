#include "backends/cuda/quads.hpp"

#include <fmt/core.h>

#include "backends/cuda/schedule.hpp"
#include "support/program_info.hpp"

namespace trine::cuda {
namespace {

/// Gives 0xff in each byte for which it holds. Empty for other opcodes.
std::string_view comparison(unsigned opcode) {
  switch (opcode) {
    case TRINE_OP_equal: return "__vcmpeq4";
    case TRINE_OP_not_equal: return "__vcmpne4";
    case TRINE_OP_less: return "__vcmpltu4";
    case TRINE_OP_less_equal: return "__vcmpleu4";
    default: return "";
  }
}

std::string word(std::uint32_t value) { return fmt::format("q{}[quad]", value); }

std::string mask_of(const trine_instruction& compared) {
  return fmt::format("{}({}, {})", comparison(compared.opcode), word(compared.a), word(compared.b));
}

}  // namespace

Quads::Quads(const trine_program& program, int width) : program_(program), width_(width) {
  if (!applies()) return;
  for (const trine_instruction& instruction : support::body_of(program))
    formulas_.push_back(formula(instruction));
}

bool Quads::applies() const { return width_ % 4 == 0 && !support::is_irregular(program_); }

bool Quads::loads(std::uint32_t operand) const {
  const trine_operand& described = program_.operands[operand];
  return applies() && described.type == TRINE_TYPE_u8 &&
         access_of(program_, described, width_) == Access::packed;
}

std::string Quads::formula(const trine_instruction& instruction) const {
  const auto [opcode, type, a, b, c] = instruction;
  bool from_quads = type == TRINE_TYPE_u8;
  support::for_each_input(instruction, [&](std::uint32_t input) { from_quads = from_quads && has(input); });
  if (!from_quads) return "";
  if (!comparison(opcode).empty()) return mask_of(instruction) + " & each_byte";
  const std::string first = word(a);
  const std::string second = word(b);
  const auto smaller = [&] { return fmt::format("blend(__vcmpltu4({0}, {1}), {0}, {1})", first, second); };
  switch (opcode) {
    case TRINE_OP_constant: return fmt::format("u8({}ULL) * each_byte", support::constant_bits(instruction));
    case TRINE_OP_scalar:
      return fmt::format("u8(words[{}]) * each_byte",
                         support::argument_words(support::rank_of(program_), program_.operand_count, a));
    case TRINE_OP_load: return loads(b) ? fmt::format("in{}.items[quad]", b) : "";
    case TRINE_OP_add: return fmt::format("__vadd4({}, {})", first, second);
    case TRINE_OP_subtract: return fmt::format("__vsub4({}, {})", first, second);
    case TRINE_OP_minimum: return smaller();
    case TRINE_OP_maximum: return fmt::format("{} ^ {} ^ {}", first, second, smaller());
    case TRINE_OP_bit_and: return fmt::format("{} & {}", first, second);
    case TRINE_OP_bit_or: return fmt::format("{} | {}", first, second);
    case TRINE_OP_bit_xor: return fmt::format("{} ^ {}", first, second);
    case TRINE_OP_select: {
      const trine_instruction& condition = program_.instructions[a];
      return fmt::format(
          "blend({}, {}, {})",
          comparison(condition.opcode).empty() ? "__vcmpne4(" + first + ", 0)" : mask_of(condition), second,
          word(c));
    }
    default: return "";
  }
}

std::string Quads::statements() const {
  std::string declarations;
  std::string each_quad;
  for (std::uint32_t value = 0; value < formulas_.size(); ++value) {
    if (!has(value)) continue;
    declarations += fmt::format("    u32 q{}[width / 4];\n", value);
    each_quad += fmt::format("      {} = {};\n", word(value), formulas_[value]);
  }
  if (each_quad.empty()) return "";
  return fmt::format("{}#pragma unroll\n    for (int quad = 0; quad < width / 4; ++quad) {{\n{}    }}\n",
                     declarations, each_quad);
}

std::string Quads::lane_of(std::uint32_t value) {
  return fmt::format("unpack<u8>(q{}[lane / 4], lane % 4)", value);
}

std::optional<std::string> Quads::summand(const trine_accumulator& accumulator) const {
  const trine_instruction& input = program_.instructions[accumulator.input];
  const bool is_plain_sum =
      program_.accumulator_count == 1 && support::memberwise_opcode(program_) == TRINE_OP_add;
  if (!is_plain_sum || schedule_of(program_) != Schedule::rows || input.opcode != TRINE_OP_cast ||
      !has(input.a) || support::is_floating(input.type) || support::type_info[input.type].size < 4) {
    return std::nullopt;
  }
  // The first lane of a whole group stands for them all.
  return fmt::format("group.count < width ? v{} : (lane == 0 ? {}(sum_of_bytes(q{})) : 0)", accumulator.input,
                     support::type_info[input.type].name, input.a);
}

}  // namespace trine::cuda

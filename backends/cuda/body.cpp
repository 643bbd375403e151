#include "backends/cuda/body.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "backends/cuda/in_place.hpp"
#include "backends/cuda/schedule.hpp"
#include "support/program_info.hpp"

namespace trine::cuda {
namespace {

/// For each value, whether the compiler is sure not to know it. A branch or a choice might tell it any.
std::vector<bool> unforeseeable_values(const trine_program& program) {
  std::vector<bool> marks(program.instruction_count);
  if (support::is_irregular(program)) return marks;
  for (std::uint32_t value = 0; value < program.instruction_count; ++value) {
    const trine_instruction& step = program.instructions[value];
    bool mark =
        step.opcode == TRINE_OP_load || step.opcode == TRINE_OP_gather || step.opcode == TRINE_OP_scalar;
    if (support::is_floating(step.type) && step.opcode != TRINE_OP_select && step.opcode != TRINE_OP_copysign)
      support::for_each_input(step, [&](std::uint32_t input) { mark = mark || marks[input]; });
    marks[value] = mark;
  }
  return marks;
}

}  // namespace

Body::Body(const trine_program& program, bool in_grid, int width)
    : program_(program),
      in_grid_(in_grid),
      width_(width),
      defers_stores_(can_defer_stores(program)),
      quads_(program, width),
      unforeseeable_(unforeseeable_values(program)) {
  if (in_grid && runs_as_groups(program)) group_.emplace(program);
}

std::string_view Body::type_of(std::uint32_t value) const {
  return support::type_info[program_.instructions[value].type].name;
}

std::string Body::element(std::uint32_t operand) const {
  return fmt::format("{}, {}", support::type_info[program_.operands[operand].type].name,
                     program_.operands[operand].components);
}

std::size_t Body::scalar_word(std::size_t scalar) const {
  return support::argument_words(support::rank_of(program_), program_.operand_count, scalar);
}

std::string Body::position(std::uint32_t operand) const {
  if (program_.operands[operand].fixed != 0) return "0";
  return fmt::format(fmt::runtime(in_grid_ ? "operand({}).offset_at(coordinates)" : "at{}.items[lane]"),
                     operand);
}

std::string Body::element_at(std::uint32_t operand, std::string_view further) const {
  if (group_ && group_->is_in_shared_memory(operand)) return fmt::format("shared{}[0{}]", operand, further);
  return fmt::format("operand({}).data<Pack<{}>>()[{}{}]", operand, element(operand), position(operand),
                     further);
}

std::string Body::scatter(std::uint32_t value) const {
  const auto [opcode, type, a, b, c] = program_.instructions[value];
  if (defers_stores_)
    return fmt::format("out{}.items[lane].items[0] = {}(v{})", TRINE_TARGET_OPERAND(c), type_of(value), b);
  const std::string write = fmt::format(
      "scatter<{}>({}, &{}.items[{}], v{})", type_of(value), TRINE_TARGET_UPDATE(c),
      element_at(TRINE_TARGET_OPERAND(c), fmt::format(" + v{}", a)), TRINE_TARGET_COMPONENT(c), b);
  return group_ && !group_->is_in_lanes(value) ? GroupSource::once(write) : write;
}

std::string Body::expression(std::uint32_t value) const {
  if (quads_.has(value)) return Quads::lane_of(value);
  const trine_instruction& instruction = program_.instructions[value];
  const auto [opcode, type, a, b, c] = instruction;
  switch (opcode) {
    case TRINE_OP_constant:
      return fmt::format("from_bits<{}>({:#x}ULL)", type_of(value), support::constant_bits(instruction));
    case TRINE_OP_scalar: return fmt::format("from_bits<{}>(words[{}])", type_of(value), scalar_word(a));
    case TRINE_OP_load:
      return fmt::format("{}.items[{}]", in_grid_ ? element_at(b) : fmt::format("in{}.items[lane]", b), c);
    case TRINE_OP_position: return in_grid_ && c != 0 ? fmt::format("coordinates[{}]", c - 1) : position(b);
    case TRINE_OP_scatter: return scatter(value);
    case TRINE_OP_fma: return fmt::format("scalar::fma(v{}, v{}, v{})", a, b, c);
    case TRINE_OP_read: return fmt::format("v{}", a);
    case TRINE_OP_gather: {
      const std::string read = fmt::format("gathered{}.items[{}]", fetcher_of(value), c);
      return group_ && group_->may_differ_between_threads(value) ? GroupSource::once(read) : read;
    }
    case TRINE_OP_check_index: return fmt::format("fault.check(v{}, v{}, {})", a, b, c);
    case TRINE_OP_accumulator: return fmt::format("accumulator.m{}", a);
    case TRINE_OP_incoming: return fmt::format("incoming.m{}", a);
    case TRINE_OP_cast: return fmt::format("cast<{}>(v{})", type_of(value), a);
    case TRINE_OP_select: return fmt::format("v{} != 0 ? v{} : v{}", a, b, c);
    default: break;
  }
  const support::OpcodeInfo& info = support::opcode_info[opcode];
  const auto argument = [&, is_inexact = support::is_transcendental(opcode) &&
                                         support::is_floating(type)](std::uint32_t input) {
    return fmt::format(fmt::runtime(is_inexact && !unforeseeable_[input] ? "hidden(v{})" : "v{}"), input);
  };
  const std::string call =
      fmt::format("scalar::{}({}{})", info.name, argument(a), info.inputs == 2 ? ", " + argument(b) : "");
  // A narrow integer is held in a wider type, so its result must be wrapped unless it is one of the inputs.
  return opcode == TRINE_OP_minimum || opcode == TRINE_OP_maximum
             ? call
             : fmt::format("{}({})", type_of(value), call);
}

std::uint32_t Body::fetcher_of(std::uint32_t gather) const {
  const trine_instruction& own = program_.instructions[gather];
  const trine_instruction& previous = program_.instructions[gather - 1];
  const bool shares = own.c == 1 && previous.opcode == TRINE_OP_gather && previous.a == own.a &&
                      previous.b == own.b && previous.c == 0;
  return shares ? gather - 1 : gather;
}

bool Body::only_counts() const {
  int additions = 0;
  for (const auto& [opcode, type, a, b, c] : support::body_of(program_)) {
    if (opcode != TRINE_OP_scatter || program_.operands[TRINE_TARGET_OPERAND(c)].tally == 0) continue;
    const trine_instruction& addend = program_.instructions[b];
    if (addend.opcode != TRINE_OP_constant || support::constant_bits(addend) != 1 ||
        support::is_floating(type))
      return false;
    ++additions;
  }
  return additions <= 8 && program_.wide_index == 0 && !support::body_has(program_, TRINE_OP_begin_loop);
}

std::uint32_t Body::early_end() const {
  if (in_grid_ || width_ == 1 || defers_stores_ || !support::body_has(program_, TRINE_OP_scatter)) return 0;
  const auto body = support::body_of(program_);
  const auto ends = [](const trine_instruction& step) {
    return support::has_effect(step.opcode) || support::begins_region(step.opcode) ||
           step.opcode == TRINE_OP_assign;
  };
  return static_cast<std::uint32_t>(std::ranges::find_if(body, ends) - body.begin());
}

std::string Body::fetched(std::uint32_t gather) const {
  const trine_instruction& step = program_.instructions[gather];
  const std::string element = element_at(step.b, fmt::format(" + v{}", step.a));
  return gather < early_end()
             ? fmt::format("early ? (early{0}[lane] = {1}) : early{0}[lane]", gather, element)
             : element;
}

std::string Body::early_gathers() const {
  std::string arrays;
  for (std::uint32_t value = 0; value < early_end(); ++value) {
    if (program_.instructions[value].opcode == TRINE_OP_gather)
      arrays += fmt::format("    Pack<{}> early{}[width];\n", element(program_.instructions[value].b), value);
  }
  if (arrays.empty()) return "";
  return fmt::format(
      "{}    constexpr bool early = false;\n#pragma unroll\n    for (int lane = 0; lane < width; ++lane) "
      "{{\n"
      "      constexpr bool early = true;\n{}    }}\n",
      arrays, statements(0, early_end(), 6));
}

std::string Body::statement(std::uint32_t value) const {
  if (const std::optional<std::string> text = group_ ? group_->loop_statement(value) : std::nullopt)
    return *text;
  const auto [opcode, type, a, b, c] = program_.instructions[value];
  switch (opcode) {
    case TRINE_OP_variable: return fmt::format("Held<{}> v{} = 0;", type_of(value), value);
    case TRINE_OP_assign: return fmt::format("v{} = v{};", a, b);
    case TRINE_OP_begin_if: return fmt::format("if (v{} != 0) {{", a);
    case TRINE_OP_begin_loop: return "while (true) {";
    case TRINE_OP_loop_while: return fmt::format("if (v{} == 0) break;", a);
    case TRINE_OP_end: return "}";
    case TRINE_OP_require: return fmt::format("if (v{} == 0) return fault.fail({}, v{});", a, c, b);
    default: break;
  }
  if (opcode == TRINE_OP_scatter && can_tally(program_, program_.operands[TRINE_TARGET_OPERAND(c)]))
    return fmt::format("tally{}.{}(v{}, v{});", TRINE_TARGET_OPERAND(c), only_counts() ? "add_few" : "add", a,
                       b);
  const std::string fetch = opcode == TRINE_OP_gather && fetcher_of(value) == value
                                ? fmt::format("const auto gathered{} = {}; ", value, fetched(value))
                                : "";
  return fmt::format("{}const Held<{}> v{} = {};", fetch, type_of(value), value, expression(value));
}

std::string Body::statements(std::uint32_t begin, std::uint32_t end, std::size_t indent) const {
  std::string text;
  for (std::uint32_t value = begin; value < end; ++value) {
    const unsigned opcode = program_.instructions[value].opcode;
    if (opcode == TRINE_OP_end) indent -= 2;
    text += fmt::format("{:{}}{}\n", "", indent, statement(value));
    if (support::begins_region(opcode)) indent += 2;
  }
  return text;
}

}  // namespace trine::cuda

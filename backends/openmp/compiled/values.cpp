#include "backends/openmp/compiled/values.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "backends/openmp/compiled/formulas.hpp"
#include "backends/openmp/pointwise.hpp"

namespace trine::openmp {
namespace {

using support::type_info;

bool has_avx(const CpuLevel& level) { return level.vector_bytes >= 32; }

}  // namespace

std::string ValueWriter::region_name(std::string_view what, std::uint32_t region) {
  return region == support::Regions::none ? fmt::format("{}_$", what) : fmt::format("{}{}_$", what, region);
}

std::string ValueWriter::name(std::uint32_t value, Form form) {
  if (lines_.try_emplace({value, form}).second) wanted_.emplace_back(value, form);
  if (form == Form::vector) widest_ = std::max(widest_, type_info[at(value).type].size);
  const bool shared = form == Form::scalar || lanes_.is_uniform(value);
  return fmt::format("{}{}{}", "svm"[static_cast<int>(form)], value, shared ? "" : "_$");
}

std::string ValueWriter::c_type(std::uint32_t value, Form form) const {
  if (form == Form::mask) return "mask";
  return fmt::format("{}{}", type_info[at(value).type].name, form == Form::vector ? "v" : "");
}

std::string ValueWriter::fill(std::uint32_t value, std::string_view formula, const std::string& a,
                              const std::string& b, const std::string& c) const {
  return filled(program_, at(value), formula, a, b, c);
}

std::string ValueWriter::with_inputs(std::uint32_t value, std::string_view formula, Form form) {
  std::vector<std::string> inputs;
  support::for_each_input(at(value), [&](std::uint32_t input) { inputs.push_back(name(input, form)); });
  inputs.resize(3);
  return fill(value, formula, inputs[0], inputs[1], inputs[2]);
}

std::string ValueWriter::address(std::uint32_t operand, std::uint32_t component,
                                 std::optional<std::uint32_t> offset, std::string_view lane) {
  const trine_operand& described = program_.operands[operand];
  const std::string ahead = lane == "0" ? "" : " + $ * LANES + (i64)k";
  std::string place = "0";
  if (described.walk != TRINE_WALK_REPEATED) {
    place = described.walk == TRINE_WALK_CONTIGUOUS ? fmt::format("at{}", ahead)
                                                    : fmt::format("(at{}) * stride{}", ahead, operand);
  }
  if (offset && lanes_.spread(*offset) != Spread::varying) {
    place += " + " + scalar(*offset) + (lanes_.is_uniform(*offset) ? "" : ahead);
  } else if (offset) {
    const auto [narrow, constant] = support::split_offset(program_, *offset);
    place += fmt::format(" + (i64){}[k] + {}", vector(narrow), constant);
  }
  return described.components == 2 ? fmt::format("(data{} + 2 * ({}) + {})", operand, place, component)
                                   : fmt::format("(data{} + ({}))", operand, place);
}

Form ValueWriter::native_form(std::uint32_t value) const {
  const trine_instruction& instruction = at(value);
  if (lanes_.is_uniform(value)) {
    const bool only_as_vector = scalar_formula(program_, instruction).empty() &&
                                !vector_formula(program_, instruction, has_avx(level_)).empty();
    return only_as_vector ? Form::vector : Form::scalar;
  }
  return lanes_.is_truth(value) ? Form::mask : Form::vector;
}

void ValueWriter::complete() {
  while (!wanted_.empty()) {
    const auto [value, form] = wanted_.back();
    wanted_.pop_back();
    write(value, form);
  }
}

std::vector<std::string> ValueWriter::lines_at(std::uint32_t value) const {
  std::vector<std::string> lines;
  const auto add = [&](Form form) {
    const auto found = lines_.find({value, form});
    if (found != lines_.end()) lines.insert(lines.end(), found->second.begin(), found->second.end());
  };
  const Form first = lanes_.spread(value) == Spread::linear ? Form::scalar : native_form(value);
  add(first);
  for (const Form form : {Form::scalar, Form::vector, Form::mask}) {
    if (form != first) add(form);
  }
  return lines;
}

void ValueWriter::write(std::uint32_t value, Form form) {
  const trine_instruction& instruction = at(value);
  if (instruction.opcode == TRINE_OP_variable) return write_variable(value, form);
  std::string expression;
  if (form != native_form(value) && (form != Form::scalar || lanes_.is_uniform(value))) {
    expression = converted(value, form);
  } else if (instruction.opcode == TRINE_OP_scatter || instruction.opcode == TRINE_OP_check_index) {
    return;  // These run in any case, and so are written with the other statements.
  } else if (instruction.opcode == TRINE_OP_read) {
    expression = name(instruction.a, form);
  } else if (level_.vector_function(instruction.opcode, instruction.type) != nullptr) {
    return write_library_call(value);
  } else if (form == Form::scalar) {
    expression = scalar_expression(value);
  } else {
    expression = form == Form::mask ? mask_expression(value) : vector_expression(value);
  }
  lines_[{value, form}].push_back(
      fmt::format("const {} {} = {};", c_type(value, form), name(value, form), expression));
}

void ValueWriter::write_variable(std::uint32_t variable, Form form) {
  const std::string own = name(variable, form);
  lines_[{variable, form}].push_back(fmt::format("{} {} = {{0}};", c_type(variable, form), own));
  for (std::uint32_t value = variable; value < program_.combine_begin; ++value) {
    if (at(value).opcode != TRINE_OP_assign || at(value).a != variable) continue;
    std::string given = name(at(value).b, form);
    if (form != Form::scalar && lanes_.needs_mask(value)) {
      given = fill(
          value,
          form == Form::mask ? "({b} & {a}) | ({c} & ~{a})" : "BLEND({T}, {I}, CONVERT({I}, {a}), {b}, {c})",
          active(value), given, own);
    }
    lines_[{value, form}].push_back(fmt::format("{} = {};", own, given));
  }
}

void ValueWriter::write_library_call(std::uint32_t value) {
  const trine_instruction& instruction = at(value);
  const std::string_view type = type_info[instruction.type].name;
  std::vector<std::string> lines;
  std::string inputs;
  support::for_each_input(instruction, [&](std::uint32_t input) {
    const std::string parts = fmt::format("input{}_{}", value, lines.size() / 2);
    lines.push_back(fmt::format("PARTS({}) {};", type, parts));
    lines.push_back(fmt::format("{}.part[$] = {};", parts, vector(input)));
    inputs += ", " + parts;
  });
  lines.push_back(fmt::format("PARTS({1}) result{0}; CALL_{2}({1}, functions[{0}], result{0}{3});", value,
                              type, lines.size() / 2, inputs));
  lines.push_back(fmt::format("const {}v {} = result{}.part[$];", type, vector(value), value));
  lines_[{value, Form::vector}] = std::move(lines);
}

std::string ValueWriter::converted(std::uint32_t value, Form form) {
  const std::string_view type = type_info[at(value).type].name;
  if (form == Form::scalar) return vector(value) + "[0]";
  if (form == Form::mask) {
    return lanes_.is_uniform(value) ? fmt::format("{} != 0 ? ~(mask){{0}} : (mask){{0}}", scalar(value))
                                    : fmt::format("MASK({} != 0)", vector(value));
  }
  return lanes_.is_uniform(value) ? fmt::format("SPLAT({}, {})", type, scalar(value))
                                  : fmt::format("CONVERT(u8, {}) & 1", mask(value));
}

std::string ValueWriter::scalar_expression(std::uint32_t value) {
  const auto [opcode, type, a, b, c] = at(value);
  switch (opcode) {
    case TRINE_OP_constant:
      return fill(value, "FROM_BITS({T}, {a})", fmt::format("{:#x}", support::constant_bits(at(value))));
    case TRINE_OP_scalar: return fill(value, "FROM_BITS({T}, scalar{a})", std::to_string(a));
    case TRINE_OP_position: return fmt::format("offset{}{}", b, lanes_.is_uniform(value) ? "" : " + at");
    case TRINE_OP_load: return fmt::format("*{}", address(b, c, std::nullopt, "0"));
    case TRINE_OP_gather: return fmt::format("*{}", address(b, c, a, "0"));
    default: break;
  }
  const std::string formula = scalar_formula(program_, at(value));
  return formula.empty() ? call_back(value, Form::scalar) : with_inputs(value, formula, Form::scalar);
}

std::string ValueWriter::vector_expression(std::uint32_t value) {
  const auto [opcode, type, a, b, c] = at(value);
  if (opcode == TRINE_OP_load || opcode == TRINE_OP_gather) return read_memory(value);
  if (opcode == TRINE_OP_accumulator)
    return fill(value, "LOAD_{bits}({T}, bits_$, active_$, output{a} + at + $ * LANES)", std::to_string(a));
  if (opcode == TRINE_OP_position)
    return fmt::format("offset{0} + (at + $ * LANES + STEPS(i64)) * stride{0}", b);
  if (opcode == TRINE_OP_select)
    return fill(value, "BLEND({T}, {I}, CONVERT({I}, {a}), {b}, {c})", mask(a), vector(b), vector(c));
  if (opcode == TRINE_OP_cast) {
    // These two spare a vector of another width.
    if (lanes_.spread(value) == Spread::linear && type == TRINE_TYPE_i32)
      return fmt::format("(i32v)((u32){} + $ * LANES + STEPS(u32))", scalar(value));
    if (lanes_.is_truth(a)) {
      return fmt::format("({0}v)(CONVERT(i{1}, {2}) & (i{1}v)SPLAT({0}, 1))", type_info[type].name,
                         8 * type_info[type].size, mask(a));
    }
  }
  const std::string formula = vector_formula(program_, at(value), has_avx(level_));
  return formula.empty() ? call_back(value, Form::vector) : with_inputs(value, formula, Form::vector);
}

std::string ValueWriter::mask_expression(std::uint32_t value) {
  switch (at(value).opcode) {
    case TRINE_OP_bit_and: return with_inputs(value, "{a} & {b}", Form::mask);
    case TRINE_OP_bit_or: return with_inputs(value, "{a} | {b}", Form::mask);
    case TRINE_OP_bit_xor: return with_inputs(value, "{a} ^ {b}", Form::mask);
    case TRINE_OP_select: return with_inputs(value, "({b} & {a}) | ({c} & ~{a})", Form::mask);
    default: return with_inputs(value, vector_formula(program_, at(value), false), Form::vector);
  }
}

std::string ValueWriter::read_memory(std::uint32_t value) {
  const auto [opcode, type, a, b, c] = at(value);
  const std::optional<std::uint32_t> offset = opcode == TRINE_OP_gather ? std::optional(a) : std::nullopt;
  const trine_operand& operand = program_.operands[b];
  const bool wide = type_info[type].size >= 4;
  const std::string lanes = active_bits(value) + ", " + active(value);
  if (operand.components == 1 &&
      lanes_.address_spread(b, offset ? lanes_.spread(a) : Spread::uniform) == Spread::linear) {
    const std::string first = address(b, c, offset, "0") + " + $ * LANES";
    return fill(value, "LOAD_{bits}({T}, {a}, {b})", lanes, first);
  }
  if (wide && (!offset || is_pointwise(program_, at(value)))) {
    const std::string first = address(b, 0, std::nullopt, "0");
    if (operand.walk == TRINE_WALK_CONTIGUOUS) {
      return fill(value, "LOAD_COMPONENT({T}, {a}, {b} + 2 * $ * LANES, {c})", active_bits(value), first,
                  std::to_string(c));
    }
    // With more axes, the interpreter may transpose whole blocks in registers.
    goes_by_lane_ = goes_by_lane_ || support::rank_of(program_) > 1;
    const std::string stride = fmt::format("stride{} * {}", b, operand.components);
    return fill(value, "LOAD_STRIDED({T}, {I}, {a}, {b}, {c})", active_bits(value),
                fmt::format("{} + {} + $ * LANES * {}", first, c, stride), stride);
  }
  const bool by_lane = operand.components == 2 || !wide || operand.walk != TRINE_WALK_REPEATED;
  goes_by_lane_ = goes_by_lane_ || by_lane || !level_.gathers_quickly();
  if (by_lane)
    return fill(value, "LOAD_BY_LANE({T}, {a}, {b})", active_bits(value), address(b, c, offset, "k"));
  const auto [narrow, constant] = support::split_offset(program_, a);
  return fill(value, "GATHER({T}, {I}, {c}{letter}, {a}, {b})", lanes,
              fmt::format("data{} + {}, {}", b, constant, vector(narrow)),
              at(narrow).type == TRINE_TYPE_i32 ? "d" : "q");
}

std::string ValueWriter::call_back(std::uint32_t value, Form form) {
  const std::string call = callback_formula(program_, value, form == Form::vector ? "[k]" : "");
  goes_by_lane_ = true;
  return with_inputs(value, form == Form::vector ? "BY_LANE({R}, " + call + ")" : call, form);
}

}  // namespace trine::openmp

#include "backends/openmp/compiled/formulas.hpp"

#include <cmath>

#include <fmt/core.h>

#include "support/program_info.hpp"

namespace trine::openmp {
namespace {

using support::is_floating;
using support::is_signed;

std::size_t size_of(unsigned type) { return support::type_info[type].size; }

/// The C operator of the opcodes that have one.
std::string symbol_of(unsigned opcode) {
  switch (opcode) {
    case TRINE_OP_add: return "+";
    case TRINE_OP_subtract: return "-";
    case TRINE_OP_multiply: return "*";
    case TRINE_OP_divide: return "/";
    case TRINE_OP_bit_and: return "&";
    case TRINE_OP_bit_or: return "|";
    case TRINE_OP_bit_xor: return "^";
    case TRINE_OP_equal: return "==";
    case TRINE_OP_not_equal: return "!=";
    case TRINE_OP_less: return "<";
    case TRINE_OP_less_equal: return "<=";
    default: return "";
  }
}

bool compares(unsigned opcode) { return support::opcode_info[opcode].yields == support::Yields::truth; }

std::string vector_cast(unsigned to, unsigned from) {
  // Compilers take a narrow integer to or from a float one lane at a time, unless it goes by way of 32 bits.
  if (is_floating(to) && size_of(from) < 4) return "CONVERT({R}, CONVERT(i32, {a}))";
  if (is_floating(to) || !is_floating(from)) return "CONVERT({R}, {a})";
  const int value_bits = 8 * static_cast<int>(size_of(to)) - (is_signed(to) ? 1 : 0);
  const double past_highest = std::ldexp(1.0, value_bits);
  return fmt::format(
      "({{{{ const {{I}}v over = {{a}} >= ({{T}}){0:a}, under = {{a}} <= ({{T}}){1:a}; "
      "const {{T}}v inside = BLEND({{T}}, {{I}}, under, SPLAT({{T}}, {1:a}), ({{I}}v){{a}} & ({{a}} == "
      "{{a}}) & ~over); "
      "CONVERT({{R}}, {2}) | (CONVERT({{R}}, over) & ({{R}}){3:#x}ULL); }}}})",
      past_highest, is_signed(to) ? -past_highest : 0.0, size_of(to) < 4 ? "CONVERT(i32, inside)" : "inside",
      ~std::uint64_t{0} >> (64 - value_bits));
}

std::string float_formula(unsigned opcode, bool has_avx) {
  const auto with_avx = [&](const char* formula) { return has_avx ? formula : ""; };
  switch (opcode) {
    case TRINE_OP_negative: return "-{a}";
    case TRINE_OP_abs: return "({T}v)(({U}v){a} & (~({U})0 >> 1))";
    case TRINE_OP_copysign: return "({T}v)(({U}v){b} ^ ((({U}v){a} ^ ({U}v){b}) & (~({U})0 >> 1)))";
    case TRINE_OP_minimum:
      return "({T}v)(BLEND({I}, {I}, {a} < {b}, {a}, {b}) | BLEND({I}, {I}, {b} < {a}, {b}, {a}))";
    case TRINE_OP_maximum:
      return "({{ const {U}v first = BLEND({U}, {I}, {a} > {b}, {a}, {b}), second = BLEND({U}, {I}, {b} > "
             "{a}, {b}, {a}); "
             "({T}v)((first | second) ^ ((first ^ second) & ~(~({U})0 >> 1))); }})";
    case TRINE_OP_sqrt: return "SQRT({T}, {letter}, {a})";
    case TRINE_OP_rint: return with_avx("ROUND({T}, {letter}, 8, {a})");
    case TRINE_OP_floor: return with_avx("ROUND({T}, {letter}, 9, {a})");
    case TRINE_OP_ceil: return with_avx("ROUND({T}, {letter}, 10, {a})");
    case TRINE_OP_trunc: return with_avx("ROUND({T}, {letter}, 11, {a})");
    case TRINE_OP_fma: return with_avx("FMA({T}, {letter}, {a}, {b}, {c})");
    default: return "";
  }
}

std::string point_integer_formula(unsigned opcode, bool has_sign) {
  switch (opcode) {
    case TRINE_OP_abs: return "{a} < 0 ? ({T})-(u64){a} : {a}";
    case TRINE_OP_shift_left: return "({U}){b} < {bits} ? ({T})(({U}){a} << {b}) : 0";
    case TRINE_OP_shift_right: return "({U}){b} < {bits} ? {a} >> {b} : {a} < 0 ? -1 : 0";
    // Dividing the lowest integer by -1 would trap.
    case TRINE_OP_floor_divide:
      return has_sign ? "{b} == 0 ? 0 : {b} == -1 ? ({T})-(u64){a} : {a} / {b} - ({a} % {b} != 0 && ({a} ^ "
                        "{b}) < 0)"
                      : "{b} == 0 ? 0 : {a} / {b}";
    case TRINE_OP_remainder:
      return has_sign
                 ? "{b} == 0 || {b} == -1 ? 0 : {a} % {b} + ({a} % {b} != 0 && ({a} ^ {b}) < 0 ? {b} : 0)"
                 : "{b} == 0 ? 0 : {a} % {b}";
    default: return "";
  }
}

/// As the interpreter's `compute_division`. It takes larger integers one lane at a time.
std::string long_division(const trine_instruction& instruction) {
  const bool has_sign = is_signed(instruction.type);
  return fmt::format(
      "DIVIDE_LONG({{T}}, {{a}}, {{b}}, {}, {}, {})", has_sign ? "1ULL << 50" : "0",
      instruction.opcode == TRINE_OP_floor_divide ? "quotient" : "rest",
      fmt::format(fmt::runtime(point_integer_formula(instruction.opcode, has_sign)),
                  fmt::arg("a", "dividends[k]"), fmt::arg("b", "divisors[k]"), fmt::arg("T", "{T}")));
}

std::string division(const trine_program& program, const trine_instruction& instruction) {
  const bool quotient = instruction.opcode == TRINE_OP_floor_divide;
  const trine_instruction& divisor = program.instructions[instruction.b];
  const std::uint64_t constant = divisor.opcode == TRINE_OP_constant ? support::constant_bits(divisor) : 0;
  if (constant != 0 && constant >> (8 * size_of(instruction.type) - 1) == 0) {
    // A remainder below 0, whose comparison gives -1, shows that C has rounded up.
    return fmt::format(
        fmt::runtime(quotient ? "{{a}} / ({{T}}){0} + ({{T}}v)({{a}} % ({{T}}){0} < 0)"
                              : "{{a}} % ({{T}}){0} + (({{T}}v)({{a}} % ({{T}}){0} < 0) & ({{T}}){0})"),
        constant);
  }
  if (size_of(instruction.type) == 8) return long_division(instruction);
  if (instruction.type != TRINE_TYPE_i32) return "";
  // Doubles divide 32-bit integers exactly enough, and have a vector instruction for it.
  return std::string(
             "({{ const i32v safe = BLEND(i32, i32, ({b} == 0) | ({b} == -1), SPLAT(i32, 1), {b}); "
             "const i32v whole = CONVERT(i32, CONVERT(f64, {a}) / CONVERT(f64, safe)), rest = {a} - whole * "
             "safe; "
             "const i32v up = (rest != 0) & ((rest ^ {b}) < 0); ") +
         (quotient ? "BLEND(i32, i32, {b} == -1, -(u32v){a}, (whole + up) & ({b} != 0)); }})"
                   : "rest + ({b} & up); }})");
}

std::string integer_formula(const trine_program& program, const trine_instruction& instruction) {
  const bool has_sign = is_signed(instruction.type);
  switch (instruction.opcode) {
    case TRINE_OP_negative: return "({T}v)-({U}v){a}";
    case TRINE_OP_abs: return "BLEND({T}, {I}, {a} < 0, -({U}v){a}, {a})";
    case TRINE_OP_minimum: return "BLEND({T}, {I}, {a} < {b}, {a}, {b})";
    case TRINE_OP_maximum: return "BLEND({T}, {I}, {a} > {b}, {a}, {b})";
    case TRINE_OP_shift_left:
      return "({T}v)(({U}v){a} << (({U}v){b} & ({bits} - 1))) & ({T}v)(({U}v){b} < {bits})";
    case TRINE_OP_shift_right:
      return has_sign ? "{a} >> (({b} | (({U}v){b} >= {bits})) & ({bits} - 1))"
                      : "{a} >> ({b} & ({bits} - 1)) & ({T}v)({b} < {bits})";
    case TRINE_OP_floor_divide:
    case TRINE_OP_remainder: return division(program, instruction);
    case TRINE_OP_threefry: return "THREEFRY({a}, {b})";
    default: return "";
  }
}

std::string point_cast(unsigned to) {
  const int value_bits = 8 * static_cast<int>(size_of(to)) - (is_signed(to) ? 1 : 0);
  const double past_highest = std::ldexp(1.0, value_bits);
  return fmt::format(
      "{{a}} >= ({{T}}){0:a} ? ({{R}}){2:#x}ULL : ({{R}})({{a}} > ({{T}}){1:a} ? {{a}} : {{a}} == {{a}} ? "
      "({{T}}){1:a} : 0)",
      past_highest, is_signed(to) ? -past_highest : 0.0, ~std::uint64_t{0} >> (64 - value_bits));
}

/// Without AVX, the rounding builtins would call the C library.
std::string point_float_formula(unsigned opcode, unsigned type, bool has_avx) {
  const auto builtin = [&](std::string_view name, const char* inputs) {
    return fmt::format("__builtin_{}{}({})", name, type == TRINE_TYPE_f32 ? "f" : "", inputs);
  };
  switch (opcode) {
    case TRINE_OP_abs: return builtin("fabs", "{a}");
    case TRINE_OP_copysign: return builtin("copysign", "{a}, {b}");
    case TRINE_OP_sqrt: return builtin("sqrt", "{a}");
    case TRINE_OP_minimum:
      return "FROM_BITS({T}, TO_BITS({T}, {a} < {b} ? {a} : {b}) | TO_BITS({T}, {b} < {a} ? {b} : {a}))";
    case TRINE_OP_maximum:
      return "({{ const {U} first = TO_BITS({T}, {a} > {b} ? {a} : {b}), second = TO_BITS({T}, {b} > {a} ? "
             "{b} : {a}); "
             "FROM_BITS({T}, (first | second) ^ ((first ^ second) & ~(~({U})0 >> 1))); }})";
    case TRINE_OP_rint:
    case TRINE_OP_floor:
    case TRINE_OP_ceil:
    case TRINE_OP_trunc: return has_avx ? builtin(support::opcode_info[opcode].name, "{a}") : "";
    case TRINE_OP_fma: return has_avx ? builtin("fma", "{a}, {b}, {c}") : "";
    default: return "";
  }
}

}  // namespace

std::string scalar_formula(const trine_program& program, const trine_instruction& instruction) {
  const unsigned opcode = instruction.opcode;
  const unsigned type = support::input_type(program, instruction);
  const std::string symbol = symbol_of(opcode);
  if (!symbol.empty()) {
    if (is_floating(type) || compares(opcode)) return "{a} " + symbol + " {b}";
    return "({T})((u64){a} " + symbol + " (u64){b})";
  }
  if (opcode == TRINE_OP_select) return "{a} ? {b} : {c}";
  if (opcode == TRINE_OP_cast) return is_floating(type) && !is_floating(instruction.type) ? "" : "({R}){a}";
  if (opcode == TRINE_OP_negative) return is_floating(type) ? "-{a}" : "({T})-(u64){a}";
  if (opcode == TRINE_OP_minimum && !is_floating(type)) return "{a} < {b} ? {a} : {b}";
  if (opcode == TRINE_OP_maximum && !is_floating(type)) return "{a} > {b} ? {a} : {b}";
  return "";
}

std::string point_formula(const trine_program& program, const trine_instruction& instruction, bool has_avx) {
  if (std::string formula = scalar_formula(program, instruction); !formula.empty()) return formula;
  const unsigned type = support::input_type(program, instruction);
  if (instruction.opcode == TRINE_OP_cast) return point_cast(instruction.type);
  return is_floating(type) ? point_float_formula(instruction.opcode, type, has_avx)
                           : point_integer_formula(instruction.opcode, is_signed(type));
}

std::string vector_formula(const trine_program& program, const trine_instruction& instruction, bool has_avx) {
  const unsigned type = support::input_type(program, instruction);
  const std::string symbol = symbol_of(instruction.opcode);
  if (compares(instruction.opcode)) return "MASK({a} " + symbol + " {b})";
  if (!symbol.empty())
    return is_floating(type) ? "{a} " + symbol + " {b}" : "({T}v)(({U}v){a} " + symbol + " ({U}v){b})";
  if (instruction.opcode == TRINE_OP_cast) return vector_cast(instruction.type, type);
  return is_floating(type) ? float_formula(instruction.opcode, has_avx)
                           : integer_formula(program, instruction);
}

std::string callback_formula(const trine_program& program, std::uint32_t value, std::string_view lane) {
  const std::size_t count = support::opcode_info[program.instructions[value].opcode].inputs;
  std::string inputs;
  for (std::size_t input = 0; input < 3; ++input)
    inputs += input < count ? fmt::format(", TO_BITS({{T}}, {{{}}}{})", "abc"[input], lane) : ", 0";
  return fmt::format("FROM_BITS({{R}}, ((scalar_function)functions[{}])({}))", value, inputs.substr(2));
}

std::string filled(const trine_program& program, const trine_instruction& instruction,
                   std::string_view formula, const std::string& a, const std::string& b,
                   const std::string& c) {
  const support::TypeInfo& type = support::type_info[support::input_type(program, instruction)];
  const std::size_t bits = 8 * type.size;
  return fmt::format(fmt::runtime(formula), fmt::arg("a", a), fmt::arg("b", b), fmt::arg("c", c),
                     fmt::arg("T", type.name), fmt::arg("I", fmt::format("i{}", bits)),
                     fmt::arg("U", fmt::format("u{}", bits)), fmt::arg("bits", bits),
                     fmt::arg("letter", bits == 64 ? 'q' : 'd'),
                     fmt::arg("R", support::type_info[instruction.type].name));
}

}  // namespace trine::openmp

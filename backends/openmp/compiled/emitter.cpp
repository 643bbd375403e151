#include "backends/openmp/compiled/emitter.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "backends/openmp/compiled/formulas.hpp"
#include "backends/openmp/compiled/values.hpp"
#include "backends/openmp/tallies.hpp"

namespace trine::openmp {
namespace {

using Lines = std::vector<std::string>;
using support::type_info;

constexpr const char* source_template = R"(#define LANES {lanes}
#define WIDEST {widest}
#define PART_COUNT {parts}
#define STEPS(T) ((T##v){{{steps}}})
{prelude}
void {name}(struct call* call) {{
{once}  for (int row = 0; row < rows; ++row) {{
{each_row}    for (i64 at = 0, count; at < length; at += count) {{
      count = at == 0 && head != 0 ? head : PART_COUNT * LANES;
      if (count > length - at) count = length - at;
{each_vector}    }}
  }}
}}
)";

class Emitter {
 public:
  Emitter(const trine_program& program, const std::vector<std::uint32_t>& outputs)
      : program_(program),
        outputs_(outputs),
        values_(program, CpuLevel::chosen()),
        lanes_(values_.lanes()),
        parts_(part_count()) {}

  Emitted run() {
    std::vector<Lines> statements;
    statements.reserve(program_.combine_begin);
    for (std::uint32_t value = 0; value < program_.combine_begin; ++value)
      statements.push_back(statement(value));
    Lines stores;
    for (std::size_t output = 0; output < outputs_.size(); ++output) {
      stores.push_back(fmt::format("*({}_unaligned*)(output{} + at + $ * LANES) = {};",
                                   type_of(outputs_[output]), output, values_.vector(outputs_[output])));
    }
    values_.complete();

    std::string body =
        expand({"u64 bits_$ = ALL_BITS; mask active_$ = ~(mask){0};",
                "if (__builtin_expect(count < PART_COUNT * LANES, 0)) {",
                "  bits_$ = FIRST_BITS(count - $ * LANES); active_$ = FIRST_LANES(count - $ * LANES);", "}"},
               6);
    std::size_t indent = 6;
    for (std::uint32_t value = 0; value < program_.combine_begin; ++value) {
      if (at(value).opcode == TRINE_OP_end) indent -= 2;
      body += expand(statements[value], indent) + expand(values_.lines_at(value), indent);
      if (support::begins_region(at(value).opcode)) indent += 2;
    }
    return {assemble(body + expand(stores, indent)), is_quicker()};
  }

 private:
  const trine_instruction& at(std::uint32_t value) const { return program_.instructions[value]; }
  std::string_view type_of(std::uint32_t value) const { return type_info[at(value).type].name; }

  /// More parts hide more latency: a loop's while there are registers for them, and that of the vector math,
  /// whose calls leave nothing in a register anyway. A user's rows may be too short to fill them.
  int part_count() const {
    const CpuLevel& level = CpuLevel::chosen();
    const bool has_32_registers = level.vector_bytes == 64;
    const bool calls_math =
        std::ranges::any_of(support::body_of(program_), [&](const trine_instruction& step) {
          return level.vector_function(step.opcode, step.type) != nullptr;
        });
    if (calls_math && !support::is_irregular(program_)) return 4;
    return has_32_registers && support::body_has(program_, TRINE_OP_begin_loop) ? 4 : 2;
  }

  static std::string for_part(std::string line, int part) {
    std::replace(line.begin(), line.end(), '$', static_cast<char>('0' + part));
    return line;
  }

  std::string expand(const Lines& lines, std::size_t indent) const {
    std::string text;
    for (const std::string& line : lines) {
      for (int part = 0; part < (line.find('$') == std::string::npos ? 1 : parts_); ++part)
        text += fmt::format("{:{}}{}\n", "", indent, for_part(line, part));
    }
    return text;
  }

  /// Whether any part has a lane set in these bits.
  std::string any(const std::string& bits) const {
    std::string all = for_part(bits, 0);
    for (int part = 1; part < parts_; ++part) all += " | " + for_part(bits, part);
    return "(" + all + ") != 0";
  }

  std::string assemble(const std::string& body) const {
    Lines once{"const int rows = call->blocks[0].rows, length = call->blocks[0].length;",
               "const int streams = call->streams;", "void* const* const functions = call->functions;"};
    if (support::body_has(program_, TRINE_OP_begin_loop))
      once.emplace_back("int iterations_left = ITERATIONS_BETWEEN_CHECKS;");
    Lines each_row;
    for (std::size_t scalar = 0; scalar < program_.scalar_count; ++scalar)
      once.push_back(fmt::format("const u64 scalar{0} = call->scalars[{0}];", scalar));
    for (std::size_t number = 0; number < program_.operand_count; ++number) {
      const trine_operand& operand = program_.operands[number];
      once.push_back(operand.walk == TRINE_WALK_CONTIGUOUS
                         ? fmt::format("const i64 stride{} = 1;", number)
                         : fmt::format("const i64 stride{0} = call->blocks[{0}].stride;", number));
      each_row.push_back(fmt::format(
          "const i64 offset{0} = call->blocks[{0}].offset + row * call->blocks[{0}].row_stride;", number));
      if (operand.components == 0) continue;
      each_row.push_back(fmt::format("{1}* const data{0} = ({1}*)call->data[{0}] + offset{0} * {2};", number,
                                     type_info[operand.type].name, operand.components));
    }
    for (std::size_t output = 0; output < outputs_.size(); ++output) {
      each_row.push_back(fmt::format(
          "{1}* const output{0} = ({1}*)call->outputs[{0}] + call->blocks[0].lane + row * length;", output,
          type_of(outputs_[output])));
    }
    each_row.emplace_back("i64 head = 0;");
    const Lines aligning = align_stores();
    each_row.insert(each_row.end(), aligning.begin(), aligning.end());
    const std::size_t lanes = static_cast<std::size_t>(CpuLevel::chosen().vector_bytes) / values_.widest();
    std::string steps = "0";
    for (std::size_t lane = 1; lane < lanes; ++lane) steps += fmt::format(", {}", lane);
    return fmt::format(fmt::runtime(source_template), fmt::arg("lanes", lanes),
                       fmt::arg("widest", values_.widest()), fmt::arg("parts", parts_),
                       fmt::arg("steps", steps), fmt::arg("prelude", prelude()),
                       fmt::arg("name", compiled_body_name), fmt::arg("once", expand(once, 2)),
                       fmt::arg("each_row", expand(each_row, 4)), fmt::arg("each_vector", body));
  }

  /// Makes a row's first vector end where the streamed store reaches a cache line, if its address is known by
  /// then.
  Lines align_stores() const {
    if (!streamed_) return {};
    const auto& [store, address] = *streamed_;
    std::vector<bool> needed(store + 1);
    needed[at(store).a] = true;
    Lines lines{fmt::format("head = LANES_TO_CACHE_LINE({});", address), "}"};
    for (std::uint32_t value = store; value-- > 0;) {
      if (!needed[value]) continue;
      const unsigned opcode = at(value).opcode;
      const bool is_input =
          opcode == TRINE_OP_position || opcode == TRINE_OP_scalar || opcode == TRINE_OP_constant;
      if (!is_input && scalar_formula(program_, at(value)).empty()) return {};
      support::for_each_input(at(value), [&](std::uint32_t input) { needed[input] = true; });
      lines.insert(lines.begin(), values_.lines_at(value).front());
    }
    lines.insert(lines.begin(), "if (streams) { const i64 at = 0;");
    return lines;
  }

  bool is_read(std::uint32_t operand) const {
    return std::ranges::any_of(support::body_of(program_), [&](const trine_instruction& step) {
      return step.opcode == TRINE_OP_gather && step.b == operand;
    });
  }

  Lines store_contiguous(std::uint32_t value) {
    const auto [opcode, type, a, b, c] = at(value);
    const std::string address = values_.address(TRINE_TARGET_OPERAND(c), 0, a, "0");
    const std::string place = address + " + $ * LANES";
    const std::string bits = values_.active_bits(value);
    if (type_info[type].size < 4)
      return {values_.fill(value, "STORE_ANY({T}, {a}, {b}, {c});", bits, place, values_.vector(b))};
    const bool streams = !is_read(TRINE_TARGET_OPERAND(c));
    if (streams && !streamed_) streamed_ = {value, address};
    return {(streams ? "STREAM_OR_" : "") + values_.fill(value, "STORE({T}, {I}, {letter}, {a}, {b}, {c});",
                                                         bits + ", " + values_.active(value), place,
                                                         values_.vector(b))};
  }

  bool is_quicker() const {
    if (support::is_irregular(program_)) return true;
    int steps = 0;
    for (std::uint32_t value = 0; value < program_.combine_begin; ++value) {
      const trine_instruction& instruction = at(value);
      if (lanes_.is_uniform(value)) continue;
      if (!lanes_.is_truth(value) && type_info[instruction.type].size * 2 < values_.widest()) return false;
      if (instruction.opcode != TRINE_OP_load)
        steps += support::is_transcendental(instruction.opcode) ? -1 : 1;
    }
    return steps >= 3 && !values_.goes_by_lane();
  }

  /// What must run whether or not a value is asked for.
  Lines statement(std::uint32_t value) {
    switch (at(value).opcode) {
      case TRINE_OP_begin_if: return begin_if(value);
      case TRINE_OP_begin_loop: return begin_loop(value);
      case TRINE_OP_loop_while: return loop_while(value);
      case TRINE_OP_end: return {at(at(value).a).opcode == TRINE_OP_begin_loop ? "COUNT_ITERATION() }" : "}"};
      case TRINE_OP_require: return require(value);
      case TRINE_OP_check_index: return check_index(value);
      case TRINE_OP_scatter: return scatter(value);
      default: return {};
    }
  }

  /// Whether it is safe, and quicker than a test, to run a region with no lane active.
  bool may_run_idle(std::uint32_t region) const {
    std::int64_t cost = 0;
    for (std::uint32_t value = region + 1; value < lanes_.regions().end_of(region); ++value) {
      const unsigned opcode = at(value).opcode;
      if (support::has_effect(opcode) || opcode == TRINE_OP_gather || opcode == TRINE_OP_begin_loop)
        return false;
      cost += support::instruction_cost(opcode);
    }
    return cost <= 24;
  }

  Lines begin_if(std::uint32_t value) {
    if (lanes_.is_uniform(value)) return {fmt::format("if ({}) {{", values_.scalar(at(value).a))};
    const std::string active = ValueWriter::region_name("active", value);
    const std::string bits = ValueWriter::region_name("bits", value);
    return {fmt::format("const mask {} = {} & {};", active, values_.active(value), values_.mask(at(value).a)),
            fmt::format("const u64 {} = bits_of({});", bits, active),
            may_run_idle(value) ? "{" : fmt::format("if ({}) {{", any(bits))};
  }

  Lines begin_loop(std::uint32_t value) const {
    if (lanes_.is_uniform(value)) return {"for (;;) {"};
    return {fmt::format("mask {} = {};", ValueWriter::region_name("active", value), values_.active(value)),
            fmt::format("u64 {} = {};", ValueWriter::region_name("bits", value), values_.active_bits(value)),
            "for (;;) {"};
  }

  Lines loop_while(std::uint32_t value) {
    const std::uint32_t condition = at(value).a;
    if (lanes_.is_uniform(condition)) return {fmt::format("if (!{}) break;", values_.scalar(condition))};
    return {fmt::format("{} &= {};", values_.active(value), values_.mask(condition)),
            fmt::format("{} = bits_of({});", values_.active_bits(value), values_.active(value)),
            fmt::format("if (!({})) break;", any(values_.active_bits(value)))};
  }

  Lines require(std::uint32_t value) {
    const auto [opcode, type, a, b, c] = at(value);
    const std::string given = lanes_.is_uniform(b) ? values_.scalar(b) : values_.vector(b) + "[k]";
    const std::string stop = fmt::format("{{ FAULT({}, {}); return; }}", c, given);
    if (lanes_.is_uniform(value))
      return {fmt::format("if (__builtin_expect(!{}, 0)) {}", values_.scalar(a), stop)};
    return {fmt::format("EACH_LANE(__builtin_expect({} & ~bits_of({}), 0)) {}", values_.active_bits(value),
                        values_.mask(a), stop)};
  }

  Lines check_index(std::uint32_t value) {
    const auto [opcode, type, a, b, c] = at(value);
    const std::string index = values_.vector(a);
    const std::string extent = values_.vector(b);
    return {
        fmt::format("const u64v wrapped{0}_$ = (u64v){1} + (u64v)({2} & ({1} < 0));", value, index, extent),
        fmt::format("const i64v inside{0}_$ = wrapped{0}_$ < (u64v){1};", value, extent),
        fmt::format("EACH_LANE({} & ~bits_of(inside{}_$)) FAULT({}, {}[k]);", values_.active_bits(value),
                    value, c, index),
        fmt::format("const i64v {1} = (i64v)wrapped{0}_$ & inside{0}_$;", value, values_.vector(value))};
  }

  Lines scatter(std::uint32_t value) {
    const auto [opcode, type, a, b, c] = at(value);
    const std::uint32_t number = TRINE_TARGET_OPERAND(c);
    const trine_operand& operand = program_.operands[number];
    const std::string bits = values_.active_bits(value);
    const bool stores = TRINE_TARGET_UPDATE(c) == TRINE_UPDATE_STORE;
    if (stores && operand.components == 1 &&
        lanes_.address_spread(number, lanes_.spread(a)) == Spread::linear) {
      return store_contiguous(value);
    }
    const std::string address = values_.address(number, TRINE_TARGET_COMPONENT(c), a, "k");
    const std::string given = lanes_.is_uniform(b) ? values_.scalar(b) : values_.vector(b) + "[k]";
    if (stores) return {fmt::format("EACH_LANE({}) *{} = {};", bits, address, given)};

    const bool used = is_used(value);
    Lines lines;
    if (used) lines.push_back(fmt::format("{}v {} = {{0}};", type_of(value), values_.vector(value)));
    const std::string old = used ? values_.vector(value) + "[k] = " : "";
    std::string atomic = fmt::format(
        "EACH_LANE({0}) {1}FROM_BITS({2}, ((scatter_function)functions[{3}])({4}, TO_BITS({2}, {5})));", bits,
        old, type_of(value), value, address, given);
    if (TRINE_TARGET_UPDATE(c) == TRINE_UPDATE_ADD && !used) {
      atomic = fmt::format("if (call->privacy >= {}) {{ EACH_LANE({}) *{} += {}; }} else {}",
                           static_cast<int>(operand.tally != 0 ? Privacy::own_tallies : Privacy::alone), bits,
                           address, given, atomic);
    }
    lines.push_back(std::move(atomic));
    return lines;
  }

  bool is_used(std::uint32_t value) const {
    bool used = std::ranges::find(outputs_, value) != outputs_.end();
    for (const trine_instruction& instruction : support::body_of(program_))
      support::for_each_input(instruction, [&](std::uint32_t input) { used = used || input == value; });
    return used;
  }

  const trine_program& program_;
  const std::vector<std::uint32_t>& outputs_;
  ValueWriter values_;
  const LaneAnalysis& lanes_;
  const int parts_;
  /// The first store that may go past the cache, and its address in the first lane.
  std::optional<std::pair<std::uint32_t, std::string>> streamed_;
};

}  // namespace

Emitted emit_body(const trine_program& program, const std::vector<std::uint32_t>& outputs) {
  return Emitter(program, outputs).run();
}

}  // namespace trine::openmp

#include "backends/openmp/compiled/frame.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "support/program_info.hpp"

namespace trine::openmp {
namespace {

using support::type_info;

constexpr const char* source_template = R"(#define LANES {lanes}
#define WIDEST {widest}
#define PART_COUNT {parts}
#define FOR_LANES(F, ...) {steps}
{prelude}
void {name}(struct call* call) {{
{once}{loops}}}
)";

}  // namespace

std::string for_part(std::string line, int part) {
  std::replace(line.begin(), line.end(), '$', static_cast<char>('0' + part));
  return line;
}

std::string expand(const Lines& lines, std::size_t indent, int parts) {
  std::string text;
  for (const std::string& line : lines) {
    for (int part = 0; part < (line.find('$') == std::string::npos ? 1 : parts); ++part)
      text += fmt::format("{:{}}{}\n", "", indent, for_part(line, part));
  }
  return text;
}

std::string frame_body(const trine_program& program, const std::vector<Output>& outputs,
                       const VectorShape& vectors,
                       const std::function<std::string(const std::string& next_row)>& loops) {
  Lines once{"const int rows = call->blocks[0].rows, length = call->blocks[0].length;",
             "const int streams = call->streams, prefetches = call->prefetches;",
             "void* const* const functions = call->functions;"};
  if (support::body_has(program, TRINE_OP_begin_loop))
    once.emplace_back("int iterations_left = ITERATIONS_BETWEEN_CHECKS;");
  Lines next_row;
  for (std::size_t scalar = 0; scalar < program.scalar_count; ++scalar)
    once.push_back(fmt::format("const u64 scalar{0} = call->scalars[{0}];", scalar));
  for (std::size_t number = 0; number < program.operand_count; ++number) {
    const trine_operand& operand = program.operands[number];
    once.push_back(operand.walk == TRINE_WALK_CONTIGUOUS
                       ? fmt::format("const i64 stride{} = 1;", number)
                       : fmt::format("const i64 stride{0} = call->blocks[{0}].stride;", number));
    once.push_back(fmt::format("const i64 row_stride{0} = call->blocks[{0}].row_stride;", number));
    once.push_back(fmt::format("i64 offset{0} = call->blocks[{0}].offset;", number));
    next_row.push_back(fmt::format("offset{0} += row_stride{0};", number));
    if (operand.components == 0) continue;
    once.push_back(fmt::format("{1}* data{0} = ({1}*)call->data[{0}] + offset{0} * {2};", number,
                               type_info[operand.type].name, operand.components));
    next_row.push_back(fmt::format("data{0} += row_stride{0} * {1};", number, operand.components));
  }
  for (std::size_t number = 0; number < outputs.size(); ++number) {
    const auto [value, sink] = outputs[number];
    once.push_back(fmt::format("{1}* output{0} = ({1}*)call->outputs[{0}]; i64 output_stride{0} = length;",
                               number, type_info[program.instructions[value].type].name));
    const std::string in_sink =
        sink ? fmt::format("if (!output{0}) output{0} = data{1}, output_stride{0} = row_stride{1}; else ",
                           number, program.sinks[*sink].operand)
             : "";
    once.push_back(fmt::format("{}output{} += call->blocks[0].lane;", in_sink, number));
    next_row.push_back(fmt::format("output{0} += output_stride{0};", number));
  }
  std::string steps = "F(0, __VA_ARGS__)";
  for (int lane = 1; lane < vectors.lanes; ++lane) steps += fmt::format(", F({}, __VA_ARGS__)", lane);
  return fmt::format(fmt::runtime(source_template), fmt::arg("lanes", vectors.lanes),
                     fmt::arg("widest", vectors.widest), fmt::arg("parts", vectors.parts),
                     fmt::arg("steps", steps), fmt::arg("prelude", prelude()),
                     fmt::arg("name", compiled_body_name), fmt::arg("once", expand(once, 2)),
                     fmt::arg("loops", loops(expand(next_row, 4))));
}

}  // namespace trine::openmp

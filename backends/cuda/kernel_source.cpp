#include "backends/cuda/kernel_source.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "backends/cuda/schedule.hpp"
#include "support/program_info.hpp"

namespace trine::cuda {
namespace {

constexpr const char* machine_template = R"(
struct {name} {{
  using Index = {index};
  static constexpr int width = {width}, spacing = {spacing}, unroll = {unroll};
  static constexpr int kept_rank = {kept_rank}, reduced_rank = {reduced_rank};
  static constexpr bool along_reduced = {along_reduced}, ragged = {ragged};
  struct State {{{state} }};

  const u64* words;
  Fault fault;
{tallies}
  __device__ __forceinline__ Operand<Index, {name}> operand(int number) const {{ return {{*this, words, number}}; }}

  __device__ __forceinline__ void {entry} {{
{body}  }}
{reduction}}};
)";

constexpr const char* reduction_template = R"(
  __device__ __forceinline__ State identity() const {{ return {{{identity}}}; }}

  __device__ __forceinline__ State combine(const State& accumulator, const State& incoming) const {{
{combine}    return {{{combined}}};
  }}

  __device__ __forceinline__ auto finish(Index kept, const State& accumulator) const {{
{finish}  }}
)";

template <class Write>
std::string each_member(const trine_program& program, const Write& write) {
  std::string text;
  for (std::size_t i = 0; i < program.accumulator_count; ++i) text += write(i, program.accumulators[i]);
  return text;
}

bool uses(const trine_program& program, std::uint32_t operand, trine_opcode opcode) {
  return std::ranges::any_of(support::body_of(program), [&](const trine_instruction& step) {
    return step.opcode == opcode &&
           (opcode == TRINE_OP_scatter ? TRINE_TARGET_OPERAND(step.c) : step.b) == operand;
  });
}

}  // namespace

std::vector<std::uint32_t> loaded_operands(const trine_program& program) {
  std::vector<std::uint32_t> operands;
  for (std::uint32_t operand = 0; operand < program.operand_count; ++operand) {
    if (uses(program, operand, TRINE_OP_load)) operands.push_back(operand);
  }
  return operands;
}

KernelSource::KernelSource(const trine_program& program, int width, Inputs inputs, int spacing)
    : program_(program),
      schedule_(inputs == Inputs::given ? schedule_of(program) : compiled_schedule(program)),
      width_(width),
      spacing_(spacing),
      inputs_(inputs),
      body_(program, in_grid(), width_) {}

std::string KernelSource::definition(std::string_view name) const {
  return fmt::format(
      fmt::runtime(machine_template), fmt::arg("name", name),
      fmt::arg("index", program_.wide_index != 0 ? "i64" : "i32"), fmt::arg("width", width_),
      fmt::arg("spacing", spacing_), fmt::arg("unroll", unroll()), fmt::arg("kept_rank", program_.kept_rank),
      fmt::arg("reduced_rank", program_.reduced_rank),
      fmt::arg("along_reduced", program_.reduces_innermost != 0),
      fmt::arg("ragged", is_ragged(program_, width_)),
      fmt::arg("state", each_member(program_,
                                    [&](std::size_t i, const trine_accumulator& member) {
                                      return fmt::format(" Held<{}> m{};", body_.type_of(member.input), i);
                                    })),
      fmt::arg("tallies", each_tally("  Tally<{1}> tally{0};\n")), fmt::arg("entry", entry()),
      fmt::arg("body", in_grid() ? point_body() : group_body()),
      fmt::arg("reduction", program_.accumulator_count == 0 ? "" : reduction()));
}

std::string KernelSource::whole_launch() const {
  constexpr std::array loops{"run_map", "run_grid", "reduce_rows", "reduce_columns"};
  return fmt::format(
      "  Machine machine{{arguments.words}};\n{}  {}(machine, arguments.geometry);\n{}"
      "  machine.fault.report(arguments.geometry.fault);\n",
      each_tally("  machine.tally{0}.start(cells, arguments.words[{2}], machine.operand({0}).data<{1}>());\n",
                 "  int cells = 0;\n"),
      body_.group() ? "run_groups" : loops[static_cast<std::size_t>(schedule_)],
      each_tally("  machine.tally{0}.finish();\n"));
}

/// A light body, or one that gathers, needs the loads of several steps in flight to keep memory busy.
int KernelSource::unroll() const {
  const std::int64_t cost = support::body_cost(program_) * width_;
  if (cost > 256) return 1;
  return cost <= 48 || support::body_has(program_, TRINE_OP_gather) ? 4 : 2;
}

std::string_view KernelSource::access(std::uint32_t operand) const {
  constexpr std::array names{"Access::strided", "Access::repeated", "Access::packed"};
  return names[static_cast<std::size_t>(access_of(program_, program_.operands[operand], width_))];
}

/// The line is given the operand's number, its type, and the word that holds its length.
std::string KernelSource::each_tally(std::string_view line, std::string_view heading) const {
  std::string text;
  for (std::uint32_t number = 0; number < program_.operand_count; ++number) {
    const trine_operand& operand = program_.operands[number];
    if (!can_tally(program_, operand)) continue;
    text += fmt::format(fmt::runtime(line), number, support::type_info[operand.type].name,
                        body_.scalar_word(operand.tally - 1));
  }
  return text.empty() ? text : std::string(heading) + text;
}

std::string KernelSource::values_of(std::uint32_t trine_accumulator::*field) const {
  return each_member(program_, [&](std::size_t /*i*/, const trine_accumulator& member) {
    return fmt::format("v{}, ", member.*field);
  });
}

std::string KernelSource::stored_element(const trine_sink& sink) const {
  return program_.operands[sink.operand].components == 2
             ? fmt::format("{{{{v{}, v{}}}}}", sink.values[0], sink.values[1])
             : fmt::format("{{{{{}(v{})}}}}", body_.type_of(sink.values[0]), sink.values[0]);
}

std::string KernelSource::load(std::uint32_t operand) const {
  if (body_.quads().loads(operand)) return fmt::format("operand({}).load_quads<{}>(group)", operand, width_);
  return fmt::format("operand({}).load<{}, {}>({}, group)", operand, body_.element(operand), width_,
                     access(operand));
}

std::string KernelSource::input_type(std::uint32_t operand) const {
  if (body_.quads().loads(operand)) return fmt::format("Pack<u32, {}>", width_ / 4);
  const trine_operand& described = program_.operands[operand];
  return fmt::format("Lanes<Held<{}>, {}, {}>", support::type_info[described.type].name, described.components,
                     width_);
}

std::string KernelSource::entry() const {
  if (in_grid()) return "evaluate_at(const Index (&coordinates)[kept_rank])";
  std::string parameters = "const Group<Index>& group, State* lanes";
  if (inputs_ == Inputs::given) {
    for (const std::uint32_t operand : loaded_operands(program_))
      parameters += fmt::format(", const {}& in{}", input_type(operand), operand);
  }
  return "evaluate(" + parameters + ")";
}

std::string KernelSource::positions() const {
  std::string text;
  for (std::uint32_t operand = 0; operand < program_.operand_count; ++operand) {
    if (program_.operands[operand].fixed == 0 &&
        (uses(program_, operand, TRINE_OP_position) || uses(program_, operand, TRINE_OP_gather) ||
         uses(program_, operand, TRINE_OP_scatter))) {
      text += fmt::format("    const auto at{0} = operand({0}).offsets<width>(group);\n", operand);
    }
  }
  return text;
}

std::string KernelSource::loads() const {
  if (inputs_ == Inputs::given) return "";
  std::string declarations;
  std::string assignments;
  for (const std::uint32_t operand : loaded_operands(program_)) {
    declarations += fmt::format("    {} in{};\n", input_type(operand), operand);
    assignments += fmt::format("      in{} = {};\n", operand, load(operand));
  }
  // One test of the group for all the loads, so that none waits for another.
  return fmt::format(
      "{}    operand(0).by_cases<width>(group, [&](const Group<Index>& group) {{\n{}    }});\n", declarations,
      assignments);
}

std::string KernelSource::point_body() const {
  const std::optional<GroupSource>& group = body_.group();
  std::string text = (group ? group->declarations() : "") + body_.statements(0, program_.combine_begin, 4);
  if (group) text += "    if (threadIdx.x != 0) return;\n";
  for (const trine_sink& sink : support::sinks_of(program_))
    text += fmt::format("    {} = {};\n", body_.element_at(sink.operand), stored_element(sink));
  return text;
}

std::string KernelSource::group_body() const {
  std::string before = positions() + loads() + body_.quads().statements() + body_.early_gathers();
  // Other lanes repeat the last point, which must not write twice.
  const bool scatters = support::body_has(program_, TRINE_OP_scatter) && !body_.defers_stores();
  std::string each_lane = scatters ? "      if (lane >= group.count) break;\n" : "";
  each_lane += body_.statements(0, program_.combine_begin, 6);
  std::string after;
  const auto store_lanes = [&](std::uint32_t operand) {
    before += fmt::format("    Lanes<{}, width> out{};\n", body_.element(operand), operand);
    after += fmt::format("    operand({0}).store<{1}, width>({2}, group, out{0});\n", operand,
                         body_.element(operand), access(operand));
  };
  for (const trine_instruction& step : support::body_of(program_)) {
    if (step.opcode == TRINE_OP_scatter && body_.defers_stores()) store_lanes(TRINE_TARGET_OPERAND(step.c));
  }
  if (schedule_ == Schedule::map) {
    for (const trine_sink& sink : support::sinks_of(program_)) {
      store_lanes(sink.operand);
      each_lane += fmt::format("      out{}.items[lane] = {};\n", sink.operand, stored_element(sink));
    }
  } else {
    each_lane += fmt::format(
        "      lanes[lane] = {{{}}};\n",
        body_.quads().summand(program_.accumulators[0]).value_or(values_of(&trine_accumulator::input)));
  }
  return fmt::format("{}#pragma unroll\n    for (int lane = 0; lane < width; ++lane) {{\n{}    }}\n{}",
                     before, each_lane, after);
}

std::string KernelSource::reduction() const {
  std::string finish = body_.statements(program_.finish_begin, program_.instruction_count, 4);
  for (const trine_sink& sink : support::sinks_of(program_)) {
    finish += fmt::format("    operand({0}).data<Pack<{1}>>()[operand({0}).offset(kept, 0)] = {2};\n",
                          sink.operand, body_.element(sink.operand), stored_element(sink));
  }
  const trine_sink& first = program_.sinks[0];
  finish += fmt::format("    return Pack<{}>{};\n", body_.element(first.operand), stored_element(first));
  return fmt::format(
      fmt::runtime(reduction_template),
      fmt::arg("identity", each_member(program_,
                                       [&](std::size_t /*i*/, const trine_accumulator& member) {
                                         return fmt::format("from_bits<{}>({:#x}ULL), ",
                                                            body_.type_of(member.input), member.identity);
                                       })),
      fmt::arg("combine", body_.statements(program_.combine_begin, program_.finish_begin, 4)),
      fmt::arg("combined", values_of(&trine_accumulator::combined)), fmt::arg("finish", finish));
}

}  // namespace trine::cuda

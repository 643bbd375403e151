#include "backends/cuda/emitter.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "backends/cuda/body.hpp"
#include "backends/cuda/schedule.hpp"
#include "support/program_info.hpp"

namespace trine::cuda {
namespace {

constexpr const char* source_template = R"(#include "backends/cuda/device/scatter.cuh"
#include "backends/cuda/device/schedules.cuh"

namespace trine::cuda {{
{machines}
extern "C" __global__ void __launch_bounds__(block_threads)
{name}({parameters}) {{
{body}}}

}}
)";

constexpr const char* machine_template = R"(
struct {name} {{
  using Index = {index};
  static constexpr int width = {width}, unroll = {unroll}, kept_rank = {kept_rank}, reduced_rank = {reduced_rank};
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

  __device__ __forceinline__ void finish(Index kept, const State& accumulator) const {{
{finish}  }}
)";

class Emitter {
 public:
  Emitter(const trine_program& program, int width)
      : program_(program),
        schedule_(compiled_schedule(program)),
        width_(width),
        body_(program, in_grid(), width_) {}

  std::string machine(std::string_view name) const {
    return fmt::format(fmt::runtime(machine_template), fmt::arg("name", name),
                       fmt::arg("index", program_.wide_index != 0 ? "i64" : "i32"), fmt::arg("width", width_),
                       fmt::arg("unroll", unroll()), fmt::arg("kept_rank", program_.kept_rank),
                       fmt::arg("reduced_rank", program_.reduced_rank),
                       fmt::arg("along_reduced", program_.reduces_innermost != 0),
                       fmt::arg("ragged", is_ragged(program_, width_)),
                       fmt::arg("state", each_member([&](std::size_t i, const trine_accumulator& member) {
                                  return fmt::format(" Held<{}> m{};", body_.type_of(member.input), i);
                                })),
                       fmt::arg("tallies", each_tally("  Tally<{1}> tally{0};\n")),
                       fmt::arg("entry", in_grid() ? "evaluate_at(const Index (&coordinates)[kept_rank])"
                                                   : "evaluate(const Group<Index>& group, State* lanes)"),
                       fmt::arg("body", in_grid() ? point_body() : group_body()),
                       fmt::arg("reduction", program_.accumulator_count == 0 ? "" : reduction()));
  }

  /// The body of a kernel that runs this program alone.
  std::string whole_launch() const {
    constexpr std::array loops{"run_map", "run_grid", "reduce_rows", "reduce_columns"};
    return fmt::format(
        "  Machine machine{{arguments.words}};\n{}  {}(machine, arguments.geometry);\n{}"
        "  machine.fault.report(arguments.geometry.fault);\n",
        each_tally(
            "  machine.tally{0}.start(cells, arguments.words[{2}], machine.operand({0}).data<{1}>());\n",
            "  int cells = 0;\n"),
        loops[static_cast<std::size_t>(schedule_)], each_tally("  machine.tally{0}.finish();\n"));
  }

 private:
  bool in_grid() const { return schedule_ == Schedule::grid; }

  /// A light body, or one that gathers, needs the loads of several steps in flight to keep memory busy.
  int unroll() const {
    const std::int64_t cost = support::body_cost(program_) * width_;
    if (cost > 256) return 1;
    return cost <= 48 || support::body_has(program_, TRINE_OP_gather) ? 4 : 2;
  }

  std::string_view access(std::uint32_t operand) const {
    constexpr std::array names{"Access::strided", "Access::repeated", "Access::packed"};
    return names[static_cast<std::size_t>(access_of(program_, program_.operands[operand], width_))];
  }

  template <class Write>
  std::string each_member(const Write& write) const {
    std::string text;
    for (std::size_t i = 0; i < program_.accumulator_count; ++i) text += write(i, program_.accumulators[i]);
    return text;
  }

  /// The line is given the operand's number, its type, and the word that holds its length.
  std::string each_tally(std::string_view line, std::string_view heading = "") const {
    std::string text;
    for (std::uint32_t number = 0; number < program_.operand_count; ++number) {
      const trine_operand& operand = program_.operands[number];
      if (!can_tally(program_, operand)) continue;
      text += fmt::format(fmt::runtime(line), number, support::type_info[operand.type].name,
                          body_.scalar_word(operand.tally - 1));
    }
    return text.empty() ? text : std::string(heading) + text;
  }

  std::string values_of(std::uint32_t trine_accumulator::*field) const {
    return each_member([&](std::size_t /*i*/, const trine_accumulator& member) {
      return fmt::format("v{}, ", member.*field);
    });
  }

  std::string stored_element(const trine_sink& sink) const {
    return program_.operands[sink.operand].components == 2
               ? fmt::format("{{{{v{}, v{}}}}}", sink.values[0], sink.values[1])
               : fmt::format("{{{{{}(v{})}}}}", body_.type_of(sink.values[0]), sink.values[0]);
  }

  bool uses(std::uint32_t operand, trine_opcode opcode) const {
    return std::ranges::any_of(support::body_of(program_), [&](const trine_instruction& step) {
      return step.opcode == opcode &&
             (opcode == TRINE_OP_scatter ? TRINE_TARGET_OPERAND(step.c) : step.b) == operand;
    });
  }

  std::string inputs() const {
    std::string declarations;
    std::string loads;
    for (std::uint32_t operand = 0; operand < program_.operand_count; ++operand) {
      if (program_.operands[operand].fixed == 0 &&
          (uses(operand, TRINE_OP_position) || uses(operand, TRINE_OP_gather) ||
           uses(operand, TRINE_OP_scatter))) {
        declarations += fmt::format("    const auto at{0} = operand({0}).offsets<width>(group);\n", operand);
      }
      if (!uses(operand, TRINE_OP_load)) continue;
      const bool in_quads = body_.quads().loads(operand);
      const std::string load = in_quads ? fmt::format("operand({}).load_quads<width>(group)", operand)
                                        : fmt::format("operand({}).load<{}, width>({}, group)", operand,
                                                      body_.element(operand), access(operand));
      declarations += fmt::format("    decltype({}) in{};\n", load, operand);
      loads += fmt::format("      in{} = {};\n", operand, load);
    }
    // One test of the count for all the loads, so that none waits for another.
    return fmt::format(
        "{}    const auto load = [&](const Group<Index>& group) {{\n{}    }};\n"
        "    if (group.count == width) load({{group.kept, group.reduced, width}}); else load(group);\n",
        declarations, loads);
  }

  std::string point_body() const {
    std::string text = body_.statements(0, program_.combine_begin, 4);
    for (const trine_sink& sink : support::sinks_of(program_))
      text += fmt::format("    {} = {};\n", body_.element_at(sink.operand), stored_element(sink));
    return text;
  }

  std::string group_body() const {
    std::string before = inputs() + body_.quads().statements() + body_.early_gathers();
    // Other lanes repeat the last point, which must not write twice.
    std::string each_lane =
        support::body_has(program_, TRINE_OP_scatter) ? "      if (lane >= group.count) break;\n" : "";
    each_lane += body_.statements(0, program_.combine_begin, 6);
    std::string after;
    if (schedule_ == Schedule::map) {
      for (const trine_sink& sink : support::sinks_of(program_)) {
        before += fmt::format("    Lanes<{}, width> out{};\n", body_.element(sink.operand), sink.operand);
        each_lane += fmt::format("      out{}.items[lane] = {};\n", sink.operand, stored_element(sink));
        after += fmt::format("    operand({0}).store<{1}, width>({2}, group, out{0});\n", sink.operand,
                             body_.element(sink.operand), access(sink.operand));
      }
    } else {
      each_lane += fmt::format(
          "      lanes[lane] = {{{}}};\n",
          body_.quads().summand(program_.accumulators[0]).value_or(values_of(&trine_accumulator::input)));
    }
    return fmt::format("{}#pragma unroll\n    for (int lane = 0; lane < width; ++lane) {{\n{}    }}\n{}",
                       before, each_lane, after);
  }

  std::string reduction() const {
    std::string finish = body_.statements(program_.finish_begin, program_.instruction_count, 4);
    for (const trine_sink& sink : support::sinks_of(program_)) {
      finish += fmt::format("    operand({0}).data<Pack<{1}>>()[operand({0}).offset(kept, 0)] = {2};\n",
                            sink.operand, body_.element(sink.operand), stored_element(sink));
    }
    return fmt::format(
        fmt::runtime(reduction_template),
        fmt::arg("identity", each_member([&](std::size_t /*i*/, const trine_accumulator& member) {
                   return fmt::format("from_bits<{}>({:#x}ULL), ", body_.type_of(member.input),
                                      member.identity);
                 })),
        fmt::arg("combine", body_.statements(program_.combine_begin, program_.finish_begin, 4)),
        fmt::arg("combined", values_of(&trine_accumulator::combined)), fmt::arg("finish", finish));
  }

  const trine_program& program_;
  const Schedule schedule_;
  const int width_;
  const Body body_;
};

std::string parameter(const trine_program& program, std::string_view name) {
  return fmt::format("const __grid_constant__ Arguments<{}> {}", word_count(program), name);
}

std::string source_with(const std::string& machines, const std::string& parameters, const std::string& body) {
  return fmt::format(fmt::runtime(source_template), fmt::arg("machines", machines),
                     fmt::arg("name", compiled_kernel_name), fmt::arg("parameters", parameters),
                     fmt::arg("body", body));
}

}  // namespace

std::string emit_source(const trine_program& program) {
  const Emitter emitter(program, compiled_width(program));
  return source_with(emitter.machine("Machine"), parameter(program, "arguments"), emitter.whole_launch());
}

std::string emit_stages(std::span<const trine_program* const> stages) {
  std::string machines;
  std::string parameters = "const Bands bands";
  std::string body = "  for (long long band = blockIdx.x; band < bands.count; band += gridDim.x) {\n";
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    const trine_program& program = *stages[stage];
    machines += Emitter(program, stage_width(program)).machine(fmt::format("Machine{}", stage));
    parameters += ", " + parameter(program, fmt::format("stage{}", stage));
    body += fmt::format("    {1}_band(Machine{0}{{stage{0}.words}}, stage{0}.geometry, bands, band);\n",
                        stage, program.accumulator_count > 0 ? "reduce" : "map");
  }
  return source_with(machines, parameters, body + "  }\n");
}

}  // namespace trine::cuda

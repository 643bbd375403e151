#include "backends/cuda/emitter.hpp"

#include <map>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "backends/cuda/groups.hpp"
#include "backends/cuda/in_place.hpp"
#include "backends/cuda/kernel_source.hpp"
#include "backends/cuda/schedule.hpp"
#include "support/program_info.hpp"

namespace trine::cuda {
namespace {

constexpr const char* source_template = R"(#include "backends/cuda/device/{loops}.cuh"
#include "backends/cuda/device/scatter.cuh"

namespace trine::cuda {{
{machines}
extern "C" __global__ void __launch_bounds__({bounds})
{name}({parameters}) {{
{body}}}

}}
)";

constexpr const char* point_machine_template = R"({machine}
struct PointMachine : Machine {{
  static constexpr bool reduces = {reduces};
  static constexpr int in_flight = {in_flight};
  struct Inputs {{{members} }};

  __device__ __forceinline__ Inputs load(const Group<Index>& group) const {{ return {{{loads}}}; }}

  __device__ __forceinline__ void evaluate(const Group<Index>& group, State* state, const Inputs& inputs) {{
    Machine::evaluate(group, state{inputs});
  }}
}};
)";

constexpr const char* bundle_parameter = "const __grid_constant__ Bundle bundle";

std::string parameter(const trine_program& program, std::string_view name) {
  return fmt::format("const __grid_constant__ Arguments<{}> {}", word_count(program), name);
}

/// `loops` names the header that the body needs.
std::string source_with(std::string_view loops, const std::string& machines, const std::string& parameters,
                        const std::string& body, std::string_view bounds = "block_threads") {
  return fmt::format(fmt::runtime(source_template), fmt::arg("loops", loops), fmt::arg("machines", machines),
                     fmt::arg("name", compiled_kernel_name), fmt::arg("parameters", parameters),
                     fmt::arg("body", body), fmt::arg("bounds", bounds));
}

const char* verb_for(const trine_program& program) {
  return program.accumulator_count > 0 ? "reduce" : "map";
}

/// Writes the stages of a HeldRow in turn. Each is given what the earlier ones have loaded or made.
class HeldStages {
 public:
  explicit HeldStages(const HeldInputs& held) : next_(held.begin()) {}

  std::string statements(std::size_t stage, const trine_program& program, const KernelSource& machine) {
    std::string text;
    std::string inputs;
    for (const std::uint32_t operand : loaded_operands(program)) {
      const HeldInput& input = *next_++;
      if (input.maker) {
        inputs += fmt::format(", result{}", *input.maker);
        continue;
      }
      const std::string load = fmt::format("machine{}.{}", stage, machine.load(operand));
      if (input.steps == 0) {
        inputs += ", " + load;
        continue;
      }
      const auto [entry, is_new] =
          numbers_.try_emplace({input.first_reader, machine.input_type(operand)}, numbers_.size());
      inputs += fmt::format(", held{}.items[step % {}]", entry->second, input.steps);
      if (!is_new) continue;
      text += fmt::format(
          "    const auto held{0} = row.hold<Machine{1}, {2}>([&](Group<Machine{1}::Index> group) {{\n"
          "      return {3};\n    }});\n",
          entry->second, stage, input.steps, load);
    }
    text += program.accumulator_count > 0 ? fmt::format("    const auto result{} = ", stage) : "    ";
    return fmt::format(
        "{0}row.{1}(machine{2}, "
        "[&](int step, Group<Machine{2}::Index> group, Machine{2}::State* lanes) {{\n"
        "      machine{2}.evaluate(group, lanes{3});\n    }});\n",
        text, verb_for(program), stage, inputs);
  }

 private:
  HeldInputs::const_iterator next_;
  /// By type too, since one stage may take bytes four to a word and another not.
  std::map<std::pair<std::size_t, std::string>, std::size_t> numbers_;
};

/// The program with the gathers that can be loads as loads. The result points into `instructions`.
trine_program with_early_loads(trine_program program, std::vector<trine_instruction>& instructions) {
  if (!can_defer_stores(program)) return program;
  instructions = with_gathers_as_loads(program);
  program.instructions = instructions.data();
  return program;
}

/// A kernel that runs the program's own loop: for one command, or for those of a bundle.
std::string emit_own_loop(const trine_program& program, bool is_bundled) {
  const int spacing = compiled_spacing(program);
  std::vector<trine_instruction> instructions;
  trine_program walked = with_early_loads(program, instructions);
  if (spacing > 1) walked.row_multiple = 1;  // Points that lie apart may be in different rows.
  const KernelSource machine(walked, compiled_width(program), KernelSource::Inputs::loaded, spacing);
  // With the registers that two blocks leave each other, all the gathers of a thread's steps are in flight at
  // once.
  const bool gathers_down_columns =
      schedule_of(program) == Schedule::columns && support::body_has(walked, TRINE_OP_gather);
  const char* bounds = gathers_down_columns ? "block_threads, 2" : "block_threads";
  const std::string definition = machine.definition("Machine");
  const std::string body = "  wait_for_previous_kernel();\n" + machine.whole_launch();
  if (runs_as_groups(program))
    return source_with("groups", definition, parameter(program, "arguments"), body,
                       std::to_string(group_threads(program)));
  if (!is_bundled) return source_with("schedules", definition, parameter(program, "arguments"), body, bounds);
  return source_with(
      "bundle", definition + "\ntemplate <>\nconstexpr bool shares_grid<Machine> = true;\n", bundle_parameter,
      fmt::format("  const auto& arguments = arguments_of_block<{}>(bundle);\n{}", word_count(program), body),
      bounds);
}

/// The points whose loads a thread of a step issues together. Each costs a copy of the body, and registers.
int points_in_flight(const trine_program& program, std::size_t loads) {
  const std::int64_t cost = support::body_cost(program);
  if (support::rank_of(program) == 0 || cost > 32 || loads > 8) return 1;
  return program.accumulator_count > 0 && cost <= 8 && support::rank_of(program) == 1 ? 8 : 4;
}

}  // namespace

std::string emit_source(const trine_program& program) { return emit_own_loop(program, false); }

std::string emit_side_by_side(const trine_program& program) { return emit_own_loop(program, true); }

std::string emit_point_machine(const trine_program& program) {
  std::vector<trine_instruction> instructions;
  trine_program general = with_early_loads(program, instructions);
  std::vector<trine_operand> operands;
  for (const trine_operand& operand : support::operands_of(program))
    operands.push_back({operand.type, operand.components, TRINE_WALK_STRIDED, 0, 0, 0});
  general.operands = operands.data();
  const KernelSource machine(general, 1, KernelSource::Inputs::given);
  const std::vector<std::uint32_t> loaded = loaded_operands(general);
  std::string members;
  std::string loads;
  std::string inputs;
  for (const std::uint32_t operand : loaded) {
    members += fmt::format(" {} in{};", machine.input_type(operand), operand);
    loads += machine.load(operand) + ", ";
    inputs += fmt::format(", inputs.in{}", operand);
  }
  return fmt::format(fmt::runtime(point_machine_template), fmt::arg("machine", machine.definition("Machine")),
                     fmt::arg("reduces", program.accumulator_count > 0),
                     fmt::arg("in_flight", points_in_flight(general, loaded.size())),
                     fmt::arg("members", members), fmt::arg("loads", loads), fmt::arg("inputs", inputs));
}

std::string emit_steps(std::span<const std::string_view> point_machines) {
  std::string machines;
  std::string body = "  run_steps(bundle, [](unsigned machine, const Task& task) {\n    switch (machine) {\n";
  for (std::size_t number = 0; number < point_machines.size(); ++number) {
    machines += fmt::format("\nnamespace program{} {{{}}}\n", number, point_machines[number]);
    body += fmt::format("      case {0}: return run_task<program{0}::PointMachine>(task);\n", number);
  }
  return source_with("bundle", machines, bundle_parameter, body + "    }\n  });\n",
                     "most_step_warps * warp_threads, 1");
}

std::string emit_stages(std::span<const StageLaunch> stages, const HeldInputs& held) {
  std::string machines;
  std::string parameters = "const Bands bands";
  std::string body = "  for (long long band = blockIdx.x; band < bands.count; band += gridDim.x) {\n";
  if (!held.empty()) body += "    const HeldRow row(stage0.geometry, band);\n";
  HeldStages held_stages(held);
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    const trine_program& program = *stages[stage].program;
    const KernelSource machine = held.empty()
                                     ? KernelSource(program, stage_width(program))
                                     : KernelSource(program, standard_width, KernelSource::Inputs::given);
    machines += machine.definition(fmt::format("Machine{}", stage));
    parameters += ", " + parameter(program, fmt::format("stage{}", stage));
    body += fmt::format("    Machine{0} machine{0}{{stage{0}.words}};\n", stage);
    body += held.empty() ? fmt::format("    {1}_band(machine{0}, stage{0}.geometry, bands, band);\n", stage,
                                       verb_for(program))
                         : held_stages.statements(stage, program, machine);
  }
  return source_with("stages", machines, parameters, body + "  }\n");
}

}  // namespace trine::cuda

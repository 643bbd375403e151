#include "backends/cuda/emitter.hpp"

#include <map>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "backends/cuda/in_place.hpp"
#include "backends/cuda/machine.hpp"
#include "backends/cuda/schedule.hpp"
#include "support/program_info.hpp"

namespace trine::cuda {
namespace {

constexpr const char* source_template = R"(#include "backends/cuda/device/scatter.cuh"
#include "backends/cuda/device/stages.cuh"

namespace trine::cuda {{
{machines}
extern "C" __global__ void __launch_bounds__({bounds})
{name}({parameters}) {{
{body}}}

}}
)";

std::string parameter(const trine_program& program, std::string_view name) {
  return fmt::format("const __grid_constant__ Arguments<{}> {}", word_count(program), name);
}

std::string source_with(const std::string& machines, const std::string& parameters, const std::string& body,
                        std::string_view bounds = "block_threads") {
  return fmt::format(fmt::runtime(source_template), fmt::arg("machines", machines),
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

  std::string statements(std::size_t stage, const trine_program& program, const Machine& machine) {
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

}  // namespace

std::string emit_source(const trine_program& program) {
  const int spacing = compiled_spacing(program);
  trine_program walked = program;
  if (spacing > 1) walked.row_multiple = 1;  // Points that lie apart may be in different rows.
  std::vector<trine_instruction> instructions;
  if (can_defer_stores(program)) {
    instructions = with_gathers_as_loads(program);
    walked.instructions = instructions.data();
  }
  const Machine machine(walked, compiled_width(program), Machine::Inputs::loaded, spacing);
  // With the registers that two blocks leave each other, all the gathers of a thread's steps are in flight at
  // once.
  const bool gathers_down_columns =
      schedule_of(program) == Schedule::columns && support::body_has(walked, TRINE_OP_gather);
  return source_with(machine.definition("Machine"), parameter(program, "arguments"), machine.whole_launch(),
                     gathers_down_columns ? "block_threads, 2" : "block_threads");
}

std::string emit_stages(std::span<const StageLaunch> stages, const HeldInputs& held) {
  std::string machines;
  std::string parameters = "const Bands bands";
  std::string body = "  for (long long band = blockIdx.x; band < bands.count; band += gridDim.x) {\n";
  if (!held.empty()) body += "    const HeldRow row(stage0.geometry, band);\n";
  HeldStages held_stages(held);
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    const trine_program& program = *stages[stage].program;
    const Machine machine = held.empty() ? Machine(program, stage_width(program))
                                         : Machine(program, standard_width, Machine::Inputs::given);
    machines += machine.definition(fmt::format("Machine{}", stage));
    parameters += ", " + parameter(program, fmt::format("stage{}", stage));
    body += fmt::format("    Machine{0} machine{0}{{stage{0}.words}};\n", stage);
    body += held.empty() ? fmt::format("    {1}_band(machine{0}, stage{0}.geometry, bands, band);\n", stage,
                                       verb_for(program))
                         : held_stages.statements(stage, program, machine);
  }
  return source_with(machines, parameters, body + "  }\n");
}

}  // namespace trine::cuda

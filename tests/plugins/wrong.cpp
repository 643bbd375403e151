// A plug-in that computes wrongly, in the way that TRINE_TEST_FAULT names. Without one, it is right.
#include <span>
#include <vector>

#include "backends/common/plugin_support.hpp"
#include "backends/common/reference_interpreter.hpp"
#include "backends/serial/plain_routines.hpp"
#include "support/program_info.hpp"
#include "support/text.hpp"

namespace {

using namespace trine;

bool has_fault(std::string_view name) { return support::setting("TRINE_TEST_FAULT") == name; }

class Wrong {
 public:
  explicit Wrong(const trine_program& program)
      : instructions_(program.instructions, program.instructions + program.instruction_count),
        program_(program) {
    for (trine_instruction& instruction : instructions_) {
      if (has_fault("math") && instruction.opcode == TRINE_OP_sin) instruction.opcode = TRINE_OP_tan;
    }
    program_.instructions = instructions_.data();
  }

  void run(trine_arguments arguments) const {
    const std::size_t axis = support::innermost_axis(program_);
    std::vector<std::int64_t> extents(arguments.extents, arguments.extents + support::rank_of(program_));
    const bool is_long = extents[axis] >= 1000 && program_.sink_count > 0;
    if (is_long && has_fault("tail")) extents[axis] -= extents[axis] % 16;
    arguments.extents = extents.data();
    plugin::ReferenceInterpreter(program_).run(arguments);
    if (!is_long || extents.size() > 1 || program_.accumulator_count > 0) return;
    const std::uint32_t operand = program_.sinks[0].operand;
    auto* results = static_cast<char*>(arguments.data[operand]);
    const auto step = arguments.strides[operand] *
                      static_cast<std::int64_t>(support::element_size(program_.operands[operand]));
    if (has_fault("element")) results[777 * step] ^= 1;
    if (has_fault("overrun")) results[extents[0] * step] = 0;
  }

 private:
  std::vector<trine_instruction> instructions_;
  trine_program program_;
};

/// Spoils a middle bit of the first element of the routine's main result.
void spoil(const trine_routine_call& call) {
  constexpr int main_result[] = {1, 1, 2, 1, 3, 0, 2, 2, 2, 2, 2, 4, 1};  // in the order of trine_routine
  if (auto* bytes = static_cast<char*>(call.data[main_result[call.routine]]))
    bytes[support::type_info[call.type].size * 5 / 8] ^= 16;
}

}  // namespace

const trine_backend* trine_backend_entry(const trine_host* host) {
  static trine_backend table = plugin::new_host_table(host);
  table.describe = [](trine_queue* /*queue*/, trine_device_info* /*info*/) { return TRINE_OK; };
  plugin::use_prepared_class<Wrong>(table);
  table.launch_rows = [](trine_queue* queue, const trine_stage* stages, std::uint32_t count) {
    if (!has_fault("rows")) return TRINE_UNSUPPORTED;
    for (const trine_stage& stage : std::span(stages, count - 1))
      table.launch(queue, stage.prepared, &stage.arguments);
    return TRINE_OK;
  };
  table.run_routine = [](trine_queue* /*queue*/, const trine_routine_call* call) {
    return plugin::guarded([&] {
      const trine_status status = serial::run_routine(*call);
      if (has_fault("routine")) spoil(*call);
      return status;
    });
  };
  return &table;
}

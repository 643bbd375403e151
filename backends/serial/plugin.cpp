#include "backends/common/batches.hpp"
#include "backends/common/plugin_support.hpp"
#include "backends/common/reference_interpreter.hpp"
#include "backends/serial/plain_routines.hpp"

const trine_backend* trine_backend_entry(const trine_host* host) {
  using namespace trine::plugin;
  static trine_backend table = new_host_table(host);
  table.describe = [](trine_queue* /*queue*/, trine_device_info* info) {
    describe_host(*info, "scalar reference interpreter", 1);
    return TRINE_OK;
  };
  use_prepared_class<ReferenceInterpreter>(table);
  use_plain_batches<ReferenceInterpreter>(table);
  table.run_routine = [](trine_queue* /*queue*/, const trine_routine_call* call) {
    return guarded([&] { return trine::serial::run_routine(*call); });
  };
  return &table;
}

// A plug-in with nothing optional: no routines, and memory that cannot be shared.
#include "backends/common/plugin_support.hpp"
#include "backends/common/reference_interpreter.hpp"

const trine_backend* trine_backend_entry(const trine_host* host) {
  static trine_backend table = trine::plugin::new_host_table(host);
  table.memory = TRINE_MEMORY_OPAQUE;
  table.describe = [](trine_queue* /*queue*/, trine_device_info* /*info*/) { return TRINE_OK; };
  trine::plugin::use_prepared_class<trine::plugin::ReferenceInterpreter>(table);
  return &table;
}

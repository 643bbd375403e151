// A plug-in that core must treat as it does a host with three GPUs: it has numbered devices, queues and
// events.

#include "backends/common/plugin_support.hpp"
#include "backends/common/reference_interpreter.hpp"

using namespace trine::plugin;

const trine_backend* trine_backend_entry(const trine_host* host) {
  static trine_backend table = new_host_table(host);
  table.describe = [](trine_queue* /*queue*/, trine_device_info* /*info*/) { return TRINE_OK; };
  use_prepared_class<ReferenceInterpreter>(table);
  table.numbers_devices = 1;
  table.count_devices = [](std::int32_t* count) {
    *count = 3;
    return TRINE_OK;
  };

  // Work has ended when its call returns, so queues and events only take memory.
  table.open_another = [](trine_queue* /*queue*/, trine_queue** another) {
    return guarded([&] { *another = reinterpret_cast<trine_queue*>(new int); });
  };
  table.record = [](trine_queue* /*queue*/, trine_event** event) {
    return guarded([&] { *event = reinterpret_cast<trine_event*>(new int); });
  };
  table.release_event = [](trine_queue* /*queue*/, trine_event* event) {
    delete reinterpret_cast<int*>(event);
  };
  table.wait_for_event = [](trine_queue* /*queue*/, trine_event* /*event*/) { return TRINE_OK; };
  table.query_event = [](trine_queue*, trine_event*, std::int32_t /*blocking*/, std::int32_t* reached) {
    *reached = 1;
    return TRINE_OK;
  };
  table.time_between = [](trine_queue*, trine_event*, trine_event*, double* seconds) {
    *seconds = 0;
    return TRINE_OK;
  };
  return &table;
}

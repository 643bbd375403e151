// A plug-in whose device cannot be opened. It claims the interface version in TRINE_TEST_VERSION, if that is
// set.
#include <stdexcept>

#include "backends/common/plugin_support.hpp"
#include "backends/common/reference_interpreter.hpp"
#include "support/text.hpp"

const trine_backend* trine_backend_entry(const trine_host* host) {
  using namespace trine;
  static trine_backend table = plugin::new_host_table(host);
  table.abi_version =
      support::parse_integer(support::setting("TRINE_TEST_VERSION")).value_or(TRINE_ABI_VERSION);
  table.open = [](std::int32_t /*device*/, trine_queue** /*queue*/) {
    return plugin::guarded([] { throw std::runtime_error("the device is busy"); });
  };
  table.describe = [](trine_queue* /*queue*/, trine_device_info* /*info*/) { return TRINE_FAILED; };
  plugin::use_prepared_class<plugin::ReferenceInterpreter>(table);
  return &table;
}

// A plug-in of an interface version that core does not know.
#include <trine/plugin.h>

const trine_backend* trine_backend_entry(const trine_host* /*host*/) {
  static trine_backend table{};
  table.size = sizeof table;
  table.abi_version = 999;
  return &table;
}

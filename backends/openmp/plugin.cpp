#include <stdexcept>

#include "backends/common/plugin_support.hpp"
#include "backends/cpu/routines.hpp"
#include "backends/openmp/cpu_level.hpp"
#include "backends/openmp/routines.hpp"
#include "backends/openmp/schedule.hpp"
#include "backends/openmp/team.hpp"

namespace trine::openmp {
namespace {

struct Prepared : TileProgram {
  using TileProgram::TileProgram;
  void run(const trine_arguments& arguments) const { launch(*this, arguments); }
};

// A bad setting is reported at the first launch. Failing here would make `auto` pass over this backend.
std::string describe_level() {
  try {
    return CpuLevel::chosen().description();
  } catch (const std::runtime_error& reason) {
    return reason.what();
  }
}

trine_backend make_table(const trine_host* host) {
  trine_backend table = plugin::new_host_table(host);
  table.describe = [](trine_queue* /*queue*/, trine_device_info* info) {
    return plugin::guarded([&] { plugin::describe_host(*info, describe_level(), available_threads()); });
  };
  plugin::use_prepared_class<Prepared>(table);
  table.run_routine = [](trine_queue* /*queue*/, const trine_routine_call* call) {
    return plugin::guarded([&] {
      return cpu::run_routine(*call, {{available_threads, run_on_team}, CpuLevel::chosen().products, true},
                              sort, scan);
    });
  };
  plugin::guarded([&] { set_up_teams(table); });
  return table;
}

}  // namespace
}  // namespace trine::openmp

const trine_backend* trine_backend_entry(const trine_host* host) {
  static const trine_backend table = trine::openmp::make_table(host);
  return &table;
}

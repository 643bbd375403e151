#include <algorithm>
#include <vector>

#include "backends/common/background_worker.hpp"
#include "backends/common/dependencies.hpp"
#include "backends/common/plugin_support.hpp"
#include "backends/cpu/large_stack.hpp"
#include "backends/cpu/openblas.hpp"
#include "backends/cpu/routines.hpp"
#include "backends/openmp/batch.hpp"
#include "backends/openmp/compiled/emitter.hpp"
#include "backends/openmp/cpu_level.hpp"
#include "backends/openmp/own_routines.hpp"
#include "backends/openmp/schedule.hpp"
#include "backends/openmp/script.hpp"
#include "backends/openmp/team.hpp"

namespace trine::openmp {
namespace {

std::string emit_source(const trine_program& program) { return emit_body(TileProgram(program)).source; }

// A bad setting is reported at the first launch. Failing here would make `auto` pass over this backend.
std::string describe() {
  return plugin::text_or_reason([] { return CpuLevel::chosen().description(); });
}

std::vector<plugin::Dependency> dependencies() {
  return {{"compiler", plugin::describe_compiler(compiler_path)},
          {"BLAS", plugin::text_or_reason(cpu::OpenBlas::describe)}};
}

/// OMP_STACKSIZE may have left the workers too little for a routine.
void run_with_large_stacks(const Work& work) {
  run_on_team([&](int thread, int threads) { cpu::with_large_stack([&] { work(thread, threads); }); });
}

trine_status copy_on_team(trine_queue* /*queue*/, void* destination, const void* source, std::size_t bytes) {
  return plugin::guarded([&] {
    constexpr double cost_of_byte = 0.05;
    const cpu::Team team(available_threads, run_on_team);
    team.for_each_range(static_cast<std::int64_t>(bytes), cost_of_byte,
                        [&](std::int64_t begin, std::int64_t end) {
                          std::copy_n(static_cast<const char*>(source) + begin, end - begin,
                                      static_cast<char*>(destination) + begin);
                        });
  });
}

void use_scripts(trine_backend& table) {
  table.prepare_script = [](trine_queue* /*queue*/, const trine_script_command* commands, std::uint32_t count,
                            std::uint32_t parameter_count, trine_script** handle, std::uint64_t* bytes) {
    return plugin::guarded([&] {
      auto* script = new Script({commands, count}, parameter_count);
      *handle = reinterpret_cast<trine_script*>(script);
      *bytes = script->bytes();
    });
  };
  table.release_script = [](trine_queue* /*queue*/, trine_script* script) {
    delete reinterpret_cast<Script*>(script);
  };
  table.run_script = [](trine_queue* /*queue*/, trine_script* script, const std::uint64_t* parameters) {
    const plugin::DefaultArithmetic arithmetic;
    return plugin::guarded([&] { reinterpret_cast<Script*>(script)->run(parameters); });
  };
}

trine_backend make_table(const trine_host* host) {
  trine_backend table = plugin::new_host_table(host);
  table.describe = [](trine_queue* /*queue*/, trine_device_info* info) {
    return plugin::guarded([&] { plugin::describe_host(*info, describe(), available_threads()); });
  };
  plugin::use_dependencies<dependencies>(table);
  table.upload = copy_on_team;
  table.download = copy_on_team;
  plugin::use_prepared_class<Prepared>(table);
  table.launch_rows = [](trine_queue* /*queue*/, const trine_stage* stages, std::uint32_t count) {
    const plugin::DefaultArithmetic arithmetic;
    return plugin::guarded([&] {
      std::vector<Launch> launches;
      for (const trine_stage& stage : std::span(stages, count))
        launches.emplace_back(Prepared::of(stage.prepared), stage.arguments);
      return launch_rows(launches) ? TRINE_OK : TRINE_UNSUPPORTED;
    });
  };
  table.launch_batch = [](trine_queue* /*queue*/, trine_command* commands, std::uint32_t count,
                          std::uint32_t* started) {
    const plugin::DefaultArithmetic arithmetic;
    return plugin::guarded([&] { launch_batch({commands, count}, *started); });
  };
  use_scripts(table);
  plugin::use_emitter<emit_source>(table);
  plugin::use_background_compiler(table);
  table.run_routine = [](trine_queue* /*queue*/, const trine_routine_call* call) {
    return plugin::guarded([&] {
      const CpuLevel& level = CpuLevel::chosen();
      return cpu::run_routine(*call, {{available_threads, run_with_large_stacks}, level.products, true},
                              {sort, scan, level.routines.fft, level.routines.iir, level.routines.distances,
                               level.routines.resize});
    });
  };
  plugin::guarded(set_up_teams);
  table.before_fork = [] {
    end_teams_before_fork();
    cpu::OpenBlas::before_fork();
  };
  table.after_fork_in_child = [] {
    note_fork();
    plugin::BackgroundWorker::after_fork_in_child(false);
  };
  return table;
}

}  // namespace
}  // namespace trine::openmp

const trine_backend* trine_backend_entry(const trine_host* host) {
  static const trine_backend table = trine::openmp::make_table(host);
  return &table;
}

// A backend for machines without a GPU: it compiles each program's CUDA source, and runs it on a CPU backend.
// With TRINE_JIT=auto it compiles in the background, as the CUDA backend does.
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "backends/common/background_worker.hpp"
#include "backends/common/plugin_support.hpp"
#include "backends/cuda/compiler.hpp"
#include "backends/cuda/emitter.hpp"
#include "backends/cuda/raw_source.hpp"
#include "support/shared_library.hpp"
#include "support/text.hpp"

namespace {

using trine::plugin::BackgroundWorker;
using trine::plugin::guarded;

const trine_backend* cpu_backend = nullptr;

void compile(const std::string& source) {
  const std::string cubin = trine::cuda::Compiler::instance().image(source, TRINE_TEST_ARCHITECTURE);
  if (cubin.find(trine::cuda::compiled_kernel_name) == std::string::npos)
    throw std::runtime_error("the kernel is missing");
}

void compile_as_set(const std::string& source) {
  if (trine::support::setting("TRINE_JIT") != "auto") return compile(source);
  BackgroundWorker::instance().submit([source] { guarded([&] { compile(source); }); });
}

struct Prepared {
  const trine_program* program;
  trine_prepared* on_cpu = nullptr;
};

Prepared& ours(trine_prepared* prepared) { return *reinterpret_cast<Prepared*>(prepared); }

trine_status prepare(trine_queue* queue, const trine_program* program, trine_prepared** prepared) {
  return guarded([&] {
    compile_as_set(trine::cuda::emit_source(*program));
    auto both = std::make_unique<Prepared>(Prepared{program});
    const trine_status status = cpu_backend->prepare(queue, program, &both->on_cpu);
    if (status == TRINE_OK) *prepared = reinterpret_cast<trine_prepared*>(both.release());
    return status;
  });
}

trine_status launch_rows(trine_queue* queue, const trine_stage* given, std::uint32_t count) {
  return guarded([&] {
    std::vector<trine_stage> stages(given, given + count);
    std::vector<trine::cuda::StageLaunch> launches;
    for (trine_stage& stage : stages) {
      launches.push_back({ours(stage.prepared).program, &stage.arguments});
      stage.prepared = ours(stage.prepared).on_cpu;
    }
    compile_as_set(trine::cuda::emit_stages(launches, trine::cuda::held_inputs(launches)));
    return cpu_backend->launch_rows != nullptr ? cpu_backend->launch_rows(queue, stages.data(), count)
                                               : TRINE_UNSUPPORTED;
  });
}

/// A raw kernel is compiled too, but cannot be launched: it allows no threads.
trine_status compile_raw(trine_queue* /*queue*/, const trine_raw_source* source, trine_raw_kernel** kernel) {
  static trine_raw_kernel unlaunchable{};
  *kernel = &unlaunchable;
  return guarded([&] { trine::cuda::compile_described(*source, TRINE_TEST_ARCHITECTURE); });
}

}  // namespace

const trine_backend* trine_backend_entry(const trine_host* host) {
  static trine_backend table = trine::plugin::new_table(host);
  const trine_status status = guarded([&] {
    const trine::support::SharedLibrary library("the CPU backend", {TRINE_TEST_CPU_PLUGIN});
    cpu_backend = library.find<decltype(trine_backend_entry)>("trine_backend_entry")(host);
    const auto our_errors = table.last_error;
    table = *cpu_backend;
    table.last_error = our_errors;
    table.prepare = prepare;
    table.release = [](trine_queue* queue, trine_prepared* prepared) {
      cpu_backend->release(queue, ours(prepared).on_cpu);
      delete &ours(prepared);
    };
    table.launch = [](trine_queue* queue, trine_prepared* prepared, const trine_arguments* arguments) {
      return cpu_backend->launch(queue, ours(prepared).on_cpu, arguments);
    };
    table.launch_rows = launch_rows;
    table.launch_batch = nullptr;
    table.prepare_script = nullptr;
    table.release_script = nullptr;
    table.run_script = nullptr;
    table.compile_raw = compile_raw;
    table.release_raw = [](trine_queue* /*queue*/, trine_raw_kernel* /*kernel*/) {};
    table.launch_raw = [](trine_queue*, trine_raw_kernel*, const trine_raw_launch*) { return TRINE_FAILED; };
    table.before_exit = [] {
      BackgroundWorker::stop();
      if (cpu_backend->before_exit != nullptr) cpu_backend->before_exit();
    };
  });
  return status == TRINE_OK ? &table : nullptr;
}

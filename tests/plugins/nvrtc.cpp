// A backend for machines without a GPU: it compiles each program's CUDA source, and runs it on a CPU backend.
#include <stdexcept>
#include <string>

#include "backends/common/plugin_support.hpp"
#include "backends/cuda/assembler.hpp"
#include "backends/cuda/compiler.hpp"
#include "backends/cuda/emitter.hpp"
#include "backends/cuda/shared_library.hpp"

namespace {

const trine_backend* cpu_backend = nullptr;

trine_status prepare(trine_queue* queue, const trine_program* program, trine_prepared** prepared) {
  using namespace trine::cuda;
  const trine_status status = trine::plugin::guarded([&] {
    if (assemble(*program).steps.size() <= program->instruction_count)
      throw std::runtime_error("a store is missing");
    const std::string cubin = Compiler::instance().cubin(emit_source(*program), TRINE_TEST_ARCHITECTURE);
    if (cubin.find(compiled_kernel_name) == std::string::npos)
      throw std::runtime_error("the kernel is missing");
  });
  return status == TRINE_OK ? cpu_backend->prepare(queue, program, prepared) : status;
}

}  // namespace

const trine_backend* trine_backend_entry(const trine_host* host) {
  static trine_backend table = trine::plugin::new_table(host);
  const trine_status status = trine::plugin::guarded([&] {
    const trine::cuda::SharedLibrary library("the CPU backend", {TRINE_TEST_CPU_PLUGIN});
    cpu_backend = library.find<decltype(trine_backend_entry)>("trine_backend_entry")(host);
    const auto our_errors = table.last_error;
    table = *cpu_backend;
    table.last_error = our_errors;
    table.prepare = prepare;
  });
  return status == TRINE_OK ? &table : nullptr;
}

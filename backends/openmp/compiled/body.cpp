#include "backends/openmp/compiled/body.hpp"

#include "backends/common/host_ops.hpp"
#include "backends/common/plugin_support.hpp"
#include "backends/openmp/compiled/emitter.hpp"
#include "backends/openmp/cpu_level.hpp"
#include "backends/openmp/team.hpp"
#include "support/program_info.hpp"

namespace trine::openmp {
namespace {

using plugin::JitMode;

// In additions: about 30 ms of one core, or 1,024 launches of any size. The compiler takes a few times that.
constexpr std::int64_t work_worth_compiling = std::int64_t{1} << 27;

/// A vector does not cross from one row into the next, whereas a tile does.
std::int64_t shortest_row(const trine_program& program) {
  if (plugin::jit_mode() == JitMode::always) return 1;
  return support::is_irregular(program) ? 3 : chunk_lanes;
}

}  // namespace

struct CompiledBody::Call {
  const Block* blocks;
  void* const* data;
  const std::uint64_t* scalars;
  char* const* outputs;
  void* const* functions;
  int privacy;
  int streams;
  trine_fault fault;
  bool (*should_stop)();
  int stopped;
};

CompiledBody::CompiledBody(const trine_program& program, const std::vector<std::uint32_t>& outputs)
    : program_(program),
      outputs_(outputs),
      shortest_row_(shortest_row(program)),
      meter_(work_worth_compiling, work_worth_compiling / 1024) {
  if (plugin::jit_mode() == JitMode::always)
    plugin::compile_now([&] { load(compile_library(emit_body(program, outputs).source)); });
}

void CompiledBody::note_launch(const trine_arguments& arguments) {
  if (!meter_.earns_compiling(program_, arguments)) return;
  plugin::compile_behind([&]() -> std::function<void()> {
    Emitted emitted = emit_body(program_, outputs_);
    if (!emitted.is_quicker) return nullptr;
    return [wanted = std::weak_ptr(delivery_), source = std::move(emitted.source)] {
      const std::shared_ptr<Delivery> delivery = wanted.lock();
      if (!delivery) return;
      delivery->library = compile_library(source);
      delivery->arrived = true;
    };
  });
}

void CompiledBody::load(const std::string& library) {
  for (const trine_instruction& instruction : support::body_of(program_)) {
    void*& function =
        functions_.emplace_back(CpuLevel::chosen().vector_function(instruction.opcode, instruction.type));
    if (instruction.opcode == TRINE_OP_scatter)
      function = reinterpret_cast<void*>(
          plugin::find_host_scatter(TRINE_TARGET_UPDATE(instruction.c), instruction.type, true));
    if (function == nullptr)
      function = reinterpret_cast<void*>(plugin::find_host_function(program_, instruction));
  }
  function_ = reinterpret_cast<Function>(library_.emplace(library).find(compiled_body_name));
}

bool CompiledBody::is_ready_for(const std::int64_t* extents) {
  if (delivery_->arrived && delivery_->arrived.exchange(false))
    plugin::logging_failure([&] { load(std::exchange(delivery_->library, {})); });
  return function_ != nullptr && extents[support::innermost_axis(program_)] >= shortest_row_;
}

void CompiledBody::run(const Tile& tile, const ThreadArguments& arguments, char* const* outputs,
                       Block* blocks) const {
  // A smaller result is better left in the cache for whatever reads it next.
  constexpr std::int64_t least_streamed_points = std::int64_t{4} << 20;
  const support::DomainSize size = support::domain_size(program_, arguments.extents);
  Call call{blocks,
            arguments.data,
            arguments.scalars,
            outputs,
            functions_.data(),
            static_cast<int>(arguments.privacy),
            size.kept * size.reduced >= least_streamed_points,
            {},
            should_stop,
            0};
  for (std::size_t index = 0; index < tile.block_count() && call.fault.site == 0; ++index) {
    for (std::uint32_t operand = 0; operand < program_.operand_count; ++operand)
      blocks[operand] = tile.block(index, operand);
    function_.load()(&call);
    if (call.stopped != 0) throw plugin::Interrupted();
  }
  if (call.fault.site != 0)
    plugin::report(*arguments.fault, static_cast<std::uint32_t>(call.fault.site - 1), call.fault.value);
}

}  // namespace trine::openmp

#include "backends/openmp/compiled/body.hpp"

#include <span>

#include "backends/common/host_ops.hpp"
#include "backends/common/plugin_support.hpp"
#include "backends/openmp/compiled/emitter.hpp"
#include "backends/openmp/compiled/merging.hpp"
#include "backends/openmp/cpu_level.hpp"
#include "backends/openmp/team.hpp"
#include "support/program_info.hpp"

namespace trine::openmp {
namespace {

using plugin::JitMode;

// In additions: about 30 ms of one core, or 1,024 launches of any size. The compiler takes a few times that.
constexpr std::int64_t work_worth_compiling = std::int64_t{1} << 27;

// With fewer, the operands are likely to be in a cache, and asking for them only takes the places of loads.
constexpr std::int64_t least_prefetched_points = std::int64_t{1} << 20;

/// The meter counts only the body, but merging may be most of the work.
std::int64_t threshold_of(const TileProgram& tiles) {
  if (!may_merge_in_body(tiles)) return work_worth_compiling;
  return work_worth_compiling * tiles.program.combine_begin / tiles.program.finish_begin;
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
  int prefetches;
  trine_fault fault;
  bool (*should_stop)();
  int stopped;
};

CompiledBody::CompiledBody(const TileProgram& tiles)
    : program_(tiles.program), tiles_(tiles), meter_(threshold_of(tiles), threshold_of(tiles) / 1024) {
  if (plugin::jit_mode() != JitMode::always) return;
  plugin::compile_now([&] {
    const Emitted emitted = emit_body(tiles);
    merges_ = emitted.merges;
    load(compile_library(emitted.source));
  });
}

void CompiledBody::start_compiler() {
  plugin::compile_behind([&]() -> std::function<void()> {
    Emitted emitted = emit_body(tiles_);
    if (!emitted.is_quicker) return nullptr;
    return [wanted = std::weak_ptr(delivery_), emitted = std::move(emitted)] {
      const std::shared_ptr<Delivery> delivery = wanted.lock();
      if (!delivery) return;
      delivery->library = compile_library(emitted.source);
      delivery->shortest_row = emitted.shortest_row;
      delivery->merges = emitted.merges;
      delivery->arrived = true;
    };
  });
}

void CompiledBody::load(const std::string& library) {
  for (const trine_instruction& instruction :
       std::span(program_.instructions, merges_ ? program_.finish_begin : program_.combine_begin)) {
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

void CompiledBody::take_delivery() {
  if (!delivery_->arrived.exchange(false)) return;
  shortest_row_ = delivery_->shortest_row;
  merges_ = delivery_->merges;
  plugin::logging_failure([&] { load(std::exchange(delivery_->library, {})); });
}

void CompiledBody::run(const Tile& tile, const ThreadArguments& arguments, std::int64_t points, bool streams,
                       char* const* outputs, Block* blocks) const {
  Call call{blocks,
            arguments.data,
            arguments.scalars,
            outputs,
            functions_.data(),
            static_cast<int>(arguments.privacy),
            streams,
            points >= least_prefetched_points,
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

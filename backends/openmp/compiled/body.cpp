#include "backends/openmp/compiled/body.hpp"

#include <optional>

#include "backends/common/host_ops.hpp"
#include "backends/common/plugin_support.hpp"
#include "backends/openmp/compiled/emitter.hpp"
#include "backends/openmp/compiled/frame.hpp"
#include "backends/openmp/compiled/merging.hpp"
#include "backends/openmp/compiled/scalar_emitter.hpp"
#include "backends/openmp/team.hpp"

namespace trine::openmp {
namespace {

using plugin::JitMode;

// With fewer, the operands are likely to be in a cache, and asking for them only takes the places of loads.
constexpr std::int64_t least_prefetched_points = std::int64_t{1} << 20;

/// The meter counts only the body, but merging may be most of the work.
std::int64_t threshold_of(const TileProgram& tiles) {
  if (!may_merge_in_body(tiles)) return work_worth_compiling;
  return work_worth_compiling * tiles.program.combine_begin / tiles.program.finish_begin;
}

/// In bytes. A reduction across long rows goes down a band of them, and does not follow a row to its end.
std::int64_t prefetch_distance(const trine_program& program, const trine_arguments& arguments) {
  std::int64_t distance = 4096;
  const std::size_t rank = support::rank_of(program);
  for (std::uint32_t number = 0; number < program.operand_count; ++number) {
    const trine_operand& operand = program.operands[number];
    const auto size = static_cast<std::int64_t>(support::element_size(operand));
    if (operand.walk == TRINE_WALK_CONTIGUOUS)
      distance = std::max(distance, 2 * size * arguments.strides[(number + 1) * rank - 1]);
  }
  return distance;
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
  std::int64_t ahead;
  trine_fault fault;
  bool (*should_stop)();
  int stopped;
};

CompiledBody::CompiledBody(const TileProgram& tiles)
    : program_(tiles.program),
      tiles_(tiles),
      meter_(threshold_of(tiles), threshold_of(tiles) / 1024),
      code_(tiles.program, compiled_body_name),
      has_scalar_code_(tiles.has_loop && !prefers_scalar_code(tiles.program)),
      scalar_code_(tiles.program, compiled_body_name) {
  if (plugin::jit_mode() == JitMode::always) request();
}

void CompiledBody::request() {
  code_.request([this]() -> std::optional<Emitted> {
    Emitted emitted = emit_body(tiles_);
    if (plugin::jit_mode() == JitMode::always) {
      emitted.traits.shortest_row = 1;
    } else if (!emitted.traits.is_quicker) {
      return std::nullopt;
    }
    return emitted;
  });
}

void CompiledBody::request_scalar_code() {
  scalar_code_.request([this] { return std::optional(emit_scalar_body(tiles_)); });
}

void CompiledBody::run(const Tile& tile, const ThreadArguments& arguments, std::int64_t points, bool streams,
                       char* const* outputs, Block* blocks) {
  CompiledFunction& code = needs_scalar_code(arguments.extents) ? scalar_code_ : code_;
  const auto function = reinterpret_cast<Function>(code.address());
  Call call{blocks,
            arguments.data,
            arguments.scalars,
            outputs,
            code.callees(),
            static_cast<int>(arguments.privacy),
            streams,
            points >= least_prefetched_points,
            reduces_across(program_) ? prefetch_distance(program_, arguments) : 0,
            {},
            should_stop,
            0};
  for (std::size_t index = 0; index < tile.block_count() && call.fault.site == 0; ++index) {
    for (std::uint32_t operand = 0; operand < program_.operand_count; ++operand)
      blocks[operand] = tile.block(index, operand);
    function(&call);
    if (call.stopped != 0) throw plugin::Interrupted();
  }
  if (call.fault.site != 0)
    plugin::report(*arguments.fault, static_cast<std::uint32_t>(call.fault.site - 1), call.fault.value);
}

}  // namespace trine::openmp

// The source is the body as emitter.cpp writes it, and a function that calls it with blocks that cover the
// launch. The compiler inlines the body, and so the blocks never exist.
#include "backends/openmp/compiled/direct.hpp"

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "backends/openmp/compiled/emitter.hpp"
#include "backends/openmp/compiled/frame.hpp"
#include "backends/openmp/compiled/merging.hpp"
#include "backends/openmp/tallies.hpp"
#include "support/program_info.hpp"

namespace trine::openmp {
namespace {

constexpr const char* function_name = "trine_direct";

constexpr const char* source_template = R"(struct call;
static inline __attribute__((always_inline)) void {body_name}(struct call*);
{body}
void {name}(const i64* restrict extents, char* const* restrict data, const i64* restrict strides,
            const u64* restrict scalars, void* const* restrict functions, char* restrict workspace) {{
  char* const outputs[] = {{{outputs}0}};
{loops}  {{
    const struct block blocks[] = {{
{blocks}    }};
    struct call call = {{blocks, data, scalars, outputs, functions, {privacy}}};
    {body_name}(&call);
  }}
}}
)";

/// Whether it is a map that never moves, as that of 0-d arrays.
bool is_single_point(const trine_program& program) {
  return program.accumulator_count == 0 &&
         std::ranges::all_of(support::operands_of(program),
                             [](const trine_operand& operand) { return operand.fixed != 0; });
}

std::int64_t most_points_of(const TileProgram& tiles) {
  const trine_program& program = tiles.program;
  if (tiles.has_loop || support::body_has(program, TRINE_OP_check_index) ||
      support::body_has(program, TRINE_OP_require))
    return 0;
  if (program.accumulator_count > 0 && (!tiles.absorbs_one_row() || tiles.is_divergent)) return 0;
  return is_single_point(program) ? 1 : DirectFunction::most_points;
}

/// The program's rows, as if they were all that it had. The emitter then weighs no transposing of blocks.
trine_program with_one_axis(trine_program program) {
  program.kept_rank = 1;
  program.reduced_rank = 0;
  return program;
}

/// The body writes only dense sinks, so the others become stores at its end.
Emitted emit_map(const trine_program& source) {
  const std::span<const trine_instruction> given = support::body_of(source);
  std::vector<trine_instruction> body(given.begin(), given.end());
  const auto zero = static_cast<std::uint32_t>(body.size());
  body.push_back({TRINE_OP_constant, TRINE_TYPE_i64, 0, 0, 0});
  std::vector<Output> outputs;
  for (std::uint32_t number = 0; number < source.sink_count; ++number) {
    const trine_sink& sink = source.sinks[number];
    const trine_operand& operand = source.operands[sink.operand];
    if (operand.components == 1 && operand.walk == TRINE_WALK_CONTIGUOUS) {
      outputs.push_back({sink.values[0], number});
      continue;
    }
    for (std::uint32_t part = 0; part < operand.components; ++part) {
      body.push_back({TRINE_OP_scatter, operand.type, zero, sink.values[part],
                      TRINE_TARGET(sink.operand, part, TRINE_UPDATE_STORE)});
    }
  }
  trine_program program = with_one_axis(source);
  program.instructions = body.data();
  program.combine_begin = program.finish_begin = program.instruction_count = body.size();
  return emit_direct_body(program, outputs, is_single_point(source));
}

/// What differs between the callers of a map's body and a reduction's.
struct Caller {
  std::string outputs;
  std::string loops;
  std::string blocks;
};

/// A block is the two innermost axes.
Caller call_map(const TileProgram& tiles) {
  const std::size_t rank = tiles.program.kept_rank;
  Caller caller;
  for (std::uint32_t sink = 0; sink < tiles.program.sink_count; ++sink) caller.outputs += "0, ";
  for (std::size_t axis = 0; axis + 2 < rank; ++axis)
    caller.loops += fmt::format("  for (i64 i{0} = 0; i{0} < extents[{0}]; ++i{0})\n", axis);
  for (std::size_t operand = 0; operand < tiles.program.operand_count; ++operand) {
    const auto stride = [&](std::size_t axis) { return fmt::format("strides[{}]", operand * rank + axis); };
    std::string offset = "0";
    for (std::size_t axis = 0; axis + 2 < rank; ++axis)
      offset += fmt::format(" + i{} * {}", axis, stride(axis));
    caller.blocks += fmt::format("      {{0, {}, extents[{}], {}, {}, {}}},\n",
                                 rank > 1 ? fmt::format("extents[{}]", rank - 2) : "1", rank - 1, offset,
                                 rank > 1 ? stride(rank - 2) : "0", stride(rank - 1));
  }
  return caller;
}

/// A block is a chunk of the row, so that each point merges into the lane with its own place in a chunk.
Caller call_reduction(const TileProgram& tiles) {
  Caller caller;
  for (std::size_t member = 0; member < tiles.members.size(); ++member) {
    caller.outputs += fmt::format("workspace + {}, ", tiles.members[member].place);
    caller.loops += fmt::format("  FILL(u{}, outputs[{}], {}, {:#x});\n", 8 * tiles.members[member].size,
                                member, chunk_lanes, tiles.program.accumulators[member].identity);
  }
  caller.loops += fmt::format("  for (i64 first = 0; first < extents[0]; first += {})\n", chunk_lanes);
  for (std::size_t operand = 0; operand < tiles.program.operand_count; ++operand) {
    caller.blocks += fmt::format(
        "      {{0, 1, extents[0] - first < {0} ? extents[0] - first : {0}, first * strides[{1}], 0, "
        "strides[{1}]}},\n",
        chunk_lanes, operand);
  }
  return caller;
}

Emitted emit_reduction(const trine_program& source) {
  const MergingProgram merging(source);
  return emit_direct_body(merging.program(), merging.outputs(), false);
}

std::optional<Emitted> emit(const TileProgram& tiles) {
  const bool reduces = !tiles.members.empty();
  Emitted emitted = reduces ? emit_reduction(tiles.program) : emit_map(tiles.program);
  const Caller caller = reduces ? call_reduction(tiles) : call_map(tiles);
  emitted.source =
      fmt::format(fmt::runtime(source_template), fmt::arg("body_name", compiled_body_name),
                  fmt::arg("body", emitted.source), fmt::arg("name", function_name),
                  fmt::arg("outputs", caller.outputs), fmt::arg("loops", caller.loops),
                  fmt::arg("blocks", caller.blocks), fmt::arg("privacy", static_cast<int>(Privacy::alone)));
  return emitted;
}

}  // namespace

DirectFunction::DirectFunction(const TileProgram& tiles)
    : most_points_(most_points_of(tiles)),
      innermost_axis_(support::innermost_axis(tiles.program)),
      code_(tiles.program, function_name),
      tiles_(tiles),
      meter_(work_worth_compiling, work_worth_compiling / 1024) {}

void DirectFunction::request() {
  code_.request([this] { return emit(tiles_); });
}

}  // namespace trine::openmp

#include "backends/openmp/launch.hpp"

#include <algorithm>
#include <cstdlib>

#include "backends/common/tiers.hpp"
#include "backends/openmp/pointwise.hpp"
#include "backends/openmp/row_interpreter.hpp"
#include "backends/openmp/schedule.hpp"
#include "backends/openmp/tile_interpreter.hpp"

namespace trine::openmp {
namespace {

bool has_strided_target(const trine_program& program) {
  for (std::uint32_t operand = 0; operand < program.operand_count; ++operand) {
    if (program.operands[operand].walk == TRINE_WALK_STRIDED && is_written(program, operand)) return true;
  }
  return false;
}

}  // namespace

// A thread has at most three tiles: the current one, the upcoming one, and that of a reduction's results.
Prepared::Prepared(const trine_program& program)
    : tiles(program),
      arena_bytes(TileInterpreter::arena_bytes(tiles) + 3 * Tile::arena_bytes(program)),
      most_row_points(
          suits_row_interpreter(tiles) && plugin::jit_mode() != plugin::JitMode::always ? tiles.lanes : 0),
      is_one_operation(suits_row_interpreter(tiles) && program.sink_count == 1 &&
                       std::ranges::count_if(tiles.body, &Step::compute) <= 1),
      writes_strided(has_strided_target(program)),
      direct(tiles),
      body(tiles) {}

void Prepared::run(const trine_arguments& arguments) { launch({*this, arguments}); }

void Launch::note() const {
  if (!is_small()) return prepared.body.note_launch(arguments);
  if (!prepared.is_one_operation) prepared.direct.note_launch(arguments);
}

std::int64_t Launch::cost_with_pages() const {
  constexpr std::int64_t page_bytes = 4096;
  constexpr std::int64_t page_cost = 16;
  std::int64_t cost = tiles.point_cost;
  if (support::rank_of(tiles.program) != 1) return cost;
  const std::int64_t* stride = arguments.strides;
  for (const trine_operand& operand : support::operands_of(tiles.program)) {
    const auto bytes = static_cast<std::int64_t>(support::element_size(operand));
    cost += std::abs(*stride++) * bytes >= page_bytes ? page_cost : 0;
  }
  return cost;
}

}  // namespace trine::openmp

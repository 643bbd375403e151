#include "backends/cuda/schedule.hpp"

#include <algorithm>
#include <bit>

#include "backends/cuda/groups.hpp"
#include "backends/cuda/in_place.hpp"
#include "support/program_info.hpp"

namespace trine::cuda {
namespace {

using support::divide_up;

static_assert(most_accumulators == TRINE_MAX_ACCUMULATORS);

constexpr std::int64_t least_steps = steps_in_a_row;

/// The least power of two that reaches `count`, but no more than a block.
int threads_for(std::int64_t count) {
  return static_cast<int>(
      std::bit_ceil(static_cast<std::uint64_t>(std::clamp<std::int64_t>(count, 1, block_threads))));
}

int splits_for(const Geometry& geometry, std::int64_t steps, std::int64_t most_blocks) {
  return static_cast<int>(std::max<std::int64_t>(
      std::min<std::int64_t>(most_blocks / geometry.tiles, steps / (geometry.team * least_steps)), 1));
}

void plan_rows(Geometry& geometry, int width) {
  const std::int64_t groups = divide_up(geometry.reduced, width);
  geometry.team = threads_for(divide_up(groups, least_steps));
  geometry.tiles = divide_up(geometry.kept, block_threads / geometry.team);
  // Blocks that all start at once lose least time to merging. But over many steps they drift apart, and
  // memory then serves them more slowly.
  constexpr std::int64_t blocks_at_once = 768;
  constexpr std::int64_t most_steps = 128;
  const std::int64_t blocks = groups * geometry.kept / (block_threads * most_steps);
  geometry.splits = splits_for(geometry, groups, std::clamp(blocks, blocks_at_once, most_split_blocks));
}

void plan_columns(Geometry& geometry, int width) {
  constexpr std::int64_t enough_blocks = most_partials / (std::int64_t{warp_threads} * standard_width);
  const std::int64_t groups = divide_up(geometry.kept, width);
  int teams = threads_for(groups);
  // With few results, threads must share columns to fill the device.
  while (teams > warp_threads && divide_up(groups, teams) < enough_blocks / 2 &&
         geometry.reduced >= least_steps * (block_threads / teams)) {
    teams /= 2;
  }
  geometry.team = block_threads / teams;
  geometry.tiles = divide_up(groups, teams);
  geometry.splits = teams <= warp_threads ? splits_for(geometry, geometry.reduced, enough_blocks) : 1;
}

/// The largest element that is read or written at every point.
std::size_t widest_stream(const trine_program& program) {
  std::size_t widest = 1;
  for (const trine_operand& operand : support::operands_of(program)) {
    if (operand.walk != TRINE_WALK_REPEATED) widest = std::max(widest, support::element_size(operand));
  }
  return widest;
}

/// Whether neighbouring points gain nothing from sharing a thread.
bool is_pointwise(const trine_program& program) {
  return std::ranges::any_of(support::body_of(program), [](const trine_instruction& step) {
    return step.opcode == TRINE_OP_begin_loop || (step.opcode == TRINE_OP_position && step.c != 0);
  });
}

}  // namespace

Schedule schedule_of(const trine_program& program) {
  if (program.accumulator_count == 0) return Schedule::map;
  return program.reduces_innermost != 0 ? Schedule::rows : Schedule::columns;
}

Schedule compiled_schedule(const trine_program& program) {
  const bool tallies = std::ranges::any_of(
      support::operands_of(program), [&](const trine_operand& each) { return can_tally(program, each); });
  const bool grid =
      program.accumulator_count == 0 && program.kept_rank <= 3 && is_pointwise(program) && !tallies;
  return grid ? Schedule::grid : schedule_of(program);
}

std::array<unsigned, 3> grid_block(const trine_program& program, const std::int64_t* extents) {
  const auto wanted = [&](int direction) {
    return direction < program.kept_rank ? threads_for(extents[program.kept_rank - 1 - direction]) : 1;
  };
  // A block that is several rows high lets neighbours in y share the cache, and take the same branches.
  const int y = std::min(wanted(1), block_threads / std::min(wanted(0), warp_threads));
  const int x = std::min(wanted(0), block_threads / y);
  const int z = std::min({wanted(2), block_threads / (x * y), 64});
  return {static_cast<unsigned>(x), static_cast<unsigned>(y), static_cast<unsigned>(z)};
}

bool can_tally(const trine_program& program, const trine_operand& operand) {
  return operand.tally != 0 && support::element_size(operand) >= 4 && program.accumulator_count == 0 &&
         !runs_as_groups(program);
}

std::size_t tally_bytes(const trine_program& program, const std::uint64_t* scalars) {
  constexpr std::size_t room = std::size_t{48} << 10;
  std::size_t bytes = 0;
  for (const trine_operand& operand : support::operands_of(program))
    bytes += can_tally(program, operand) ? scalars[operand.tally - 1] * sizeof(u64) : 0;
  return bytes <= room ? bytes : 0;
}

int stage_width(const trine_program& program) {
  if (program.order_matters != 0 || schedule_of(program) == Schedule::columns) return standard_width;
  // With few blocks, each thread needs several loads in flight.
  const bool counts = compiled_schedule(program) == Schedule::map && program.kept_rank == 1 &&
                      !support::body_has(program, TRINE_OP_begin_loop);
  if (is_pointwise(program)) return counts ? standard_width : 1;
  const int width = static_cast<int>(16 / widest_stream(program));
  const bool light = support::body_cost(program) <= 24 && !is_ragged(program, width);
  return light ? width : std::min(width, standard_width);
}

int compiled_width(const trine_program& program) {
  // While a thread works through a math function, none of its loads are in flight; so it should have more.
  const bool calls_math = std::ranges::any_of(support::body_of(program), [](const trine_instruction& step) {
    return support::is_transcendental(step.opcode);
  });
  const bool doubles = calls_math && schedule_of(program) == Schedule::map && !is_pointwise(program) &&
                       program.order_matters == 0 && widest_stream(program) == 4 &&
                       support::body_cost(program) <= 128 && program.operand_count <= 6 &&
                       !is_ragged(program, 2 * standard_width);
  return doubles ? 2 * standard_width : stage_width(program);
}

int compiled_spacing(const trine_program& program) {
  // If a thread cannot write its points as one vector, neighbouring threads should fill cache lines together.
  const bool writes_singly = std::ranges::any_of(support::sinks_of(program), [&](const trine_sink& sink) {
    return access_of(program, program.operands[sink.operand], compiled_width(program)) != Access::packed;
  });
  const bool scatters_in_place =
      std::ranges::any_of(support::body_of(program),
                          [&](const trine_instruction& step) { return stores_at_own_point(program, step); });
  // Narrow inputs would lose more than that gains, and a transpose has been tiled for neighbouring points.
  const bool suits =
      schedule_of(program) == Schedule::map && !is_pointwise(program) && widest_stream(program) >= 4 &&
      std::ranges::count(support::operands_of(program), TRINE_WALK_STRIDED, &trine_operand::walk) == 0;
  return suits && (writes_singly || scatters_in_place) ? warp_threads : 1;
}

Access access_of(const trine_program& program, const trine_operand& operand, int width) {
  if (is_ragged(program, width)) return Access::strided;
  if (operand.walk == TRINE_WALK_REPEATED) return Access::repeated;
  return operand.aligned != 0 ? Access::packed : Access::strided;
}

Geometry plan_geometry(const trine_program& program, const std::int64_t* extents, int width) {
  const support::DomainSize size = support::domain_size(program, extents);
  Geometry geometry{size.kept, size.reduced, 1, 1, 1, nullptr, nullptr, nullptr, 0, 0};
  switch (schedule_of(program)) {
    case Schedule::grid:
    case Schedule::map: geometry.tiles = divide_up(size.kept, std::int64_t{block_threads} * width); break;
    case Schedule::rows: plan_rows(geometry, width); break;
    case Schedule::columns: plan_columns(geometry, width); break;
  }
  return geometry;
}

std::size_t word_count(const trine_program& program) {
  return support::argument_words(support::rank_of(program), program.operand_count, program.scalar_count);
}

void pack_words(const trine_program& program, const trine_arguments& arguments, u64* words) {
  const std::size_t rank = support::rank_of(program);
  words = std::copy_n(arguments.extents, rank, words);
  for (std::size_t operand = 0; operand < program.operand_count; ++operand) {
    *words++ = reinterpret_cast<std::uintptr_t>(arguments.data[operand]);
    words = std::copy_n(arguments.strides + operand * rank, rank, words);
  }
  std::copy_n(arguments.scalars, program.scalar_count, words);
}

}  // namespace trine::cuda

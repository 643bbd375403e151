#include "backends/openmp/tile_interpreter.hpp"

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "backends/common/host_ops.hpp"
#include "backends/common/plugin_support.hpp"
#include "backends/openmp/team.hpp"

namespace trine::openmp {
namespace {

/// Fewer points than this are likely to be in a core's own cache already.
constexpr std::int64_t least_prefetched_points = std::int64_t{1} << 18;

/// Past the next tile, and as far as the next band of a launch that goes by rows.
std::ptrdiff_t bytes_ahead(std::int64_t points) { return points >= least_prefetched_points ? 32 << 10 : 0; }

/// The lines of such a result are in the cache already, so to write past it would spare no read.
bool updates_in_place(const Launch& launch) {
  const std::span data(launch.arguments.data, launch.tiles.program.operand_count);
  return std::ranges::all_of(support::sinks_of(launch.tiles.program), [&](const trine_sink& sink) {
    return std::ranges::count(data, data[sink.operand]) > 1;
  });
}

constexpr std::array<std::uint64_t, chunk_lanes> zeros{};
constexpr auto ones = [] {
  std::array<char, chunk_lanes> lanes{};
  lanes.fill(1);
  return lanes;
}();

}  // namespace

TileInterpreter::TileInterpreter(const Launch& launch, const ThreadArguments& arguments, bool along_innermost,
                                 Arena& arena)
    : tiles_(launch.tiles),
      program_(tiles_.program),
      arguments_(arguments),
      compiled_(along_innermost ? &launch.prepared.body : nullptr),
      arena_(arena),
      points_(launch.points),
      streams_scatters_(!launch.is_sliced && points_ >= CompiledBody::least_streamed_points),
      streams_(launch.streams() && !updates_in_place(launch)),
      sources_(arena.take<Source>(tiles_.zero + 1)),
      sinks_(arena.take<SinkState>(program_.sink_count)),
      workspace_(arena.take<char>(tiles_.workspace_bytes)),
      prefetcher_(tiles_, arguments.data, streams_),
      streamer_(tiles_.kernels) {
  sources_[tiles_.everywhere] = {ones.data(), 0};
  sources_[tiles_.zero] = {reinterpret_cast<const char*>(zeros.data()), 0};
  for (const Uniform& uniform : tiles_.uniforms) {
    const std::uint64_t* bits = uniform.scalar ? &arguments.scalars[*uniform.scalar] : &uniform.bits;
    repeat(uniform.value, bits, uniform.size, uniform.place, points_);
  }
  for (const std::uint32_t value : tiles_.state_readers) {
    const Member& member = tiles_.members[program_.instructions[value].a];
    sources_[value] = dense(at(member.place), member.size);
  }
  for (std::uint32_t sink = 0; sink < program_.sink_count; ++sink) {
    bool may_be_early = !streams_;
    for (const std::uint32_t operand : tiles_.conflicts[sink])
      may_be_early &= arguments.data[operand] != arguments.data[program_.sinks[sink].operand];
    sinks_[sink] = {may_be_early, false};
  }
}

std::size_t TileInterpreter::arena_bytes(const TileProgram& tiles) {
  const std::size_t outputs = tiles.outputs.size();
  return Arena::bytes_for<Source>(tiles.zero + 1) + Arena::bytes_for<SinkState>(tiles.program.sink_count) +
         Arena::bytes_for<char>(tiles.workspace_bytes) +
         Arena::bytes_for<Block>(tiles.program.operand_count) + Arena::bytes_for<char*>(outputs) +
         outputs * Arena::bytes_for<char>(output_bytes(tiles));
}

void TileInterpreter::repeat(std::uint32_t value, const void* item, std::size_t size, std::size_t place,
                             std::int64_t count) {
  tiles_.kernels.fill(at(place), item, size, static_cast<int>(std::min<std::int64_t>(count, chunk_lanes)));
  sources_[value] = {at(place), 0};
}

std::uint64_t TileInterpreter::bits_at(std::uint32_t value, int lane, std::size_t size) const {
  const Source& source = sources_[value];
  const char* item =
      source.data + lane / chunk_lanes * source.chunk_step + bytes_of(lane % chunk_lanes, size);
  std::uint64_t bits = 0;
  // With a constant size, each copy is one instruction.
  if (size == 8) std::memcpy(&bits, item, 8);
  if (size == 4) std::memcpy(&bits, item, 4);
  if (size == 2) std::memcpy(&bits, item, 2);
  if (size == 1) std::memcpy(&bits, item, 1);
  return bits;
}

bool TileInterpreter::evaluate(const Tile& tile, const Tile* upcoming) {
  if (tiles_.has_loop && should_stop()) throw plugin::Interrupted();
  if (is_compiled()) {
    run_compiled(tile);
    return true;
  }
  const bool prefetches = upcoming != nullptr && prefetcher_.plan(*upcoming);
  const int count = tile.count();
  constexpr unsigned jumps_between_checks = 256;
  unsigned jumps = 0;
  const Step* const first = tiles_.body.data();
  const Step* const end = first + tiles_.body.size();
  for (const Step* step = first; step != end; ++step) {
    if (step->compute != nullptr) {
      compute(*step, count, destination(*step, tile));
    } else if (step->instruction.opcode == TRINE_OP_load) {
      load(*step, tile);
    } else if (!run(*step, tile)) {
      return false;
    }
    if (step->jump && (step->compute == nullptr || std::memchr(at(step->place), 1, count) == nullptr)) {
      const Step* target = first + *step->jump;
      if (target < step && ++jumps % jumps_between_checks == 0 && should_stop()) throw plugin::Interrupted();
      step = target;
    }
    if (prefetches) prefetcher_.ask_for_share();
  }
  return true;
}

inline char* TileInterpreter::destination(const Step& step, const Tile& tile) {
  if (!step.sink || !sinks_[*step.sink].may_be_early || tile.block_count() > 1) return at(step.place);
  const std::uint32_t operand = program_.sinks[*step.sink].operand;
  const Block block = tile.block(0, operand);
  if (!block.is_dense()) return at(step.place);
  sinks_[*step.sink].is_stored = true;
  return element(operand, block, step.size);
}

void TileInterpreter::set_up_compiled() {
  blocks_ = arena_.take<Block>(program_.operand_count);
  outputs_ = arena_.take<char*>(tiles_.outputs.size());
  body_merges_ = compiled_->merges();
  for (std::size_t index = 0; index < tiles_.outputs.size(); ++index) {
    if (body_merges_) {
      outputs_[index] = at(tiles_.members[index].place);
      continue;
    }
    const Output& output = tiles_.outputs[index];
    outputs_[index] = output.dense_sink && !streams_ ? nullptr : arena_.take<char>(output_bytes(tiles_));
    if (outputs_[index] != nullptr) sources_[output.value] = dense(outputs_[index], size_of(output.value));
  }
}

void TileInterpreter::run_compiled(const Tile& tile) {
  if (outputs_ == nullptr) set_up_compiled();
  compiled_->run(tile, arguments_, points_, streams_scatters_, outputs_, blocks_);
  for (const Output& output : tiles_.outputs) {
    if (output.dense_sink) sinks_[*output.dense_sink].is_stored = !streams_;
  }
}

bool TileInterpreter::run(const Step& step, const Tile& tile) {
  switch (step.instruction.opcode) {
    case TRINE_OP_position:
      write_positions(at(step.place), step.instruction.b, tile);
      sources_[step.value] = dense(at(step.place), step.size);
      break;
    case TRINE_OP_gather: gather(step, tile); break;
    case TRINE_OP_scatter: scatter(step, tile); break;
    case TRINE_OP_check_index: check_index(step, tile.count()); break;
    case TRINE_OP_require: return require(step, tile.count());
    default: break;
  }
  return true;
}

/// Where a load or gather puts each component, if its own goes to `lanes`. One that is not wanted goes to
/// scratch.
inline Parts TileInterpreter::destinations(const Step& step, char* lanes) {
  sources_[step.value] = dense(lanes, step.size);
  if (step.takes_next) sources_[step.value + 1] = dense(at(step.next_place), step.size);
  char* other = at(step.takes_next ? step.next_place : tiles_.scratch[0]);
  return step.instruction.c == 0 ? Parts{lanes, other} : Parts{other, lanes};
}

inline void TileInterpreter::load(const Step& step, const Tile& tile) {
  const std::uint32_t operand = step.instruction.b;
  const Block block = tile.block(0, operand);
  if (tile.block_count() == 1 && program_.operands[operand].components == 1) {
    if (block.is_dense() && step.reads_in_place) {
      sources_[step.value] = dense(element(operand, block, step.size), step.size);
      sources_[step.value].ahead = bytes_ahead(points_);
      return;
    }
    if (block.is_one_element() && !step.sink)
      return repeat(step.value, element(operand, block, step.size), step.size, step.chunk_place,
                    tile.count());
  }
  const Parts parts = destinations(step, destination(step, tile));
  const Moves& moves = tiles_.moves[operand];
  moves.load(parts, arguments_.data[operand], block.joined());
  for (std::size_t index = 1; index < tile.block_count(); ++index)
    moves.load(parts, arguments_.data[operand], tile.block(index, operand).joined());
}

void TileInterpreter::write_positions(char* lanes, std::uint32_t operand, const Tile& tile) const {
  for (std::size_t index = 0; index < tile.block_count(); ++index) {
    tiles_.kernels.positions(reinterpret_cast<std::int64_t*>(lanes), tile.block(index, operand));
  }
}

void TileInterpreter::gather(const Step& step, const Tile& tile) {
  const std::uint32_t operand = step.instruction.b;
  const int count = tile.count();
  const char* data = static_cast<const char*>(arguments_.data[operand]);
  char* given = spelled_out(step.instruction.a, count, 1);
  if (step.mask != tiles_.everywhere) {
    given = at(tiles_.scratch[1]);
    tiles_.select_offsets(given, sources_[step.mask], sources_[step.instruction.a], sources_[tiles_.zero],
                          count, nullptr);
  }
  auto* offsets = reinterpret_cast<std::int64_t*>(given);
  if (const Block row = tile.block(0, operand);
      program_.operands[operand].fixed != 0 || (tile.is_one_row() && row.stride == 0)) {
    data += row.offset * static_cast<std::int64_t>(support::element_size(program_.operands[operand]));
  } else {
    char* sums = at(tiles_.scratch[2]);
    write_positions(sums, operand, tile);
    const Source positions = dense(sums, sizeof *offsets);
    tiles_.add_offsets(sums, positions, dense(given, sizeof *offsets), positions, count, nullptr);
    offsets = reinterpret_cast<std::int64_t*>(sums);
  }
  tiles_.moves[operand].gather(destinations(step, at(step.place)), data, offsets, count);
}

void TileInterpreter::check_index(const Step& step, int count) {
  const Source indices = sources_[step.instruction.a];
  const Source extents = sources_[step.instruction.b];
  char* out = at(step.place);
  sources_[step.value] = dense(out, step.size);
  if (tiles_.kernels.all_in_range(indices, extents, count)) {
    // Indices that are read straight from an array can stay there, but a slot may be reused.
    const bool in_slot =
        indices.chunk_step != 0 && indices.data >= workspace_ && indices.data < at(tiles_.workspace_bytes);
    if (!in_slot) sources_[step.value] = indices;
    if (in_slot && indices.data != out) std::memcpy(out, indices.data, bytes_of(count, step.size));
    return;
  }
  const bool is_signed = program_.instructions[step.instruction.a].type == TRINE_TYPE_i64;
  for (int lane = 0; lane < count; ++lane) {
    const std::uint64_t index = bits_at(step.instruction.a, lane, step.size);
    const std::uint64_t extent = bits_at(step.instruction.b, lane, step.size);
    std::uint64_t wrapped = is_signed && static_cast<std::int64_t>(index) < 0 ? index + extent : index;
    if (wrapped >= extent) {
      if (is_active(step, lane)) plugin::report(*arguments_.fault, step.instruction.c, index);
      wrapped = 0;
    }
    std::memcpy(out + bytes_of(lane, sizeof wrapped), &wrapped, sizeof wrapped);
  }
}

bool TileInterpreter::require(const Step& step, int count) const {
  const auto [opcode, type, a, b, c] = step.instruction;
  char* failed = at(tiles_.scratch[0]);
  tiles_.less_bytes(failed, sources_[a], sources_[step.mask], sources_[a], count, nullptr);
  const auto* first = static_cast<const char*>(std::memchr(failed, 1, count));
  if (first == nullptr) return true;
  const std::uint64_t bits = bits_at(b, static_cast<int>(first - failed), size_of(b));
  plugin::report(*arguments_.fault, c, plugin::extended(program_.instructions[b].type, bits));
  return false;
}

void TileInterpreter::store_pointwise(const Step& step, const Tile& tile) const {
  const std::uint32_t target = step.instruction.c;
  const std::uint32_t operand = TRINE_TARGET_OPERAND(target);
  const int components = program_.operands[operand].components;
  char* data = static_cast<char*>(arguments_.data[operand]) + TRINE_TARGET_COMPONENT(target) * step.size;
  char* lanes = spelled_out(step.instruction.b, tile.count(), 0);
  for (std::size_t index = 0; index < tile.block_count(); ++index) {
    const Block block = tile.block(index, operand).joined().in_components(components);
    if (step.mask == tiles_.everywhere) {
      step.pointwise_moves->store({lanes, nullptr}, data, block);
    } else {
      step.pointwise_moves->store_where(sources_[step.mask].data, lanes, data, block);
    }
  }
}

void TileInterpreter::scatter(const Step& step, const Tile& tile) {
  sources_[step.value] = dense(at(step.place), step.size);
  if (step.pointwise_moves) return store_pointwise(step, tile);
  const auto [opcode, type, a, b, c] = step.instruction;
  const trine_operand& operand = program_.operands[TRINE_TARGET_OPERAND(c)];
  const plugin::HostScatterLoop update =
      plugin::find_host_scatter_loop(TRINE_TARGET_UPDATE(c), type, arguments_.shares(operand));
  char* data =
      static_cast<char*>(arguments_.data[TRINE_TARGET_OPERAND(c)]) + TRINE_TARGET_COMPONENT(c) * step.size;
  const auto element_size = static_cast<std::int64_t>(support::element_size(operand));
  auto* offsets = reinterpret_cast<std::int64_t*>(at(tiles_.scratch[0]));
  const Source positions = dense(at(tiles_.scratch[0]), sizeof *offsets);
  write_positions(at(tiles_.scratch[0]), TRINE_TARGET_OPERAND(c), tile);
  tiles_.add_offsets(at(tiles_.scratch[0]), positions, sources_[a], positions, tile.count(), nullptr);
  // A region's mask is computed, and so has a byte for each lane.
  const char* active = step.mask == tiles_.everywhere ? nullptr : sources_[step.mask].data;
  update(
      {data, element_size, offsets, spelled_out(b, tile.count(), 1), active, at(step.place), tile.count()});
}

void TileInterpreter::store(const Tile& tile) {
  const int count = tile.count();
  for (std::uint32_t number = 0; number < program_.sink_count; ++number) {
    if (std::exchange(sinks_[number].is_stored, false)) continue;
    const trine_sink& sink = program_.sinks[number];
    const bool is_complex = program_.operands[sink.operand].components == 2;
    const Parts parts{spelled_out(sink.values[0], count, 0),
                      is_complex ? spelled_out(sink.values[1], count, 1) : nullptr};
    for (std::size_t index = 0; index < tile.block_count(); ++index) {
      if (streams_) {
        stream(sink, parts, tile, index);
      } else {
        tiles_.moves[sink.operand].store(parts, arguments_.data[sink.operand],
                                         tile.block(index, sink.operand).joined());
      }
    }
  }
}

/// Writes one block of the tile: past the cache, if its rows suit that.
void TileInterpreter::stream(const trine_sink& sink, Parts parts, const Tile& tile, std::size_t index) {
  const trine_operand& operand = program_.operands[sink.operand];
  const Moves& moves = tiles_.moves[sink.operand];
  char* data = static_cast<char*>(arguments_.data[sink.operand]);
  const auto size = static_cast<std::int64_t>(support::element_size(operand));
  const Block block = tile.block(index, sink.operand).joined();
  if (!block.suits_streaming(size)) return moves.store(parts, data, block);
  const char* elements = parts.first + block.lane * size;
  if (operand.components == 2) {
    moves.store(parts, at(tiles_.scratch[2]), {block.lane, 1, block.rows * block.length, 0, 0, 1});
    elements = at(tiles_.scratch[2]);
  }
  const bool returns = tile.returns_to_rows(sink.operand);
  const std::int64_t bytes = block.length * size;
  for (std::int64_t row = 0; row < block.rows; ++row, elements += bytes) {
    char* first = data + (block.offset + row * block.row_stride) * size;
    if (returns) {
      const std::int64_t row_of_all_sinks =
          (tile.first_row(index) + row) * program_.sink_count + (&sink - program_.sinks);
      streamer_.write(row_of_all_sinks, first, elements, bytes);
    } else {
      tiles_.kernels.stream(first, elements, bytes);
    }
  }
}

}  // namespace trine::openmp

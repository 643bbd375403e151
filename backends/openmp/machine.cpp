#include "backends/openmp/machine.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "backends/common/host_ops.hpp"
#include "backends/common/plugin_support.hpp"
#include "backends/openmp/compiled/emitter.hpp"
#include "backends/openmp/team.hpp"

namespace trine::openmp {
namespace {

char* aligned(char* address) { return address + -reinterpret_cast<std::uintptr_t>(address) % cache_line; }

std::int64_t points_of(const trine_program& program, const trine_arguments& arguments) {
  const support::DomainSize size = support::domain_size(program, arguments.extents);
  return size.kept * size.reduced;
}

/// Fewer points than this are likely to be in a core's own cache already.
constexpr std::int64_t least_prefetched_points = std::int64_t{1} << 18;

/// Past the next tile, and as far as the next band of a launch that goes by rows.
std::ptrdiff_t bytes_ahead(std::int64_t points) { return points >= least_prefetched_points ? 32 << 10 : 0; }

bool is_streamed(const trine_program& program, std::int64_t points) {
  if (program.accumulator_count > 0 || program.sink_count == 0) return false;
  const std::size_t size = support::element_size(program.operands[program.sinks[0].operand]);
  return points * static_cast<std::int64_t>(size) >= least_streamed_bytes;
}

constexpr std::array<std::uint64_t, chunk_lanes> zeros{};
constexpr auto ones = [] {
  std::array<char, chunk_lanes> lanes{};
  lanes.fill(1);
  return lanes;
}();

}  // namespace

Machine::Machine(const TileProgram& tiles, const ThreadArguments& arguments, CompiledBody* compiled,
                 std::pmr::memory_resource& room)
    : tiles_(tiles),
      program_(tiles.program),
      arguments_(arguments),
      compiled_(compiled),
      points_(points_of(program_, arguments)),
      bytes_ahead_(bytes_ahead(points_)),
      streams_(is_streamed(program_, points_)),
      storage_(std::make_unique_for_overwrite<char[]>(tiles.workspace_bytes + cache_line)),
      workspace_(aligned(storage_.get())),
      sources_(tiles.zero + 1, &room),
      prefetcher_(tiles, arguments.data, streams_),
      streamer_(tiles.kernels) {
  sources_[tiles.everywhere] = {ones.data(), 0};
  sources_[tiles.zero] = {reinterpret_cast<const char*>(zeros.data()), 0};
  for (const auto& [value, size, place] : tiles.uniforms) {
    const trine_instruction& instruction = program_.instructions[value];
    const std::uint64_t bits = instruction.opcode == TRINE_OP_scalar ? arguments.scalars[instruction.a]
                                                                     : support::constant_bits(instruction);
    tiles.kernels.fill(at(place), &bits, size, chunk_lanes);
    sources_[value] = {at(place), 0};
  }
  for (const std::vector<Step>* steps : {&tiles.body, &tiles.combine, &tiles.finish}) {
    for (const Step& step : *steps) sources_[step.value] = dense(at(step.place), step.size);
  }
  for (const std::uint32_t value : tiles.state_readers) {
    const Member& member = tiles.members[program_.instructions[value].a];
    sources_[value] = dense(at(member.place), member.size);
  }
}

std::uint64_t Machine::bits_at(std::uint32_t value, int lane, std::size_t size) const {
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

void Machine::evaluate(const Tile& tile, const Tile* upcoming) {
  if (tiles_.has_loop && should_stop()) throw plugin::Interrupted();
  if (compiled_ != nullptr && compiled_->is_ready_for(arguments_.extents)) return run_compiled(tile);
  const bool prefetches = upcoming != nullptr && prefetcher_.plan(*upcoming);
  const int count = tile.count();
  constexpr unsigned jumps_between_checks = 256;
  unsigned jumps = 0;
  for (std::size_t place = 0; place < tiles_.body.size(); ++place) {
    const Step& step = tiles_.body[place];
    if (tiles_.ends_in_sink && place + 1 == tiles_.body.size()) {
      compute_result(step, tile);
    } else if (step.compute != nullptr) {
      compute(step, count);
    } else if (!run(step, tile)) {
      return;
    }
    if (step.jump && (step.compute == nullptr || std::memchr(at(step.place), 1, count) == nullptr)) {
      if (*step.jump < place && ++jumps % jumps_between_checks == 0 && should_stop())
        throw plugin::Interrupted();
      place = *step.jump;
    }
    if (prefetches) prefetcher_.ask_for_share();
  }
}

void Machine::compute_result(const Step& step, const Tile& tile) {
  const std::uint32_t operand = program_.sinks[0].operand;
  const Block row = tile.block(0, operand);
  is_stored_ = !streams_ && tile.is_one_row() && row.stride == 1 && padding_after(tile.count()) == 0;
  char* in_sink =
      static_cast<char*>(arguments_.data[operand]) + row.offset * static_cast<std::int64_t>(step.size);
  compute(step, tile.count(), is_stored_ ? in_sink : at(step.place));
}

void Machine::run_compiled(const Tile& tile) {
  if (blocks_.empty()) {
    blocks_.resize(program_.operand_count);
    const std::size_t bytes = bytes_of(tiles_.lanes + most_overrun_lanes, sizeof(std::uint64_t));
    output_storage_ = std::make_unique_for_overwrite<char[]>(tiles_.outputs.size() * bytes + cache_line);
    char* next = aligned(output_storage_.get());
    for (const std::uint32_t value : tiles_.outputs) {
      sources_[value] = dense(outputs_.emplace_back(next), size_of(value));
      next += bytes;
    }
  }
  compiled_->run(tile, arguments_, outputs_.data(), blocks_.data());
  for (std::size_t output = 0; output < outputs_.size(); ++output)
    pad(outputs_[output], size_of(tiles_.outputs[output]), tile.count());
}

bool Machine::run(const Step& step, const Tile& tile) {
  switch (step.instruction.opcode) {
    case TRINE_OP_load: load(step, tile); break;
    case TRINE_OP_position: write_positions(at(step.place), step.instruction.b, tile); break;
    case TRINE_OP_gather: gather(step, tile); break;
    case TRINE_OP_scatter: scatter(step, tile); break;
    case TRINE_OP_check_index: check_index(step, tile.count()); break;
    case TRINE_OP_require: return require(step, tile.count());
    default: break;
  }
  return true;
}

/// Where a load or gather puts each component; one that is not wanted goes to scratch.
Parts Machine::destinations(const Step& step) {
  sources_[step.value] = dense(at(step.place), step.size);
  if (step.takes_next) sources_[step.value + 1] = dense(at(step.next_place), step.size);
  char* other = at(step.takes_next ? step.next_place : tiles_.scratch[0]);
  return step.instruction.c == 0 ? Parts{at(step.place), other} : Parts{other, at(step.place)};
}

// Left as they were, the lanes after the last could hold values on which arithmetic is very slow.
void Machine::pad(char* lanes, std::size_t size, int count) const {
  if (padding_after(count) == 0) return;
  tiles_.kernels.fill(lanes + bytes_of(count, size), lanes + bytes_of(count - 1, size), size,
                      padding_after(count));
}

void Machine::pad(const Parts& parts, const Step& step, int count) const {
  pad(parts.first, step.size, count);
  if (program_.operands[step.instruction.b].components == 2) pad(parts.second, step.size, count);
}

void Machine::load(const Step& step, const Tile& tile) {
  const std::uint32_t operand = step.instruction.b;
  const void* data = arguments_.data[operand];
  if (tile.is_one_row() && program_.operands[operand].components == 1) {
    const Block row = tile.block(0, operand);
    const char* first = static_cast<const char*>(data) + row.offset * static_cast<std::int64_t>(step.size);
    if (row.stride == 1 && padding_after(tile.count()) == 0) {
      sources_[step.value] = dense(first, step.size);
      sources_[step.value].ahead = bytes_ahead_;
      return;
    }
    if (row.stride == 0) {
      tiles_.kernels.fill(at(step.chunk_place), first, step.size, chunk_lanes);
      sources_[step.value] = {at(step.chunk_place), 0};
      return;
    }
  }
  const Parts parts = destinations(step);
  for (std::size_t block = 0; block < tile.block_count(); ++block)
    tiles_.moves[operand].load(parts, data, tile.block(block, operand));
  pad(parts, step, tile.count());
}

void Machine::write_positions(char* lanes, std::uint32_t operand, const Tile& tile) const {
  for (std::size_t index = 0; index < tile.block_count(); ++index) {
    tiles_.kernels.positions(reinterpret_cast<std::int64_t*>(lanes), tile.block(index, operand));
  }
  pad(lanes, sizeof(std::int64_t), tile.count());
}

void Machine::gather(const Step& step, const Tile& tile) {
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
  const Parts parts = destinations(step);
  tiles_.moves[operand].gather(parts, data, offsets, count);
  pad(parts, step, count);
}

void Machine::check_index(const Step& step, int count) {
  const Source indices = sources_[step.instruction.a];
  const Source extents = sources_[step.instruction.b];
  char* out = at(step.place);
  sources_[step.value] = dense(out, step.size);
  if (tiles_.kernels.all_in_range(indices, extents, count)) {
    // Indices that are read straight from an array can stay there, but a slot may be reused.
    const bool in_slot =
        indices.chunk_step != 0 && indices.data >= workspace_ && indices.data < at(tiles_.workspace_bytes);
    if (!in_slot) sources_[step.value] = indices;
    if (in_slot && indices.data != out)
      std::memcpy(out, indices.data, bytes_of(count + padding_after(count), step.size));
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
  pad(out, step.size, count);
}

char* Machine::spelled_out(std::uint32_t value, int count, std::size_t scratch) const {
  const Source& source = sources_[value];
  if (source.chunk_step != 0) return const_cast<char*>(source.data);
  char* lanes = at(tiles_.scratch[scratch]);
  tiles_.kernels.fill(lanes, source.data, size_of(value), count);
  return lanes;
}

bool Machine::require(const Step& step, int count) const {
  const auto [opcode, type, a, b, c] = step.instruction;
  char* failed = at(tiles_.scratch[0]);
  tiles_.less_bytes(failed, sources_[a], sources_[step.mask], sources_[a], count, nullptr);
  const auto* first = static_cast<const char*>(std::memchr(failed, 1, count));
  if (first == nullptr) return true;
  const std::uint64_t bits = bits_at(b, static_cast<int>(first - failed), size_of(b));
  plugin::report(*arguments_.fault, c, plugin::extended(program_.instructions[b].type, bits));
  return false;
}

void Machine::scatter(const Step& step, const Tile& tile) const {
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

void Machine::store(const Tile& tile) {
  if (std::exchange(is_stored_, false)) return;
  const int count = tile.count();
  for (const trine_sink& sink : support::sinks_of(program_)) {
    const trine_operand& operand = program_.operands[sink.operand];
    const Moves& moves = tiles_.moves[sink.operand];
    char* data = static_cast<char*>(arguments_.data[sink.operand]);
    Parts parts{spelled_out(sink.values[0], count, 0),
                operand.components == 2 ? spelled_out(sink.values[1], count, 1) : nullptr};
    const auto size = static_cast<std::int64_t>(support::element_size(operand));
    for (std::size_t index = 0; index < tile.block_count(); ++index) {
      const Block block = tile.block(index, sink.operand).joined();
      if (!streams_ || !block.suits_streaming(size)) {
        moves.store(parts, data, block);
        continue;
      }
      const char* elements = parts.first + block.lane * size;
      if (operand.components == 2) {
        moves.store(parts, at(tiles_.scratch[2]), {block.lane, 1, block.rows * block.length, 0, 0, 1});
        elements = at(tiles_.scratch[2]);
      }
      const bool returns = tile.returns_to_rows(sink.operand);
      const std::int64_t bytes = block.length * size;
      for (std::int64_t row = 0; row < block.rows; ++row, elements += bytes) {
        char* destination = data + (block.offset + row * block.row_stride) * size;
        if (returns) {
          const std::int64_t row_of_all_sinks =
              (tile.first_row(index) + row) * program_.sink_count + (&sink - program_.sinks);
          streamer_.write(row_of_all_sinks, destination, elements, bytes);
        } else {
          tiles_.kernels.stream(destination, elements, bytes);
        }
      }
    }
  }
}

}  // namespace trine::openmp

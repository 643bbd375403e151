#include "backends/openmp/machine.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "backends/common/host_scatter.hpp"
#include "support/program_info.hpp"

namespace trine::openmp {
namespace {

constexpr std::ptrdiff_t cache_line = 64;
// A core can have only so many requests in flight; the hardware's own prefetcher does the rest.
constexpr int most_prefetches = 64;

int padding_after(int count) { return -count & (chunk_lanes - 1); }
std::size_t bytes_of(int lanes, std::size_t size) { return static_cast<std::size_t>(lanes) * size; }

std::uint64_t bits_at(const Source& source, int lane, std::size_t size = sizeof(std::uint64_t)) {
  std::uint64_t bits = 0;
  std::memcpy(
      &bits, source.data + lane / chunk_lanes * source.chunk_step + bytes_of(lane % chunk_lanes, size), size);
  return bits;
}

void report(trine_fault& fault, std::uint32_t site, std::uint64_t value) {
  std::atomic_ref<std::uint64_t> claimed(fault.site);
  std::uint64_t none = 0;
  if (claimed == none && claimed.compare_exchange_strong(none, site + 1)) fault.value = value;
}

}  // namespace

Machine::Machine(const TileProgram& tiles, const trine_arguments& arguments)
    : tiles_(tiles),
      program_(tiles.program),
      arguments_(arguments),
      storage_(std::make_unique_for_overwrite<char[]>(tiles.workspace_bytes + cache_line)),
      workspace_(storage_.get() + -reinterpret_cast<std::uintptr_t>(storage_.get()) % cache_line),
      sources_(program_.instruction_count) {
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

void Machine::evaluate(const Tile& tile, const Tile* upcoming) {
  const int lines = upcoming != nullptr ? plan_prefetches(*upcoming) : 0;
  for (const Step& step : tiles_.body) {
    run(step, &tile, tile.count());
    if (lines > 0) prefetch(lines);
  }
}

// Between the steps of one tile the memory bus would be idle, so each step is followed by a share of the
// requests for the next tile. Returns that share.
int Machine::plan_prefetches(const Tile& upcoming) {
  prefetches_.clear();
  if (!upcoming.is_one_row()) return 0;
  std::int64_t bytes = 0;
  for (const Step& step : tiles_.body) {
    if (step.instruction.opcode != TRINE_OP_load) continue;
    const Block block = upcoming.block(0, step.instruction.b);
    if (block.stride != 1) continue;
    const auto size = static_cast<std::int64_t>(support::element_size(program_.operands[step.instruction.b]));
    const char* first = static_cast<const char*>(arguments_.data[step.instruction.b]) + block.offset * size;
    prefetches_.push_back({first, first + block.length * size});
    bytes += block.length * size;
  }
  if (bytes == 0) return 0;
  return std::min(static_cast<int>(support::divide_up(bytes, cache_line * std::ssize(tiles_.body))),
                  most_prefetches);
}

void Machine::prefetch(int lines) {
  while (lines > 0 && !prefetches_.empty()) {
    auto [next, end] = prefetches_.back();
    for (; lines > 0 && next < end; --lines, next += cache_line) __builtin_prefetch(next, 0, 2);
    prefetches_.back().next = next;
    if (next >= end) prefetches_.pop_back();
  }
}

inline void Machine::run(const Step& step, const Tile* tile, int count) {
  const trine_instruction& instruction = step.instruction;
  if (step.compute != nullptr) {
    step.compute(at(step.place), sources_[instruction.a], sources_[instruction.b], sources_[instruction.c],
                 count, step.function);
    return;
  }
  switch (instruction.opcode) {
    case TRINE_OP_load: return load(step, *tile);
    case TRINE_OP_gather: return gather(step, *tile);
    case TRINE_OP_check_index: return check_index(step, count);
    default: return write_positions(at(step.place), instruction.b, *tile);
  }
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
  auto* offsets = reinterpret_cast<std::int64_t*>(spelled_out(step.instruction.a, count, 1));
  if (const Block row = tile.block(0, operand); tile.is_one_row() && row.stride == 0) {
    data += row.offset * static_cast<std::int64_t>(support::element_size(program_.operands[operand]));
  } else {
    char* sums = at(tiles_.scratch[2]);
    write_positions(sums, operand, tile);
    const Source positions = dense(sums, sizeof *offsets);
    tiles_.add_offsets(sums, positions, sources_[step.instruction.a], positions, count, nullptr);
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
    const std::uint64_t index = bits_at(indices, lane);
    const std::uint64_t extent = bits_at(extents, lane);
    std::uint64_t wrapped = is_signed && static_cast<std::int64_t>(index) < 0 ? index + extent : index;
    if (wrapped >= extent) {
      report(*arguments_.fault, step.instruction.c, index);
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
  tiles_.kernels.fill(lanes, source.data, support::type_info[program_.instructions[value].type].size, count);
  return lanes;
}

void Machine::scatter(const trine_sink& sink, const Tile& tile) const {
  const trine_operand& operand = program_.operands[sink.operand];
  const plugin::HostScatter update = plugin::find_host_scatter(sink.kind, operand.type);
  const std::size_t size = support::type_info[operand.type].size;
  write_positions(at(tiles_.scratch[0]), sink.operand, tile);
  const Source positions = dense(at(tiles_.scratch[0]), sizeof(std::int64_t));
  for (int lane = 0; lane < tile.count(); ++lane) {
    const auto offset =
        static_cast<std::int64_t>(bits_at(positions, lane) + bits_at(sources_[sink.offset], lane));
    char* element = static_cast<char*>(arguments_.data[sink.operand]) +
                    offset * static_cast<std::int64_t>(support::element_size(operand));
    for (std::size_t part = 0; part < operand.components; ++part) {
      update(element + part * size, bits_at(sources_[sink.values[part]], lane, size));
    }
  }
}

void Machine::store(const Tile& tile, bool streaming) {
  const int count = tile.count();
  for (const trine_sink& sink : support::sinks_of(program_)) {
    if (sink.kind != TRINE_SINK_STORE) {
      scatter(sink, tile);
      continue;
    }
    const trine_operand& operand = program_.operands[sink.operand];
    const Moves& moves = tiles_.moves[sink.operand];
    char* data = static_cast<char*>(arguments_.data[sink.operand]);
    Parts parts{spelled_out(sink.values[0], count, 0),
                operand.components == 2 ? spelled_out(sink.values[1], count, 1) : nullptr};
    if (const Block row = tile.block(0, sink.operand); streaming && tile.is_one_row() && row.stride == 1) {
      if (operand.components == 2) {
        moves.store(parts, at(tiles_.scratch[2]), {0, 1, count, 0, 0, 1});
        parts.first = at(tiles_.scratch[2]);
      }
      const std::size_t size = support::element_size(operand);
      tiles_.kernels.stream(data + row.offset * static_cast<std::int64_t>(size), parts.first,
                            bytes_of(count, size));
      continue;
    }
    for (std::size_t block = 0; block < tile.block_count(); ++block)
      moves.store(parts, data, tile.block(block, sink.operand));
  }
}

void Machine::reset_state(int count) {
  state_lanes_ = count;
  for (std::size_t i = 0; i < tiles_.members.size(); ++i) {
    const Member& member = tiles_.members[i];
    tiles_.kernels.fill(at(member.place), &program_.accumulators[i].identity, member.size,
                        count + padding_after(count));
  }
}

void Machine::combine(const std::vector<Step>& steps, const Incoming& incoming, int count,
                      bool keeps_later_lanes) {
  for (const std::uint32_t value : tiles_.state_readers) {
    const trine_instruction& reader = program_.instructions[value];
    if (reader.opcode == TRINE_OP_incoming) sources_[value] = incoming[reader.a];
  }
  if (!tiles_.combines_in_place) {
    for (const Step& step : steps) run(step, nullptr, count);
    for (std::size_t i = 0; i < tiles_.members.size(); ++i) {
      const Member& member = tiles_.members[i];
      std::memmove(at(member.place), spelled_out(program_.accumulators[i].combined, count, i),
                   bytes_of(count, member.size));
    }
    return;
  }
  for (const Step& step : steps) {
    // A kernel writes whole chunks.
    std::array<char, chunk_lanes * sizeof(std::uint64_t)> later_lanes;
    const std::size_t kept_bytes = keeps_later_lanes ? bytes_of(padding_after(count), step.size) : 0;
    char* end = at(step.place) + bytes_of(count, step.size);
    if (kept_bytes != 0) std::memcpy(later_lanes.data(), end, kept_bytes);
    run(step, nullptr, count);
    if (kept_bytes != 0) std::memcpy(end, later_lanes.data(), kept_bytes);
  }
}

void Machine::accumulate(int count) {
  Incoming incoming;
  for (std::size_t i = 0; i < tiles_.members.size(); ++i) incoming[i] = sources_[tiles_.members[i].input];
  combine(tiles_.accumulate, incoming, count, count < state_lanes_);
}

void Machine::absorb(int count) {
  const int chunks = count / chunk_lanes;
  Incoming rest;
  for (std::size_t i = 0; i < tiles_.members.size(); ++i) {
    const Member& member = tiles_.members[i];
    const Source& values = sources_[member.input];
    member.absorb(at(member.place), values, chunks);
    rest[i] = {values.data + chunks * values.chunk_step, 0};
  }
  if (count % chunk_lanes != 0) combine(tiles_.accumulate, rest, count % chunk_lanes, true);
}

void Machine::fold_rows(int rows, int width) {
  for (; rows > 1; rows = (rows + 1) / 2) {
    const int count = rows / 2 * width;
    Incoming incoming{};
    for (std::size_t i = 0; i < tiles_.members.size(); ++i) {
      const Member& member = tiles_.members[i];
      incoming[i] = staged(at(member.place) + bytes_of(rows * width - count, member.size), i, count);
    }
    combine(tiles_.combine, incoming, count, rows % 2 != 0);
  }
}

Source Machine::staged(const char* lanes, std::size_t member, int count) const {
  const std::size_t size = tiles_.members[member].size;
  char* copy = at(tiles_.scratch[member]);
  std::memcpy(copy, lanes, bytes_of(count, size));
  pad(copy, size, count);
  return dense(copy, size);
}

void Machine::save_state(char* saved, int count) const {
  for (const Member& member : tiles_.members) {
    std::memcpy(saved, at(member.place), bytes_of(count, member.size));
    saved += bytes_of(count, sizeof(std::uint64_t));
  }
}

void Machine::merge_saved_state(const char* saved, int count) {
  Incoming incoming{};
  for (std::size_t i = 0; i < tiles_.members.size(); ++i) {
    incoming[i] = staged(saved + i * bytes_of(count, sizeof(std::uint64_t)), i, count);
  }
  combine(tiles_.combine, incoming, count, false);
}

void Machine::finish(const Tile& results) {
  for (const Step& step : tiles_.finish) run(step, nullptr, results.count());
  store(results, false);
}

}  // namespace trine::openmp

// The part of the interpreter that keeps and merges a reduction's state.
#include <cstring>

#include "backends/openmp/tile_interpreter.hpp"

namespace trine::openmp {

void TileInterpreter::reset_state(int count) {
  const trine_accumulator* accumulator = program_.accumulators;
  for (const Member& member : tiles_.members)
    tiles_.kernels.fill(at(member.place), &accumulator++->identity, member.size, count);
}

void TileInterpreter::combine(const std::vector<Step>& steps, const Incoming& incoming, int count) {
  for (const std::uint32_t value : tiles_.incoming_readers)
    sources_[value] = incoming[program_.instructions[value].a];
  for (const Step& step : steps) compute(step, count);
  if (tiles_.combines_in_place) return;
  for (std::size_t i = 0; i < program_.accumulator_count; ++i) {
    const Member& member = tiles_.members[i];
    std::memmove(at(member.place), spelled_out(program_.accumulators[i].combined, count, i),
                 bytes_of(count, member.size));
  }
}

void TileInterpreter::accumulate(int count) {
  if (body_merges_) return;
  Incoming incoming;
  for (std::size_t i = 0; i < program_.accumulator_count; ++i)
    incoming[i] = sources_[tiles_.members[i].input];
  combine(tiles_.accumulate, incoming, count);
}

void TileInterpreter::absorb(int count) {
  const int chunks = count / chunk_lanes;
  Incoming rest;
  for (std::size_t i = 0; i < program_.accumulator_count; ++i) {
    const Member& member = tiles_.members[i];
    const Source& values = sources_[member.input];
    if (chunks > 0) member.absorb(at(member.place), values, chunks);
    rest[i] = {values.data + chunks * values.chunk_step, 0};
  }
  if (count % chunk_lanes != 0) combine(tiles_.accumulate, rest, count % chunk_lanes);
}

void TileInterpreter::fold_rows(int rows, int width) {
  if (rows <= chunk_lanes && width == 1 && tiles_.members[0].fold != nullptr) {
    for (const Member& member : tiles_.members) member.fold(at(member.place), rows);
    return;
  }
  for (; rows > 1; rows = (rows + 1) / 2) {
    const int count = rows / 2 * width;
    Incoming upper_half;
    for (std::size_t i = 0; i < program_.accumulator_count; ++i) {
      const Member& member = tiles_.members[i];
      upper_half[i] = dense(at(member.place) + bytes_of(rows * width - count, member.size), member.size);
    }
    combine(tiles_.combine, upper_half, count);
  }
}

void TileInterpreter::save_state(char* saved, int count) const {
  for (const Member& member : tiles_.members) {
    std::memcpy(saved, at(member.place), bytes_of(count, member.size));
    saved += bytes_of(count, sizeof(std::uint64_t));
  }
}

void TileInterpreter::merge_saved_state(const char* saved, int count) {
  Incoming incoming;
  for (std::size_t i = 0; i < program_.accumulator_count; ++i)
    incoming[i] = dense(saved + i * bytes_of(count, sizeof(std::uint64_t)), tiles_.members[i].size);
  combine(tiles_.combine, incoming, count);
}

void TileInterpreter::finish(const Tile& results) {
  for (const Step& step : tiles_.finish) compute(step, results.count());
  store(results);
}

}  // namespace trine::openmp

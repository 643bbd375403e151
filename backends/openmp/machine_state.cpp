// The part of the Machine that keeps and merges a reduction's state.
#include <cstring>

#include "backends/openmp/machine.hpp"

namespace trine::openmp {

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
    for (const Step& step : steps) compute(step, count);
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
    compute(step, count);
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
  if (rows == chunk_lanes && width == 1 && tiles_.members[0].fold != nullptr) {
    for (const Member& member : tiles_.members) member.fold(at(member.place));
    return;
  }
  // What one round leaves in the scratch buffers pads the next.
  for (bool pads = true; rows > 1; rows = (rows + 1) / 2, pads = false) {
    const int count = rows / 2 * width;
    Incoming incoming{};
    for (std::size_t i = 0; i < tiles_.members.size(); ++i) {
      const Member& member = tiles_.members[i];
      incoming[i] = staged(at(member.place) + bytes_of(rows * width - count, member.size), i, count, pads);
    }
    combine(tiles_.combine, incoming, count, rows % 2 != 0);
  }
}

Source Machine::staged(const char* lanes, std::size_t member, int count, bool pads) const {
  const std::size_t size = tiles_.members[member].size;
  char* copy = at(tiles_.scratch[member]);
  std::memcpy(copy, lanes, bytes_of(count, size));
  if (pads) pad(copy, size, count);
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
    incoming[i] = staged(saved + i * bytes_of(count, sizeof(std::uint64_t)), i, count, true);
  }
  combine(tiles_.combine, incoming, count, false);
}

void Machine::finish(const Tile& results) {
  for (const Step& step : tiles_.finish) compute(step, results.count());
  store(results);
}

}  // namespace trine::openmp

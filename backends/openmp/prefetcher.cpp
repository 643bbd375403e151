#include "backends/openmp/prefetcher.hpp"

#include <algorithm>

#include "support/program_info.hpp"

namespace trine::openmp {
namespace {

using std::int64_t;

// A core can have only so many requests in flight. Along one row, the hardware's own prefetcher does the
// rest.
constexpr int64_t most_lines_along_a_row = 64;
// Asking row by row costs more than it saves for a tile in many pieces, and for runs of a few bytes.
constexpr std::size_t most_blocks = 4;
constexpr int64_t least_run_bytes = cache_line / 2;

void ask_for(const char* address) { __builtin_prefetch(address, 0, 2); }

}  // namespace

int64_t Prefetcher::size_of(std::uint32_t operand) const {
  return static_cast<int64_t>(support::element_size(tiles_.program.operands[operand]));
}

const char* Prefetcher::start_of(std::uint32_t operand, const Block& block) const {
  return static_cast<const char*>(data_[operand]) + block.offset * size_of(operand);
}

bool Prefetcher::plan(const Tile& upcoming) {
  // The requests are spread over the steps, and a fill with a constant has none.
  if (tiles_.body.empty()) return false;
  if (!upcoming.is_one_row() && upcoming.block_count() > most_blocks) return false;
  patches_.clear();
  for (std::size_t index = 0; index < upcoming.block_count(); ++index) {
    for (const trine_sink& sink : support::sinks_of(tiles_.program)) {
      if (streams_ && !upcoming.returns_to_rows(sink.operand))
        add_ragged_ends(sink.operand, upcoming.block(index, sink.operand).joined());
    }
    for (const Step& step : tiles_.body) {
      if (step.instruction.opcode != TRINE_OP_load) continue;
      const Block block = upcoming.block(index, step.instruction.b);
      // Asking twice only takes the places of other requests.
      if (step.reader_prefetches && upcoming.is_one_row() && block.stride == 1 &&
          tiles_.program.operands[step.instruction.b].components == 1)
        continue;
      add_source(step.instruction.b, block);
    }
  }
  if (patches_.empty()) return false;
  int64_t lines = 0;
  for (const Patch& patch : patches_) lines += patch.runs * support::divide_up(patch.bytes, cache_line);
  share_ = support::divide_up(lines, std::ssize(tiles_.body));
  if (std::ranges::all_of(patches_, [](const Patch& patch) { return patch.runs == 1; }))
    share_ = std::min(share_, most_lines_along_a_row);
  return true;
}

void Prefetcher::add_source(std::uint32_t operand, const Block& block) {
  const int64_t size = size_of(operand);
  const bool along_rows = block.stride == 1;
  if (!along_rows && block.row_stride != 1) return;
  Patch patch{start_of(operand, block), block.length * size, block.row_stride * size, block.rows};
  if (!along_rows) patch = {patch.first, block.rows * size, block.stride * size, block.length};
  if (patch.step == patch.bytes) patch = {patch.first, patch.bytes * patch.runs, 0, 1};
  if (patch.step == 0) patch.runs = 1;
  if (patch.bytes >= least_run_bytes) patches_.push_back(patch);
}

// A line that a row covers only in part goes through the cache, so it must be read before it is written.
void Prefetcher::add_ragged_ends(std::uint32_t operand, const Block& block) {
  const int64_t size = size_of(operand);
  if (block.rows == 1 || !block.suits_streaming(size)) return;
  const char* first = start_of(operand, block);
  const int64_t bytes = block.length * size;
  const int64_t step = block.row_stride * size;
  if ((reinterpret_cast<std::intptr_t>(first) | bytes | step) % cache_line == 0) return;
  patches_.push_back({first, 1, step, block.rows});
  patches_.push_back({first + bytes - 1, 1, step, block.rows});
}

void Prefetcher::ask_for_share() {
  for (int64_t lines = share_; lines > 0 && !patches_.empty();) {
    auto [first, bytes, step, runs] = patches_.back();
    for (; lines > 0 && runs > 1; --runs, first += step) {
      for (int64_t at = 0; at < bytes; at += cache_line, --lines) ask_for(first + at);
      ask_for(first + bytes - 1);
    }
    // The last run may be long, so it can be left part of the way along.
    for (; lines > 0 && bytes > 0; --lines, first += cache_line, bytes -= cache_line) ask_for(first);
    patches_.back() = {first, bytes, step, runs};
    if (bytes <= 0) patches_.pop_back();
  }
}

}  // namespace trine::openmp

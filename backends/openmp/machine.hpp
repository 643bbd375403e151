#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <vector>

#include "backends/openmp/compiled/body.hpp"
#include "backends/openmp/prefetcher.hpp"
#include "backends/openmp/streamer.hpp"
#include "backends/openmp/tile.hpp"
#include "backends/openmp/tile_program.hpp"
#include "support/program_info.hpp"

namespace trine::openmp {

/// One thread's interpreter for one launch. Each step runs over a whole tile before the next begins.
class Machine {
 public:
  /// While `compiled` is null or not ready, the body is interpreted.
  Machine(const TileProgram& tiles, const ThreadArguments& arguments, CompiledBody* compiled,
          std::pmr::memory_resource& room);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  /// Lets other threads see what has been written past the cache.
  ~Machine() {
    if (streams_) streamer_.finish();
    if (streams_ || !blocks_.empty()) tiles_.kernels.fence();
  }

  /// Runs the body. Memory is asked ahead for the tile `upcoming`, if there is one.
  void evaluate(const Tile& tile, const Tile* upcoming);
  /// Writes the sinks, unless the body has.
  void store(const Tile& tile);

  // In machine_state.cpp. A reduction's state has one entry for each lane.
  void reset_state(int count);
  /// Merges the results of the body into the first `count` lanes.
  void accumulate(int count);
  /// Merges them into the first chunk, each into the lane with its own place in a chunk.
  void absorb(int count);
  /// Takes the state as `rows` rows of `width` lanes, and merges them into the first row in a fixed tree.
  void fold_rows(int rows, int width);
  /// A saved state has 8 bytes for each lane of each member.
  void save_state(char* saved, int count) const;
  void merge_saved_state(const char* saved, int count);
  /// Runs the finish section.
  void finish(const Tile& results);

 private:
  using Incoming = std::array<Source, TRINE_MAX_ACCUMULATORS>;

  char* at(std::size_t place) const { return workspace_ + place; }
  static Source dense(const char* data, std::size_t size) {
    return {data, static_cast<std::ptrdiff_t>(size) * chunk_lanes};
  }

  static int padding_after(int count) { return -count & (chunk_lanes - 1); }
  static std::size_t bytes_of(int lanes, std::size_t size) { return static_cast<std::size_t>(lanes) * size; }
  std::size_t size_of(std::uint32_t value) const {
    return support::type_info[program_.instructions[value].type].size;
  }
  std::uint64_t bits_at(std::uint32_t value, int lane, std::size_t size) const;
  bool is_active(const Step& step, int lane) const { return bits_at(step.mask, lane, 1) != 0; }

  void compute(const Step& step, int count, char* out) const {
    const trine_instruction& inputs = step.instruction;
    step.compute(out, sources_[inputs.a], sources_[inputs.b], sources_[inputs.c], count, step.function);
  }
  void compute(const Step& step, int count) const { compute(step, count, at(step.place)); }
  /// Computes the last step straight into the sink, if the tile is whole chunks of it.
  void compute_result(const Step& step, const Tile& tile);
  void run_compiled(const Tile& tile);
  /// For a step without a kernel. Returns false if the tile must stop.
  bool run(const Step& step, const Tile& tile);
  void load(const Step& step, const Tile& tile);
  void gather(const Step& step, const Tile& tile);
  void scatter(const Step& step, const Tile& tile) const;
  bool require(const Step& step, int count) const;
  void check_index(const Step& step, int count);
  void write_positions(char* lanes, std::uint32_t operand, const Tile& tile) const;
  Parts destinations(const Step& step);
  void pad(char* lanes, std::size_t size, int count) const;
  void pad(const Parts& parts, const Step& step, int count) const;
  /// The value's lanes side by side, spelled out in scratch buffer `scratch` if one chunk stands for them
  /// all.
  char* spelled_out(std::uint32_t value, int count, std::size_t scratch) const;
  /// A copy of lanes of one member, in that member's scratch buffer.
  Source staged(const char* lanes, std::size_t member, int count, bool pads) const;
  void combine(const std::vector<Step>& steps, const Incoming& incoming, int count, bool keeps_later_lanes);

  const TileProgram& tiles_;
  const trine_program& program_;
  const ThreadArguments& arguments_;
  CompiledBody* compiled_;
  const std::int64_t points_;  ///< Of the whole launch.
  const std::ptrdiff_t bytes_ahead_;
  const bool streams_;  ///< Contiguous sinks go past the cache.
  bool is_stored_ = false;
  std::unique_ptr<char[]> storage_;
  char* workspace_;
  std::pmr::vector<Source> sources_;
  Prefetcher prefetcher_;
  Streamer streamer_;
  int state_lanes_ = 0;
  // Made when the compiled body is first used.
  std::unique_ptr<char[]> output_storage_;
  std::vector<char*> outputs_;
  std::vector<Block> blocks_;
};

}  // namespace trine::openmp

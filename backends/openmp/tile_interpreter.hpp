#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "backends/openmp/arena.hpp"
#include "backends/openmp/launch.hpp"
#include "backends/openmp/prefetcher.hpp"
#include "backends/openmp/streamer.hpp"
#include "backends/openmp/tile.hpp"
#include "support/program_info.hpp"

namespace trine::openmp {

/// One thread's interpreter for one launch. Each step runs over a whole tile before the next begins.
///
/// It serves launches of a single point too, so its set-up only carves up an arena and fills the uniform
/// values. Any other value's source is set by its step.
class TileInterpreter {
 public:
  /// The compiled body takes over when it is ready, but only if tiles run `along_innermost` axis.
  TileInterpreter(const Launch& launch, const ThreadArguments& arguments, bool along_innermost, Arena& arena);
  TileInterpreter(const TileInterpreter&) = delete;
  TileInterpreter& operator=(const TileInterpreter&) = delete;
  /// Lets other threads see what has been written past the cache.
  ~TileInterpreter() {
    if (streams_) streamer_.finish();
    if (streams_ || streams_scatters_) tiles_.kernels.fence();
  }
  static std::size_t arena_bytes(const TileProgram& tiles);

  /// Once it is true, it stays so.
  bool is_compiled() const { return compiled_ != nullptr && compiled_->is_ready_for(arguments_.extents); }
  /// Whether that body would leave nothing in a buffer, so that a tile may have `most_tile_lanes`.
  bool compiled_body_stores_all() const {
    return tiles_.outputs.empty() || (tiles_.sinks_are_dense && !streams_);
  }
  /// The points that a tile may have for `absorb`.
  int absorbed_lanes() const { return is_compiled() ? compiled_lanes(tiles_) : tiles_.lanes; }

  /// Runs the body, and returns false if a check stopped it. Memory is asked ahead for the tile `upcoming`,
  /// if there is one.
  bool evaluate(const Tile& tile, const Tile* upcoming);
  /// Writes the sinks that the body has not.
  void store(const Tile& tile);

  // In reduction_state.cpp. A reduction's state has one entry for each lane.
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
  /// For code that fills the state by itself. The scratch buffers lie next to each other.
  char* first_member() const { return at(tiles_.members[0].place); }
  char* scratch(std::size_t number) const { return at(tiles_.scratch[number]); }
  /// Runs the finish section.
  void finish(const Tile& results);

 private:
  using Incoming = std::array<Source, TRINE_MAX_ACCUMULATORS>;
  struct SinkState {
    bool may_be_early;  ///< The step that computes its value may write it.
    bool is_stored;     ///< For the tile in hand.
  };

  char* at(std::size_t place) const { return workspace_ + place; }
  static Source dense(const char* data, std::size_t size) {
    return {data, static_cast<std::ptrdiff_t>(size) * chunk_lanes};
  }

  static std::size_t bytes_of(int lanes, std::size_t size) { return static_cast<std::size_t>(lanes) * size; }
  /// Over several axes, finding each operand's place would be much of a short tile's time.
  static int compiled_lanes(const TileProgram& tiles) {
    const bool has_rows = tiles.program.reduced_rank > 1 && tiles.members[0].absorb != nullptr;
    return has_rows ? std::max(tiles.lanes, 4 * standard_lanes) : tiles.lanes;
  }
  static std::size_t output_bytes(const TileProgram& tiles) {
    return bytes_of(compiled_lanes(tiles), sizeof(std::uint64_t));
  }
  std::size_t size_of(std::uint32_t value) const {
    return support::type_info[program_.instructions[value].type].size;
  }
  char* element(std::uint32_t operand, const Block& block, std::size_t size) const {
    return static_cast<char*>(arguments_.data[operand]) + block.offset * static_cast<std::int64_t>(size);
  }
  std::uint64_t bits_at(std::uint32_t value, int lane, std::size_t size) const;
  bool is_active(const Step& step, int lane) const { return bits_at(step.mask, lane, 1) != 0; }

  void compute(const Step& step, int count, char* out) {
    const trine_instruction& inputs = step.instruction;
    step.compute(out, sources_[inputs.a], sources_[inputs.b], sources_[inputs.c], count, step.function);
    sources_[step.value] = dense(out, step.size);
  }
  void compute(const Step& step, int count) { compute(step, count, at(step.place)); }
  /// Makes one element stand for every lane of a value.
  void repeat(std::uint32_t value, const void* item, std::size_t size, std::size_t place, std::int64_t count);
  /// Where a step should put its lanes: in its sink, if it may and the tile is one run of that.
  char* destination(const Step& step, const Tile& tile);
  void set_up_compiled();
  void run_compiled(const Tile& tile);
  /// For a step without a kernel. Returns false if the tile must stop.
  bool run(const Step& step, const Tile& tile);
  void load(const Step& step, const Tile& tile);
  void gather(const Step& step, const Tile& tile);
  void scatter(const Step& step, const Tile& tile);
  void store_pointwise(const Step& step, const Tile& tile) const;
  bool require(const Step& step, int count) const;
  void check_index(const Step& step, int count);
  void write_positions(char* lanes, std::uint32_t operand, const Tile& tile) const;
  Parts destinations(const Step& step, char* lanes);
  /// The value's lanes side by side, spelled out in scratch buffer `scratch` if one chunk stands for them
  /// all.
  char* spelled_out(std::uint32_t value, int count, std::size_t scratch) const {
    const Source& source = sources_[value];
    if (source.chunk_step != 0 || count <= chunk_lanes) return const_cast<char*>(source.data);
    tiles_.kernels.fill(at(tiles_.scratch[scratch]), source.data, size_of(value), count);
    return at(tiles_.scratch[scratch]);
  }
  void stream(const trine_sink& sink, Parts parts, const Tile& tile, std::size_t index);
  void combine(const std::vector<Step>& steps, const Incoming& incoming, int count);

  const TileProgram& tiles_;
  const trine_program& program_;
  const ThreadArguments& arguments_;
  CompiledBody* const compiled_;
  Arena& arena_;
  const std::int64_t points_;  ///< Of the whole launch.
  const bool streams_scatters_;
  const bool streams_;     ///< Contiguous sinks go past the cache.
  Source* const sources_;  ///< For each value.
  SinkState* const sinks_;
  char* const workspace_;
  Prefetcher prefetcher_;
  Streamer streamer_;
  // These two are taken when the compiled body is first used.
  char** outputs_ = nullptr;
  Block* blocks_ = nullptr;
  bool body_merges_ = false;  ///< The compiled body has taken over, and updates the state itself.
};

}  // namespace trine::openmp

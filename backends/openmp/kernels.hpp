// The vector loops behind the tile interpreter. kernels.cpp is compiled once for each instruction set.
#pragma once

#include <cstddef>
#include <cstdint>

namespace trine::openmp {

/// Loops are unrolled over a chunk, and one chunk of a repeated value stands for them all.
constexpr int chunk_lanes = 64;
constexpr int most_tile_lanes = 4096;
constexpr std::ptrdiff_t cache_line = 64;
/// A smaller result is better left in the cache for whatever reads it next.
constexpr std::int64_t least_streamed_bytes = std::int64_t{16} << 20;

/// The lanes of one value. With a step of 0, the same chunk serves throughout.
struct Source {
  const char* data;
  std::ptrdiff_t chunk_step;
  std::ptrdiff_t ahead = 0;  ///< In bytes: how far on a loop that is slower than memory should prefetch.
};

/// Touches exactly `count` lanes, so it can work on arrays in place. `out` may be the data of an input of the
/// same size.
/// `function` is the vector math routine, for the kernels that call one.
using Compute = void (*)(char* out, const Source& a, const Source& b, const Source& c, int count,
                         void* function);

/// Merges whole chunks of `values`, one after another, into the one chunk of `state`.
using Absorb = void (*)(char* state, const Source& values, int chunks);

/// Merges the upper half of up to a chunk of lanes into the lower, and so on until one lane is left. The
/// middle one of an odd number waits for the next round.
using FoldChunk = void (*)(char* state, int count);

/// Rows of elements in memory, which are consecutive lanes of a tile. Strides are in elements.
struct Block {
  int lane;
  int rows;
  int length;
  std::int64_t offset;
  std::int64_t row_stride;
  std::int64_t stride;

  /// The same points as one row, if each row goes on where the last one ends.
  Block joined() const {
    const bool joins = row_stride == length * stride;
    return {lane, joins ? 1 : rows, joins ? rows * length : length, offset, joins ? 0 : row_stride, stride};
  }
  bool is_dense() const { return (stride == 1 || length == 1) && (rows == 1 || row_stride == length); }
  bool is_one_element() const { return stride == 0 && (rows == 1 || row_stride == 0); }
  /// The first component of each element, with strides that count components.
  Block in_components(int components) const {
    return {lane, rows, length, offset * components, row_stride * components, stride * components};
  }
  /// Only whole cache lines can be written past the cache, and a short row of such elements has too few.
  bool suits_streaming(std::int64_t size) const { return stride == 1 && length * size >= 4 * cache_line; }
};

/// The lanes of an element's components. The second is unused for a real element.
struct Parts {
  char* first;
  char* second;
};

/// Moves for one kind of element. They touch exactly the lanes that they are given.
struct Moves {
  void (*load)(Parts lanes, const void* data, const Block& block);
  void (*store)(Parts lanes, void* data, const Block& block);
  void (*gather)(Parts lanes, const void* data, const std::int64_t* offsets, int count);
  /// Only for real elements. Those whose byte of `mask` is 0 and not 1 are neither read nor written.
  void (*store_where)(const char* mask, const char* lanes, void* data, const Block& block);
};

/// Some reduced points of a sum of products. Term `i` goes to row `i % state_rows` of the state.
struct Terms {
  const void* data[2];             ///< Of each factor.
  const std::int64_t* offsets[2];  ///< For each factor and term.
  int count;
  int state_rows;
  int width;  ///< Of a row of the state.
};

/// These add products of two arrays' elements to a state of doubles.
struct ProductKernels {
  /// For dense factors. Each product goes to the lane with its own place in a chunk.
  void (*along)(char* state, const void* a, const void* b, std::int64_t count);
  /// For the results of one block, along whose rows `a` has a stride of 1, and `b` one of 0 or 1.
  void (*across)(char* state, const Terms& terms, const Block& a, const Block& b);
};

struct Kernels {
  /// `type` is that of the inputs.
  Compute (*arithmetic)(unsigned opcode, unsigned type);
  Compute (*cast)(unsigned to, unsigned from);
  Compute (*select)(unsigned type);
  Compute (*fma)(unsigned type);
  /// a + cast(b), in one pass, for the casts that sums make.
  Compute (*add_cast)(unsigned to, unsigned from);
  /// For the opcodes of simple reductions, and for the casts that `add_cast` has.
  Absorb (*absorb)(unsigned opcode, unsigned to, unsigned from);
  FoldChunk (*fold)(unsigned opcode, unsigned type);
  /// For f32 and f64.
  ProductKernels (*products)(unsigned type);
  /// Applies this routine, which `improved` has given.
  Compute (*call)(unsigned type, unsigned arity, void* function);
  /// Such a routine itself, or one of the same signature that is quicker for some arguments.
  void* (*improved)(unsigned opcode, unsigned type, void* function);
  Moves (*moves)(unsigned type, unsigned components);
  /// Writes the offset of each of the block's elements to its lane.
  void (*positions)(std::int64_t* lanes, const Block& block);
  /// Sets `count` lanes to the element of `size` bytes at `value`.
  void (*fill)(char* lanes, const void* value, std::size_t size, int count);
  /// Whether every 64-bit index lies from 0 to below its extent.
  bool (*all_in_range)(const Source& indices, const Source& extents, int count);
  /// Copies past the cache. Other threads see the bytes only after `fence`.
  void (*stream)(char* destination, const char* source, std::size_t bytes);
  void (*fence)();
};

// Each level exports this one name, so the linker has nothing that it could merge between them.
extern const Kernels kernels_baseline;
extern const Kernels kernels_v3;
extern const Kernels kernels_v4;

}  // namespace trine::openmp

// What the host hands to a kernel of either tier. Like all of this directory, it uses no standard header.
#pragma once

namespace trine::cuda {

using u64 = unsigned long long;

template <class Record>
constexpr unsigned words_of = sizeof(Record) / sizeof(u64);

constexpr int warp_threads = 32;
constexpr int block_threads = 256;
constexpr int most_accumulators = 4;
/// The points that a thread takes at once in the interpreter, and wherever the order of a reduction matters.
constexpr int standard_width = 4;
/// What each thread takes of a row that one block can cover. With fewer, merging the states costs more than
/// the reading.
constexpr int steps_in_a_row = 8;

/// The largest grid that may start before the previous kernel has ended. Waiting costs each of its blocks.
constexpr unsigned most_early_blocks = 4096;

enum class Schedule : int {
  map,   ///< No reduction.
  grid,  ///< A user's kernel, once compiled: a thread's own coordinates are its point's, so it never divides.
  rows,  ///< Threads run along the reduced axes. A full reduction is one row, split among the whole grid.
  columns,  ///< Threads run along the kept axes, and step through the reduced ones.
};

/// How the points that a thread takes at once lie in an operand.
enum class Access : int {
  strided,
  repeated,
  packed,  ///< Contiguous, and aligned for the widest loads.
};

/// How the domain is dealt out. A tile is the results of one block; a team shares one run of results.
struct Geometry {
  long long kept;
  long long reduced;
  long long tiles;
  int team;           ///< Threads; a power of two.
  int splits;         ///< Blocks that share each tile's reduced points.
  u64* partials;      ///< The states that the splits hand to the last of them to finish.
  unsigned* tickets;  ///< For each tile, the splits that have finished. Zero between launches.
  u64* fault;
  long long first_y;  ///< Where a grid starts, since one launch may not reach far enough.
  long long first_z;
};

/// How the rows of several stages are dealt out. A block takes one band at a time through them all.
struct Bands {
  long long count;
  long long row_length;
  int height;  ///< In rows: a whole number of each stage's tiles.
};

/// The words are: the extents; for each operand its address and strides; the scalars.
template <int word_count>
struct Arguments {
  Geometry geometry;
  u64 words[word_count];
};

}  // namespace trine::cuda

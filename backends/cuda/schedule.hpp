// Decides how a program's points are dealt out to threads.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include <trine/program.h>

#include "backends/cuda/device/launch.hpp"

namespace trine::cuda {

/// A launch that splits its tiles has at most this many blocks, and this many partial states.
constexpr std::int64_t most_split_blocks = 8192;
constexpr std::int64_t most_partials = 131072;

Schedule schedule_of(const trine_program& program);

/// That of the compiled kernel, which may also be a grid.
Schedule compiled_schedule(const trine_program& program);

/// A grid's blocks, from x to z.
std::array<unsigned, 3> grid_block(const trine_program& program, const std::int64_t* extents);

/// Whether each block of the compiled kernel keeps a copy of this table, if they all fit in shared memory.
bool can_tally(const trine_program& program, const trine_operand& operand);
/// The size of those copies, with 8 bytes for each cell; 0 if they do not fit.
std::size_t tally_bytes(const trine_program& program, const std::uint64_t* scalars);

/// The points that each thread of the compiled kernel takes at once.
int compiled_width(const trine_program& program);
/// The points that each thread takes at once in one of several stages. Only for a map is it another number.
int stage_width(const trine_program& program);

/// How far apart the points of each thread of the compiled kernel lie: 1, or a warp's threads.
int compiled_spacing(const trine_program& program);

/// Whether a group of this width may cross from one row into the next.
inline bool is_ragged(const trine_program& program, int width) { return program.row_multiple % width != 0; }

/// How such a group lies in the operand.
Access access_of(const trine_program& program, const trine_operand& operand, int width);

/// Fills all but the pointers. It depends on nothing about the device, so neither do a reduction's bits.
Geometry plan_geometry(const trine_program& program, const std::int64_t* extents, int width);

std::size_t word_count(const trine_program& program);
/// Lays out the words of a kernel's Arguments.
void pack_words(const trine_program& program, const trine_arguments& arguments, u64* words);

}  // namespace trine::cuda

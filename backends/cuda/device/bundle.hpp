// A bundle: one launch of a generated kernel that runs many commands of a script.
//
// The commands lie in device memory, in pages of 8-byte words. Each word is a constant plus one entry of the
// launch's table, so a run with other addresses or scalars changes nothing but that table. A block copies a
// page to its shared memory, and adds the entries as it does.
//
// A page is either the Arguments of one command, or a list of steps:
//
//   the number of steps
//   for each step: an Assignment for each warp
//   for each command: a TaskHeader, and the words of its Arguments
//
// The commands of a step run side by side, each in warps of its own, and a barrier follows each step. Blocks
// that differ only in y have the same page, and share out its commands' points.
#pragma once

#include "backends/cuda/device/launch.hpp"

namespace trine::cuda {

constexpr unsigned most_page_words = 1536;
constexpr int most_step_warps = 16;

/// The table begins with a zero and the queue's scratch memory. The script's parameters follow.
constexpr unsigned partials_entry = 1;
constexpr unsigned tickets_entry = 2;
constexpr unsigned first_parameter_entry = 3;
constexpr unsigned table_entries = 61;

/// The kernel's one parameter.
struct Bundle {
  const u64* constants;
  const unsigned char* entries;  ///< For each constant, its place in the table.
  unsigned page_words;
  unsigned pages_of_a_block;  ///< Above 1 only if there is one block.
  u64 table[table_entries];
};

constexpr unsigned char no_machine = 255;

struct alignas(4) Assignment {
  unsigned short task;    ///< The word of the page at which the TaskHeader lies.
  unsigned char machine;  ///< The program's number in the kernel, or `no_machine` for an idle warp.
  unsigned char warp;     ///< Its place among the command's warps.
};
constexpr unsigned step_words = most_step_warps * sizeof(Assignment) / sizeof(u64);

struct alignas(8) TaskHeader {
  int kept;
  int reduced;
  unsigned short threads;
  // The rest are for a reduction, which takes `band` results and `span` points of each at a time.
  unsigned short team;  ///< As in Geometry.
  unsigned short band;
  unsigned short span;
};

/// The shared memory that each warp has for the states of a reduction's points. Every 16 states are followed
/// by a gap, so that a team's members read from different banks.
constexpr int state_words_of_a_warp = 256;
constexpr int states_between_gaps = 16;
constexpr int padded_words_of_a_warp = state_words_of_a_warp + state_words_of_a_warp / states_between_gaps;

}  // namespace trine::cuda

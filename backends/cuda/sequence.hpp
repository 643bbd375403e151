#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>

#include <trine/program.h>

#include "backends/cuda/device/sequence.hpp"
#include "backends/cuda/kernel_launch.hpp"
#include "backends/cuda/module.hpp"
#include "backends/cuda/point_program.hpp"

namespace trine::cuda {

/// A GPU's kernels for sequences. They are loaded at their first use, which many processes never reach.
class SequenceKernels {
 public:
  explicit SequenceKernels(CUcontext context) : context_(context) {}

  /// The one with the smallest parameter that holds this many words.
  CUfunction holding(unsigned words);

 private:
  CUcontext context_;
  std::mutex mutex_;
  std::optional<Module> module_;
  CUfunction short_ = nullptr;
  CUfunction long_ = nullptr;
};

/// Packs tiny commands for one launch; device/sequence.hpp has the layout.
class Sequence {
 public:
  /// Returns false, having done nothing, if a launch of its own runs the command sooner, or there is no room.
  bool add(const trine_program& program, const PointProgram& assembled, const trine_arguments& arguments,
           bool is_piece);
  /// Whether its commands together save more time than the kernel takes to start.
  bool is_worth_launching() const;
  /// The result points into this object.
  KernelLaunch finish(SequenceKernels& kernels);

 private:
  struct Code {
    const PointProgram* program;
    unsigned first_word;
  };
  static constexpr std::size_t most_commands = most_sequence_words / words_of<CommandHeader>;

  template <class Record>
  void write(unsigned first_word, const Record& record);
  /// Null if no command so far has this program.
  const Code* find_code(const PointProgram& assembled) const;
  void append_accesses(const trine_program& program, const PointProgram& assembled,
                       const trine_arguments& arguments);

  // The two arrays are left uninitialised, since a batch makes a Sequence for each of its large commands too.
  alignas(16) std::array<u64, most_sequence_words> words_;
  std::array<Code, most_commands> codes_;
  unsigned word_count_ = words_of<SequenceHeader>;
  std::size_t code_count_ = 0;
  std::size_t command_count_ = 0;
  /// The last command's header is written once its successor is known.
  CommandHeader last_{};
  unsigned last_word_ = 0;

  unsigned slot_count_ = 1;
  unsigned state_words_ = 0;
  std::int64_t warps_side_by_side_ = 0;
  std::int64_t most_warps_ = 0;
  std::int64_t saving_ = 0;  ///< In nanoseconds.
};

}  // namespace trine::cuda

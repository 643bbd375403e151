#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <trine/program.h>

#include "support/regions.hpp"

namespace trine::cuda {

/// Whether the compiled kernel gives each point a block, whose threads are its lanes.
bool runs_as_groups(const trine_program& program);
/// The threads of such a block.
unsigned group_threads(const trine_program& program);

/// The CUDA C++ that differs in such a kernel. device/groups.cuh describes it.
class GroupSource {
 public:
  explicit GroupSource(const trine_program& program);

  /// The declarations of the block's shared memory.
  std::string declarations() const;
  bool is_in_shared_memory(std::uint32_t operand) const { return sizes_[operand] != 0; }
  bool is_in_lanes(std::uint32_t value) const { return outermost_lanes(value) != support::Regions::none; }
  /// Whether another block may change what this gather reads for the whole group. Threads that saw different
  /// values could part ways, and wait at different barriers.
  bool may_differ_between_threads(std::uint32_t gather) const;
  /// An expression that only the first thread evaluates, and whose value all get.
  static std::string once(const std::string& expression);
  /// The statement of an instruction that begins or ends a loop over lanes; nothing for any other.
  std::optional<std::string> loop_statement(std::uint32_t value) const;

 private:
  const trine_instruction& at(std::uint32_t value) const { return program_.instructions[value]; }
  /// Of the loops over lanes that hold the instruction.
  std::uint32_t outermost_lanes(std::uint32_t value) const;
  bool is_written(std::uint32_t operand) const;
  bool reads_written_memory_outside_lanes() const;
  std::string begin_lanes(std::uint32_t loop) const;
  std::string end_lanes(std::uint32_t loop) const;

  const trine_program& program_;
  const support::Regions regions_;
  const unsigned threads_;
  const std::vector<std::uint32_t> sizes_;
};

}  // namespace trine::cuda

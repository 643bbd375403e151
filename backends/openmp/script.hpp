// A list of commands that is run again and again, with all its decisions made once.
//
// It may have half a million commands of a few points each, so it is kept as one stream of words that is read
// in order. Commands that differ only in their extents and constants share a *form*, which stays in the
// cache. A command's *record* is a word with its form and its number of points, then its extents, and then
// the constants of its addresses and scalars.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <trine/plugin.h>

#include "backends/openmp/launch.hpp"
#include "backends/openmp/sequence.hpp"

namespace trine::openmp {

class Script {
 public:
  /// The commands must outlive it.
  Script(std::span<const trine_script_command> commands, std::uint32_t parameter_count);

  std::size_t bytes() const;
  /// Several threads may call it at once.
  void run(const std::uint64_t* parameters);

 private:
  class Run;

  struct Form {
    Prepared* prepared;
    const std::int64_t* strides;
    const trine_word* data;     ///< Only their parameters count.
    const trine_word* scalars;  ///< Likewise.
    std::uint32_t rank;
    std::uint32_t operand_count;
    std::uint32_t scalar_count;
  };
  /// Compiled code that the commands would use.
  struct Wish {
    Prepared* prepared;
    bool is_direct;
    std::int64_t work;  ///< In one run.
  };

  void encode();
  void list_wishes(const Commands& commands);
  void request_code(std::int64_t least_work) const;

  const std::span<const trine_script_command> commands_;
  std::vector<Form> forms_;
  std::vector<std::uint64_t> records_;
  std::vector<std::size_t> starts_;  ///< Of each command's record.
  Sequence sequence_;
  std::vector<Wish> wishes_;  ///< With the most work first.
  std::atomic<int> runs_until_compiling_;
};

}  // namespace trine::openmp

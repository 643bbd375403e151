// The graphs of one queue, found by their kernels.
//
// On an H200, the host spends 3.3 us on a plain launch, and 1.3 us on the launch of a whole graph. A node
// takes 6 us to build, 0.4 us to give other arguments, and 2 us to give another grid or kernel. So a graph is
// built only for a chain that comes again, is always worth updating, and is reused in place of being evicted.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
#include <span>

#include "backends/cuda/graph.hpp"

namespace trine::cuda {

/// Batches are cut at any phase of a loop. Short chains recur all the same, in few variants, and longer ones
/// would run hardly faster.
constexpr std::size_t longest_chain = 16;

/// It needs the context to be current, and its caller to hold a lock.
class GraphCache {
 public:
  /// A graph that is ready to run these launches, or null if they are to be made one by one.
  const Graph* graph_for(std::span<const KernelLaunch> chain);
  void clear();

 private:
  struct Entry {
    std::uint64_t key;
    Graph graph;
  };
  static constexpr std::size_t graphs_of_a_length = 32;

  /// Notes a chain that has no graph, and tells whether it was noted lately.
  bool comes_again(std::uint64_t key);

  std::array<std::list<Entry>, longest_chain> by_length_;  ///< Each from the most recently used on.
  std::array<std::uint64_t, 256> seen_{};
  bool is_usable_ = Graph::is_supported();
};

}  // namespace trine::cuda

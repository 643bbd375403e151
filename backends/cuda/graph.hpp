#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "backends/cuda/kernel_launch.hpp"

namespace trine::cuda {

/// A CUDA graph that runs a chain of kernels in turn. It needs the context to be current.
class Graph {
 public:
  static bool is_supported();

  /// It has no nodes, and is not instantiated.
  Graph();
  explicit Graph(std::span<const KernelLaunch> chain);

  /// With `starts_early`, a small grid may begin before the previous one has ended, if the driver can do
  /// that. Every kernel that the node is given must then have this grid, and call `wait_for_previous_kernel`.
  void append(const KernelLaunch& launch, bool starts_early = false);
  void instantiate();

  /// Changes the node if it differs. Launches that are queued keep what they had. After a failure, the graph
  /// must not be used.
  void update(std::size_t place, const KernelLaunch& launch);
  void launch(CUstream stream) const;

 private:
  struct Node {
    bool matches(const KernelLaunch& launch) const;
    void remember(const KernelLaunch& launch);

    CUgraphNode handle = nullptr;
    CUfunction function = nullptr;
    std::array<unsigned, 3> grid{};
    std::array<unsigned, 3> block{};
    unsigned shared_bytes = 0;
    std::vector<std::byte> parameter;
    /// The driver refers to the function that the node was built with, as well as to the present one.
    std::shared_ptr<const void> first_owner;
    std::shared_ptr<const void> owner;
  };
  struct Destroy {
    void operator()(CUgraph graph) const;
    void operator()(CUgraphExec executable) const;
  };

  std::vector<Node> nodes_;
  std::unique_ptr<std::remove_pointer_t<CUgraph>, Destroy> graph_;
  std::unique_ptr<std::remove_pointer_t<CUgraphExec>, Destroy> executable_;
};

}  // namespace trine::cuda

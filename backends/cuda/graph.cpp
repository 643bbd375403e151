#include "backends/cuda/graph.hpp"

#include <cstring>

#include "backends/common/plugin_support.hpp"

#include "backends/cuda/device/launch.hpp"

namespace trine::cuda {
namespace {

/// Calls `action` with the launch in the driver's form.
template <class Action>
CUresult with_node_parameters(const KernelLaunch& launch, const Action& action) {
  void* parameter = const_cast<std::byte*>(launch.parameter.data());
  CUDA_KERNEL_NODE_PARAMS node{};
  node.func = launch.function;
  node.gridDimX = launch.grid[0];
  node.gridDimY = launch.grid[1];
  node.gridDimZ = launch.grid[2];
  node.blockDimX = launch.block[0];
  node.blockDimY = launch.block[1];
  node.blockDimZ = launch.block[2];
  node.sharedMemBytes = launch.shared_bytes;
  node.kernelParams = &parameter;
  return action(&node);
}

}  // namespace

bool Graph::is_supported() {
  const Driver& api = driver();
  return api.cuGraphCreate.exists() && api.cuGraphDestroy.exists() && api.cuGraphAddKernelNode.exists() &&
         api.cuGraphInstantiateWithFlags.exists() && api.cuGraphExecDestroy.exists() &&
         api.cuGraphExecKernelNodeSetParams.exists() && api.cuGraphLaunch.exists();
}

void Graph::Destroy::operator()(CUgraph graph) const {
  plugin::guarded([&] { driver().cuGraphDestroy(graph); });
}

void Graph::Destroy::operator()(CUgraphExec executable) const {
  plugin::guarded([&] { driver().cuGraphExecDestroy(executable); });
}

bool Graph::Node::matches(const KernelLaunch& launch) const {
  return function == launch.function && grid == launch.grid && block == launch.block &&
         shared_bytes == launch.shared_bytes && parameter.size() == launch.parameter.size() &&
         std::memcmp(parameter.data(), launch.parameter.data(), parameter.size()) == 0;
}

void Graph::Node::remember(const KernelLaunch& launch) {
  if (function != launch.function) owner = launch.owner != nullptr ? *launch.owner : nullptr;
  function = launch.function;
  grid = launch.grid;
  block = launch.block;
  shared_bytes = launch.shared_bytes;
  parameter.assign(launch.parameter.begin(), launch.parameter.end());
}

Graph::Graph() {
  CUgraph graph = nullptr;
  check(driver().cuGraphCreate(&graph, 0), "creating a graph");
  graph_.reset(graph);
}

Graph::Graph(std::span<const KernelLaunch> chain) : Graph() {
  for (const KernelLaunch& launch : chain) append(launch);
  instantiate();
}

void Graph::append(const KernelLaunch& launch, [[maybe_unused]] bool starts_early) {
  CUgraphNode previous = nodes_.empty() ? nullptr : nodes_.back().handle;
  Node& node = nodes_.emplace_back();
  node.remember(launch);
  node.first_owner = node.owner;
  const auto add_after = [&](const CUgraphNode* other) {
    const auto add = [&](const CUDA_KERNEL_NODE_PARAMS* parameters) {
      return driver().cuGraphAddKernelNode(&node.handle, graph_.get(), other, other != nullptr ? 1 : 0,
                                           parameters);
    };
    check(with_node_parameters(launch, add), "adding a kernel to a graph");
  };
  if (previous == nullptr) return add_after(nullptr);
#if CUDA_VERSION >= 12030
  const u64 blocks = u64{launch.grid[0]} * launch.grid[1] * launch.grid[2];
  if (starts_early && blocks <= most_early_blocks && driver().cuGraphAddDependencies_v2.exists()) {
    add_after(nullptr);
    CUgraphEdgeData edge{};
    edge.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC;
    edge.type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
    return check(driver().cuGraphAddDependencies_v2(graph_.get(), &previous, &node.handle, &edge, 1),
                 "ordering the kernels of a graph");
  }
#endif
  add_after(&previous);
}

void Graph::instantiate() {
  CUgraphExec executable = nullptr;
  check(driver().cuGraphInstantiateWithFlags(&executable, graph_.get(), 0), "instantiating a graph");
  executable_.reset(executable);
}

void Graph::update(std::size_t place, const KernelLaunch& launch) {
  Node& node = nodes_.at(place);
  if (node.matches(launch)) return;
  const auto set = [&](const CUDA_KERNEL_NODE_PARAMS* parameters) {
    return driver().cuGraphExecKernelNodeSetParams(executable_.get(), node.handle, parameters);
  };
  check(with_node_parameters(launch, set), "updating a graph");
  node.remember(launch);
}

void Graph::launch(CUstream stream) const {
  check(driver().cuGraphLaunch(executable_.get(), stream), "launching a graph");
}

}  // namespace trine::cuda

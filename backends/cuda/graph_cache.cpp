#include "backends/cuda/graph_cache.hpp"

#include <algorithm>
#include <exception>
#include <iterator>
#include <string>
#include <utility>

#include "backends/common/plugin_support.hpp"

namespace trine::cuda {
namespace {

/// Chains whose keys collide share a graph, which costs only updates.
std::uint64_t key_of(std::span<const KernelLaunch> chain) {
  std::uint64_t key = chain.size();
  for (const KernelLaunch& launch : chain) {
    key = (key ^ reinterpret_cast<std::uintptr_t>(launch.function)) * 0x9E3779B97F4A7C15U;
    key ^= key >> 32U;
  }
  return key;
}

}  // namespace

bool GraphCache::comes_again(std::uint64_t key) {
  std::uint64_t& seen = seen_[key % seen_.size()];
  return std::exchange(seen, seen == key ? 0 : key) == key;
}

const Graph* GraphCache::graph_for(std::span<const KernelLaunch> chain) {
  if (!is_usable_) return nullptr;
  std::list<Entry>& entries = by_length_.at(chain.size() - 1);
  const std::uint64_t key = key_of(chain);
  auto entry = std::ranges::find(entries, key, &Entry::key);
  if (entry == entries.end() && !comes_again(key)) return nullptr;
  try {
    if (entry == entries.end()) {
      if (entries.size() < graphs_of_a_length) entries.push_back({key, Graph(chain)});
      entry = std::prev(entries.end());
      entry->key = key;
    }
    entries.splice(entries.begin(), entries, entry);
    for (std::size_t place = 0; place < chain.size(); ++place) entry->graph.update(place, chain[place]);
    return &entry->graph;
  } catch (const std::exception& error) {
    clear();
    is_usable_ = false;
    plugin::host().log((std::string("kernels are launched without graphs: ") + error.what()).c_str());
    return nullptr;
  }
}

void GraphCache::clear() {
  for (std::list<Entry>& entries : by_length_) entries.clear();
  // A graph may have failed for want of the memory that is being freed.
  is_usable_ = Graph::is_supported();
}

}  // namespace trine::cuda

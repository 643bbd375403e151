// A recorded list of commands, which is run again and again.
//
// Its launches are planned once, and its bundles' pages are uploaded once and never change. Until the
// bundles' kernels are compiled, the commands run as ordinary batches. After that, the launches are cut into
// segments, each of which becomes a graph. A run updates a segment only if one of its parameters has changed,
// and launches it before it looks at the next.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include <trine/plugin.h>

#include "backends/cuda/binary.hpp"
#include "backends/cuda/bundle_writer.hpp"
#include "backends/cuda/events.hpp"
#include "backends/cuda/graph.hpp"
#include "backends/cuda/queue.hpp"

namespace trine::cuda {

/// What core holds as a `trine_script`. It needs the context to be current.
class Script {
 public:
  Script(const Queue& home, std::span<const trine_script_command> commands, std::uint32_t parameter_count);
  Script(const Script&) = delete;
  Script& operator=(const Script&) = delete;
  ~Script();

  /// Of the host and the device, with the graphs of one queue.
  std::uint64_t bytes() const { return bytes_; }
  /// On any queue of the home's GPU.
  void run(const Queue& queue, const std::uint64_t* parameters);

 private:
  struct Segment {
    std::span<const ScriptLaunch> launches;
    std::vector<std::uint32_t> parameters;  ///< The numbers of those that it uses.
  };
  /// A segment on one queue, whose scratch memory its nodes name.
  struct Instance {
    std::optional<Graph> graph;
    std::vector<std::uint64_t> values;  ///< Of the segment's parameters, as the graph has them.
  };

  void upload(const RelativeWords& pages);
  void cut_into_segments();
  std::vector<Instance>& instances_on(const Queue& queue);
  /// Null if the segment is to be launched without one. Building one draws on the run's `nodes_left`.
  const Graph* graph_for(const Queue& queue, const Segment& segment, Instance& instance,
                         const std::uint64_t* parameters, std::size_t& nodes_left) const;
  /// The launch's kernel must be compiled.
  void describe(const Queue& queue, const ScriptLaunch& launch, const std::uint64_t* parameters,
                const TakeLaunch& take) const;
  void launch_without_graph(const Queue& queue, std::span<const ScriptLaunch> launches,
                            const std::uint64_t* parameters) const;

  const Queue& home_;
  const std::span<const trine_script_command> commands_;
  std::vector<ScriptLaunch> launches_;  ///< Empty if nothing may be compiled.
  std::vector<std::uint32_t> tables_;
  std::vector<std::shared_ptr<Binary>> kernels_;
  std::vector<Segment> segments_;
  DeviceBlock pages_;  ///< The constants of all words, and then their entries.
  std::size_t page_words_ = 0;
  std::optional<Event> uploaded_;
  std::uint64_t bytes_ = 0;

  std::mutex mutex_;
  std::map<const Queue*, std::vector<Instance>> instances_;
  bool has_graphs_ = Graph::is_supported();
};

}  // namespace trine::cuda

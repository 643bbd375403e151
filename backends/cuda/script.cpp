#include "backends/cuda/script.hpp"

#include <algorithm>
#include <array>
#include <exception>
#include <ranges>
#include <string>
#include <utility>

#include <fmt/core.h>

#include "backends/common/tiers.hpp"
#include "backends/cuda/batches.hpp"
#include "backends/cuda/prepared.hpp"
#include "backends/cuda/schedule.hpp"
#include "backends/cuda/script_plan.hpp"
#include "support/scripts.hpp"

namespace trine::cuda {
namespace {

/// Each segment is as long as all before it, within these bounds. The device thus starts early, and a segment
/// takes it longer than the host needs to update the next.
constexpr std::size_t shortest_segment = 16;
constexpr std::size_t longest_segment = 512;
/// A node takes the driver some microseconds to build, and about `node_bytes` to keep. Launches past
/// `most_nodes` go through the queue's own graphs.
constexpr std::size_t most_new_nodes_of_a_run = 8192;
constexpr std::size_t most_nodes = 32768;
constexpr std::size_t node_bytes = 4096;

/// Calls `action` with the arguments that the command has in this run.
template <class Action>
void with_arguments(const trine_script_command& command, const std::uint64_t* parameters,
                    const Action& action) {
  const trine_program& program = program_of(command);
  std::array<void*, TRINE_MAX_ARGUMENT_WORDS> data;
  std::array<std::uint64_t, TRINE_MAX_ARGUMENT_WORDS> scalars;
  action(support::resolve(command, parameters, std::span(data).first(program.operand_count),
                          std::span(scalars).first(program.scalar_count)));
}

Kernel& kernel_of(const trine_script_command& command) { return prepared_of(command.prepared).kernel; }

}  // namespace

Script::Script(const Queue& home, std::span<const trine_script_command> commands,
               std::uint32_t parameter_count)
    : home_(home), commands_(commands) {
  if (plugin::jit_mode() == plugin::JitMode::never) return;
  BundleKernels kernels;
  EncodedScript encoded = plan_script(commands, parameter_count, home.multiprocessors(), kernels);
  launches_ = std::move(encoded.launches);
  tables_ = std::move(encoded.tables);
  upload(encoded.pages);
  cut_into_segments();
  kernels_ = kernels.build(home);
  for (const ScriptLaunch& launch : launches_) {
    if (launch.command != nullptr) kernel_of(*launch.command).compile_behind();
  }
  bytes_ = pages_.get_deleter().bytes + std::span(launches_).size_bytes() + std::span(tables_).size_bytes() +
           std::min(launches_.size(), most_nodes) * node_bytes;
  plugin::host().log(
      fmt::format("a script of {} commands takes {} launches, of which {} are bundles", commands.size(),
                  launches_.size(),
                  std::ssize(launches_) - std::ranges::count_if(launches_, &ScriptLaunch::command))
          .c_str());
}

Script::~Script() {
  // The pages are freed in the order of the home's stream.
  for (const Queue* queue : std::views::keys(instances_)) {
    if (pages_ && queue != &home_) plugin::guarded([&] { Event(queue->stream()).hold_back(home_.stream()); });
  }
}

void Script::upload(const RelativeWords& pages) {
  page_words_ = pages.size();
  if (page_words_ == 0) return;
  pages_ = home_.workspace(page_words_ * (sizeof(u64) + 1));
  auto* constants = static_cast<u64*>(pages_.get());
  home_.start_upload(constants, pages.constants.data(), page_words_ * sizeof(u64));
  home_.start_upload(constants + page_words_, pages.entries.data(), page_words_);
  uploaded_.emplace(home_.stream());
}

void Script::cut_into_segments() {
  for (std::size_t first = 0; first < std::min(launches_.size(), most_nodes);) {
    const std::size_t length =
        std::min(std::clamp(first, shortest_segment, longest_segment), launches_.size() - first);
    const std::span launches = std::span(launches_).subspan(first, length);
    first += length;
    std::vector<std::uint32_t> used;
    for (const ScriptLaunch& launch : launches) {
      const std::span table = std::span(tables_).subspan(launch.first_parameter, launch.parameter_count);
      used.insert(used.end(), table.begin(), table.end());
      if (launch.command != nullptr)
        for_each_word(*launch.command, [&](trine_word word) { used.push_back(word.parameter); });
    }
    std::ranges::sort(used);
    segments_.push_back({launches, {used.begin(), std::unique(used.begin(), used.end())}});
  }
}

std::vector<Script::Instance>& Script::instances_on(const Queue& queue) {
  if (const auto found = instances_.find(&queue); found != instances_.end()) return found->second;
  if (uploaded_ && &queue != &home_) uploaded_->hold_back(queue.stream());
  return instances_.try_emplace(&queue, segments_.size()).first->second;
}

void Script::describe(const Queue& queue, const ScriptLaunch& launch, const std::uint64_t* parameters,
                      const TakeLaunch& take) const {
  if (launch.command != nullptr) {
    return with_arguments(*launch.command, parameters, [&](const trine_arguments& arguments) {
      kernel_of(*launch.command).describe_compiled(queue, arguments, take);
    });
  }
  const auto* constants = static_cast<const u64*>(pages_.get());
  Bundle bundle{constants + launch.first_word,
                reinterpret_cast<const unsigned char*>(constants + page_words_) + launch.first_word,
                launch.page_words,
                launch.pages_of_a_block,
                {}};
  Geometry scratch{};
  queue.lend_scratch(scratch);
  bundle.table[partials_entry] = to_driver(scratch.partials);
  bundle.table[tickets_entry] = to_driver(scratch.tickets);
  for (std::size_t place = 0; place < launch.parameter_count; ++place)
    bundle.table[first_parameter_entry + place] = parameters[tables_[launch.first_parameter + place]];
  const Binary& kernel = *kernels_[launch.kernel];
  take({kernel.function(),
        {launch.grid[0], launch.grid[1], 1},
        {launch.threads, 1, 1},
        launch.shared_bytes,
        std::as_bytes(std::span(&bundle, 1)),
        &kernel.owner()});
}

const Graph* Script::graph_for(const Queue& queue, const Segment& segment, Instance& instance,
                               const std::uint64_t* parameters, std::size_t& nodes_left) const {
  const auto value_of = [&](std::uint32_t number) { return parameters[number]; };
  if (instance.graph) {
    if (std::ranges::equal(segment.parameters, instance.values, {}, value_of)) return &*instance.graph;
    std::size_t place = 0;
    const TakeLaunch update = [&](const KernelLaunch& each) { instance.graph->update(place++, each); };
    for (const ScriptLaunch& launch : segment.launches) describe(queue, launch, parameters, update);
  } else {
    const auto is_compiled = [](const ScriptLaunch& launch) {
      return launch.command == nullptr || kernel_of(*launch.command).is_compiled();
    };
    if (nodes_left < segment.launches.size() || !std::ranges::all_of(segment.launches, is_compiled))
      return nullptr;
    nodes_left -= segment.launches.size();
    Graph& graph = instance.graph.emplace();
    // Only from Hopper on can a kernel wait for the previous one.
    const TakeLaunch append = [&](const KernelLaunch& each) {
      graph.append(each, queue.architecture() >= 90);
    };
    for (const ScriptLaunch& launch : segment.launches) describe(queue, launch, parameters, append);
    graph.instantiate();
  }
  instance.values.resize(segment.parameters.size());
  std::ranges::transform(segment.parameters, instance.values.begin(), value_of);
  return &*instance.graph;
}

void Script::launch_without_graph(const Queue& queue, std::span<const ScriptLaunch> launches,
                                  const std::uint64_t* parameters) const {
  if (launches.empty()) return;
  std::uint32_t started = 0;
  Launcher::Batch batch(queue.launcher, started);
  for (const ScriptLaunch& launch : launches) {
    if (launch.command == nullptr) {
      describe(queue, launch, parameters, [&](const KernelLaunch& each) { batch.add(each); });
    } else {
      with_arguments(*launch.command, parameters, [&](const trine_arguments& arguments) {
        kernel_of(*launch.command).launch(queue, arguments, &batch);
      });
    }
  }
  batch.flush();
}

void Script::run(const Queue& queue, const std::uint64_t* parameters) {
  const auto is_compiled = [](const std::shared_ptr<Binary>& kernel) {
    return kernel->function() != nullptr;
  };
  if (launches_.empty() || !std::ranges::all_of(kernels_, is_compiled))
    return launch_in_batches(queue, commands_, parameters);
  const std::lock_guard lock(mutex_);
  std::vector<Instance>& instances = instances_on(queue);
  std::size_t nodes_left = most_new_nodes_of_a_run;
  std::span<const ScriptLaunch> rest = launches_;
  for (std::size_t place = 0; place < segments_.size() && has_graphs_; ++place) {
    const Segment& segment = segments_[place];
    const Graph* graph = nullptr;
    try {
      graph = graph_for(queue, segment, instances[place], parameters, nodes_left);
    } catch (const std::exception& error) {
      has_graphs_ = false;
      for (Instance& instance : instances) instance.graph.reset();
      plugin::host().log((std::string("a script runs without graphs of its own: ") + error.what()).c_str());
    }
    graph != nullptr ? graph->launch(queue.stream())
                     : launch_without_graph(queue, segment.launches, parameters);
    rest = rest.subspan(segment.launches.size());
  }
  launch_without_graph(queue, rest, parameters);
}

}  // namespace trine::cuda

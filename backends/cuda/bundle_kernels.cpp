#include "backends/cuda/bundle_kernels.hpp"

#include <map>
#include <utility>

#include "backends/common/tiers.hpp"
#include "backends/cuda/emitter.hpp"

namespace trine::cuda {
namespace {

// A kernel of this much takes NVRTC some seconds, during which it compiles nothing else.
constexpr std::size_t most_machines = 64;
constexpr std::size_t most_machine_bytes = std::size_t{256} << 10;

std::shared_ptr<Binary> shared_binary(const Device& home, const std::string& source) {
  // These are never destroyed, since other threads may work during the exit.
  static auto& mutex = *new std::mutex;
  static auto& binaries = *new std::map<std::pair<CUcontext, std::string>, std::weak_ptr<Binary>>;
  const std::lock_guard lock(mutex);
  std::weak_ptr<Binary>& known = binaries[{home.context(), source}];
  if (std::shared_ptr<Binary> binary = known.lock()) return binary;
  auto binary = std::make_shared<Binary>(home);
  const auto emit = [&] { return source; };
  // One such kernel speeds up a script more than the many kernels of single programs that may be waiting.
  plugin::jit_mode() == plugin::JitMode::always ? binary->build_now(emit)
                                                : binary->build_behind(emit, plugin::Urgency::urgent);
  known = binary;
  std::erase_if(binaries, [](const auto& entry) { return entry.second.expired(); });
  return binary;
}

}  // namespace

std::string_view BundleSources::point_machine() {
  const std::lock_guard lock(mutex_);
  if (point_machine_.empty()) point_machine_ = emit_point_machine(program_);
  return point_machine_;
}

std::string_view BundleSources::side_by_side() {
  const std::lock_guard lock(mutex_);
  if (side_by_side_.empty()) side_by_side_ = emit_side_by_side(program_);
  return side_by_side_;
}

CodePlace BundleKernels::for_steps(std::string_view point_machine) {
  if (const auto found = places_.find(point_machine); found != places_.end()) return found->second;
  if (latest_for_steps_ == SIZE_MAX || sources_[latest_for_steps_].machines.size() == most_machines ||
      sources_[latest_for_steps_].machine_bytes > most_machine_bytes) {
    latest_for_steps_ = sources_.size();
    sources_.emplace_back();
  }
  Source& source = sources_[latest_for_steps_];
  source.machines.push_back(point_machine);
  source.machine_bytes += point_machine.size();
  return places_[point_machine] = {static_cast<std::uint32_t>(latest_for_steps_),
                                   static_cast<std::uint8_t>(source.machines.size() - 1)};
}

CodePlace BundleKernels::for_side_by_side(std::string_view source) {
  const auto [entry, is_new] =
      places_.try_emplace(source, CodePlace{static_cast<std::uint32_t>(sources_.size()), 0});
  if (is_new) sources_.push_back({source, {}});
  return entry->second;
}

std::vector<std::shared_ptr<Binary>> BundleKernels::build(const Device& home) const {
  std::vector<std::shared_ptr<Binary>> binaries;
  binaries.reserve(sources_.size());
  for (const Source& source : sources_) {
    binaries.push_back(shared_binary(
        home, source.machines.empty() ? std::string(source.whole) : emit_steps(source.machines)));
  }
  return binaries;
}

}  // namespace trine::cuda

#include "backends/cuda/launcher.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace trine::cuda {

void Launcher::Batch::add(const KernelLaunch& launch) {
  if (length_ == longest_chain) flush();
  Parameter& copy = launcher_.parameters_[length_];
  std::ranges::copy(launch.parameter, copy.begin());
  launcher_.chain_[length_] = launch;
  launcher_.chain_[length_].parameter = std::span(copy).first(launch.parameter.size());
  launcher_.completed_[length_] = length_ > 0 ? launcher_.completed_[length_ - 1] : started_;
  ++length_;
}

void Launcher::Batch::complete(std::uint32_t count) {
  (length_ > 0 ? launcher_.completed_[length_ - 1] : started_) = count;
}

void Launcher::Batch::flush() {
  const auto chain = std::span(launcher_.chain_).first(std::exchange(length_, 0));
  if (chain.empty()) return;
  if (const Graph* graph = launcher_.graphs_.graph_for(chain)) {
    graph->launch(launcher_.queue_.stream());
    started_ = launcher_.completed_[chain.size() - 1];
    return;
  }
  for (std::size_t place = 0; place < chain.size(); ++place) {
    launcher_.queue_.launch(chain[place]);
    started_ = launcher_.completed_[place];
  }
}

void Launcher::trim() {
  const std::lock_guard lock(mutex_);
  graphs_.clear();
}

}  // namespace trine::cuda

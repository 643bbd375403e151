#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "backends/common/tiers.hpp"
#include "backends/cuda/compiler.hpp"
#include "backends/cuda/device.hpp"
#include "backends/cuda/emitter.hpp"
#include "backends/cuda/module.hpp"

namespace trine::cuda {

/// A generated kernel's machine code, and the count of work that decides when to make it.
class Binary {
 public:
  using Emit = std::function<std::string()>;

  explicit Binary(const Device& device) : built_(std::make_shared<Built>(device)) {}

  /// Null until it is built.
  CUfunction function() const { return built_->function; }
  /// Whoever copies this keeps the function loaded.
  const std::shared_ptr<const void>& owner() const { return owner_; }

  void build_now(const Emit& emit) {
    plugin::compile_now([&] { built_->build(emit()); });
  }

  /// Starts the compiler, unless that has been done.
  void build_behind(const Emit& emit, plugin::Urgency urgency = plugin::Urgency::usual) {
    if (is_requested_.exchange(true)) return;
    const auto plan = [&] {
      Compiler::cache();
      return [wanted = std::weak_ptr(built_), source = emit()] {
        if (const std::shared_ptr<Built> built = wanted.lock()) built->build(source);
      };
    };
    plugin::compile_behind(plan, urgency);
  }

  /// Counts an interpreted launch, and starts the compiler once that is worth it.
  void note_launch(const trine_program& program, const trine_arguments& arguments, const Emit& emit) {
    if (meter_.earns_compiling(program, arguments)) build_behind(emit);
  }

 private:
  struct Built {
    explicit Built(const Device& home) : device(home) {}

    void build(const std::string& source) {
      module.emplace(device.context(), Compiler::instance().image(source, device.architecture()).data());
      function = module->function(compiled_kernel_name);
    }

    const Device& device;
    std::optional<Module> module;
    std::atomic<CUfunction> function{nullptr};
  };

  // In additions. A program is compiled after one launch over a million points, or sixteen of any size.
  static constexpr std::int64_t work_worth_compiling = std::int64_t{1} << 22;

  const std::shared_ptr<Built> built_;  ///< Shared with the job that compiles it.
  const std::shared_ptr<const void> owner_ = built_;
  plugin::WorkMeter meter_{work_worth_compiling, work_worth_compiling / 16};
  std::atomic<bool> is_requested_{false};
};

}  // namespace trine::cuda

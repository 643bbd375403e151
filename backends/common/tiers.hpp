// When a program moves from a backend's interpreter to its compiled tier.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>

#include <trine/plugin.h>

#include "backends/common/background_worker.hpp"

namespace trine::plugin {

enum class JitMode : std::uint8_t { automatic, always, never };
/// From TRINE_JIT. Throws for a value that is none of the three.
JitMode jit_mode();

/// Counts a program's interpreted work, in additions.
class WorkMeter {
 public:
  /// Each launch counts for its points, and for `launch_work` besides.
  WorkMeter(std::int64_t work_worth_compiling, std::int64_t launch_work)
      : threshold_(work_worth_compiling), launch_work_(launch_work) {}

  /// True once, for the launch that reaches the threshold or is part of a warm-up.
  bool earns_compiling(const trine_program& program, const trine_arguments& arguments);

 private:
  const std::int64_t threshold_;
  const std::int64_t launch_work_;
  std::atomic<std::int64_t> work_{0};
};

/// The instructions that one point may run. A loop that counts to a scalar or a constant is taken to go all
/// the way.
double steps_of_a_point(const trine_program& program, const std::uint64_t* scalars);

/// For the steps of compiling, whose failure costs only speed. The first also earns a warning.
void logging_failure(const std::function<void()>& action);

/// Runs a compile on this thread, and charges its time to the launch in hand.
void compile_now(const std::function<void()>& job);

/// Runs the job that `plan` gives, if it gives one, on the background thread. Failures are logged.
void compile_behind(const std::function<std::function<void()>()>& plan, Urgency urgency = Urgency::usual);

/// Fills the table's entries that concern the background thread, but for the one after a fork.
void use_background_compiler(trine_backend& table);

}  // namespace trine::plugin

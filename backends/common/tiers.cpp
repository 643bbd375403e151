#include "backends/common/tiers.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "backends/common/background_worker.hpp"
#include "backends/common/plugin_support.hpp"
#include "support/program_info.hpp"
#include "support/text.hpp"

namespace trine::plugin {

void logging_failure(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    host().log((std::string("a kernel stays interpreted: ") + error.what()).c_str());
  }
}

JitMode jit_mode() {
  static const JitMode mode = [] {
    const std::string text = support::setting("TRINE_JIT");
    if (text.empty() || text == "auto") return JitMode::automatic;
    if (text != "always" && text != "never")
      throw std::runtime_error("TRINE_JIT: '" + text + "' is not auto, always or never");
    return text == "always" ? JitMode::always : JitMode::never;
  }();
  return mode;
}

bool WorkMeter::earns_compiling(const trine_program& program, const trine_arguments& arguments) {
  if (work_ >= threshold_ || jit_mode() != JitMode::automatic) return false;
  const support::DomainSize size = support::domain_size(program, arguments.extents);
  // A loop may run for any time, however few the points.
  const std::int64_t work =
      support::body_has(program, TRINE_OP_begin_loop)
          ? threshold_
          : launch_work_ + std::min(size.kept * size.reduced, threshold_) * support::body_cost(program);
  const std::int64_t before = work_.fetch_add(work);
  return before < threshold_ && before + work >= threshold_;
}

void compile_behind(const std::function<std::function<void()>()>& plan) {
  logging_failure([&] {
    if (std::function<void()> job = plan())
      BackgroundWorker::instance().submit([job] { logging_failure(job); });
  });
}

void use_background_compiler(trine_backend& table) {
  table.finish_compiling = [](trine_queue* /*queue*/) {
    return guarded([] { BackgroundWorker::instance().wait_until_idle(); });
  };
  table.before_exit = BackgroundWorker::stop;
}

}  // namespace trine::plugin

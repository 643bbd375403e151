#include "backends/common/tiers.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <new>
#include <stdexcept>
#include <string>
#include <vector>

#include "backends/common/background_worker.hpp"
#include "backends/common/plugin_support.hpp"
#include "support/program_info.hpp"
#include "support/text.hpp"

namespace trine::plugin {
namespace {

void run_charged(void* account, const std::function<void()>& job) {
  const auto start = std::chrono::steady_clock::now();
  job();
  host().charge_compile(account,
                        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}

/// A compiler that fails once is likely to fail for every kernel.
void warn_once(const char* reason) {
  static std::atomic<bool> has_warned{false};
  if (has_warned.exchange(true)) return;
  std::fprintf(
      stderr,
      "trine: warning: a kernel stays interpreted, which is slower. TRINE_LOG=1 shows later failures, "
      "and TRINE_JIT=never compiles nothing. The reason: %.2000s\n",
      reason);
}

}  // namespace

void logging_failure(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::bad_alloc&) {
    host().log("a kernel stays interpreted: out of memory");
  } catch (const std::exception& error) {
    host().log((std::string("a kernel stays interpreted: ") + error.what()).c_str());
    warn_once(error.what());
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

double steps_of_a_point(const trine_program& program, const std::uint64_t* scalars) {
  constexpr double unknown_turns = 64;
  const auto bound = [&](std::uint32_t value) {
    while (program.instructions[value].opcode == TRINE_OP_cast) value = program.instructions[value].a;
    const trine_instruction& source = program.instructions[value];
    if (support::is_floating(source.type)) return 0.0;
    if (source.opcode == TRINE_OP_scalar)
      return static_cast<double>(static_cast<std::int32_t>(scalars[source.a]));
    return source.opcode == TRINE_OP_constant ? static_cast<double>(static_cast<std::int32_t>(source.a))
                                              : 0.0;
  };
  struct Loop {
    double steps = 0;
    double turns = 0;
    bool tested = false;
  };
  std::vector<Loop> open(1);
  for (const auto& [opcode, type, a, b, c] : support::body_of(program)) {
    Loop& loop = open.back();
    ++loop.steps;
    if (!loop.tested && (opcode == TRINE_OP_less || opcode == TRINE_OP_less_equal))
      loop.turns = std::max(loop.turns, bound(b));
    if (opcode == TRINE_OP_loop_while) loop.tested = loop.turns > 0;
    if (opcode == TRINE_OP_begin_loop) open.emplace_back();
    if (opcode != TRINE_OP_end || program.instructions[a].opcode != TRINE_OP_begin_loop) continue;
    const double steps = loop.steps * (loop.tested ? loop.turns : unknown_turns);
    open.pop_back();
    open.back().steps += steps;
  }
  return open.back().steps;
}

bool WorkMeter::earns_compiling(const trine_program& program, const trine_arguments& arguments) {
  if (work_ >= threshold_ || jit_mode() != JitMode::automatic) return false;
  const support::DomainSize size = support::domain_size(program, arguments.extents);
  // A loop may run for any time, however few the points.
  const std::int64_t work =
      support::body_has(program, TRINE_OP_begin_loop) || host().warming_up() != 0
          ? threshold_
          : launch_work_ + std::min(size.kept * size.reduced, threshold_) * support::body_cost(program);
  const std::int64_t before = work_.fetch_add(work);
  return before < threshold_ && before + work >= threshold_;
}

void compile_now(const std::function<void()>& job) { run_charged(host().current_account(), job); }

void compile_behind(const std::function<std::function<void()>()>& plan, Urgency urgency) {
  logging_failure([&] {
    const std::function<void()> job = plan();
    if (!job) return;
    BackgroundWorker::instance().submit(
        [job, account = host().current_account()] { logging_failure([&] { run_charged(account, job); }); },
        urgency);
  });
}

void use_background_compiler(trine_backend& table) {
  table.finish_compiling = [](trine_queue* /*queue*/) {
    return guarded([] { BackgroundWorker::instance().wait_until_idle(); });
  };
  table.before_exit = BackgroundWorker::stop;
}

}  // namespace trine::plugin

#include "runtime/profile.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include <pthread.h>
#include <unistd.h>

#include "base/fail.hpp"
#include "ir/builder.hpp"
#include "ir/layout.hpp"
#include "runtime/host_services.hpp"
#include "support/saving.hpp"
#include "support/text.hpp"

namespace trine::detail {
namespace {

using Clock = std::chrono::steady_clock;

// None of these is ever destroyed: other threads may work during the exit.
Ledger* ledger = nullptr;
const std::string* trace_path = nullptr;
thread_local Profiled* innermost = nullptr;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

void report() {
  try {
    if (ledger->empty()) return;
    std::fputs(ledger->table().c_str(), stderr);
    if (trace_path == nullptr) return;
    std::string path = *trace_path;
    if (const std::size_t mark = path.rfind("%p"); mark != std::string::npos)
      path.replace(mark, 2, std::to_string(getpid()));
    const std::string trace = ledger->trace();
    support::save_file(path, [&](const support::File& file) { file.write(trace.data(), trace.size()); });
    std::fprintf(stderr, "trine: the trace is in %s\n", path.c_str());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "trine: TRINE_PROFILE: no trace was written: %s\n", error.what());
  }
}

bool start_profile() {
  const std::string value = support::setting("TRINE_PROFILE");
  const std::optional<bool> is_on = support::parse_switch(value);
  if (is_on == false) return false;
  if (value.ends_with(".json")) {
    const std::string given = support::environment("TRINE_PROFILE");
    // The process may change its directory before it ends.
    trace_path = new std::string(
        std::filesystem::absolute(given.substr(given.find_first_not_of(" \t\r\n"), value.size())));
  } else if (!is_on.has_value()) {
    fail<ValueError>("TRINE_PROFILE: '{}' is not 1, 0, or the name of a .json file", value);
  }
  ledger = new Ledger(trace_path != nullptr);
  pthread_atfork(nullptr, nullptr, [] { ledger->restart_in_child(); });
  std::atexit(report);
  return true;
}

/// The bytes read and written in a second by a copy of this size.
double copy_rate(DeviceState& device, std::int64_t bytes) {
  const std::array blocks{device.temporary(bytes, "TRINE_PROFILE"), device.temporary(bytes, "TRINE_PROFILE")};
  ir::Program program;
  program.operands.assign(2, {TRINE_TYPE_u64, 1, 0, 0, 0, 0});
  ir::Builder builder(program);
  builder.store(0, builder.emit(TRINE_OP_load, TRINE_TYPE_u64, 0, 1), {});
  builder.finish();
  const std::array<ir::Placement, 2> placements{{{blocks[0].get(), {1}}, {blocks[1].get(), {1}}}};
  ir::Layout layout = ir::lay_out(program, {{bytes / 8}, {0}}, placements);
  const WarmingUp warming_up;
  double best = 0;
  for (int pass = 0; pass < 5; ++pass) {
    const Clock::time_point start = Clock::now();
    device.launch_uncounted(program, layout.arguments(), "TRINE_PROFILE");
    device.synchronize();
    // The first two compile the copy, and bring in the pages of both blocks.
    if (pass >= 2) best = std::max(best, 2 * static_cast<double>(bytes) / seconds_since(start));
    device.finish_compiling();
    std::swap(layout.data[0], layout.data[1]);
  }
  return best;
}

/// Past the caches, unless the device is too slow for that to matter. 0 if there is no room to find out.
double measure_copy_rate(DeviceState& device) {
  constexpr double slow = 2e9;
  double rate = 0;
  try {
    rate = copy_rate(device, std::int64_t{1} << 20);
    if (rate > slow)
      rate = copy_rate(device, std::int64_t{device.memory() == TRINE_MEMORY_HOST ? 256 : 1024} << 20);
  } catch (const MemoryError&) {
    rate = 0;
  }
  device.trim();
  return rate;
}

}  // namespace

bool profiling() {
  static const bool is_on = start_profile();
  return is_on;
}

Profiled::Profiled(DeviceState& device, Activity activity, const std::string& name)
    : device_(device), activity_(activity), account_(ledger->account(device.name(), name)) {
  device.synchronize();
  if (ledger->meets_device(device.name())) ledger->set_copy_rate(device.name(), measure_copy_rate(device));
  device.begin_range(name);
  outer_ = std::exchange(innermost, this);
  start_ = Clock::now();
}

Profiled::~Profiled() {
  innermost = outer_;
  device_.end_range();
}

void Profiled::finish(std::int64_t bytes) {
  device_.synchronize();
  ledger->charge(account_, activity_, seconds_since(start_) - seconds_compiling_, bytes);
}

void* Profiled::current_account() { return innermost != nullptr ? &innermost->account_ : nullptr; }

void Profiled::charge_compile(void* account, double seconds) {
  if (account == nullptr) return;
  if (innermost != nullptr) innermost->seconds_compiling_ += seconds;
  ledger->charge(*static_cast<Account*>(account), Activity::compile, seconds, 0);
}

}  // namespace trine::detail

#include "runtime/affinity.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <string_view>

#include <unistd.h>
#include <trine/runtime.hpp>

#include "base/fail.hpp"
#include "runtime/cpu_mask.hpp"
#include "runtime/log.hpp"
#include "runtime/ranks.hpp"
#include "runtime/seating.hpp"
#include "runtime/system_limits.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace trine::detail {
namespace {

using support::environment;
using support::setting;

const CpuMask& mask_at_load() {
  static const CpuMask& mask = *new CpuMask(CpuMask::of_thread(0));
  return mask;
}
__attribute__((constructor)) void record_mask_at_load() { mask_at_load(); }

/// The CPU of the latest pin that we undid, or -1.
std::atomic<int> undone_pin{-1};

bool started_by_launcher() {
  constexpr std::array variables{"SLURM_STEP_ID", "SLURM_CPU_BIND", "OMPI_COMM_WORLD_RANK", "PMI_RANK",
                                 "PMIX_RANK"};
  constexpr std::array<std::string_view, 4> tools{"taskset", "numactl", "hwloc-bind", "likwid-pin"};
  const std::string command = environment("_");
  return LocalRank::from_environment().count > 1 ||
         std::any_of(variables.begin(), variables.end(),
                     [](const char* name) { return !environment(name).empty(); }) ||
         std::find(tools.begin(), tools.end(), command.substr(command.rfind('/') + 1)) != tools.end();
}

bool openmp_places_in_use() {
  const std::string binding = setting("OMP_PROC_BIND");
  if (!binding.empty()) return binding != "false";
  return !setting("OMP_PLACES").empty() || !setting("GOMP_CPU_AFFINITY").empty();
}

int requested_threads() {
  const std::string text = setting("TRINE_NUM_THREADS");
  if (text.empty()) return 0;
  const std::int64_t count = support::parse_integer(text).value_or(0);
  if (count < 1) fail<ValueError>("TRINE_NUM_THREADS: '{}' is not a positive whole number", text);
  return static_cast<int>(std::min<std::int64_t>(count, INT32_MAX));
}

/// The ranks on a host divide its CPUs, unless the user has chosen a number of threads for each.
int cpu_quota() {
  const int whole = SystemLimits().cpu_quota();
  const LocalRank local = LocalRank::from_environment();
  if (local.count == 1 || requested_threads() > 0 || !setting("OMP_NUM_THREADS").empty()) return whole;
  return std::max(std::min(whole, local.shared_cpus().value_or(mask_at_load().count())) / local.count, 1);
}

enum class Mode : std::uint8_t { automatic, keep, all };

Mode requested_mode() {
  const std::string text = setting("TRINE_AFFINITY");
  if (text.empty() || text == "auto") return Mode::automatic;
  if (text != "keep" && text != "all")
    fail<ValueError>("TRINE_AFFINITY: '{}' is not auto, keep or all", text);
  return text == "keep" ? Mode::keep : Mode::all;
}

struct Settings {
  Mode mode = requested_mode();
  int threads = requested_threads();
  int quota = cpu_quota();
  bool places = openmp_places_in_use();
  bool launcher = started_by_launcher();
};

const Settings& settings() {
  static const Settings read_once;
  return read_once;
}

CpuMask union_of_our_threads() {
  CpuMask mask;
  for (const std::string& thread : support::list_directory("/proc/self/task")) {
    mask |= CpuMask::of_thread(static_cast<pid_t>(support::parse_integer(thread).value_or(0)));
  }
  return mask;
}

/// Ancestors that run our own executable are skipped: they are likely to have the same accidental pin.
std::optional<CpuMask> mask_of_other_program() {
  const std::string ours = support::real_path("/proc/self/exe");
  return CpuMask::of_ancestor(
      [&](const std::string& process) { return support::real_path(process + "/exe") != ours; });
}

struct Decision {
  const char* reason = "";
  std::optional<CpuMask> wanted = std::nullopt;
};

Decision decide(const CpuMask& current) {
  if (settings().mode == Mode::keep) return {"TRINE_AFFINITY is keep"};
  if (settings().places) return {"OpenMP places are in use"};
  if (settings().mode == Mode::all) return {"TRINE_AFFINITY is all", CpuMask::everything()};
  if (current.count() != 1) return {"the thread is not pinned to one CPU"};
  if (gettid() != getpid() && current != CpuMask::of_thread(getpid()) && current.cpus()[0] != undone_pin) {
    return {"this thread was given a CPU of its own"};
  }
  if (mask_at_load().count() > 1)
    return {"pinned after Trine was loaded, so the earlier CPUs apply", mask_at_load()};
  if (settings().launcher)
    return {"confined by a launcher, so the CPUs of our own threads apply", union_of_our_threads()};
  if (std::optional<CpuMask> inherited = mask_of_other_program()) {
    return {"pinned before Trine was loaded, so the CPUs of the program that started us apply",
            std::move(inherited)};
  }
  return {"pinned before Trine was loaded, with no parent to ask, so all CPUs apply", CpuMask::everything()};
}

/// Plain data, so that it can be used while thread-local objects are being destroyed.
struct Caller {
  trine_team team;
  const char* reason;
  bool widened;
};
thread_local Caller caller;

/// Masks are never freed, so a team's stays valid; a process sees only a few different ones.
const CpuMask* interned(const CpuMask& mask) {
  struct Entry {
    CpuMask mask;
    const Entry* next;
  };
  static std::atomic<const Entry*> head{nullptr};
  for (const Entry* entry = head; entry != nullptr; entry = entry->next) {
    if (entry->mask == mask) return &entry->mask;
  }
  auto* entry = new Entry{mask, head};
  while (!head.compare_exchange_weak(entry->next, entry)) {
  }
  return &entry->mask;
}

}  // namespace

const trine_team& begin_team() {
  CpuMask mask = CpuMask::of_thread(0);
  const auto* settled = static_cast<const CpuMask*>(caller.team.mask);
  // Deciding may read /proc, so a mask that we left as it was is not judged again.
  if (settled == nullptr || mask != *settled) {
    const Decision decision = decide(mask);
    const CpuMask before = mask;
    if (decision.wanted && *decision.wanted != mask) {
      decision.wanted->apply_to_caller();
      mask.refresh();
    }
    caller.reason = decision.reason;
    caller.widened = mask != before;
    if (before.count() == 1 && mask.count() > 1) undone_pin = before.cpus()[0];
    if (caller.widened)
      log(fmt::format("affinity: {} CPUs in place of {}: {}", mask.count(), before.count(), caller.reason));
    settled = interned(mask);
  }
  caller.team = {std::max(mask.count(), 1), settings().quota, settings().threads, undone_pin >= 0, settled};
  begin_seating();
  return caller.team;
}

void join_team(const trine_team& team) {
  if (team.cpus < 2 || settings().mode == Mode::keep || settings().places) return;
  CpuMask own = CpuMask::of_thread(0);
  if (own.count() == 1) {
    own = *static_cast<const CpuMask*>(team.mask);
    own.apply_to_caller();
  }
  take_seat(own);
}

}  // namespace trine::detail

namespace trine {

Affinity reset_affinity() {
  const auto* mask = static_cast<const detail::CpuMask*>(detail::begin_team().mask);
  return {mask->cpus(), detail::caller.widened, detail::caller.reason};
}

}  // namespace trine

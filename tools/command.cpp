#include "tools/command.hpp"

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>
#include <trine/trine.hpp>

#include "support/text.hpp"
#include "tools/conformance.hpp"

namespace trine::tools {
namespace {

constexpr std::string_view usage = R"(usage: trine COMMAND

  info              List the devices with their libraries and compilers, and why any backend cannot run.
  check [BACKEND]   Test a backend, or every usable device, against known results and the serial backend.
  version           Print the version.
)";

/// As in "0-3,8".
std::string cpu_ranges(const std::vector<int>& cpus) {
  std::string text;
  for (std::size_t first = 0, last = 0; first < cpus.size(); first = ++last) {
    while (last + 1 < cpus.size() && cpus[last + 1] == cpus[last] + 1) ++last;
    text += fmt::format("{}{}", first > 0 ? "," : "", cpus[first]);
    if (last > first) text += fmt::format("-{}", cpus[last]);
  }
  return text;
}

std::string describe(Device device) {
  const DeviceInfo info = device.info();
  const std::string threads = fmt::format(", {} thread{}", info.threads, info.threads == 1 ? "" : "s");
  return fmt::format("{}{}, {:.1f} GiB", info.description, info.threads > 0 ? threads : "",
                     static_cast<double>(info.total_bytes) / (1 << 30));
}

void print_device(const std::string& name) try {
  const Device device(name);
  fmt::print("{:<9} {}\n", name, describe(device));
  for (const Dependency& each : device.dependencies())
    fmt::print("{:<9} {:<9} {}\n", "", each.role, each.description);
} catch (const Error& error) {
  fmt::print("{:<9} unusable: {}\n", name, error.what());
}

/// `auto` would start a GPU to see whether it has room, and a listing must take no memory from running jobs.
std::string describe_default(const std::vector<BackendInfo>& backends) {
  const std::string named = support::setting("TRINE_BACKEND");
  const BackendInfo& cuda = backends.front();
  if ((named.empty() || named == "auto") && !cuda.devices.empty())
    return cuda.devices.front() + ", unless it is full or taken";
  return default_device().name();
}

void print_info() {
  const Affinity affinity = reset_affinity();
  fmt::print("Trine {}\n\n", version());
  const std::vector<BackendInfo> backends = trine::backends();
  for (const BackendInfo& backend : backends) {
    if (!backend.problem.empty()) fmt::print("{:<9} unusable: {}\n", backend.name, backend.problem);
    for (const std::string& device : backend.devices) print_device(device);
  }
  fmt::print("\naffinity  CPUs {}, {}: {}\n", cpu_ranges(affinity.cpus),
             affinity.widened ? "widened" : "unchanged", affinity.reason);
  std::fflush(stdout);
  fmt::print("default   {}\n", describe_default(backends));
}

bool check_device(Device device) {
  const auto scope = use_device(device);
  fmt::print("{}: {}\n  {:<20} {:>8} {:>9}  {}\n", device.name(), describe(device), "check", "launches",
             "validated", "result");
  bool passed = true;
  for (const Check& check : checks()) {
    const Stats before = stats();
    std::string result = "ok";
    try {
      check.run();
    } catch (const Error& error) {
      result = fmt::format("FAILED: {}", error.what());
      passed = false;
    }
    const Stats after = stats();
    fmt::print("  {:<20} {:>8} {:>9}  {}\n", check.name, after.launches - before.launches,
               after.launches_validated - before.launches_validated, result);
    std::fflush(stdout);
  }
  fmt::print("{} {}\n", device.name(), passed ? "passed" : "FAILED");
  std::fflush(stdout);
  return passed;
}

/// Without a backend, it takes every usable device.
bool check(const std::optional<std::string>& backend) {
  setenv("TRINE_VALIDATE", "serial", 1);
  if (backend) return check_device(*backend);
  bool passed = true;
  for (const BackendInfo& each : backends()) {
    if (!each.problem.empty()) fmt::print("{} is left out: {}\n", each.name, each.problem);
    for (const std::string& device : each.devices) passed = check_device(device) && passed;
  }
  return passed;
}

}  // namespace

int run_command(const std::vector<std::string>& words) try {
  const bool is_check = (words.size() == 1 || words.size() == 2) && words[0] == "check";
  if (is_check && !words.back().starts_with('-'))
    return check(words.size() == 2 ? std::optional(words[1]) : std::nullopt) ? 0 : 1;
  const std::string command = words.size() == 1 || is_check ? words.back() : "";
  if (command == "info") {
    print_info();
  } else if (command == "version" || command == "--version") {
    fmt::print("{}\n", version());
  } else {
    const bool asked = command == "help" || command == "--help" || command == "-h";
    fmt::print(asked ? stdout : stderr, "{}", usage);
    return asked ? 0 : 2;
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "trine: %s\n", error.what());
  return 1;
}

}  // namespace trine::tools

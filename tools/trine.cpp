// The `trine` command.
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>
#include <trine/trine.hpp>

#include "support/text.hpp"
#include "tools/conformance.hpp"

namespace {

constexpr std::string_view usage = R"(usage: trine COMMAND

  info              List the devices, the threads, the affinity decision, and why any backend cannot run.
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

std::string describe(const std::string& device) {
  try {
    const trine::DeviceInfo info = trine::Device(device).info();
    const std::string threads = fmt::format(", {} thread{}", info.threads, info.threads == 1 ? "" : "s");
    return fmt::format("{}{}, {:.1f} GiB", info.description, info.threads > 0 ? threads : "",
                       static_cast<double>(info.total_bytes) / (1 << 30));
  } catch (const trine::Error& error) {
    return fmt::format("unusable: {}", error.what());
  }
}

/// `auto` would start a GPU to see whether it has room, and a listing must take no memory from running jobs.
std::string describe_default(const std::vector<trine::BackendInfo>& backends) {
  const std::string named = trine::support::setting("TRINE_BACKEND");
  const trine::BackendInfo& cuda = backends.front();
  if ((named.empty() || named == "auto") && !cuda.devices.empty())
    return cuda.devices.front() + ", unless it is full or taken";
  return trine::default_device().name();
}

void print_info() {
  const trine::Affinity affinity = trine::reset_affinity();
  fmt::print("Trine {}\n\n", trine::version());
  const std::vector<trine::BackendInfo> backends = trine::backends();
  for (const trine::BackendInfo& backend : backends) {
    if (!backend.problem.empty()) fmt::print("{:<9} unusable: {}\n", backend.name, backend.problem);
    for (const std::string& device : backend.devices) fmt::print("{:<9} {}\n", device, describe(device));
  }
  fmt::print("\naffinity  CPUs {}, {}: {}\n", cpu_ranges(affinity.cpus),
             affinity.widened ? "widened" : "unchanged", affinity.reason);
  std::fflush(stdout);
  fmt::print("default   {}\n", describe_default(backends));
}

bool check_device(trine::Device device) {
  const auto scope = trine::use_device(device);
  fmt::print("{}: {}\n  {:<20} {:>8} {:>9}  {}\n", device.name(), describe(device.name()), "check",
             "launches", "validated", "result");
  bool passed = true;
  for (const trine::tools::Check& check : trine::tools::checks()) {
    const trine::Stats before = trine::stats();
    std::string result = "ok";
    try {
      check.run();
    } catch (const trine::Error& error) {
      result = fmt::format("FAILED: {}", error.what());
      passed = false;
    }
    const trine::Stats after = trine::stats();
    fmt::print("  {:<20} {:>8} {:>9}  {}\n", check.name, after.launches - before.launches,
               after.launches_validated - before.launches_validated, result);
    std::fflush(stdout);
  }
  fmt::print("{} {}\n", device.name(), passed ? "passed" : "FAILED");
  std::fflush(stdout);
  return passed;
}

/// Null stands for every usable device.
bool check(const char* backend) {
  setenv("TRINE_VALIDATE", "serial", 1);
  if (backend != nullptr) return check_device(backend);
  bool passed = true;
  for (const trine::BackendInfo& each : trine::backends()) {
    if (!each.problem.empty()) fmt::print("{} is left out: {}\n", each.name, each.problem);
    for (const std::string& device : each.devices) passed = check_device(device) && passed;
  }
  return passed;
}

}  // namespace

int main(int argc, char** argv) try {
  const bool is_check = (argc == 2 || argc == 3) && argv[1] == std::string_view("check");
  if (is_check && (argc == 2 || argv[2][0] != '-')) return check(argv[2]) ? 0 : 1;
  const std::string_view command = argc == 2 || is_check ? argv[argc - 1] : "";
  if (command == "info") {
    print_info();
  } else if (command == "version" || command == "--version") {
    fmt::print("{}\n", trine::version());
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

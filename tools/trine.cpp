// The `trine` command.
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>
#include <trine/trine.hpp>

namespace {

constexpr std::string_view usage = R"(usage: trine COMMAND

  info      List the devices, the threads, the affinity decision, and why any backend cannot run.
  version   Print the version.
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

void print_info() {
  const trine::Affinity affinity = trine::reset_affinity();
  fmt::print("Trine {}\n\n", trine::version());
  for (const trine::BackendInfo& backend : trine::backends()) {
    if (!backend.problem.empty()) fmt::print("{:<9} unusable: {}\n", backend.name, backend.problem);
    for (const std::string& device : backend.devices) fmt::print("{:<9} {}\n", device, describe(device));
  }
  fmt::print("\naffinity  CPUs {}, {}: {}\n", cpu_ranges(affinity.cpus),
             affinity.widened ? "widened" : "unchanged", affinity.reason);
  std::fflush(stdout);
  fmt::print("default   {}\n", trine::default_device().name());
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string_view command = argc == 2 ? argv[1] : "";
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

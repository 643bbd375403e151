// Runs the same jobs on every usable backend, and shows the times and the agreement with serial.
#include <cstdio>

#include <fmt/core.h>

#include "bench/jobs.hpp"

namespace trine::bench {
namespace {

// The serial reference takes about a second for each job at this fraction of the benchmark's sizes.
constexpr std::int64_t divisor = 16;

void print_time(const std::string& job, const std::string& size, const std::string& device, double ms,
                const std::string& agreement) {
  fmt::print("{:<14} {:<14} {:<8} {:>10.4f}  {}\n", job, size, device, ms, agreement);
  std::fflush(stdout);
}

/// Returns whether every device agrees with serial.
bool show(const Job& job, const std::vector<Device>& devices) {
  Inputs originals;
  {
    const auto scope = use_device(devices.empty() ? Device("serial") : devices[0]);
    originals = job.inputs();
  }
  const auto inputs_on = [&](Device device) {
    Inputs inputs;
    for (const Array& input : originals) inputs.push_back(input.to_device(device));
    return inputs;
  };
  Array reference;
  Inputs inputs = inputs_on("serial");
  print_time(job.name, job.size, "serial", milliseconds([&] { reference = run(job, inputs); }),
             "(reference)");

  bool agreed = true;
  for (const Device device : devices) {
    inputs = inputs_on(device);
    run(job, inputs);
    finish_compiling();
    const double ms = median_milliseconds([&] { run(job, inputs); }, 50, 5);
    const double difference = relative_difference(run(job, inputs), reference);
    const bool close = difference < agreement_limit;
    print_time(
        "", "", device.name(), ms,
        difference == 0 ? "identical" : fmt::format("{} {:.0e}", close ? "within" : "WRONG by", difference));
    agreed = agreed && close;
  }
  return agreed;
}

}  // namespace
}  // namespace trine::bench

int main() try {
  std::vector<trine::Device> devices;
  for (const trine::BackendInfo& backend : trine::backends()) {
    if (backend.devices.empty()) fmt::print("{} is left out: {}\n", backend.name, backend.problem);
    if (backend.devices.empty() || backend.name == "serial") continue;
    const trine::Device device = devices.emplace_back(backend.devices[0]);
    fmt::print("{}: {}\n", device.name(), device.info().description);
  }
  fmt::print("\n{:<14} {:<14} {:<8} {:>10}  {}\n", "job", "size", "device", "ms", "agreement with serial");
  bool agreed = true;
  for (const trine::bench::Job& job : trine::bench::jobs(trine::bench::divisor))
    agreed = trine::bench::show(job, devices) && agreed;
  return agreed ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "trine-demo: %s\n", error.what());
  return 1;
}

// Runs the jobs that its arguments name, and prints a line for each: its result, or why it failed.
#include <cstdint>
#include <iostream>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <trine/trine.hpp>

#include "support/shared_library.hpp"
#include "support/text.hpp"

namespace {

using namespace trine;

/// Its eigenvalues are 1 and 6.
Array matrix() { return reshape(asarray({2.0, 2.0, 2.0, 5.0}), {2, 2}); }

std::string rounded(const Array& number) { return std::to_string(round(number).item<std::int64_t>()); }

/// A short list would be written by a kernel, and the stubs run none.
std::string round_trip(Device device) {
  return std::to_string(asarray(std::vector(100, 7), std::nullopt, device)[0].item<int>());
}

std::string list() {
  std::vector<std::string> descriptions;
  const BackendInfo cuda = backends().front();
  descriptions.reserve(cuda.devices.size());
  for (const std::string& name : cuda.devices)
    descriptions.push_back(name + " " + std::to_string(Device(name).info().total_bytes));
  synchronize();
  clear_caches();
  return support::join(descriptions, ", ") + cuda.problem;
}

/// Uploads and frees blocks of 40 size classes, and gives the bytes that stay held.
std::string churn() {
  round_trip(default_device());
  trim_memory();
  const std::int64_t before = default_device().info().reserved_bytes;
  for (int turn = 0, size = 1000; turn < 40; ++turn, size += size / 7) {
    if (asarray(std::vector(size, size))[-1].item<int>() != size) return "wrong";
  }
  const bool has_grown = default_device().info().reserved_bytes > before;
  trim_memory();
  return std::to_string(default_device().info().reserved_bytes - before) +
         (has_grown ? " after growing" : "");
}

/// Each block is freed while the work that reads it is still queued, on one of two streams.
std::string streams() {
  const Stream side;
  Array total = zeros({}, int64);
  for (int turn = 0; turn < 50; ++turn) {
    Array sorted;
    {
      const auto scope = use_stream(side);
      sorted = sort(arange(1'000'000 + turn, 0, -1));
    }
    total = total + sum(sorted[Slice{0, 1000}]) + sorted[-1];
    eval(total);
  }
  return to_string(total);
}

std::string product(DType dtype) {
  const Array square = ones({100, 100}, dtype);
  return rounded(matmul(square, square)[{0, 0}]);
}

std::string time_events() {
  const Event start = Stream::current().record();
  return Stream::current().record().seconds_since(start) >= 0 ? "done" : "wrong";
}

std::string raw() {
  const Array x = zeros(4, int32);
  RawKernel("__global__ void count(int* x) { x[threadIdx.x] = threadIdx.x; }", "count")({1}, {4}, {x});
  return to_string(sum(x));
}

std::string empty_raw() {
  RawKernel("__global__ void nothing() {}", "nothing")({1}, {1}, {});
  return "done";
}

/// Launches two programs that are worth compiling, and gives the number of compiles.
std::string compile() {
  warm_up([] {
    eval(arange(4) * 3);
    eval(arange(4) + 0.5);
  });
  return std::to_string(stats().compiles);
}

const std::map<std::string, std::string (*)()> jobs{
    {"default", [] { return default_device().name(); }},
    {"auto", [] { return Device("auto").name(); }},
    {"list", list},
    {"name-third", [] { return Device("cuda:2").name(); }},
    {"use-third", [] { return round_trip("cuda:2"); }},
    {"copy", [] { return round_trip(default_device()); }},
    {"churn", churn},
    {"streams", streams},
    {"time", time_events},
    {"product", [] { return product(float64); }},
    {"single-product", [] { return product(float32); }},
    {"fft", [] { return rounded(real(fft::fft(ones(8)))[0]); }},
    {"det", [] { return rounded(linalg::det(matrix())); }},
    {"qr", [] { return rounded(abs(prod(linalg::diagonal(linalg::qr(matrix()).r)))); }},
    {"eigh", [] { return rounded(max(linalg::eigvalsh(matrix()))); }},
    {"eig", [] { return rounded(max(real(linalg::eigvals(matrix())))); }},
    {"raw", raw},
    {"empty-raw", empty_raw},
    {"compile", compile},
};

}  // namespace

int main(int argc, char** argv) try {
  if (const std::string path = support::environment("STUB_PRELOAD"); !path.empty())
    const support::SharedLibrary preloaded("the stub", {path});
  for (const std::string name : std::span(argv, argc).subspan(1)) {
    try {
      const std::string result = jobs.at(name)();
      std::cout << name << ": " << result << '\n';
    } catch (const Error& error) {
      std::cout << name << " failed: " << error.what() << '\n';
    }
    std::cout.flush();
  }
} catch (const std::exception& error) {
  std::cout << error.what();
  return 1;
}

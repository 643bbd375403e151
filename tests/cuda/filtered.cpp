// On a real GPU, the paths for lesser drivers and libraries give right answers. See stubs/filter.cpp.
#include <string>

#include "tests/cuda/libraries.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("filtered");

/// The filter, in front of a library that this process has loaded.
struct Filtered : Libraries {
  explicit Filtered(const std::string& library)
      : Libraries("export TRINE_BACKEND=" + default_device().name()) {
    std::string path;
    for (const std::string& word : support::split(support::read_or_empty("/proc/self/maps"), " \n")) {
      if (word.find("/" + library + ".so") != std::string::npos) path = word;
    }
    REQUIRE_NE(path, "");
    link("libcuda-stub.so", path);
    link_versions(library, stub_directory + "/libcuda-filter.so");
    // The library looks for those that it needs beside itself, which would be beside the link.
    search_next(path.substr(0, path.rfind('/')));
  }

  void require_conformance() const {
    const std::string name = default_device().name();
    CHECK_HAS(run(program("tools/trine") + " check " + name), "\n" + name + " passed");
  }
};

TEST_CASE("without memory pools") {
  eval(ones(1));
  const Filtered driver("libcuda");
  CHECK_HAS(driver.jobs("TRINE_LOG=1", "copy"), "the GPU has no memory pools");
  // Fifty times 1 + ... + 1,000 and a million, and 0 + ... + 49.
  CHECK_EQ(driver.jobs("", "churn streams product fft det raw"),
           "churn: 0 after growing\nstreams: 75026225\nproduct: 100\nfft: 8\ndet: 6\nraw: 6");
  driver.require_conformance();
}

TEST_CASE("with an NVRTC that is older than the GPU") {
  RawKernel("__global__ void nothing() {}", "nothing").compile();
  if (default_device().info().description.find("sm_75") != std::string::npos) return;
  const Filtered nvrtc("libnvrtc");
  const auto entries_with = [&](const std::string& option) {
    return run_bash("grep -ra " + option + " '^.target sm_75' " + nvrtc.cache() + " | wc -l");
  };
  CHECK_EQ(nvrtc.jobs("TRINE_JIT=always", "raw product det"), "raw: 6\nproduct: 100\ndet: 6");
  CHECK_NE(entries_with("--files-with-matches"), "0");
  CHECK_EQ(entries_with("--files-without-match"), "0");
  nvrtc.require_conformance();
}

TEST_CASE("with a cuSOLVER that has no eig") {
  eval(linalg::det(eye(40)));
  const Filtered solver("libcusolver");
  const std::string lacking = "STUB_LACKS=cusolverDnXgeev,cusolverDnXgeev_bufferSize";
  CHECK_EQ(solver.jobs(lacking, "det qr eigh eig"), "det: 6\nqr: 6\neigh: 6\neig: 6");
  CHECK_EQ(solver.jobs(lacking + " TRINE_LOG=1", "det qr eigh eig 2>&1 | grep 'no such routine'"),
           "trine: eigvals: " + default_device().name() +
               " has no such routine, so it runs on the host, through copies");
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test

// The CUDA backend on hardware and libraries that are not at hand. It needs no GPU; stubs/ has the variables.
#include <string>
#include <utility>
#include <vector>

#include "tests/cuda/libraries.hpp"

namespace trine::test {
namespace {

TEST_SUITE_BEGIN("stubs");

struct Stubs : Libraries {
  Stubs() : Libraries("unset CUDA_VISIBLE_DEVICES NVIDIA_TF32_OVERRIDE; export TRINE_JIT=never") {
    for (const char* name : {"libcuda", "libnvidia-ml", "libcublas", "libcufft", "libcusolver"})
      link_versions(name, stub_directory + "/libcuda-stub.so");
  }

  std::string contexts() const { return calls("cuDevicePrimaryCtxRetain"); }
};

const std::string stub_nvrtc = "TRINE_JIT=auto STUB_PRELOAD=" + stub_directory + "/stubs/libnvrtc.so";

std::string best_cpu() { return backends()[1].devices.empty() ? "serial" : "openmp"; }

int count_of(const std::string& text, const std::string& part) {
  int count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

TEST_CASE("naming, listing and describing GPUs opens no context") {
  const Stubs stubs;
  CHECK_EQ(stubs.jobs("STUB_GPUS=3", "list name-third"),
           "list: cuda:0 1073741824, cuda:1 1073741824, cuda:2 1073741824\nname-third: cuda:2");
  CHECK_EQ(stubs.contexts(), "");
  const std::string info = stubs.run("STUB_GPUS=3 " + program("tools/trine") + " info");
  CHECK_HAS(info, "cuda:2    Stub GPU, sm_990");
  CHECK_HAS(info, "default   cuda:0");
  CHECK_EQ(stubs.contexts(), "");
  CHECK_HAS(stubs.jobs("TRINE_BACKEND=cuda:9", "default"), "Usable here: cuda:0");
  CHECK_EQ(stubs.contexts(), "");
}

TEST_CASE("info names a GPU's compiler and libraries, and starts none of them") {
  const Stubs stubs;
  const std::string info = stubs.run("TRINE_JIT=auto LD_PRELOAD=" + stub_directory + "/stubs/libnvrtc.so " +
                                     program("tools/trine") + " info");
  CHECK_HAS(info, "compiler  NVRTC 99.1, /");
  CHECK_HAS(info, "BLAS      cuBLAS 97.98.99, /");
  CHECK_HAS(info, "FFT       none: cuFFT is too old: it has no cufftGetProperty");
  CHECK_EQ(stubs.contexts() + stubs.calls("cublas"), "");
}

TEST_CASE("a process opens only the GPU that it uses") {
  const Stubs stubs;
  for (const auto& [variables, names] :
       {std::pair{"", "list use-third"},
        {"TRINE_BACKEND=cuda:2", "list copy"},
        {"OMPI_COMM_WORLD_LOCAL_RANK=2 OMPI_COMM_WORLD_LOCAL_SIZE=3", "list copy"}}) {
    CHECK_EQ(stubs.jobs(std::string("STUB_GPUS=4 ") + variables, std::string(names) + " | grep -c ': 7$'"),
             "1");
    CHECK_EQ(stubs.contexts(), "cuDevicePrimaryCtxRetain 2");
  }
}

TEST_CASE("auto warns once, with the reason, when it passes over a GPU") {
  const Stubs stubs;
  for (const auto& [variables, reason] : {std::pair{"STUB_FULL=1", "too little free memory"},
                                          {"STUB_FULL=2", "too little free memory"},
                                          {"STUB_DRIVER=11080", "the NVIDIA driver supports CUDA 11"},
                                          {"STUB_INIT_ERROR=803", "the NVIDIA driver did not start"},
                                          {"STUB_ARCHITECTURE=35", "GPU 0 is sm_35"},
                                          {"STUB_PROHIBITED=1", "is 'prohibited'"}}) {
    const std::string output = stubs.jobs(variables, "default auto copy");
    CHECK_HAS(output, "trine: warning: work runs on " + best_cpu() + ", and not on cuda: ");
    CHECK_HAS(output, reason);
    CHECK_HAS(output, "default: " + best_cpu() + "\nauto: " + best_cpu() + "\ncopy: 7");
    CHECK_EQ(count_of(output, "warning:"), 1);
    CHECK_EQ(count_of(stubs.contexts(), "Retain"),
             count_of(stubs.calls("cuDevicePrimaryCtxRelease"), "Release"));
    CHECK_EQ(stubs.jobs(std::string(variables) + " TRINE_BACKEND=serial", "copy"), "copy: 7");
    const std::string named = stubs.jobs(std::string(variables) + " TRINE_BACKEND=cuda", "copy");
    CHECK(named.starts_with("copy failed: "));
    CHECK_HAS(named, reason);
  }
}

TEST_CASE("auto is silent if it takes the GPU, or there is none to take") {
  const Stubs stubs;
  CHECK_EQ(stubs.jobs("", "default"), "default: cuda:0");
  for (const char* variables : {"STUB_GPUS=0", "CUDA_VISIBLE_DEVICES=", "CUDA_VISIBLE_DEVICES=-1"})
    CHECK_EQ(stubs.jobs(variables, "default"), "default: " + best_cpu());
}

TEST_CASE("a build without CUDA warns only on a machine with a GPU, and does not start the driver") {
  Stubs stubs;
  const TemporaryDirectory build;
  REQUIRE_EQ(run_bash("cp " + built("libtrine.so.0") + " " + built("libtrine-backend-serial.so") + " " +
                      build.path()),
             "");
  stubs.search_next(build.path());
  const std::string output = stubs.jobs("", "default");
  CHECK_HAS(output, "trine: warning: work runs on serial, and not on cuda: ");
  CHECK_HAS(output, "built without the CUDA Toolkit");
  CHECK_EQ(stubs.calls("cuInit"), "");
  for (const char* variables : {"STUB_GPUS=0", "CUDA_VISIBLE_DEVICES="})
    CHECK_EQ(stubs.jobs(variables, "default"), "default: serial");

  build.write("libtrine-backend-openmp.so", "This is not a library.");
  CHECK_HAS(stubs.jobs("STUB_GPUS=0", "default"), "trine: warning: work runs on serial, and not on openmp: ");
}

TEST_CASE("a GPU without memory pools works, and frees no block that its stream may be using") {
  const Stubs stubs;
  for (const std::string variables : {"STUB_POOLS=0", "STUB_POOLS=2", "STUB_LACKS=cuMemAllocFromPoolAsync"}) {
    CHECK_EQ(stubs.jobs(variables, "default churn"), "default: cuda:0\nchurn: 0 after growing");
    CHECK_EQ(stubs.calls("cuMemAllocFromPoolAsync"), "");
    const std::string calls = stubs.calls("");
    CHECK_GE(count_of(calls, "cuMemFree\n"), 40);
    CHECK_EQ(count_of(calls, "cuStreamSynchronize\ncuMemFree\n"), count_of(calls, "cuMemFree\n"));
  }
  CHECK_EQ(stubs.jobs("", "copy"), "copy: 7");
  CHECK_HAS(stubs.calls("cuMemAlloc"), "cuMemAllocFromPoolAsync");
}

std::vector<int> launch_counts(const Stubs& stubs) {
  std::vector<int> counts;
  for (const char* call : {"cuLaunchKernel", "cuGraphInstantiate", "cuGraphExecKernelNode", "cuGraphLaunch"})
    counts.push_back(count_of(stubs.calls(call), call));
  return counts;
}

TEST_CASE("a repeated chain of kernels becomes one graph, unless the driver cannot make it") {
  const Stubs stubs;
  const auto calls_with = [&](const std::string& variables) {
    CHECK_HAS(stubs.run(variables + " " + program("tests/trine-tests") + " --test-case='a repeated batch*'"),
              "SUCCESS");
    return launch_counts(stubs);
  };
  // Ten batches have five kernels each, and one scalar that changes.
  CHECK(calls_with("") == std::vector{5, 1, 8, 9});
  CHECK(calls_with("STUB_GRAPHS=0") == std::vector{50, 1, 0, 0});
  CHECK(calls_with("STUB_LACKS=cuGraphLaunch") == std::vector{50, 0, 0, 0});
}

TEST_CASE("a script takes few launches, and updates them only when a parameter changes") {
  // This is the real NVRTC, so each kind of bundle is compiled.
  const Stubs stubs;
  const auto calls_with = [&](const std::string& variables) {
    CHECK_HAS(stubs.run("TRINE_JIT=always STUB_ARCHITECTURE=90 " + variables + " " +
                        program("tests/trine-tests") + " --test-case='a script reports*'"),
              "SUCCESS");
    return launch_counts(stubs);
  };
  // Ten runs have four launches each, and one scalar that changes at every other.
  CHECK(calls_with("") == std::vector{0, 1, 16, 10});
  CHECK(calls_with("STUB_LACKS=cuGraphAddDependencies_v2") == std::vector{0, 1, 16, 10});
  CHECK(calls_with("STUB_GRAPHS=0") == std::vector{40, 2, 0, 0});
  CHECK(calls_with("STUB_LACKS=cuGraphLaunch") == std::vector{40, 0, 0, 0});
}

TEST_CASE("a function that a library lacks affects only the routine that needs it") {
  const Stubs stubs;
  const std::string all = "default time product fft det qr eig empty-raw compile";
  const std::string variables = stub_nvrtc + " TRINE_BACKEND=cuda";
  const std::string lacking = variables + " STUB_LACKS=";
  const std::string complete =
      stubs.jobs(variables + " TRINE_LOG=1", all + " 2>&1 | grep -E 'failed|routine'");
  CHECK_EQ(complete, "trine: eigvals: cuda:0 has no such routine, so it runs on the host, through copies");
  for (const auto& [function, job] : {std::pair<std::string, std::string>{"cuEventElapsedTime", "time"},
                                      {"nvrtcAddNameExpression", "empty-raw"},
                                      {"cublasGemmEx_64", "product"},
                                      {"cufftXtExec", "fft"},
                                      {"cusolverDnDgeqrf", "qr"},
                                      {"cusolverDnDgetrf", "det"}}) {
    const std::string output = stubs.jobs(lacking + function, all);
    CAPTURE(output);
    CHECK_HAS(output, job + " failed: ");
    CHECK_HAS(output, "is too old: it has no " + function);
    CHECK_EQ(count_of(output, "failed: "), 1);
    CHECK_EQ(count_of(output, "warning:"), 0);
  }
  const std::string unused =
      "cuMemcpy2DAsync_v2,cublasGemmStridedBatchedEx_64,cufftSetWorkArea,cusolverDnCreateGesvdjInfo";
  CHECK_EQ(stubs.jobs(lacking + unused, all + " | grep -c '^[a-z-]*:'"), "9");
}

TEST_CASE("NVRTC finds its builtins though they are on no search path") {
  CHECK_EQ(Stubs().jobs(stub_nvrtc, "compile empty-raw"), "compile: 2\nempty-raw: done");
}

TEST_CASE("a failing NVRTC is reported once") {
  const Stubs stubs;
  const std::string output = stubs.jobs(stub_nvrtc + " STUB_COMPILER_FAILS=1", "compile");
  CHECK_EQ(count_of(stubs.calls("nvrtcCompileProgram"), "nvrtc"), 2);
  CHECK_EQ(count_of(output, "trine: warning: a kernel stays interpreted"), 1);
  CHECK_HAS(output, "the stub refuses");
  CHECK_HAS(output, "compile: 0");
}

TEST_CASE("a GPU that is newer than NVRTC is given PTX") {
  // This is the real NVRTC.
  const Stubs stubs;
  CHECK_EQ(stubs.jobs("TRINE_JIT=auto", "compile empty-raw"), "compile: 2\nempty-raw: done");
  CHECK_EQ(count_of(stubs.calls("cuModuleLoadData"), ".target sm_"), 3);
  CHECK_EQ(stubs.jobs("STUB_ARCHITECTURE=90", "empty-raw"), "empty-raw: done");
  CHECK_EQ(stubs.calls("cuModuleLoadData"), "cuModuleLoadData binary\ncuModuleLoadData binary");
}

TEST_CASE("cuBLAS is asked for pedantic arithmetic only where it would use TF32") {
  const Stubs stubs;
  const auto calls_with = [&](const std::string& variables) {
    stubs.jobs(variables, "single-product product");
    return support::join(
        support::split(stubs.calls("cublasGemm") + "\n" + stubs.calls("cublasSetMath"), "\n"), ", ");
  };
  // The compute types are 32F, 32F_PEDANTIC and 64F, from 68; the modes are DEFAULT, 0, and PEDANTIC, 2.
  CHECK_EQ(calls_with(""), "cublasGemmEx_64 68, cublasGemmEx_64 70");
  CHECK_EQ(calls_with("NVIDIA_TF32_OVERRIDE=0"), "cublasGemmEx_64 68, cublasGemmEx_64 70");
  CHECK_EQ(calls_with("NVIDIA_TF32_OVERRIDE=1"),
           "cublasGemmEx_64 69, cublasGemmEx_64 70, cublasSetMathMode 2, cublasSetMathMode 0");
}

TEST_CASE("a CUDA-aware MPI is given no GPU's memory") {
  if (access((stub_directory + "/trine-aware-mpi").c_str(), X_OK) != 0) return;  // The build has no MPI.
  // A label and the elements each way, and the two reductions of `allreduce`.
  CHECK_HAS(Stubs().run(mpirun(1) + program("tests/cuda/trine-aware-mpi") + " </dev/null"),
            "6 on cuda:0; 0 of 6 buffers were a GPU's");
}

TEST_SUITE_END();

}  // namespace
}  // namespace trine::test

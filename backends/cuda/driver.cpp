#include "backends/cuda/driver.hpp"

#include <atomic>
#include <cstdlib>
#include <memory>
#include <new>
#include <string>

#include <fmt/core.h>

namespace trine::cuda {
namespace {

std::atomic<bool> started{false};
bool forked = false;

std::string describe(const Driver& api, CUresult result) {
  const char* name = nullptr;
  const char* text = nullptr;
  api.cuGetErrorName(result, &name);
  api.cuGetErrorString(result, &text);
  return name != nullptr && text != nullptr ? fmt::format("{} ({})", text, name)
                                            : fmt::format("error {}", static_cast<int>(result));
}

std::unique_ptr<Driver> start_driver() {
  auto api = std::make_unique<Driver>();
  if (const CUresult result = api->cuInit(0); result != CUDA_SUCCESS) {
    const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
    const std::string reason =
        fmt::format("the NVIDIA driver did not start: {}{}", describe(*api, result),
                    visible != nullptr ? fmt::format("; CUDA_VISIBLE_DEVICES is '{}'", visible) : "");
    if (result == CUDA_ERROR_NO_DEVICE || result == CUDA_ERROR_STUB_LIBRARY) throw NoGpu(reason);
    throw std::runtime_error(reason);
  }
  started = true;
  int version = 0;
  api->cuDriverGetVersion(&version);
  if (version / 1000 < CUDA_VERSION / 1000) {
    throw std::runtime_error(fmt::format("the NVIDIA driver supports CUDA {}, and this build needs {}",
                                         version / 1000, CUDA_VERSION / 1000));
  }
  return api;
}

const Driver& started_driver() {
  static const Driver& api =
      *start_driver().release();  // Never destroyed: arrays in globals are freed at exit.
  return api;
}

}  // namespace

support::SharedLibrary Driver::load() try {
  return {"the NVIDIA driver", {"libcuda.so.1"}};
} catch (const std::runtime_error& reason) {
  throw NoGpu(reason.what());
}

const Driver& driver() {
  if (forked) {
    throw std::runtime_error(
        "CUDA was started before this process was forked, and cannot be used in it; start workers with "
        "spawn, or "
        "use a CPU device in them");
  }
  return started_driver();
}

void note_fork() { forked = started; }
bool inherited_cuda() { return forked; }

void check(CUresult result, const char* action) {
  if (result == CUDA_SUCCESS) return;
  if (result == CUDA_ERROR_OUT_OF_MEMORY) throw std::bad_alloc();
  throw std::runtime_error(fmt::format("{} failed: {}", action, describe(started_driver(), result)));
}

// NOLINTNEXTLINE(bugprone-exception-escape): the driver is loaded already
CurrentContext::~CurrentContext() {
  CUcontext ours = nullptr;
  started_driver().cuCtxPopCurrent(&ours);
}

}  // namespace trine::cuda

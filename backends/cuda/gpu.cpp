#include "backends/cuda/gpu.hpp"

#include <array>
#include <stdexcept>

#include <fmt/core.h>

namespace trine::cuda {

Gpu::Gpu(int number) {
  check(driver().cuDeviceGet(&handle_, number), "finding the device");
  architecture_ = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                  attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  multiprocessors_ = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  if (architecture_ < TRINE_OLDEST_ARCHITECTURE) {
    throw std::runtime_error(
        fmt::format("GPU {} is sm_{}, and this build needs sm_{} (see the build option gpu_architectures)",
                    number, architecture_, TRINE_OLDEST_ARCHITECTURE));
  }
  if (attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) == CU_COMPUTEMODE_PROHIBITED)
    throw std::runtime_error(fmt::format("the compute mode of GPU {} is 'prohibited'", number));
}

std::string Gpu::name() const {
  std::array<char, 128> text{};
  check(driver().cuDeviceGetName(text.data(), text.size(), handle_), "querying the device");
  return text.data();
}

std::size_t Gpu::total_bytes() const {
  std::size_t bytes = 0;
  check(driver().cuDeviceTotalMem(&bytes, handle_), "querying the device");
  return bytes;
}

int Gpu::attribute(CUdevice_attribute which) const {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, which, handle_), "querying the device");
  return value;
}

}  // namespace trine::cuda

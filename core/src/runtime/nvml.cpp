#include "runtime/nvml.hpp"

#include <cstdlib>
#include <stdexcept>
#include <string>

#include "support/shared_library.hpp"
#include "support/text.hpp"

namespace trine::detail {
namespace {

/// The list ends at its first entry that is neither a number nor a UUID, so "" and "-1" hide every GPU.
bool are_all_hidden() {
  const char* list = std::getenv("CUDA_VISIBLE_DEVICES");
  if (list == nullptr) return false;
  const std::string text = support::normalized(list);
  return text.find_first_of("0123456789") != 0 && !text.starts_with("gpu-") && !text.starts_with("mig-");
}

}  // namespace

bool has_visible_nvidia_gpu() try {
  if (are_all_hidden()) return false;
  const support::SharedLibrary library("NVML", {"libnvidia-ml.so.1"});
  const int status = library.find<int()>("nvmlInit_v2")();
  // A driver that was upgraded without a reboot is loaded, but does not match its libraries.
  constexpr int version_mismatch = 18;
  if (status != 0) return status == version_mismatch;
  unsigned count = 0;
  library.find<int(unsigned*)>("nvmlDeviceGetCount_v2")(&count);
  library.find<int()>("nvmlShutdown")();
  return count > 0;
} catch (const std::runtime_error&) {
  return false;
}

}  // namespace trine::detail

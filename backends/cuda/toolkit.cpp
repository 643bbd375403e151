#include "backends/cuda/toolkit.hpp"

#include <cublas_v2.h>
#include <cuda.h>
#include <cufft.h>
#include <cusolver_common.h>
#include <fmt/core.h>

#include "backends/common/dependencies.hpp"

namespace trine::cuda {

constexpr ToolkitLibrary nvrtc{"NVRTC", "nvrtc", CUDA_VERSION / 1000};
constexpr ToolkitLibrary cublas{"cuBLAS", "cublas", CUBLAS_VER_MAJOR};
constexpr ToolkitLibrary cusolver{"cuSOLVER", "cusolver", CUSOLVER_VER_MAJOR};
constexpr ToolkitLibrary cufft{"cuFFT", "cufft", CUFFT_VER_MAJOR};

support::SharedLibrary ToolkitLibrary::load() const {
  const std::string file = fmt::format("lib{}.so.{}", name, major_version);
  return {title, {file, TRINE_CUDA_LIBRARY_DIR "/" + file}};
}

std::string ToolkitLibrary::describe() const {
  const support::SharedLibrary library = load();
  auto* const get = library.find<int(libraryPropertyType, int*)>(fmt::format("{}GetProperty", name).c_str());
  const auto number = [&](libraryPropertyType property) {
    int value = 0;
    get(property, &value);
    return value;
  };
  return fmt::format("{} {}.{}.{}, {}", title, number(MAJOR_VERSION), number(MINOR_VERSION),
                     number(PATCH_LEVEL), plugin::file_of(get));
}

}  // namespace trine::cuda

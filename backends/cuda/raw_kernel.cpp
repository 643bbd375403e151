#include "backends/cuda/raw_kernel.hpp"

namespace trine::cuda {

RawKernel::RawKernel(const Device& device, const Compiler::Binary& binary)
    : trine_raw_kernel{},
      module_(device.context(), binary.image.data()),
      function_(module_.function(binary.symbol.c_str())) {
  CUdeviceptr address = 0;
  std::size_t bytes = 0;
  check(driver().cuModuleGetGlobal(&address, &bytes, module_.handle(), parameters_symbol),
        "reading the parameters");
  described_.resize(bytes / sizeof(trine_raw_parameter));
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  device.download(described_.data(), reinterpret_cast<void*>(address), bytes);
  parameters = described_.data();
  parameter_count = static_cast<std::uint32_t>(described_.size() - 1);

  most_threads = attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  for (int direction = 0; direction < 3; ++direction) {
    const auto along = [&](CUdevice_attribute x) {
      return device.attribute(static_cast<CUdevice_attribute>(x + direction));
    };
    largest_block[direction] = along(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X);
    largest_grid[direction] = along(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X);
  }
  const int room = device.attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) -
                   attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  check(driver().cuFuncSetAttribute(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, room),
        "allowing shared memory");
  most_shared_bytes = room;
}

int RawKernel::attribute(CUfunction_attribute which) const {
  int value = 0;
  check(driver().cuFuncGetAttribute(&value, which, function_), "querying a kernel");
  return value;
}

void RawKernel::launch(const Device& queue, const trine_raw_launch& shape) const {
  queue.launch(function_, std::to_array(shape.grid), std::to_array(shape.block), shape.shared_bytes,
               shape.arguments);
}

}  // namespace trine::cuda

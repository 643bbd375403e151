#include "backends/cuda/routines/launch.cuh"

namespace trine::cuda {
namespace {

__global__ void fill_progression(std::uint64_t* words, std::uint64_t first, std::uint64_t step,
                                 std::int64_t count) {
  for (std::int64_t i = first_item(); i < count; i += item_step()) words[i] = first + i * step;
}

template <class From, class To>
__global__ void cast_each(const From* from, To* to, std::int64_t count) {
  for (std::int64_t i = first_item(); i < count; i += item_step()) to[i] = static_cast<To>(from[i]);
}

template <class Part>
__global__ void exchange_triangles(Part* parts, int components, std::int64_t size, std::int64_t count) {
  for (std::int64_t i = first_item(); i < count; i += item_step()) {
    const std::int64_t row = i % size;
    const std::int64_t column = i / size % size;
    if (row < column) continue;
    const std::int64_t mirror = i + (row - column) * (size - 1);
    for (int part = 0; part < components; ++part) {
      const Part sign = part == 0 ? 1 : -1;
      const Part here = parts[i * components + part];
      parts[i * components + part] = sign * parts[mirror * components + part];
      parts[mirror * components + part] = sign * here;
    }
  }
}

}  // namespace

DeviceBlock progression(const Device& device, std::uint64_t first, std::uint64_t step, std::int64_t count) {
  DeviceBlock words = device.workspace(count * sizeof(std::uint64_t));
  launch_over(device, count, fill_progression, static_cast<std::uint64_t*>(words.get()), first, step, count);
  return words;
}

void convert(const Device& device, const float* from, double* to, std::int64_t count) {
  launch_over(device, count, cast_each<float, double>, from, to, count);
}

void convert(const Device& device, const double* from, float* to, std::int64_t count) {
  launch_over(device, count, cast_each<double, float>, from, to, count);
}

void adjoint_in_place(const Device& device, const trine_routine_call& call, void* matrices, std::int64_t size,
                      std::int64_t count) {
  const std::int64_t elements = size * size * count;
  if (call.type == TRINE_TYPE_f32) {
    launch_over(device, elements, exchange_triangles<float>, static_cast<float*>(matrices), call.components,
                size, elements);
  } else {
    launch_over(device, elements, exchange_triangles<double>, static_cast<double*>(matrices), call.components,
                size, elements);
  }
}

}  // namespace trine::cuda

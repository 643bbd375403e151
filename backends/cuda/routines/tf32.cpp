#include "backends/cuda/routines/tf32.hpp"

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "backends/cuda/routines/kernels.hpp"
#include "support/text.hpp"

namespace trine::cuda {
namespace {

/// The floats that each entry of the call's data has for one matrix; 0 for an entry of integers, or a null.
std::vector<std::int64_t> floats_of_entries(const trine_routine_call& call) {
  const auto [batch, rows, columns, extra] = call.factor;
  const std::int64_t parts = call.components;
  const std::int64_t matrix = rows * columns * parts;
  const std::int64_t sides = rows * extra * parts;
  switch (call.routine) {
    case TRINE_ROUTINE_SOLVE: return {matrix, 0, 0, sides};
    case TRINE_ROUTINE_CHOLESKY: return {matrix, 0};
    case TRINE_ROUTINE_QR: return {matrix, 0, sides};
    case TRINE_ROUTINE_EIGH: return {matrix, 0, rows};
    case TRINE_ROUTINE_EIG: return {matrix, 0, 2 * rows, extra != 0 ? matrix : 0};
    default: return {matrix, 0, columns, sides, extra != 0 ? columns * columns * parts : 0};
  }
}

}  // namespace

bool is_tf32_forced() {
  static const bool forced = [] {
    const std::string value = support::environment("NVIDIA_TF32_OVERRIDE");
    return !value.empty() && value != "0";
  }();
  return forced;
}

trine_status factorise_in_double(const Device& device, const trine_routine_call& call,
                                 const std::function<trine_status(const trine_routine_call&)>& factorise) {
  const std::vector<std::int64_t> floats = floats_of_entries(call);
  std::vector<void*> data(call.data, call.data + floats.size());
  std::vector<DeviceBlock> copies;
  for (std::size_t entry = 0; entry < floats.size(); ++entry) {
    const std::int64_t count = floats[entry] * call.factor.batch;
    if (count == 0) continue;
    data[entry] = copies.emplace_back(device.workspace(count * sizeof(double))).get();
    convert(device, static_cast<const float*>(call.data[entry]), static_cast<double*>(data[entry]), count);
  }
  trine_routine_call wide = call;
  wide.type = TRINE_TYPE_f64;
  wide.data = data.data();
  if (const trine_status status = factorise(wide); status != TRINE_OK) return status;
  for (std::size_t entry = 0; entry < floats.size(); ++entry) {
    if (const std::int64_t count = floats[entry] * call.factor.batch; count > 0)
      convert(device, static_cast<const double*>(data[entry]), static_cast<float*>(call.data[entry]), count);
  }
  return TRINE_OK;
}

}  // namespace trine::cuda

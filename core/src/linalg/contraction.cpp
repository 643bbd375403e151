#include "linalg/contraction.hpp"

#include <utility>

#include "ir/complex_math.hpp"
#include "ops/reducing.hpp"

namespace trine::detail {
namespace {

template <bool conjugates>
ir::Value lower_sum_of_products(const Call& call) {
  const ir::Value first = conjugates ? ir::Value(call[0].re, -call[0].im) : call[0];
  const ir::Value product =
      first.is_complex() ? ir::complex::multiply(first, call[1]) : first.re * call[1].re;
  Call summing = call;
  summing.inputs = {&product, 1};
  return lower_total(summing);
}

}  // namespace

Array sum_of_products(Factor a, Factor b, ir::Domain&& domain, const char* operation) {
  const DType dtype = a.view.dtype == b.view.dtype ? a.view.dtype : result_type(a.view.dtype, b.view.dtype);
  DeviceState& device = a.view.storage->device;
  if (domain.extents[domain.extents.size() - 1] == 0)
    return make_filled(leading(domain.extents, 1), false, dtype, device, operation);
  Node node(operation,
            a.is_conjugated && is_complex(a.view.dtype) ? lower_sum_of_products<true>
                                                        : lower_sum_of_products<false>,
            computed_in(dtype), std::move(domain));
  node.result = totalled_in(dtype);
  node.reduces = true;
  node.inputs.reserve(2);
  node.inputs.push_back(read_input(a.view, a.strides, node.dtype));
  node.inputs.push_back(read_input(b.view, b.strides, node.dtype));
  if (node.result == dtype) return make_pending(std::move(node), device);
  return in_dtype(make_pending(std::move(node), device), dtype);
}

}  // namespace trine::detail

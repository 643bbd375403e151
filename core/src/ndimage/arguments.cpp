#include "ndimage/arguments.hpp"

#include <utility>

#include <trine/elementwise.hpp>

#include "array/transfer.hpp"
#include "base/dtypes.hpp"
#include "base/shapes.hpp"

namespace trine::ndimage {

using namespace detail;

Shape chosen_axes(const Axes& axes, const Array& input, const char* operation) {
  const std::size_t rank = input.shape().size();
  Shape chosen = axes.list().value_or(row_major_order(rank));
  checked_axes(chosen, rank, operation);
  for (std::int64_t& axis : chosen) axis += axis < 0 ? input.ndim() : 0;
  return chosen;
}

// A cast would be a launch, and perhaps on another device than a compiled function's.
Weights read_weights(const Array& array) {
  const Assuming assuming;
  const DType dtype = computed_in(array.dtype());
  std::vector<char> bytes(checked_bytes(array.shape(), itemsize(dtype), "weights"));
  array.copy_to_host(bytes.data(), array.size(), dtype);
  Weights weights(array.size());
  for (std::size_t i = 0; i < weights.size(); ++i)
    weights[i] = scalar_at(&bytes[i * itemsize(dtype)], dtype).value();
  return weights;
}

std::vector<double> read_reals(const Array& array, const char* what, const char* operation) {
  require_real(array.dtype(), what, operation);
  std::vector<double> reals;
  for (const std::complex<double> value : read_weights(array)) reals.push_back(value.real());
  return reals;
}

void require_real(DType dtype, const char* what, const char* operation) {
  if (is_complex(dtype)) fail<TypeError>("{}: {} cannot be complex", operation, what);
}

Array as_mask(Array x) { return x.dtype() == bool_ ? x : std::move(x) != 0; }

Precision::Precision(DType input, bool has_complex_weights, std::optional<DType> wanted, const Scalar& cval,
                     const char* operation)
    : working(is_complex(input) || has_complex_weights ? complex128 : float64),
      output(wanted.value_or(has_complex_weights ? result_type(input, complex64) : input)) {
  if (is_complex(working) && !is_complex(output))
    fail<TypeError>("{}: the result is complex, so the output cannot be {}", operation, name(output));
  if (is_complex(cval.dtype()) && !is_complex(input))
    fail<ValueError>("{}: cval cannot be complex unless the input is", operation);
}

}  // namespace trine::ndimage

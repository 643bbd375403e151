#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/linalg.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>
#include <trine/statistics.hpp>

#include "array/state.hpp"
#include "array/transfer.hpp"
#include "base/fail.hpp"
#include "linalg/matrices.hpp"

namespace trine {

using namespace detail;

namespace {

/// A matrix with a row for each variable.
Array variables_of(const Array& x, bool transposes) {
  if (x.ndim() > 2) fail<ShapeError>("cov: shape {} has more than two axes", to_string(x.shape()));
  if (x.ndim() < 2) return reshape(x, {1, x.size()});
  return transposes ? matrix_transpose(x) : x;
}

Array checked_weights(const Array& given, std::int64_t observations, bool whole, const char* name) {
  if (given.shape() != Shape(observations))
    fail<ShapeError>("cov: {} has shape {}, for {} observations", name, to_string(given.shape()),
                     observations);
  Array weights = in_dtype(given, float64);
  if (whole && !assume(all(weights == round(weights)))) fail<TypeError>("cov: {} must be whole", name);
  if (assume(any(weights < 0))) fail<ValueError>("cov: {} cannot be negative", name);
  return weights;
}

}  // namespace

Array cov(Array x, const CovarianceOptions& options) {
  Array data = variables_of(consume(x), !options.rowvar);
  if (data.shape()[0] == 0) return empty({0, 0}, float64, data.device());
  if (const std::optional<Array>& y = options.y) {
    // As in NumPy, a `y` of one row is one variable, whatever `rowvar` says.
    data = concat({data, variables_of(*y, !options.rowvar && y->ndim() == 2 && y->shape()[0] != 1)});
  }
  const DType dtype = options.dtype.value_or(result_type(data.dtype(), float64));
  if (!is_inexact(dtype)) fail<TypeError>("cov: the result cannot be {}", name(dtype));
  data = in_dtype(std::move(data), dtype);
  const std::int64_t observations = data.shape()[1];
  const auto ddof = static_cast<double>(options.ddof.value_or(options.bias ? 0 : 1));

  if (!options.fweights && !options.aweights) {
    const Array deviations = data - mean(data, 1, {.keepdims = true});
    const double freedom = std::max(static_cast<double>(observations) - ddof, 0.0);
    return squeeze(matmul(deviations, adjoint(deviations)) / freedom);
  }
  const auto weights_from = [&](const std::optional<Array>& given, bool whole, const char* name) {
    return given ? checked_weights(*given, observations, whole, name)
                 : ones(observations, float64, data.device());
  };
  const Array importance = weights_from(options.aweights, false, "aweights");
  const Array weights = weights_from(options.fweights, true, "fweights") * importance;
  const Array total = sum(weights);
  const Array deviations = data - sum(data * weights, 1, {.keepdims = true}) / total;
  const Array freedom = maximum(total - ddof * sum(weights * importance) / total, 0);
  return in_dtype(squeeze(matmul(deviations, adjoint(deviations * weights)) / freedom), dtype);
}

}  // namespace trine

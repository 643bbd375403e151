// Sums of products as single reductions, which fuse with the work that feeds them.
#pragma once

#include "array/state.hpp"

namespace trine::detail {

/// One side of a sum of products.
struct Factor {
  const View& view;
  const Shape& strides;        ///< Over the domain of the sum.
  bool is_conjugated = false;  ///< Only the first factor may be.
};

/// The sum of `a * b` over the last axis of the domain, which must be its only reduced one. It has the bits
/// that `sum` would give for products that lay in the domain's order. The factors must be on one device.
Array sum_of_products(Factor a, Factor b, ir::Domain&& domain, const char* operation);

}  // namespace trine::detail

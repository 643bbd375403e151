#pragma once

#include <cstddef>
#include <cstdint>

#include <trine/manipulation.hpp>
#include <trine/resampling.hpp>

namespace trine::detail {

/// The signal with more samples at the ends of an axis that is not empty. `value` is that of a constant.
Array extended(const Array& x, std::size_t axis, PadWidth width, signal::Extension mode,
               const Scalar& value = 0);

}  // namespace trine::detail

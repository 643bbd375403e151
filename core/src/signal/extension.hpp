#pragma once

#include <cstddef>
#include <cstdint>

#include <trine/manipulation.hpp>
#include <trine/resampling.hpp>

namespace trine::detail {

/// The `count` samples before the first, or after the last, along an axis that is not empty. `value` is that
/// of a constant.
Array border_before(const Array& x, std::size_t axis, std::int64_t count, signal::Extension mode,
                    const Scalar& value);
Array border_after(const Array& x, std::size_t axis, std::int64_t count, signal::Extension mode,
                   const Scalar& value);

/// The signal between two such borders.
Array extended(const Array& x, std::size_t axis, PadWidth width, signal::Extension mode,
               const Scalar& value = 0);

}  // namespace trine::detail

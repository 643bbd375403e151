// Looks at an array in host memory without a launch, where its first elements may settle a question.
#pragma once

#include <cstdint>
#include <optional>

#include <trine/array.hpp>

namespace trine::detail {

/// Whether the host could read its elements as they are: no work on them is pending, and none is recorded.
bool is_current_on_host(const Array& x);

/// The first position of this value in a current row-major array of bools. It gives nothing for any other
/// array, or if the value is not near the start.
std::optional<std::int64_t> find_early(const Array& x, bool value);

}  // namespace trine::detail

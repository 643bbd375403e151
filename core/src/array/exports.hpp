// The arrays whose memory other code can see. They are listed so that memory which comes back, as in
// `from_dlpack(to_dlpack(x))`, becomes a view of its first storage, and not the next link of a chain of
// owners.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "array/state.hpp"

namespace trine::detail {

/// Finishes the array's work, and keeps it alive and its storage shared for as long as the result lives.
std::shared_ptr<const void> export_array(const Array& array);

/// Whether the owner came from `keep_alive` or `export_array`.
bool only_keeps_alive(const std::shared_ptr<const void>& owner);

/// The view, if these bytes lie in the storage of an exported array. Its offset counts from `lowest`.
std::optional<Array> view_of_export(const DeviceState& device, const void* lowest, std::int64_t bytes,
                                    View view, bool writable);

}  // namespace trine::detail

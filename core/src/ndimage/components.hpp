// Connected components, by a union-find that all the elements work on at once.
#pragma once

#include <optional>

#include "ndimage/window.hpp"

namespace trine::ndimage {

/// The taps at which the structure is true. Without one, they are the element and its nearest neighbours.
Window structure_window(const Array& input, const std::optional<Array>& structure, const Shape& axes,
                        const PerAxis<std::int64_t>& origin, const char* operation);

/// Whether each tap's negative is one too, so that being neighbours is mutual.
bool is_symmetric(const Window& links);

/// The true elements of the mask from which a path of links leads to a seed. The seeds are among them, and
/// the links are symmetric.
Array connected_to(const Array& seeds, const Array& mask, const Window& links);

}  // namespace trine::ndimage

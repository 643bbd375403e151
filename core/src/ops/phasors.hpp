#pragma once

#include <trine/elementwise.hpp>

#include "ops/apply.hpp"

namespace trine::detail {

/// `exp(i angles)`, without the work that `exp` would spend on a real part of zero.
inline Array phasors(const Array& angles) { return make_complex(cos(angles), sin(angles)); }

}  // namespace trine::detail

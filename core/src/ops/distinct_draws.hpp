// A draw that needs no array of its population, for the Python extension too. It is not installed.
#pragma once

#include <cstdint>

#include <trine/random.hpp>

namespace trine::random {

/// Different integers below `count`, of which each choice and order is equally likely.
TRINE_API Array choose_distinct(Generator& generator, std::int64_t count, const Shape& shape, Device device);

}  // namespace trine::random

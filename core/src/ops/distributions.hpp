// How a generator's words are taken and become numbers. Arrays and kernels draw by the same formulas.
#pragma once

#include <cstdint>

#include <trine/random.hpp>

#include "graph/variables.hpp"
#include "ir/builder.hpp"

namespace trine::detail {

class DeviceState;

/// Word k is `threefry(counter + k, seed)`.
struct ReservedWords {
  Passed counter;
  Passed seed;
};

/// Both advance the generator.
ReservedWords reserve_words(random::Generator& generator, std::uint64_t count);
Array draw_words(random::Generator& generator, const Shape& shape, DeviceState& device,
                 const char* operation);

/// Two words, read as a fraction, times a count; a count of 0 stands for 2^64. With 128 bits, no value is
/// favoured by more than one part in 2^64, so no draw has to be rejected.
ir::Expr below(ir::Expr first, ir::Expr second, ir::Expr count);
/// Uniform from 0 up to 1.
Array fraction(Array words, DType dtype);
/// Exponentially distributed. The fraction has 53 bits in any dtype, so that the tail is long.
Array minus_log(Array words, DType dtype);
/// Normally distributed, by the method of Box and Muller.
Array box_muller(Array first, Array second, DType dtype);

}  // namespace trine::detail

// How a number that may differ at each replay reaches a command. <trine/recording.hpp> has the terms.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/dtypes.hpp"

namespace trine::detail {

/// The private parts of Scalar and Generator.
class Variables {
 public:
  static std::uint32_t tag_of(const Scalar& number) { return number.variable_; }
  static Scalar with_tag(Scalar number, std::uint32_t tag) {
    number.variable_ = tag;
    return number;
  }
  template <class Generator>
  static std::uint64_t seed_of(const Generator& generator) {
    return generator.seed_;
  }
  template <class Generator>
  static std::uint64_t& counter_of(const Generator& generator) {
    return generator.counter_;
  }
};

/// A number as commands get it.
struct Passed {
  ElementBits bits{};
  /// The recording's parameter with which it moves, or 0. An imaginary part has the next one.
  std::uint32_t parameter = 0;
};

Passed pass_variable(const Scalar& number, DType dtype, std::string_view operation);

/// `bits_of` for a number that is only handed on, and so need not be pinned.
inline Passed pass_number(const Scalar& number, DType dtype, std::string_view operation) {
  if (Variables::tag_of(number) != 0) [[unlikely]]
    return pass_variable(number, dtype, operation);
  return {bits_of(number, dtype, operation)};
}

}  // namespace trine::detail

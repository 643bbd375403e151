// What every function of the C interface does: check its pointers, and let no exception out.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <trine/trine.h>
#include <trine/trine.hpp>

struct trine_array {  // NOLINT(readability-identifier-naming): C's name
  trine_array(trine::Array elements, std::optional<trine::Scalar> number = std::nullopt)
      : array(std::move(elements)), weak(number) {}

  trine::Array array;
  std::optional<trine::Scalar> weak;
};

namespace trine::c {

/// Records the exception that is being handled.
trine_code report() noexcept;

template <class Action>
trine_code guarded(const Action& action) noexcept {
  try {
    action();
    return TRINE_SUCCESS;
  } catch (...) {
    return report();
  }
}

/// Throws ValueError for null.
void require(const void* pointer, const char* what);

/// Gives out all of the handles, or none.
void hand_over(std::span<trine_array> made, std::span<trine_array** const> results);

/// `make()` gives one array for each result.
template <class Make, class... Results>
trine_code giving(const Make& make, Results... results) noexcept {
  return guarded([&] {
    std::array<trine_array, sizeof...(Results)> made{make()};
    hand_over(made, std::array{results...});
  });
}

const Array& array_of(const trine_array* x);
Operand operand_of(const trine_array* x);
inline std::optional<Array> optional_array(const trine_array* x) {
  return x == nullptr ? std::nullopt : std::optional(x->array);
}
std::span<const trine_array* const> handles_from(std::int32_t count, const trine_array* const* handles);
std::vector<Array> arrays_from(std::int32_t count, const trine_array* const* handles);
DType dtype_from(std::int32_t number);
Device device_from(const char* name);
Shape list_from(std::int32_t count, const std::int64_t* entries);
/// Null is the default.
inline OptionalShape optional_list(std::int32_t count, const std::int64_t* entries) {
  return entries == nullptr ? OptionalShape() : list_from(count, entries);
}

}  // namespace trine::c

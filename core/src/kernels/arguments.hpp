// Checks that portable and raw kernels share.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include <trine/tracing.hpp>

#include "array/state.hpp"
#include "base/fail.hpp"

namespace trine::detail {

/// That of all the arrays, or without any, the one that is given or else the default.
inline DeviceState& device_of(std::span<tracing::Argument> arguments, std::optional<Device> given,
                              const char* kernel) {
  const Array* first = nullptr;
  for (tracing::Argument& argument : arguments) {
    if (Access::scalar(argument.value)) continue;
    if (first == nullptr) first = &Access::array(argument.value);
    require_same_device(*first, Access::array(argument.value), kernel);
  }
  return Access::state(first != nullptr ? first->device() : (given ? *given : default_device()));
}

inline void require_own_writable(tracing::Argument& argument, std::string_view parameter,
                                 const char* kernel) {
  if (argument.is_copy) {
    fail<TypeError>(
        "{}: it writes to {}, which is not a Trine array, so the result would be lost; convert it with "
        "asarray first",
        kernel, parameter);
  }
  if (!Access::array(argument.value).writable())
    fail<ValueError>("{}: it writes to {}, which is read-only, as broadcast views are", kernel, parameter);
}

}  // namespace trine::detail

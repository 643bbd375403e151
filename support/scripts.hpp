// The arguments of a script's commands, for core and the backends.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <trine/plugin.h>

namespace trine::support {

inline std::uint64_t value_of(trine_word word, const std::uint64_t* parameters) {
  return word.constant + parameters[word.parameter];
}

inline void* address_of(trine_word word, const std::uint64_t* parameters) {
  return reinterpret_cast<void*>(value_of(word, parameters));  // NOLINT(performance-no-int-to-ptr)
}

/// Fills the two lists, which have one place for each of the program's operands and scalars, and points to
/// them.
inline trine_arguments resolve(const trine_script_command& command, const std::uint64_t* parameters,
                               std::span<void*> data, std::span<std::uint64_t> scalars) {
  for (std::size_t place = 0; place < data.size(); ++place)
    data[place] = address_of(command.data[place], parameters);
  for (std::size_t place = 0; place < scalars.size(); ++place)
    scalars[place] = value_of(command.scalars[place], parameters);
  return {command.extents, data.data(), command.strides, scalars.data(), nullptr};
}

}  // namespace trine::support

#pragma once

#include <span>
#include <vector>

#include "replay/signature.hpp"

#include <trine/array.hpp>

namespace trine::detail {

/// The present values of some of a call's outer arrays, so that a replay can be taken back. Use it with no
/// lock held.
class Backup {
 public:
  /// `wanted` has an entry for each slot.
  Backup(std::span<const Array> arguments, std::span<const Slot> slots, const std::vector<bool>& wanted);

  /// Those through which the call can write to the slots.
  std::span<const Array> arrays() const { return arrays_; }
  void restore() const;

 private:
  std::vector<Array> arrays_;
  std::vector<Array> copies_;
};

/// Each has been computed.
std::vector<Array> copies_of(std::span<const Array> arrays);

}  // namespace trine::detail

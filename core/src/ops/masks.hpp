// What is known of a mask without reading it: whether it equals another, and where it was found to be true.
//
// Facts hang on the mask's handle, and so go with it. They hold for one version of its storage, and there are
// none about memory that other code can write.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>

#include "array/state.hpp"
#include "ops/apply.hpp"

namespace trine::detail {

/// A number that stays the same only while the elements do. There is none while their memory is shared.
std::optional<std::uint64_t> version_of(const Array& array);

/// Those of the mask's present elements, or null if its memory is shared.
std::shared_ptr<MaskFacts> facts_of(const Array& mask);

/// Records how a new bool array was computed, so that `x > 0` is known to equal the next `x > 0`.
void note_formula(const Array& result, const Signature& signature, std::initializer_list<Use> uses);

/// A mask at one time. It keeps the storage alive, whose address could otherwise be used again.
struct MaskIdentity {
  explicit MaskIdentity(const Array& mask) : array(mask), facts(facts_of(mask)) {}

  /// Whether the two are known to have equal shapes and elements.
  bool equals(const MaskIdentity& other) const;

  Array array;
  std::shared_ptr<MaskFacts> facts;
};

/// The `true_positions` of the elements that the facts, which may be null, are about. Those of the latest few
/// masks are kept, so nothing may write to the result.
Array positions_of(const Array& elements, const std::shared_ptr<MaskFacts>& facts);

}  // namespace trine::detail

#pragma once

namespace trine {

/// As the first member of a function's options, it makes sure that they are given by name, as in
/// `{.keepdims = true}`, and so cannot be mistaken for axes.
struct ByName {
  constexpr ByName() = default;
};

}  // namespace trine

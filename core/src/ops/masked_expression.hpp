// The elements of a masked value: an elementwise expression that can be computed at every point of its mask,
// or at the picked points alone. See "ops/masked_values.hpp".
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "array/state.hpp"
#include "ops/masks.hpp"

namespace trine::detail {

class MaskedExpression;

/// Has one of the two.
struct MaskedArgument {
  std::shared_ptr<const MaskedExpression> masked;
  std::optional<Operand> uniform;  ///< A number, or an array without axes that nothing will write.
};

/// It never changes, and neither do its values, whatever is written to the arrays that it came from.
class MaskedExpression {
 public:
  using Function = std::function<Array(std::span<Operand> arguments)>;

  /// `x[mask]`. Null if either is in shared memory, of which a snapshot would have to be stored at once.
  static std::shared_ptr<const MaskedExpression> pick(const Array& x, const Array& mask);
  /// Null if the masks differ, or if the arguments are better compacted: they are worn, or the result is
  /// long.
  static std::shared_ptr<const MaskedExpression> call(Function function,
                                                      std::span<const MaskedArgument> arguments);

  /// Nothing may write to it.
  const Array& mask() const { return mask_->snapshot; }
  const MaskIdentity& identity() const { return mask_->identity; }
  bool has_mask(const MaskIdentity& other) const { return identity().equals(other); }

  /// About the memory that it keeps alive and the other does not.
  std::int64_t bytes_beyond(const MaskedExpression& other) const;
  /// Whether a part has been expanded so often that compaction would have paid.
  bool is_worn() const;

  /// The values at every point of the mask. Nothing may write to them.
  Array expanded() const;
  /// A new array of the picked values. It waits for their number.
  Array compacted() const;

 private:
  struct Mask {
    MaskIdentity identity;
    Array snapshot;
  };
  struct Source;
  struct Step;

  Array compute(const std::function<Array(const Source&)>& read) const;

  std::shared_ptr<const Mask> mask_;
  /// Each comes once, and after its arguments. The last is the result.
  std::vector<std::shared_ptr<const Step>> steps_;
};

}  // namespace trine::detail

#include "linalg/sides.hpp"

#include <utility>

#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>
#include <trine/reduction.hpp>

#include "array/transfer.hpp"
#include "base/fail.hpp"

namespace trine::detail {

Array sides_for(const Array& a, const Array& b, const char* operation) {
  require_same_device(a, b, operation);
  const Array sides = b.ndim() == 1 ? b[{ellipsis, newaxis}] : b;
  if (b.ndim() == 0 || rows_of(sides) != columns_of(a))
    fail<ShapeError>("{}: shapes {} and {} do not align", operation, to_string(a.shape()),
                     to_string(b.shape()));
  return broadcast_to(sides,
                      joined(broadcast_batches(a, sides, operation), {rows_of(sides), columns_of(sides)}));
}

void Checks::add(const Array& faults, std::function<void()> raise) {
  failed_ = raisers_.empty() ? faults : failed_ || faults;
  raisers_.push_back(std::move(raise));
}

Checks& Checks::none_of(const Array& faults, std::string reason) {
  const Array failed = any(faults);
  add(failed, [failed, operation = operation_, reason = std::move(reason)] {
    refuse_if<ValueError>(failed, operation, reason);
  });
  return *this;
}

Checks& Checks::finite(const Array& x, const char* name) {
  return none_of(!isfinite(x), fmt::format("{} must not contain infs or NaNs", name));
}

Checks& Checks::regular(const Array& diagonals) {
  add(any(diagonals == 0), [diagonals, operation = operation_] {
    require_none(any(diagonals == 0, -1), "is singular", operation);
  });
  return *this;
}

void Checks::run() const {
  if (raisers_.empty() || !assume(failed_)) return;
  for (const std::function<void()>& raise : raisers_) raise();
}

}  // namespace trine::detail

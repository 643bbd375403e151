#include "ops/masked_values.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <trine/error.hpp>
#include <trine/manipulation.hpp>
#include <trine/runtime.hpp>

#include "ops/assign.hpp"
#include "ops/masked_expression.hpp"
#include "runtime/runtime_lock.hpp"

namespace trine::detail {
namespace {

using Expression = std::shared_ptr<const MaskedExpression>;

Array make_masked(Expression expression, DType dtype);

/// No lock is held while it is compacted. Threads that resolve it at once each do the work, and one prevails.
class MaskedState final : public DeferredState {
 public:
  MaskedState(Expression expression, DType type)
      : DeferredState(type, Access::state(expression->mask().device())), expression_(std::move(expression)) {}

  /// Null once it is resolved.
  Expression expression() const {
    const RuntimeLock lock;
    return expression_;
  }

  /// Returns false if it is resolved.
  bool overwrite(Expression expression) {
    const RuntimeLock lock;
    if (!expression_) return false;
    expression_.swap(expression);
    return true;
  }

  void resolve() override {
    while (const Expression current = expression()) {
      const Array result = current->compacted();
      const View& view = state_of(result);
      const RuntimeLock lock;
      if (expression_ != current) continue;
      become(view);
      expression_.reset();
    }
  }

  std::optional<Array> cast(DType type) override {
    require_castable(dtype, type, "astype");
    const std::array<MaskedArgument, 1> arguments{{{expression(), std::nullopt}}};
    if (!arguments[0].masked) return std::nullopt;
    Expression result = MaskedExpression::call(
        [type](std::span<Operand> given) { return astype(consume(Access::array(given[0])), type); },
        arguments);
    return result ? std::optional(make_masked(std::move(result), type)) : std::nullopt;
  }

 private:
  Expression expression_;  ///< Needs the RuntimeLock, but must be dropped without it.
};

MaskedState* masked_state_of(const Array& array) { return static_cast<MaskedState*>(deferred_of(array)); }

/// Null for any array but a masked value.
Expression expression_of(const Array& array) {
  const MaskedState* state = masked_state_of(array);
  return state != nullptr ? state->expression() : nullptr;
}

using States = std::vector<std::weak_ptr<const ArrayState>>;

/// The masked values that this thread has made, oldest first. Null while the thread is ending.
States* own_masked_values() {
  thread_local bool ended = false;
  struct List {
    ~List() { ended = true; }
    States states;
  };
  if (ended) return nullptr;
  thread_local List list;
  return &list.states;
}

/// A masked value keeps whole arrays alive, so older ones are compacted once they are many or large. That
/// changes the order in which they are summed, so it depends on nothing but this thread's calls.
void make_room(States& states, const MaskedExpression& newest) {
  constexpr int most_values = 16;
  constexpr std::int64_t most_bytes = std::int64_t{32} << 20;
  // The latest few with the newest mask are taken for operands of one statement, whatever their size.
  int operands = 4;
  int values = 0;
  std::int64_t bytes = 0;
  std::vector<Array> excess;
  for (std::size_t place = states.size(); place-- > 0;) {
    Array array = Access::array(states[place].lock());
    if (const Expression expression = Access::state(array) ? expression_of(array) : nullptr) {
      if (!expression->has_mask(newest.identity()) || operands-- <= 0)
        bytes += expression->bytes_beyond(newest);
      if (++values < most_values && bytes <= most_bytes) continue;
      excess.push_back(std::move(array));
    }
    states.erase(states.begin() + static_cast<std::ptrdiff_t>(place));
  }
  for (const Array& array : excess) {
    try {
      eval(array);
    } catch (const IndexError&) {
      continue;  // The array reports a failed check when it is read itself.
    } catch (const ValueError&) {
      continue;
    }
  }
}

Array make_masked(Expression expression, DType dtype) {
  States* states = own_masked_values();
  if (states != nullptr) make_room(*states, *expression);
  Array array = Access::array(std::make_shared<MaskedState>(std::move(expression), dtype));
  if (states != nullptr) states->emplace_back(Access::state(array));
  return array;
}

constexpr std::size_t most_arguments = 3;

Array apply_to(const Signature& signature, std::span<Operand> given,
               const std::array<DType, most_arguments>& as) {
  const Argument first(given[0]);
  if (given.size() == 1) return apply(signature, {{first, as[0]}});
  const Argument second(given[1]);
  if (given.size() == 2) return apply(signature, {{first, as[0]}, {second, as[1]}});
  return apply(signature, {{first, as[0]}, {second, as[1]}, {Argument(given[2]), as[2]}});
}

std::optional<Array> apply_beside(Device device, const Signature& signature,
                                  std::initializer_list<Use> uses) {
  if (signature.site.raise != nullptr || uses.size() > most_arguments) return std::nullopt;
  std::array<MaskedArgument, most_arguments> arguments;
  std::array<DType, most_arguments> dtypes{};
  std::size_t count = 0;
  for (const auto& [argument, as] : uses) {
    dtypes.at(count) = as;
    MaskedArgument& taken = arguments.at(count++);
    if (argument.scalar) {
      pass_number(*argument.scalar, as,
                  signature.name);  // A number that does not fit is an error of this call.
      taken.uniform = *argument.scalar;
    } else if (taken.masked = expression_of(argument.array); !taken.masked) {
      if (argument.array.ndim() > 0 || argument.array.device() != device) return std::nullopt;
      taken.uniform = copy(argument.array);
    }
  }
  Expression result = MaskedExpression::call(
      [signature, dtypes](std::span<Operand> given) { return apply_to(signature, given, dtypes); },
      {arguments.data(), count});
  return result ? std::optional(make_masked(std::move(result), signature.result)) : std::nullopt;
}

}  // namespace

std::optional<Array> masked_value(const Array& x, const Array& mask) {
  if (x.ndim() == 0 || x.size() == 0 || x.device() != mask.device()) return std::nullopt;
  Expression expression = MaskedExpression::pick(x, mask);
  return expression ? std::optional(make_masked(std::move(expression), x.dtype())) : std::nullopt;
}

std::optional<Array> apply_masked(const Signature& signature, std::initializer_list<Use> uses) {
  for (const Use& use : uses) {
    if (!use.argument.scalar && deferred_of(use.argument.array) != nullptr)
      return apply_beside(use.argument.array.device(), signature, uses);
  }
  return std::nullopt;
}

bool store_masked(const Array& target, const Array& result, const char* operation) {
  MaskedState* state = masked_state_of(target);
  if (state == nullptr || deferred_of(result) == nullptr) return false;
  require_same_kind(target, result.dtype(), operation);
  Expression values =
      expression_of(result.dtype() == target.dtype() ? result : astype(result, target.dtype()));
  const Expression old = state->expression();
  return old && values && values->has_mask(old->identity()) && state->overwrite(std::move(values));
}

std::optional<Array> expand(Array& x) {
  const Expression expression = expression_of(x);
  if (!expression || expression->is_worn()) return std::nullopt;
  x = expression->expanded();
  return expression->mask();
}

bool expand_over(const Array& mask, Array& x) {
  const Expression expression = expression_of(x);
  if (!expression || expression->is_worn() || !expression->has_mask(MaskIdentity(mask))) return false;
  x = expression->expanded();
  return true;
}

}  // namespace trine::detail

// Writing a kernel's arrays, so that no update is lost where points or lanes meet at one element.
//
// An update of an element that is the point's own is a plain store. Any other is atomic if the order of such
// updates does not matter, and otherwise fails a check if another point got in between.
#include <algorithm>
#include <array>
#include <vector>

#include "base/fail.hpp"
#include "kernels/groups.hpp"
#include "kernels/provenance.hpp"
#include "kernels/record.hpp"

namespace trine::detail::record {

using ir::Expr;
using tracing::Atomic;

namespace {

/// An operation whose updates may happen in any order.
struct Commutative {
  std::string_view function;
  trine_opcode opcode;
  std::optional<Atomic> atomic;    ///< If a Program has one for it.
  std::optional<Atomic> of_bools;  ///< That which does it for bools.
  double identity;
};

constexpr std::array commutatives{
    Commutative{"add", TRINE_OP_add, Atomic::add, Atomic::maximum, 0},
    Commutative{"minimum", TRINE_OP_minimum, Atomic::minimum, Atomic::minimum, 0},
    Commutative{"maximum", TRINE_OP_maximum, Atomic::maximum, Atomic::maximum, 0},
    Commutative{"multiply", TRINE_OP_multiply, std::nullopt, Atomic::minimum, 1},
    Commutative{"bitwise_and", TRINE_OP_bit_and, std::nullopt, Atomic::minimum, -1},
    Commutative{"bitwise_or", TRINE_OP_bit_or, std::nullopt, Atomic::maximum, 0},
    Commutative{"bitwise_xor", TRINE_OP_bit_xor, std::nullopt, std::nullopt, 0}};
constexpr std::array<std::string_view, 7> other_updates{
    "subtract", "divide", "floor_divide", "remainder", "pow", "bitwise_left_shift", "bitwise_right_shift"};

const Commutative* commutative_named(std::string_view function) {
  const auto* found = std::ranges::find(commutatives, function, &Commutative::function);
  return found == commutatives.end() ? nullptr : found;
}

[[noreturn]] void raise_race(const FaultSite& site, std::uint64_t /*value*/) {
  fail<ValueError>(
      "{}: two points or lanes updated one element of {} at once, and this update cannot be atomic; give "
      "each "
      "elements of its own{}",
      site.context->function, site.context->subject, site.context->place);
}

[[noreturn]] void raise_too_wide(const FaultSite& site, std::uint64_t /*value*/) {
  fail<OverflowError>("{}: the least or greatest value is out of range for {}{}", site.context->function,
                      site.context->subject, site.context->place);
}

ir::Value write(Tracer& tracer, const Symbol& element, const ir::Value& value, trine_update update) {
  if (!tracer.tables[element.place].shared_shape) tracer.trace->writes[element.place] = true;
  note_write(tracer, element);
  const ir::Value old = ir::scatter(tracer.tables[element.place].operand, element.offset, value, update);
  tracer.note_access(old);
  return old;
}

void store_plainly(Tracer& tracer, const Symbol& element, Value value) {
  write(tracer, element, tracer.as(tracer.number(value), element.type.dtype), TRINE_UPDATE_STORE);
}

void mark_contended(Tracer& tracer, std::size_t table) {
  if (!std::exchange(tracer.hindsight.tables[table].contended, true) && tracer.tables[table].owners)
    tracer.stale = true;
}

/// Whether no other point updates the element: every update of its table has the same one-to-one indices,
/// or each call tests the table's footprint.
bool is_points_own(Tracer& tracer, const Symbol& element) {
  Tracer::Table& table = tracer.tables[element.place];
  if (table.shared_shape) return true;
  table.is_proved &=
      std::ranges::all_of(element.owners, [](const auto& owner) { return owner.has_value(); }) &&
      table.owners.value_or(element.owners) == element.owners;
  table.is_testable &=
      !table.form.contended && tracer.numbering.linear_axes(element.offset) + 1 == 1U << tracer.call.rank;
  if (!table.is_proved && !table.is_testable) mark_contended(tracer, element.place);
  if (tracer.hindsight.tables[element.place].contended) return false;
  table.owners = element.owners;
  table.updated.push_back(element.offset);
  return true;
}

bool is_own(Tracer& tracer, const Symbol& element) {
  // Each of the two must see every update.
  const bool among_points = is_points_own(tracer, element);
  return is_lanes_own(tracer, element) && among_points;
}

/// Notes one way in which a table is updated, and tells whether it is the only one.
bool is_only_way(Tracer& tracer, std::size_t table, std::string_view way) {
  const bool points_meet = tracer.hindsight.tables[table].contended && !tracer.tables[table].shared_shape;
  const std::size_t loop = !points_meet && tracer.flow.in_lanes() ? tracer.lanes.number : 0;
  Hindsight::Ways& known = tracer.hindsight.tables[table].ways[loop];
  if (known.first.empty()) known.first = way;
  if (known.first != way && !std::exchange(known.mixed, true)) tracer.stale = true;
  return !known.mixed;
}

ir::Value update_atomically(Tracer& tracer, const Symbol& element, const ir::Value& value, Atomic update) {
  const DType dtype = element.type.dtype;
  if ((dtype == float16 && update != Atomic::exchange) || (is_complex(dtype) && update != Atomic::add))
    fail<TypeError>("this atomic update is not defined for {}", name(dtype));
  is_only_way(tracer, element.place, "atomic");
  constexpr std::array updates{TRINE_UPDATE_EXCHANGE, TRINE_UPDATE_ADD, TRINE_UPDATE_MINIMUM,
                               TRINE_UPDATE_MAXIMUM};
  if (dtype != bool_) return write(tracer, element, value, updates.at(static_cast<std::size_t>(update)));
  const Atomic logical = update == Atomic::add ? Atomic::maximum : update;
  return write(tracer, element, value, updates.at(static_cast<std::size_t>(logical))).re != 0;
}

ir::Value add_atomically(Tracer& tracer, const Symbol& element, const Symbol& given, bool subtracts) {
  Value amount = tracer.add(tracer.as(given, element.type.dtype), element.type);
  if (subtracts) amount = compute(tracer, "negative", std::array{amount});
  return update_atomically(tracer, element, tracer.number(amount).value, Atomic::add);
}

/// Makes a commutative update out of atomic exchanges, since a Program has no compare-and-swap.
///
/// The true value is what the element and all the points hold, combined. A point either takes the element,
/// leaving the identity, and combines it with what it holds, or swaps what it holds for the element. It is
/// done when it holds the identity, so none waits for another. Alone it takes once and swaps once. Points
/// and lanes that run in lockstep then choose at random, so that a share of them merges in each iteration,
/// and not just one.
void combine_by_exchanges(Tracer& tracer, const Symbol& element, Expr value, const Commutative& operation) {
  ir::Builder& builder = tracer.builder;
  const auto read = [&](Expr variable) { return builder.emit(TRINE_OP_read, variable.type, variable.id); };
  const auto set = [&](Expr variable, Expr to) {
    builder.emit(TRINE_OP_assign, to.type, variable.id, to.id);
  };
  const auto variable_of = [&](Expr initial) {
    const Expr variable = builder.emit(TRINE_OP_variable, initial.type);
    set(variable, initial);
    return variable;
  };
  constexpr double golden = 0x9E3779B9;  // 2^32 over the golden ratio, whose multiples are evenly spread
  Expr point = builder.constant(TRINE_TYPE_u32, 0);
  for (const Expr coordinate : tracer.coordinates)
    point = (point + cast(coordinate, TRINE_TYPE_u32)) * golden;
  if (tracer.flow.in_lanes()) point = (point + cast(tracer.lanes.place, TRINE_TYPE_u32)) * golden;
  const Expr identity = constant_like(value, operation.identity);
  const Expr holding = variable_of(value);
  const Expr swapping = variable_of(builder.constant(TRINE_TYPE_u8, 0));
  const Expr seed = variable_of(point);

  const Expr loop = builder.emit(TRINE_OP_begin_loop, TRINE_TYPE_u8);
  builder.emit(TRINE_OP_loop_while, TRINE_TYPE_u8, (read(holding) != identity).id);
  const Expr held = read(holding);
  const Expr swaps = read(swapping);
  Expr found = write(tracer, element, select(swaps, held, identity), TRINE_UPDATE_EXCHANGE).re;
  if (element.type.dtype == bool_) found = found != 0;
  set(holding, select(swaps, found, ir::apply(operation.opcode, found, held)));
  const Expr next = read(seed) + 0x2C1B3C6D;
  set(seed, next);
  set(swapping, !swaps || bit_xor(next, shift_right(next, 15)) * golden >= 0x1p31);
  builder.emit(TRINE_OP_end, TRINE_TYPE_u8, loop.id);
}

/// Stores by an exchange, and checks that what it replaces is what the value was computed from.
void store_unless_raced(Tracer& tracer, const Symbol& element, const ir::Value& old, Value value) {
  if (!tracer.description.options.checks) return store_plainly(tracer, element, value);
  is_only_way(tracer, element.place, "checked");
  const DType dtype = element.type.dtype;
  ir::Value found = write(tracer, element, tracer.as(tracer.number(value), dtype), TRINE_UPDATE_EXCHANGE);
  if (dtype == bool_) found = found.re != 0;
  const auto same = [&](Expr a, Expr b) {
    return is_inexact(dtype) ? a == b || (ir::is_nan(a) && ir::is_nan(b)) : a == b;
  };
  const Expr holds =
      old.is_complex() ? same(found.re, old.re) && same(found.im, old.im) : same(found.re, old.re);
  tracer.check(holds, tracer.builder.constant(TRINE_TYPE_i64, 1),
               tracer.add_site({raise_race}, tracer.tables[element.place].name));
}

/// An integer of the dtype `wide`, as one that orders the elements of a narrower dtype in the same way. It is
/// an error if it would be chosen, and does not fit.
ir::Value narrowed_extreme(Tracer& tracer, const Symbol& given, DType wide, DType dtype, bool greatest) {
  const ir::Range representable = ir::Range::of(ir::type_of(dtype));
  const Expr x = tracer.as(given, wide).re;
  const Expr low =
      cast(tracer.builder.bits(TRINE_TYPE_i64, static_cast<std::uint64_t>(representable.low)), x.type);
  const Expr high =
      cast(tracer.builder.bits(TRINE_TYPE_i64, static_cast<std::uint64_t>(representable.high)), x.type);
  const Expr clamped = greatest ? ir::apply(TRINE_OP_maximum, x, low) : ir::apply(TRINE_OP_minimum, x, high);
  if (tracer.description.options.checks && !tracer.builder.range_of(clamped).within(representable)) {
    tracer.check(greatest ? x <= high : x >= low, tracer.builder.constant(TRINE_TYPE_i64, 1),
                 tracer.add_site({raise_too_wide}, std::string(name(dtype))));
  }
  return ir::convert(clamped, wide, dtype);
}

/// `element = function(element, change)`, whose result has this dtype, where points may meet.
void update_contended(Tracer& tracer, Value element, std::string_view function, Value change, DType result) {
  const Symbol target = tracer.element(element);
  const DType dtype = target.type.dtype;
  const bool subtracts = function == "subtract";
  const Commutative* operation = commutative_named(subtracts ? "add" : function);
  const bool orders = function == "minimum" || function == "maximum";
  const bool adds = operation != nullptr && operation->atomic == Atomic::add;
  const bool integers = is_integer(result) && is_integer(dtype);
  if (orders && integers && result != dtype) {
    const bool greatest = function == "maximum";
    update_atomically(tracer, target,
                      narrowed_extreme(tracer, tracer.number(change), result, dtype, greatest),
                      greatest ? Atomic::maximum : Atomic::minimum);
    return;
  }
  // The change is cast before it is combined. Integers wrap alike either way, rounding keeps the order of
  // floats, and `+=` rounds its term too.
  const bool rounds = is_inexact(dtype) && is_complex(result) == is_complex(dtype) && (orders || adds);
  const bool casts_first = result == dtype || integers || rounds;
  if (operation != nullptr && casts_first && dtype != float16 && (adds || !is_complex(dtype))) {
    const Symbol given = tracer.number(change);
    if (adds) {
      add_atomically(tracer, target, given, subtracts);
      return;
    }
    if (const std::optional<Atomic> update = dtype == bool_ ? operation->of_bools : operation->atomic) {
      update_atomically(tracer, target, tracer.as(given, dtype), *update);
      return;
    }
    // Another kind of update would be applied to the identity while a point holds the true value.
    if (is_only_way(tracer, target.place, operation->function))
      return combine_by_exchanges(tracer, target, tracer.as(given, dtype).re, *operation);
  }
  const Value old = reread(tracer, element);
  store_unless_raced(tracer, target, tracer.entry(old).value,
                     compute(tracer, function, std::array{old, change}));
}

/// If the value is the element combined with something else, that other operand.
std::optional<Value> change_in(Tracer& tracer, Value element, const Symbol& value) {
  const bool commutes = commutative_named(value.function) != nullptr;
  if (!commutes && std::ranges::find(other_updates, value.function) == other_updates.end())
    return std::nullopt;
  const std::uint32_t present = tracer.numbering.number(tracer.entry(reread(tracer, element)).value.re);
  for (std::size_t side = 0; side < (commutes ? 2U : 1U); ++side) {
    const Symbol operand = tracer.entry(value.operands.at(side));
    if (operand.kind != Symbol::Kind::element) continue;
    if (value.operands.at(side).number == element.number ||
        tracer.numbering.number(operand.value.re) == present)
      return value.operands.at(1 - side);
  }
  return std::nullopt;
}

}  // namespace

void require_same_kind(const Symbol& element, const Symbol& given) {
  const DType dtype = element.type.dtype;
  const DType kind = given.type.weak ? result_type(dtype, weak_example(given.type.dtype)) : given.type.dtype;
  if (kind_of(kind) > kind_of(dtype) && !(is_integer(kind) && is_integer(dtype)))
    fail<TypeError>("an element of {} cannot be updated with {}", name(dtype), name(kind));
}

void store(Tracer& tracer, Value element, Value value) {
  const Symbol target = tracer.element(element);
  const Symbol given = tracer.number(value);
  const std::optional<Value> change = change_in(tracer, element, given);
  const std::vector<std::size_t> sources = sources_of(tracer, target, given);
  const bool updates = change || (!sources.empty() && tracer.description.options.checks);
  if (is_paired(tracer, target, sources, change.has_value()) || !updates || is_own(tracer, target))
    return store_plainly(tracer, target, value);
  if (change) return update_contended(tracer, element, given.function, *change, given.type.dtype);
  store_unless_raced(tracer, target, expected_in(tracer, target, sources), value);
}

Value accumulate(Tracer& tracer, Value element, Value value, bool subtracts) {
  const Symbol target = tracer.element(element);
  const Symbol given = tracer.number(value);
  require_same_kind(target, given);
  if (!is_own(tracer, target))
    return tracer.add(add_atomically(tracer, target, given, subtracts), target.type);
  store_plainly(tracer, target, compute(tracer, subtracts ? "subtract" : "add", std::array{element, value}));
  return tracer.add(target.value, target.type);
}

Value atomic(Tracer& tracer, Atomic update, Value element, Value value) {
  if (tracer.entry(element).is_array()) throw TypeError("an atomic update is of one element of an array");
  const Symbol target = tracer.element(element);
  const Symbol given = tracer.number(value);
  require_same_kind(target, given);
  // A plain `+=` on the same array would race with this.
  mark_contended(tracer, target.place);
  mark_contended_by_lanes(tracer, target.place);
  return tracer.add(update_atomically(tracer, target, tracer.as(given, target.type.dtype), update),
                    target.type);
}

}  // namespace trine::detail::record

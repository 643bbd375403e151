#include "kernels/tracer.hpp"

#include <algorithm>
#include <atomic>

#include "base/fail.hpp"

namespace trine::detail {
namespace {

std::uint64_t next_serial() {
  static std::atomic<std::uint64_t> latest{0};
  return ++latest;
}

[[noreturn]] void raise_overflow(const FaultSite& site, std::uint64_t value) {
  fail<OverflowError>("{}: {} is out of range for {}{}", site.context->function,
                      static_cast<std::int64_t>(value), site.context->subject, site.context->place);
}

}  // namespace

Scalar weak_example(DType dtype) {
  if (dtype == bool_) return true;
  if (is_complex(dtype)) return std::complex(1.0, 0.0);
  return is_inexact(dtype) ? Scalar(1.0) : Scalar(1);
}

Tracer::Tracer(const Description& about, const CallClass& call_class, std::span<tracing::Argument> given,
               Hindsight& known, DeviceState& stand_in)
    : description(about),
      call(call_class),
      arguments(given),
      hindsight(known),
      device(stand_in),
      builder(trace->program, about.options.fma),
      serial_(next_serial()) {}

tracing::Value Tracer::add(Symbol entry) {
  if (entry.kind != Symbol::Kind::variable) entry.region = entry.constant ? 0 : flow.region();
  entries_.push_back(std::move(entry));
  return {serial_, static_cast<std::uint32_t>(entries_.size() - 1)};
}

Symbol Tracer::entry(tracing::Value value) const {
  if (value.trace != serial_ || value.number >= entries_.size())
    throw TypeError("a traced value was kept from another kernel, or from an earlier call");
  const Symbol& found = entries_[value.number];
  if (!stale && !flow.is_open(found.region))
    throw TypeError(
        "a value is used outside the branch or loop that made it; assign it to a variable from outside");
  return found;
}

Symbol Tracer::number(tracing::Value value) {
  Symbol found = entry(value);
  if (found.is_array()) {
    fail<TypeError>(
        "a number is needed here, not {}: index it, or reduce it as by sum, any or all",
        found.kind == Symbol::Kind::table ? "a row of " + tables.at(found.place).name : "an array");
  }
  if (found.kind == Symbol::Kind::generator) throw TypeError("a number is needed here, not a generator");
  if (found.kind != Symbol::Kind::variable) return found;
  const Hindsight::Variable& known = hindsight.marks[found.mark][found.place];
  const ValueType type = known.type.value_or(ValueType{int64, true});
  const trine_type held = ir::type_of(type.dtype);
  Symbol result{Symbol::Kind::number, type, ir::by_component(type.dtype, [&](unsigned part) {
                  if (stale) return builder.emit(TRINE_OP_variable, held);
                  return builder.emit(TRINE_OP_read, held, (part == 0 ? found.value.re : found.value.im).id);
                })};
  if (type == ValueType{int64, true} && description.options.checks) {
    builder.assume(result.value.re, known.range);
    result.is_counter = known.is_counter;
  }
  return result;
}

Symbol Tracer::element(tracing::Value value) const {
  Symbol found = entry(value);
  if (found.kind != Symbol::Kind::element) throw TypeError("only an element of an array can be written");
  return found;
}

ir::Value Tracer::as(const Symbol& number, DType dtype) {
  if (number.constant) return constant_as(number, dtype);
  if (dtype == float32 && number.as_float32.builder != nullptr) return number.as_float32;
  require_castable(number.type.dtype, dtype, "a value");
  if (number.type == ValueType{int64, true} && is_integer(dtype) && description.options.checks) {
    const ir::Expr x = number.value.re;
    const ir::Range representable = ir::Range::of(ir::type_of(dtype));
    if (!builder.range_of(x).within(representable)) {
      const ir::Expr highest =
          builder.bits(x.type, static_cast<std::uint64_t>(std::min<Wide>(representable.high, INT64_MAX)));
      check(x >= static_cast<double>(representable.low) && x <= highest, x,
            add_site({raise_overflow}, std::string(name(dtype))));
    }
  }
  return ir::convert(number.value, number.type.dtype, dtype);
}

ir::Value Tracer::zero(DType dtype) {
  return ir::by_component(dtype, [&](unsigned) { return builder.bits(ir::type_of(dtype), 0); });
}

ir::Expr Tracer::integer(const Symbol& number, const char* role) {
  if (!is_integer(number.type.dtype))
    fail<TypeError>("{} must be an integer, not {}", role, name(number.type.dtype));
  return as(number, number.type.dtype == uint64 ? uint64 : int64).re;
}

std::uint32_t Tracer::add_operand(Origin origin, std::optional<DType> dtype, trine_walk walk) {
  trine_operand& operand = trace->program.operands.emplace_back();
  operand.type = ir::type_of(dtype.value_or(int64));
  operand.components = dtype ? (is_complex(*dtype) ? 2 : 1) : 0;
  operand.walk = walk;
  trace->operands.push_back(origin);
  return static_cast<std::uint32_t>(trace->operands.size() - 1);
}

std::uint32_t Tracer::add_table_operand(std::size_t argument, DType dtype) {
  const std::uint32_t operand = add_operand({Origin::Part::value, argument, 0}, dtype, TRINE_WALK_REPEATED);
  trace->program.operands.back().fixed = 1;
  return operand;
}

std::size_t Tracer::add_hidden(HiddenArgument argument) {
  trace->writes.push_back(argument.kind != HiddenArgument::Kind::constants);
  trace->hidden.push_back(std::move(argument));
  return trace->writes.size() - 1;
}

ir::Expr Tracer::scalar(Origin origin, trine_type type) {
  std::vector<Origin>& scalars = trace->scalars;
  const auto number = static_cast<std::uint32_t>(std::ranges::find(scalars, origin) - scalars.begin());
  if (number == scalars.size()) scalars.push_back(origin);
  return builder.emit(TRINE_OP_scalar, type, number);
}

ir::Expr Tracer::point() {
  ir::Expr place = coordinates[0];
  for (std::size_t axis = 1; axis < coordinates.size(); ++axis) {
    const ir::Expr extent =
        scalar({Origin::Part::points, 0, axis}, call.small ? TRINE_TYPE_i32 : TRINE_TYPE_i64);
    place = place * cast(extent, TRINE_TYPE_i64) + coordinates[axis];
  }
  return place;
}

std::uint32_t Tracer::add_site(FaultSite site, std::string subject, std::optional<std::size_t> argument) {
  site.context = std::make_shared<const FaultSite::Context>(
      FaultSite::Context{description.name, std::move(subject), place_suffix()});
  trace->sites.push_back(std::move(site));
  trace->checked_arguments.push_back(argument);
  return static_cast<std::uint32_t>(trace->sites.size() - 1);
}

void Tracer::check(ir::Expr holds, ir::Expr value, std::uint32_t site) {
  if (call.rank > 0) {
    // In its narrow form, if it has one.
    const bool narrow = builder.range_of(value).within(ir::Range::of(TRINE_TYPE_i32));
    builder.emit(TRINE_OP_require, TRINE_TYPE_u8, holds.id,
                 narrow ? cast(value, TRINE_TYPE_i32).id : value.id, site);
    return;
  }
  // A point that stopped would leave unset what is fused after it, such as offsets that a later gather
  // trusts.
  flow.stop_loops_unless(holds);
  const ir::Expr excess = cast(select(holds, 0, value), TRINE_TYPE_u64);
  builder.emit(TRINE_OP_check_index, TRINE_TYPE_i64, excess.id, builder.constant(TRINE_TYPE_i64, 1).id, site);
}

std::vector<Outline> Tracer::outlines() const {
  std::vector<Outline> all;
  for (const Symbol& each : entries_) {
    Outline& outline = all.emplace_back(Outline{each.type.dtype});
    if (each.kind == Symbol::Kind::table) outline.rank = tables.at(each.place).form.rank;
    if (each.kind == Symbol::Kind::local) outline.rank = std::ssize(locals[each.place].shape);
    if (outline.rank) *outline.rank -= std::ssize(each.leading);
    if (each.kind == Symbol::Kind::variable)
      outline.dtype = hindsight.marks[each.mark][each.place].type.value_or(ValueType{}).dtype;
  }
  return all;
}

void Tracer::note_access(const ir::Value& access) const {
  if (!validating()) return;
  trace->watched.places[access.re.id] = place_suffix();
  if (access.is_complex()) trace->watched.places[access.im.id] = place_suffix();
}

std::string Tracer::place_suffix() const {
  return place.line > 0 ? fmt::format(" ({}:{})", place.file, place.line) : "";
}

}  // namespace trine::detail

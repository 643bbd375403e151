// Branches, loops and jumps.
#include <algorithm>

#include "base/fail.hpp"
#include "kernels/record.hpp"
#include "kernels/weak_integers.hpp"

namespace trine::detail {

using ir::Expr;
using tracing::Jump;

namespace {

/// All loops over lanes share this scope. They always have their flag, which is dropped if nothing reads it.
constexpr std::size_t lanes_scope = 0;

[[noreturn]] void refuse_to_leave_lanes() {
  throw TypeError(
      "lanes run side by side, so one cannot break or return for the others; continue ends one lane");
}

}  // namespace

std::uint32_t Flow::written_region() const {
  const auto found = std::find_if(frames_.rbegin(), frames_.rend(),
                                  [](const Frame& frame) { return frame.kind != Kind::guard; });
  return found == frames_.rend() ? 0 : found->region;
}

bool Flow::is_open(std::uint32_t region) const {
  return region == 0 ||
         std::ranges::any_of(frames_, [&](const Frame& frame) { return frame.region == region; });
}

Flow::Frame& Flow::push(Kind kind, std::uint32_t region) { return frames_.emplace_back(Frame{kind, region}); }

Flow::Frame& Flow::push_scope(Kind kind, std::uint32_t region) {
  Frame& frame = push(kind, region);
  frame.scope = ++scopes_;
  hindsight_.scopes.resize(std::max(hindsight_.scopes.size(), scopes_ + 1));
  return frame;
}

Expr Flow::is_clear(Expr flag) { return !builder_.emit(TRINE_OP_read, TRINE_TYPE_u8, flag.id); }

void Flow::begin_if(Expr condition) {
  Frame& frame = push(Kind::branch, ++regions_);
  frame.condition = condition;
  frame.begin = builder_.emit(TRINE_OP_begin_if, TRINE_TYPE_u8, condition.id);
}

void Flow::begin_else() {
  const Frame first = pop();
  if (first.condition.builder == nullptr) throw TypeError("there is no if for this else");
  begin_if(!first.condition);
  frames_.back().escaped = first.escaped;
}

void Flow::begin_loop(std::uint32_t most_iterations) {
  Frame& frame = push_scope(Kind::loop, ++regions_);
  const Hindsight::Scope known = hindsight_.scopes[frame.scope];
  if (known.left) frame.leaving = builder_.emit(TRINE_OP_variable, TRINE_TYPE_u8);
  frame.begin = builder_.emit(TRINE_OP_begin_loop, TRINE_TYPE_u8, most_iterations);
  // Before the condition, which must not be evaluated again after a break.
  if (known.left && known.guarded) loop_while(is_clear(frame.leaving));
  if (hindsight_.checks_go_on) loop_while(is_clear(failed_));
  if (known.cut_short) frame.skipping = builder_.emit(TRINE_OP_variable, TRINE_TYPE_u8);
}

void Flow::loop_while(Expr condition) {
  if (frames_.empty() || frames_.back().kind != Kind::loop) throw TypeError("a loop's condition cannot jump");
  builder_.emit(TRINE_OP_loop_while, TRINE_TYPE_u8, condition.id);
}

void Flow::enter_lanes(std::vector<Expr> loops) {
  Frame& frame = push(Kind::loop, lanes_region_ = ++regions_);
  frame.begin = loops.back();
  loops.pop_back();
  frame.outer_loops.assign(loops.rbegin(), loops.rend());
  // The loop that zeroes a shared array appears only in later passes, so it must not take a scope's number.
  frame.scope = lanes_scope;
  frame.skipping = builder_.emit(TRINE_OP_variable, TRINE_TYPE_u8);
}

// It has no instruction of its own, so values that no jump can skip outlive it.
void Flow::begin_function() {
  Frame& frame = push_scope(Kind::function, region());
  if (hindsight_.scopes[frame.scope].cut_short)
    frame.skipping = builder_.emit(TRINE_OP_variable, TRINE_TYPE_u8);
}

Flow::Frame Flow::pop() {
  while (true) {
    if (frames_.empty()) throw TypeError("there is no region to end");
    Frame frame = std::move(frames_.back());
    frames_.pop_back();
    if (frame.kind != Kind::function) builder_.emit(TRINE_OP_end, TRINE_TYPE_u8, frame.begin.id);
    for (const Expr loop : frame.outer_loops) builder_.emit(TRINE_OP_end, TRINE_TYPE_u8, loop.id);
    if (frame.kind == Kind::loop && frame.scope == lanes_scope) lanes_region_ = 0;
    if (frame.kind != Kind::guard) return frame;
  }
}

void Flow::end() {
  if (!pop().escaped) return;
  // Leaving at once spares a guard and a second test in every iteration.
  const Frame& around = frames_.back();
  if (around.kind == Kind::loop && !hindsight_.scopes[around.scope].continued) {
    if (around.skipping.builder != nullptr) loop_while(is_clear(around.skipping));
    return;
  }
  guard_the_rest();
}

void Flow::guard_the_rest() {
  const auto scope = std::find_if(frames_.rbegin(), frames_.rend(), [](const Frame& frame) {
    return frame.kind == Kind::loop || frame.kind == Kind::function;
  });
  learn(hindsight_.scopes[scope->scope].guarded);
  const Expr running =
      scope->skipping.builder != nullptr ? is_clear(scope->skipping) : builder_.constant(TRINE_TYPE_u8, 1);
  push(Kind::guard, ++regions_).begin = builder_.emit(TRINE_OP_begin_if, TRINE_TYPE_u8, running.id);
}

void Flow::learn(bool& fact) { stale_ = !std::exchange(fact, true) || stale_; }

void Flow::raise_flag(Expr flag, bool& needed) {
  learn(needed);
  if (flag.builder != nullptr)
    builder_.emit(TRINE_OP_assign, TRINE_TYPE_u8, flag.id, builder_.constant(TRINE_TYPE_u8, 1).id);
}

void Flow::stop_loops_unless(Expr holds) {
  learn(hindsight_.checks_go_on);
  builder_.emit(TRINE_OP_assign, TRINE_TYPE_u8, failed_.id, (!(holds && is_clear(failed_))).id);
}

void Flow::jump(Jump where) {
  const Kind target = where == Jump::leave_function ? Kind::function : Kind::loop;
  for (std::size_t depth = frames_.size(); depth-- > 0;) {
    Frame& frame = frames_[depth];
    if (frame.kind == Kind::function && target == Kind::loop) break;
    if (frame.kind == Kind::loop && frame.scope == lanes_scope && where != Jump::next_turn)
      refuse_to_leave_lanes();
    if (frame.kind == Kind::loop || frame.kind == Kind::function) {
      Hindsight::Scope& known = hindsight_.scopes[frame.scope];
      raise_flag(frame.skipping, known.cut_short);
      if (where == Jump::next_turn) learn(known.continued);
      if (frame.kind == Kind::loop && where != Jump::next_turn) raise_flag(frame.leaving, known.left);
    }
    if (frame.kind == target) return guard_the_rest();
    frame.escaped = true;
  }
  fail<TypeError>("there is no {} to leave", target == Kind::loop ? "loop" : "function");
}

void Flow::finish() const {
  if (!frames_.empty()) throw TypeError("a branch or a loop was begun, and never ended");
}

namespace record {

using ir::Range;

namespace {

template <class Failure>
[[noreturn]] void raise_complaint(const FaultSite& site, std::uint64_t /*value*/) {
  fail<Failure>("{}: {}{}", site.context->function, site.context->subject, site.context->place);
}

struct ThrowingContext : FaultSite::Context {
  tracing::Thrower thrower;
};

void throw_for_front_end(const FaultSite& site, std::uint64_t /*value*/) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-static-cast-downcast): `raise` gives both to a site.
  const auto& context = static_cast<const ThrowingContext&>(*site.context);
  const std::string message = fmt::format("{}: {}{}", context.function, context.subject, context.place);
  context.thrower.function(context.thrower.kind, message);
  throw ValueError(message);
}

/// The first mark is the body's.
void assign_results(Tracer& tracer, std::span<const Value> results) {
  if (!tracer.early_results) {
    tracer.early_results.emplace();
    for (std::size_t result = 0; result < results.size(); ++result)
      tracer.early_results->push_back(declare(tracer, 0, std::nullopt, false));
  }
  if (results.size() != tracer.early_results->size()) {
    fail<TypeError>("it returns {} value(s) on one path, and {} on another", tracer.early_results->size(),
                    results.size());
  }
  for (std::size_t result = 0; result < results.size(); ++result)
    assign(tracer, (*tracer.early_results)[result], results[result]);
}

}  // namespace

void raise(Tracer& tracer, tracing::Thrower thrower, std::string_view complaint) {
  const std::uint32_t site = tracer.add_site({throw_for_front_end}, std::string(complaint));
  std::shared_ptr<const FaultSite::Context>& context = tracer.trace->sites[site].context;
  context = std::make_shared<const ThrowingContext>(ThrowingContext{*context, thrower});
  tracer.check(tracer.builder.constant(TRINE_TYPE_u8, 0), tracer.builder.constant(TRINE_TYPE_i64, 1), site);
}

void begin_body(Tracer& tracer) {
  mark(tracer);
  tracer.flow.begin_function();
}

void return_early(Tracer& tracer, std::span<const Value> results) {
  if (tracer.flow.in_lanes()) refuse_to_leave_lanes();
  assign_results(tracer, results);
  tracer.flow.jump(Jump::leave_function);
}

std::vector<Value> end_body(Tracer& tracer, const std::vector<Value>& returned) {
  if (tracer.early_results) assign_results(tracer, returned);
  tracer.flow.end();
  return tracer.early_results.value_or(returned);
}

void require(Tracer& tracer, Value condition, std::string_view complaint, bool of_index) {
  const Expr holds = tracer.truth(condition);
  if (!tracer.description.options.checks) return;
  const FaultSite site{of_index ? raise_complaint<IndexError> : raise_complaint<ValueError>};
  tracer.check(holds, tracer.builder.constant(TRINE_TYPE_i64, 1),
               tracer.add_site(site, std::string(complaint)));
}

Value begin_range(Tracer& tracer, Value start, Value stop, Value step) {
  ir::Simplifier& builder = tracer.builder;
  const auto bound = [&](Value value) {
    const Symbol number = tracer.number(value);
    const Expr integer = tracer.integer(number, "a range's bound");
    return integer.type == TRINE_TYPE_u64 ? to_weak_integer(tracer, number) : integer;
  };
  const Expr first = bound(start);
  const Expr limit = bound(stop);
  const Expr stride = bound(step);
  const Range steps = builder.range_of(stride);
  if (tracer.entry(step).constant && steps.low == 0 && steps.high == 0)
    throw ValueError("the step of a range must not be 0");
  if (steps.low <= 0 && steps.high >= 0)
    require(tracer, tracer.add(stride != 0, {bool_}), "the step of a range must not be 0", false);

  // The counter lies between the bounds in every iteration, and less than a step past them at the last test.
  const Range firsts = builder.range_of(first);
  const Range limits = builder.range_of(limit);
  const Range in_body{steps.low < 0 ? std::min(firsts.low, limits.low) : firsts.low,
                      steps.high > 0 ? std::max(firsts.high, limits.high) : firsts.high};
  const Range at_tests{in_body.low + std::min<Wide>(steps.low + 1, 0),
                       in_body.high + std::max<Wide>(steps.high - 1, 0)};
  const trine_type type = at_tests.within(Range::of(TRINE_TYPE_i32)) ? TRINE_TYPE_i32 : TRINE_TYPE_i64;

  const Expr counter = builder.emit(TRINE_OP_variable, type);
  builder.emit(TRINE_OP_assign, type, counter.id, cast(first, type).id);
  constexpr Wide few = 32;
  const Wide distance =
      std::max(steps.high > 0 ? limits.high - firsts.low : 0, steps.low < 0 ? firsts.high - limits.low : 0);
  const bool moves = steps.low > 0 || steps.high < 0;
  tracer.flow.begin_loop(moves && distance > 0 && distance <= few ? static_cast<std::uint32_t>(distance) : 0);
  const auto read_counter = [&] { return builder.emit(TRINE_OP_read, type, counter.id); };
  const Expr tested = cast(read_counter(), TRINE_TYPE_i64);
  const Expr rising = steps.low > 0 ? tested < limit : tested < limit && stride > 0;
  const Expr falling = steps.high < 0 ? tested > limit : tested > limit && stride < 0;
  tracer.flow.loop_while(steps.low >= 0 ? rising : (steps.high <= 0 ? falling : rising || falling));
  // The counter never reaches the limit in the body. If that can never run, any range is true.
  Range inside = in_body;
  if (steps.low > 0) inside.high = std::max(limits.high - 1, inside.low);
  if (steps.high < 0) inside.low = std::min(limits.low + 1, inside.high);
  const Expr now = builder.assume(read_counter(), inside);
  tracer.numbering.note_counter(now, {first.id, limit.id, stride.id});
  // A loop up to an array's extent has checked that index by its own test.
  if (const auto extent = tracer.entry(stop).extent_of; extent && firsts.low >= 0 && steps.low > 0)
    tracer.tables[extent->first].checked[{extent->second, tracer.numbering.number(now)}] =
        tracer.flow.region();
  Expr next = now + cast(stride, type);
  if (!at_tests.within(Range::of(type)) && !steps.within({-1, 1}))
    next = select((next > now) == (stride > 0), next, limit);  // It has wrapped, and so has passed the end.
  builder.emit(TRINE_OP_assign, type, counter.id, next.id);
  return tracer.add(cast(now, TRINE_TYPE_i64), {int64, true});
}

}  // namespace record
}  // namespace trine::detail

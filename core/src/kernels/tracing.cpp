// The steps of a user's function. Each is recorded into a trace and its journal, or answered from the
// journal.
#include <trine/tracing.hpp>

#include <type_traits>

#include "kernels/groups.hpp"
#include "kernels/journal.hpp"
#include "kernels/locals.hpp"
#include "kernels/printing.hpp"
#include "kernels/record.hpp"
#include "kernels/vectors.hpp"

namespace trine::tracing {

using namespace detail;

namespace {

/// The first value among a step's inputs, if it has one.
template <class... Inputs>
Value first_value(const Inputs&... inputs) {
  Value first;
  [[maybe_unused]] const auto take = [&]<class Input>(const Input& input) {
    if (first.trace != 0) return;
    if constexpr (std::is_same_v<Input, Value>) first = input;
    if constexpr (std::is_same_v<Input, std::span<const Value>>) {
      for (const Value each : input) first = first.trace != 0 ? first : each;
    }
  };
  (take(inputs), ...);
  return first;
}

/// The answer to a function that has strayed from its journal.
template <class Result>
Result stand_in(const Rereading& replay, Value subject) {
  if constexpr (std::is_same_v<Result, Value>) {
    return subject;
  } else if constexpr (std::is_same_v<Result, DType>) {
    return replay.outline_of(subject).dtype;
  } else if constexpr (std::is_same_v<Result, std::optional<std::int64_t>>) {
    return replay.outline_of(subject).rank;
  } else if constexpr (std::is_same_v<Result, std::int64_t>) {
    return 1;  // The function may divide by a length.
  } else {
    return {};
  }
}

void enter_region() {
  if (Rereading* replay = Listener::current().replay) replay->enter_region();
}

/// The address of `work` names the step in the journal.
template <class Result, class... Inputs>
Result step(Result (*work)(Tracer&, Inputs...), std::type_identity_t<Inputs>... inputs) {
  const Listener& listener = Listener::current();
  const auto name = reinterpret_cast<std::uintptr_t>(work);
  if (listener.replay != nullptr) {
    [[maybe_unused]] const bool follows = listener.replay->expect(name, inputs...);
    if constexpr (!std::is_void_v<Result>)
      return follows ? listener.replay->result<Result>()
                     : stand_in<Result>(*listener.replay, first_value(inputs...));
  } else {
    Tracer& tracer = *listener.tracer;
    if (tracer.description.options.frozen) return work(tracer, inputs...);
    // A step that throws is left out, so that a replay strays there.
    if constexpr (std::is_void_v<Result>) {
      work(tracer, inputs...);
      write_inputs(tracer.trace->journal, name, inputs...);
    } else {
      const Result result = work(tracer, inputs...);
      write_inputs(tracer.trace->journal, name, inputs...);
      write_result(tracer.trace->journal, result);
      return result;
    }
  }
}

}  // namespace

// The number is not part of the step, since it may change.
Value constant(const Scalar& number, std::optional<DType> dtype, const void* variable) {
  const Listener& listener = Listener::current();
  const auto name = reinterpret_cast<std::uintptr_t>(record::constant);
  if (listener.replay != nullptr) {
    if (!listener.replay->expect(name, number.dtype(), dtype)) return {};
    listener.replay->meet(number);
    return listener.replay->result<Value>();
  }
  Tracer& tracer = *listener.tracer;
  const Value result = record::constant(tracer, number, dtype, variable);
  if (!tracer.description.options.frozen) {
    write_inputs(tracer.trace->journal, name, number.dtype(), dtype);
    write_result(tracer.trace->journal, result);
  }
  return result;
}

void move_to(Place place) {
  step(
      +[](Tracer& tracer, Place to) { tracer.place = to.line > 0 ? to : tracer.place; }, place);
}

DType dtype_of(Value value) { return step(record::dtype_of, value); }
bool is_weak(Value value) { return step(record::is_weak, value); }
Value compute(std::string_view function, std::span<const Value> arguments) {
  return step(vectors::compute, function, arguments);
}
Value operate(std::string_view function, std::span<const Value> arguments) {
  return step(vectors::operate, function, arguments);
}
Value convert(Value value, DType dtype, bool weak) { return step(vectors::convert, value, dtype, weak); }
Value as_builtin(Value value) { return step(record::as_builtin, value); }
void require(Value condition, std::string_view complaint, bool of_index) {
  step(record::require, condition, complaint, of_index);
}
void raise(Thrower thrower, std::string_view complaint) { step(record::raise, thrower, complaint); }
void print(std::span<const std::string_view> texts, std::span<const Value> values, Writer writer) {
  step(detail::print, texts, values, writer);
}

std::optional<std::int64_t> rank_of(Value value) { return step(record::rank_of, value); }
Value extent(Value array, std::int64_t axis) { return step(record::extent, array, axis); }
std::int64_t fixed(Value integer) { return step(record::fixed, integer); }
Value element(Value array, std::span<const Value> indices) { return step(record::element, array, indices); }
Value reread(Value element) { return step(record::reread, element); }
void store(Value element, Value value) { step(vectors::store, element, value); }
Value accumulate(Value element, Value value, bool subtracts) {
  return step(vectors::accumulate, element, value, subtracts);
}
Value atomic(Atomic update, Value element, Value value) {
  return step(vectors::atomic, update, element, value);
}

Value local(const Shape& shape, DType dtype) { return step(make_zeroed, shape, dtype); }
Value pack(std::span<const Value> items, const Shape& shape) { return step(vectors::pack, items, shape); }
Value table(std::string_view bytes, const Shape& shape, DType dtype, bool weak) {
  return step(make_constants, bytes, shape, dtype, weak);
}

bool is_generator(Value value) {
  return step(
      +[](Tracer& tracer, Value given) { return tracer.entry(given).kind == Symbol::Kind::generator; },
      value);
}
Value draw(Value generator, Distribution distribution, std::span<const Value> parameters, const Shape& shape,
           DType dtype) {
  return step(record::draw, generator, distribution, parameters, shape, dtype);
}

std::uint32_t mark() { return step(record::mark); }
Value declare(std::uint32_t mark, std::optional<DType> dtype, bool counts) {
  return step(record::declare, mark, dtype, counts);
}
Value declare_array(Value array, std::optional<DType> dtype) {
  return step(vectors::declare_array, array, dtype);
}
bool is_variable(Value value) { return step(record::is_variable, value); }
void assign(Value variable, Value value) { step(record::assign, variable, value); }
Value read(Value value) { return step(vectors::read, value); }
void rebind(Value& name, std::uint32_t home, Value value) { name = step(vectors::rebind, name, home, value); }

std::uint32_t current_region() {
  const std::uint32_t region = step(+[](Tracer& tracer) { return tracer.flow.written_region(); });
  Rereading* replay = Listener::current().replay;
  if (replay == nullptr) return region;
  if (!replay->has_diverged()) replay->region() = region;
  return replay->region();
}
void begin_if(Value condition) {
  enter_region();
  step(
      +[](Tracer& tracer, Value holds) { tracer.flow.begin_if(tracer.truth(holds)); }, condition);
}
void begin_else() {
  step(+[](Tracer& tracer) { tracer.flow.begin_else(); });
}
void begin_loop() {
  enter_region();
  step(+[](Tracer& tracer) { tracer.flow.begin_loop(); });
}
void loop_while(Value condition) {
  step(
      +[](Tracer& tracer, Value holds) { tracer.flow.loop_while(tracer.truth(holds)); }, condition);
}
Value begin_range(Value start, Value stop, Value step) {
  enter_region();
  return tracing::step(record::begin_range, start, stop, step);
}
std::array<Value, 3> begin_lanes(const Shape& shape) {
  enter_region();
  return step(detail::begin_lanes, shape);
}
void begin_function() {
  enter_region();
  step(+[](Tracer& tracer) { tracer.flow.begin_function(); });
}
void end() {
  if (Rereading* replay = Listener::current().replay) replay->leave_region();
  step(+[](Tracer& tracer) { tracer.flow.end(); });
}
void jump(Jump where) {
  step(
      +[](Tracer& tracer, Jump to) { tracer.flow.jump(to); }, where);
}
void return_early(std::span<const Value> results) { step(record::return_early, results); }

}  // namespace trine::tracing

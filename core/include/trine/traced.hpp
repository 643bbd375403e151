// The numbers, arrays and control flow inside a kernel or a vectorized function. docs/kernels.md is the
// guide.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <forward_list>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <trine/elementwise_table.h>
#include <trine/error.hpp>
#include <trine/tracing.hpp>

namespace trine {

class Traced;

namespace tracing {

/// An operand, which may be a plain number. Making one notes the line on which the user wrote it.
struct Use {
  Use(const Traced& traced, Place place = Place::here());
  template <Element T>
  Use(T number, Place place = Place::here()) : Use(number, trine::dtype_of<T>, nullptr, place) {}
  // A variable may differ at the next call. These are no template, so that they win over the one above.
#define TRINE_VARIABLE(T) \
  Use(T& variable, Place place = Place::here()) : Use(variable, trine::dtype_of<T>, &variable, place) {}
  // NOLINTBEGIN(readability-non-const-parameter): a constant must not match.
  TRINE_VARIABLE(int)
  TRINE_VARIABLE(long)
  TRINE_VARIABLE(long long)
  TRINE_VARIABLE(unsigned)
  TRINE_VARIABLE(unsigned long)
  TRINE_VARIABLE(unsigned long long)
  TRINE_VARIABLE(float)
  TRINE_VARIABLE(double)
  // NOLINTEND(readability-non-const-parameter)
#undef TRINE_VARIABLE

  Value value;
  std::optional<DType> plain_dtype;  ///< That of a plain number's C++ type.

 private:
  Use(const Scalar& number, DType dtype, const void* variable, Place place) : plain_dtype(dtype) {
    move_to(place);
    value = constant(number, std::nullopt, variable);
  }
};

template <class Block, class... Parameters>
constexpr void require_no_result() {
  static_assert(std::is_void_v<std::invoke_result_t<const Block&, Parameters...>>,
                "what the body of a branch or a loop returns would be lost: assign it to a trine::var, "
                "choose with trine::where, or leave the kernel with trine::return_");
}

/// Selects the constructor of a Traced that is an element itself, and not a copy of what it held.
struct InPlace {};

template <class T>
concept Usable = std::same_as<T, Traced> || Element<T>;
/// At least one is traced, so these overloads never capture the functions of arrays or of plain numbers.
template <class... T>
concept Uses = (Usable<T> && ...) && (std::same_as<T, Traced> || ...);

}  // namespace tracing

/// A number that is known only when the kernel runs, or a small array of them, such as a row. It promotes and
/// computes as an array does.
class Traced {
  using Use = tracing::Use;

 public:
  explicit Traced(tracing::Value value) : value_(value) {}
  Traced(tracing::InPlace /*tag*/, tracing::Value element) : value_(element), in_place_(true) {}
  Traced(std::string_view function, std::initializer_list<tracing::Value> arguments)
      : value_(tracing::compute(function, {arguments.begin(), arguments.size()})) {}
  /// A copy of a variable or an element holds what that does now.
  Traced(const Traced& other) : value_(tracing::read(other.handle())) {}
  ~Traced() = default;

  explicit operator bool() const = delete;  // Use trine::if_, trine::while_ or trine::where.

  DType dtype() const { return tracing::dtype_of(value_); }
  tracing::Value handle() const { return in_place_ ? tracing::reread(value_) : value_; }

  /// An element of a small array, to read or to assign to.
  template <tracing::Usable... More>
  Traced& operator()(Use first, const More&... more) const {
    const std::array indices{first.value, Use(more, {}).value...};
    return elements_.emplace_front(tracing::InPlace{}, tracing::element(value_, indices));
  }
  /// The length of a small array. Each new length traces the function again.
  std::int64_t length() const { return tracing::fixed(tracing::extent(value_, 0)); }

  // These record an assignment.
  // NOLINTBEGIN(misc-unconventional-assign-operator, readability-make-member-function-const)
  /// From inside `if_`, `while_` or `for_`, only a `var` of the code around it can be assigned.
  Traced& operator=(Use other) & { return set(other.value); }
  /// For an element that a helper has returned by value.
  void operator=(Use other) && { tracing::store(handle(), other.value); }
  Traced& operator=(const Traced& other) & {  // NOLINT(bugprone-unhandled-self-assignment)
    return set(other.handle());
  }
  void operator=(const Traced& other) && { tracing::store(handle(), other.handle()); }
  // NOLINTEND(misc-unconventional-assign-operator, readability-make-member-function-const)

  /// `counts(bin) += 1` is safe even where points meet.
  void operator+=(Use other) && { tracing::accumulate(tracing::reread(value_), other.value, false); }
  void operator-=(Use other) && { tracing::accumulate(tracing::reread(value_), other.value, true); }
  Traced& operator+=(Use other) & { return add(other, false); }
  Traced& operator-=(Use other) & { return add(other, true); }
  Traced& operator++() { return add({1, {}}, false); }
  Traced& operator--() { return add({1, {}}, true); }
  /// Points that meet at `counts(bin)++` each get a number of their own.
  Traced operator++(int) { return count(false); }
  Traced operator--(int) { return count(true); }

#define TRINE_OPERATOR(symbol, function) \
  friend Traced operator symbol(Use a, Use b) { return Traced(operate(#function, {a.value, b.value})); }
#define TRINE_UPDATING_OPERATOR(symbol, function)                                                     \
  TRINE_OPERATOR(symbol, function)                                                                    \
  Traced& operator symbol##=(Use other)& { return set(operate(#function, {handle(), other.value})); } \
  void operator symbol##=(Use other)&& {                                                              \
    tracing::store(value_, operate(#function, {handle(), other.value}));                              \
  }
  TRINE_OPERATOR(+, add)
  TRINE_OPERATOR(-, subtract)
  TRINE_UPDATING_OPERATOR(*, multiply)
  TRINE_UPDATING_OPERATOR(/, divide)
  TRINE_UPDATING_OPERATOR(%, remainder)
  TRINE_UPDATING_OPERATOR(&, bitwise_and)
  TRINE_UPDATING_OPERATOR(|, bitwise_or)
  TRINE_UPDATING_OPERATOR(^, bitwise_xor)
  TRINE_UPDATING_OPERATOR(<<, bitwise_left_shift)
  TRINE_UPDATING_OPERATOR(>>, bitwise_right_shift)
  TRINE_OPERATOR(==, equal)
  TRINE_OPERATOR(!=, not_equal)
  TRINE_OPERATOR(<, less)
  TRINE_OPERATOR(<=, less_equal)
  TRINE_OPERATOR(>, greater)
  TRINE_OPERATOR(>=, greater_equal)
#undef TRINE_UPDATING_OPERATOR
#undef TRINE_OPERATOR
  friend Traced operator-(Use x) { return Traced(operate("negative", {x.value})); }
  friend Traced operator+(Use x) { return {"positive", {x.value}}; }
  friend Traced operator~(Use x) { return {"bitwise_invert", {x.value}}; }
  friend Traced operator!(const Traced& x) { return {"logical_not", {x.handle()}}; }

 private:
  static tracing::Value operate(std::string_view function, std::initializer_list<tracing::Value> arguments) {
    return tracing::operate(function, {arguments.begin(), arguments.size()});
  }
  Traced& set(tracing::Value value) {
    in_place_ ? tracing::store(handle(), value) : tracing::rebind(value_, home_, value);
    return *this;
  }
  Traced& add(Use other, bool subtracts) {
    if (!in_place_) return set(operate(subtracts ? "subtract" : "add", {value_, other.value}));
    tracing::accumulate(handle(), other.value, subtracts);
    return *this;
  }
  Traced count(bool subtracts) {
    const Use one(1, {});
    if (in_place_) return Traced(tracing::accumulate(handle(), one.value, subtracts));
    const tracing::Value before = tracing::read(value_);
    add(one, subtracts);
    return Traced(before);
  }

  tracing::Value value_;
  bool in_place_ = false;
  std::uint32_t home_ = tracing::current_region();
  mutable std::forward_list<Traced> elements_;  ///< Those to which references have been given.
};

inline tracing::Use::Use(const Traced& traced, Place place) : value(traced.handle()) { move_to(place); }

/// A kernel's array argument, a `local` or a `table`. Copies refer to the same elements.
class TracedArray {
  using Use = tracing::Use;

 public:
  explicit TracedArray(tracing::Value array) : array_(array) {}
  TracedArray(const TracedArray& other) : array_(other.array_), elements_(other.elements_) {}
  /// Which array a name stands for cannot depend on a branch or a loop.
  TracedArray& operator=(const TracedArray& other) {  // NOLINT(bugprone-unhandled-self-assignment)
    if (home_ != tracing::current_region())
      throw TypeError("inside if_, while_ or for_, an array from outside cannot be replaced by another");
    array_ = other.array_;
    return *this;
  }
  ~TracedArray() = default;

  DType dtype() const { return tracing::dtype_of(array_); }
  std::int64_t ndim() const { return tracing::rank_of(array_).value_or(0); }
  Traced shape(std::int64_t axis) const { return Traced(tracing::extent(array_, axis)); }

  /// One element, to read or to assign to. As with any container, `auto` copies it and `auto&` refers to it.
  /// Fewer indices than axes give a row, and none the whole array.
  Traced& operator()() const { return at({}); }
  template <tracing::Usable... More>
  Traced& operator()(Use first, const More&... more) const {
    return at({first.value, handle_of(more)...});
  }
  void operator[](Use) const = delete;  // Index with parentheses, as in x(i, j).

 private:
  static tracing::Value handle_of(const Traced& index) { return index.handle(); }
  static tracing::Value handle_of(const Scalar& index) { return tracing::constant(index); }
  Traced& at(std::initializer_list<tracing::Value> indices) const {
    return elements_->emplace_front(tracing::InPlace{},
                                    tracing::element(array_, {indices.begin(), indices.size()}));
  }

  tracing::Value array_;
  /// Copies share these, so a reference lasts as long as the kernel's parameter does.
  std::shared_ptr<std::forward_list<Traced>> elements_ = std::make_shared<std::forward_list<Traced>>();
  std::uint32_t home_ = tracing::current_region();
};

/// A zeroed array that the point's lanes share, or if it is made inside `lanes`, that is a lane's own.
inline TracedArray local(const Shape& shape, DType dtype = float64,
                         tracing::Place place = tracing::Place::here()) {
  tracing::move_to(place);
  return TracedArray(tracing::local(shape, dtype));
}

/// Constants that can be indexed at run time, from a contiguous container. Each call notices a change in
/// them.
template <class Container>
requires std::contiguous_iterator<decltype(std::begin(std::declval<const Container&>()))> TracedArray
table(const Container& constants, tracing::Place place = tracing::Place::here()) {
  const std::span values(constants);
  tracing::move_to(place);
  return TracedArray(tracing::table({reinterpret_cast<const char*>(values.data()), values.size_bytes()},
                                    values.size(), dtype_of<typename decltype(values)::value_type>, false));
}

/// A small array of these numbers, or of these rows.
template <tracing::Usable... Items>
Traced pack(tracing::Use first, const Items&... others) {
  const std::array items{first.value, tracing::Use(others, {}).value...};
  return Traced(tracing::pack(items, items.size()));
}

/// `auto [x, y, z] = unpack<3>(position(i));`
template <std::size_t count>
std::array<Traced, count> unpack(const Traced& row, tracing::Place place = tracing::Place::here()) {
  tracing::move_to(place);
  if (std::cmp_not_equal(row.length(), count)) {
    throw ValueError("a row of " + std::to_string(row.length()) + " cannot be unpacked into " +
                     std::to_string(count));
  }
  return [&]<std::size_t... index>(std::index_sequence<index...> /*indices*/) {
    return std::array<Traced, count>{row({index, place})...};
  }
  (std::make_index_sequence<count>{});
}

/// A kernel's generator argument. Each point draws from a stream of its own.
class TracedGenerator {
  using Use = tracing::Use;
  using Distribution = tracing::Distribution;

 public:
  explicit TracedGenerator(tracing::Value generator) : generator_(generator) {}

  // These are as `random::Generator`'s. A shape, or a parameter that is a small array, gives a small array.
  Traced random(const Shape& shape = {}, DType dtype = float64) const {
    return draw(Distribution::uniform, {}, shape, dtype);
  }
  Traced standard_normal(const Shape& shape = {}, DType dtype = float64) const {
    return draw(Distribution::normal, {}, shape, dtype);
  }
  Traced integers(Use low, Use high, const Shape& shape = {}, DType dtype = int64) const {
    const Traced last("subtract", {tracing::convert(high.value, int64, true), Use(1, {}).value});
    return draw(Distribution::integers, {low.value, last.handle()}, shape, dtype);
  }
  Traced uniform(Use low, Use high, const Shape& shape = {}, DType dtype = float64) const {
    return draw(Distribution::uniform, {low.value, high.value}, shape, dtype);
  }
  Traced normal(Use mean, Use deviation, const Shape& shape = {}, DType dtype = float64) const {
    return draw(Distribution::normal, {mean.value, deviation.value}, shape, dtype);
  }
  Traced exponential(Use scale, const Shape& shape = {}, DType dtype = float64) const {
    return draw(Distribution::exponential, {scale.value}, shape, dtype);
  }

 private:
  Traced draw(Distribution distribution, std::initializer_list<tracing::Value> parameters, const Shape& shape,
              DType dtype) const {
    return Traced(
        tracing::draw(generator_, distribution, {parameters.begin(), parameters.size()}, shape, dtype));
  }

  tracing::Value generator_;
};

/// A mutable local. Without a dtype, it takes one that suits all that is assigned to it, but a `double` never
/// becomes a float, and an unsigned integer keeps its type. A small array keeps its shape.
inline Traced var(tracing::Use initial, std::optional<DType> dtype = std::nullopt) {
  if (tracing::rank_of(initial.value)) return Traced(tracing::declare_array(initial.value, dtype));
  const DType own = initial.plain_dtype.value_or(tracing::dtype_of(initial.value));
  if (!dtype && initial.plain_dtype && own >= uint8 && own <= uint64) dtype = own;
  if (!dtype && own >= float16) initial.value = tracing::convert(initial.value, own);
  const tracing::Value variable = tracing::declare(tracing::mark(), dtype, true);
  tracing::assign(variable, initial.value);
  return Traced(variable);
}

template <std::invocable Then>
void if_(tracing::Use condition, const Then& then) {
  tracing::require_no_result<Then>();
  tracing::begin_if(condition.value);
  then();
  tracing::end();
}

template <std::invocable Then, std::invocable Otherwise>
void if_(tracing::Use condition, const Then& then, const Otherwise& otherwise) {
  tracing::require_no_result<Then>();
  tracing::require_no_result<Otherwise>();
  tracing::begin_if(condition.value);
  then();
  tracing::begin_else();
  otherwise();
  tracing::end();
}

/// The condition is a function, since it is evaluated again before each turn.
template <class Condition, std::invocable Turn>
void while_(const Condition& condition, const Turn& turn, tracing::Place place = tracing::Place::here()) {
  static_assert(std::invocable<Condition>,
                "while_ takes its condition as a lambda: [&] { return n < limit; }");
  tracing::require_no_result<Turn>();
  tracing::begin_loop();
  tracing::loop_while(tracing::Use(condition(), place).value);
  turn();
  tracing::end();
}

/// Calls `turn(j)` for each j of Python's `range(start, stop, step)`.
template <std::invocable<Traced> Turn>
void for_(tracing::Use start, tracing::Use stop, tracing::Use step, const Turn& turn) {
  tracing::require_no_result<Turn, Traced>();
  turn(Traced(tracing::begin_range(start.value, stop.value, step.value)));
  tracing::end();
}
template <std::invocable<Traced> Turn>
void for_(tracing::Use start, tracing::Use stop, const Turn& turn,
          tracing::Place place = tracing::Place::here()) {
  for_(start, stop, {1, place}, turn);
}
template <std::invocable<Traced> Turn>
void for_(tracing::Use stop, const Turn& turn, tracing::Place place = tracing::Place::here()) {
  for_({0, place}, stop, {1, place}, turn);
}

/// Calls `body` with the one to three indices of each lane of the point's group. The lanes may run side by
/// side, and all have finished before what follows begins.
template <class Body>
void lanes(const Shape& shape, const Body& body, tracing::Place place = tracing::Place::here()) {
  const auto run = [&]<std::size_t... axis>(std::index_sequence<axis...> /*axes*/) {
    tracing::move_to(place);
    if (shape.size() != sizeof...(axis))
      throw ShapeError("the body of lanes must take one index for each axis of shape " + to_string(shape));
    const std::array indices = tracing::begin_lanes(shape);
    tracing::require_no_result<Body, std::tuple_element_t<axis, std::array<Traced, sizeof...(axis)>>...>();
    body(Traced(indices[axis])...);
    tracing::end();
  };
  if constexpr (std::invocable<const Body&, Traced>) {
    run(std::make_index_sequence<1>{});
  } else if constexpr (std::invocable<const Body&, Traced, Traced>) {
    run(std::make_index_sequence<2>{});
  } else {
    static_assert(std::invocable<const Body&, Traced, Traced, Traced>,
                  "the body of lanes takes one to three indices, as auto or trine::Traced");
    run(std::make_index_sequence<3>{});
  }
}

namespace tracing {
template <class T>
concept Printable = Usable<T> || std::convertible_to<const T&, std::string_view>;
}

/// Writes a line of texts, numbers and small arrays to the standard output, with spaces between them.
template <tracing::Printable... Items>
void print(const Items&... items) {
  std::vector<std::string> texts(1);
  std::vector<tracing::Value> values;
  std::size_t left = sizeof...(Items);
  [[maybe_unused]] const auto add = [&]<class Item>(const Item& item) {
    if constexpr (tracing::Usable<Item>) {
      values.push_back(tracing::Use(item, {}).value);
      texts.emplace_back();
    } else {
      texts.back() += std::string_view(item);
    }
    if (--left > 0) texts.back() += ' ';
  };
  (add(items), ...);
  texts.back() += '\n';
  tracing::print(std::vector<std::string_view>(texts.begin(), texts.end()), values);
}

/// Unless the checks are off, the call throws ValueError with this text if the condition fails at any point.
inline void assert_(tracing::Use condition, std::string_view complaint) {
  tracing::require(condition.value, complaint);
}

inline void break_(tracing::Place place = tracing::Place::here()) {
  tracing::move_to(place);
  tracing::jump(tracing::Jump::leave_loop);
}
inline void continue_(tracing::Place place = tracing::Place::here()) {
  tracing::move_to(place);
  tracing::jump(tracing::Jump::next_turn);
}

/// Leaves the kernel, even from a helper, with as many results as the kernel's own `return` gives.
inline void return_(tracing::Place place = tracing::Place::here()) {
  tracing::move_to(place);
  tracing::return_early({});
}
template <tracing::Usable... More>
void return_(tracing::Use first, const More&... more) {
  tracing::return_early(std::array{first.value, tracing::Use(more, {}).value...});
}

// Each takes an element, as in `atomic_add(counts(bin), 1)`, and gives what it held before.
#define TRINE_ATOMIC(name, update)                                                          \
  inline Traced name(const Traced& element, tracing::Use value) {                           \
    return Traced(tracing::atomic(tracing::Atomic::update, element.handle(), value.value)); \
  }
TRINE_ATOMIC(atomic_add, add)
TRINE_ATOMIC(atomic_min, minimum)
TRINE_ATOMIC(atomic_max, maximum)
TRINE_ATOMIC(atomic_exchange, exchange)
#undef TRINE_ATOMIC

inline Traced astype(tracing::Use x, DType dtype) { return Traced(tracing::convert(x.value, dtype)); }

// The elementwise functions.
// clang-format off
#define TRINE_TRACED_UNARY(X) TRINE_UNARY_FUNCTIONS(X) X(imag) X(real) X(round)
// Each gives one number for all the elements of a small array.
#define TRINE_TRACED_REDUCTIONS(X) X(all) X(any) X(max) X(mean) X(min) X(norm) X(prod) X(sum)
// clang-format on

#define TRINE_FUNCTION(name)                                                           \
  inline Traced name(const Traced& x, tracing::Place place = tracing::Place::here()) { \
    return {#name, {tracing::Use(x, place).value}};                                    \
  }
TRINE_TRACED_UNARY(TRINE_FUNCTION)
TRINE_TRACED_REDUCTIONS(TRINE_FUNCTION)
#undef TRINE_FUNCTION

#define TRINE_FUNCTION(name)                                                                \
  template <class A, class B>                                                               \
  requires tracing::Uses<A, B> Traced name(const A& a, const B& b,                          \
                                           tracing::Place place = tracing::Place::here()) { \
    return {#name, {tracing::Use(a, place).value, tracing::Use(b, place).value}};           \
  }
TRINE_BINARY_FUNCTIONS(TRINE_FUNCTION)
/// From the real and imaginary parts.
TRINE_FUNCTION(make_complex)
/// Of small vectors and matrices.
TRINE_FUNCTION(dot)
TRINE_FUNCTION(cross)
#undef TRINE_FUNCTION

template <class A, class B>
requires tracing::Uses<A, B> std::pair<Traced, Traced> divmod(const A& a, const B& b,
                                                              tracing::Place place = tracing::Place::here()) {
  return {floor_divide(a, b, place), remainder(a, b, place)};
}
#define TRINE_PAIR(name, first, second)                                                                   \
  inline std::pair<Traced, Traced> name(const Traced& x, tracing::Place place = tracing::Place::here()) { \
    return {Traced(#name "_" #first, {tracing::Use(x, place).value}),                                     \
            Traced(#name "_" #second, {tracing::Use(x, place).value})};                                   \
  }
TRINE_PAIR(modf, fraction, whole)
TRINE_PAIR(frexp, mantissa, exponent)
#undef TRINE_PAIR

// The first is no template, so that it wins over the standard library's.
#define TRINE_EXTREME(name, function)                                                                   \
  inline Traced name(const Traced& a, const Traced& b, tracing::Place place = tracing::Place::here()) { \
    return function(a, b, place);                                                                       \
  }                                                                                                     \
  template <class A, class B>                                                                           \
  requires tracing::Uses<A, B> Traced name(const A& a, const B& b,                                      \
                                           tracing::Place place = tracing::Place::here()) {             \
    return function(a, b, place);                                                                       \
  }
TRINE_EXTREME(min, minimum)
TRINE_EXTREME(max, maximum)
#undef TRINE_EXTREME

// Both sides are always evaluated. Only an exact match wins over the built-in operators.
template <class A, class B>
requires tracing::Uses<A, B> Traced operator&&(const A& a, const B& b) { return logical_and(a, b, {}); }
template <class A, class B>
requires tracing::Uses<A, B> Traced operator||(const A& a, const B& b) { return logical_or(a, b, {}); }

inline Traced where(const Traced& condition, tracing::Use a, tracing::Use b) {
  return {"where", {condition.handle(), a.value, b.value}};
}
inline Traced clip(const Traced& x, tracing::Use low, tracing::Use high) {
  return {"minimum", {Traced("maximum", {x.handle(), low.value}).handle(), high.value}};
}

}  // namespace trine

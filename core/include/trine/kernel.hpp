// Functions of your own that run on every backend. docs/kernels.md is the guide.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <trine/traced.hpp>

namespace trine {
namespace tracing {

/// The parameter that a function gets for an argument of this type.
template <class Argument>
struct Passing {};
template <class Number>
requires std::convertible_to<Number, Scalar>
struct Passing<Number> {
  using Parameter = Traced;
};
template <>
struct Passing<Array> {
  using Parameter = TracedArray;
};
template <>
struct Passing<random::Generator> {
  using Parameter = TracedGenerator;
};
template <Element Number, std::size_t count>
requires(count > 0) struct Passing<std::array<Number, count>> {
  using Parameter = std::array<Traced, count>;
};
template <Element First, Element... Others>
struct Passing<std::tuple<First, Others...>> {
  using Parameter = std::array<Traced, 1 + sizeof...(Others)>;
};
template <Element First, Element Second>
struct Passing<std::pair<First, Second>> {
  using Parameter = std::pair<Traced, Traced>;
};

template <class Argument>
using ParameterFor = typename Passing<std::remove_cvref_t<Argument>>::Parameter;
template <class T>
concept Passable = requires {
  typename ParameterFor<T>;
};
template <class T>
concept Several = requires {
  std::tuple_size<std::remove_cvref_t<T>>::value;
};

/// Of several numbers that are passed together, the first takes the argument's place, and the others follow
/// all the arguments. An error thus counts the arguments as their caller does.
template <class T>
inline constexpr std::size_t followers = 0;
template <Several T>
inline constexpr std::size_t followers<T> = std::tuple_size_v<T> - 1;

/// The points that a kernel runs over: a shape, or a list in which a Slice gives an axis its own bounds.
struct Points {
  struct Axis {
    template <Integer T>
    Axis(T extent) : range{0, Shape::Entry(extent).value} {}
    Axis(Slice given) : range(given), is_slice(true) {}

    Slice range;
    bool is_slice = false;
  };

  template <std::convertible_to<Shape> T>
  Points(T extents) : shape(std::move(extents)) {}
  Points(std::initializer_list<Axis> axes) {
    bool sliced = false;
    for (const Axis& axis : axes) {
      shape.push_back(axis.range.stop.value_or(0));
      sliced = sliced || axis.is_slice;
    }
    if (!sliced) return;
    for (const Axis& axis : axes) ranges.push_back(axis.range);
  }

  Shape shape;
  std::vector<Slice> ranges;
};

inline constexpr std::size_t most_indices = 6;

/// Converts to a parameter of any type, to tell a wrong type from a wrong count.
struct Anything {
  template <class T>
  operator T() const;
};
/// It is no alias, since nvcc drops a parameter that an alias does not use, and with it the pack.
template <class>
struct AnythingFor : Anything {};

/// Whether the function takes these parameters after this many indices, or after more.
template <class Callable, class Index, std::size_t indices, class... Parameters>
constexpr bool takes_after_indices() {
  if constexpr (std::is_invocable_v<const Callable&, Index, Parameters...>) {
    return true;
  } else if constexpr (indices < most_indices) {
    return takes_after_indices<Callable, Index, indices + 1, Index, Parameters...>();
  } else {
    return false;
  }
}

/// For a function that cannot take these arguments: whether their number is right. One with `auto` parameters
/// can only be tried on likely types, since a call that matches compiles its body.
template <class Callable, class... Arguments>
constexpr bool has_wrong_types() {
  if constexpr (requires { &Callable::operator(); }) {
    return takes_after_indices<Callable, Anything, 1, AnythingFor<Arguments>...>();
  } else if constexpr (takes_after_indices<Callable, int, 1, ParameterFor<Arguments>...>() ||
                       takes_after_indices<Callable, Traced, 1,
                                           std::conditional_t<std::same_as<ParameterFor<Arguments>, Traced>,
                                                              Arguments, ParameterFor<Arguments>>...>()) {
    return true;
  } else {
    return takes_after_indices<Callable, int, 1, Arguments...>() ||
           takes_after_indices<Callable, Traced, 1, Arguments...>();
  }
}

/// Calls a C++ function with these parameter types while it is traced, and shapes its results.
template <class Callable, class... Parameters>
struct Adapter {
  using Returned = std::remove_cvref_t<std::invoke_result_t<const Callable&, Parameters...>>;

  static Body body(const Callable& callable) {
    return {[](const void* context, std::span<const Value> parameters) {
              return run(*static_cast<const Callable*>(context), parameters,
                         std::index_sequence_for<Parameters...>{});
            },
            &callable};
  }

  /// Nothing, an array, or as many as the function's tuple has.
  // NOLINTNEXTLINE(performance-unnecessary-value-param): its elements are moved
  static auto results(std::vector<Array> arrays) {
    if constexpr (Usable<Returned>) {
      return std::move(arrays[0]);
    } else if constexpr (!std::is_void_v<Returned>) {
      std::array<Array, std::tuple_size_v<Returned>> all;
      for (std::size_t i = 0; i < all.size(); ++i) all[i] = std::move(arrays[i]);
      return all;
    }
  }

 private:
  template <class Parameter, std::size_t place>
  static Parameter parameter(std::span<const Value> values) {
    if constexpr (Several<Parameter>) {
      constexpr std::array counts{followers<Parameters>...};
      std::size_t next = counts.size();
      for (std::size_t earlier = 0; earlier < place; ++earlier) next += counts[earlier];
      return [&]<std::size_t... later>(std::index_sequence<later...> /*others*/) {
        return Parameter{Traced(values[place]), Traced(values[next + later])...};
      }
      (std::make_index_sequence<followers<Parameter>>{});
    } else {
      return Parameter(values[place]);
    }
  }

  template <std::size_t... place>
  static std::vector<Value> run(const Callable& callable, std::span<const Value> parameters,
                                std::index_sequence<place...> /*places*/) {
    const auto call = [&] { return callable(parameter<Parameters, place>(parameters)...); };
    const auto collect = [](const auto&... values) {
      return std::vector<Value>{read(Use(values, {}).value)...};
    };
    if constexpr (std::is_void_v<Returned>) {
      call();
      return {};
    } else if constexpr (Usable<Returned>) {
      return collect(call());
    } else {
      static_assert(
          requires { std::tuple_size<Returned>::value; },
          "return nothing, a number, or a std::tuple of numbers");
      return std::apply(collect, call());
    }
  }
};

/// A C++ function with its traces.
template <class Callable>
class Portable {
 protected:
  Portable(std::string name, Callable callable, KernelOptions options)
      : callable_(std::move(callable)), function_(std::move(name), options) {}

  template <class Adapted, class... Arguments>
  Call call_of(std::optional<Shape> shape, Reduce reduce, Arguments&&... arguments) const {
    Call call{Adapted::body(callable_), {}, std::move(shape), reduce};
    [[maybe_unused]] std::vector<Argument> later;
    (call.arguments.push_back(argument_of(std::forward<Arguments>(arguments), later)), ...);
    call.arguments.insert(call.arguments.end(), later.begin(), later.end());
    return call;
  }
  const Function& function() const { return function_; }

 private:
  template <class Given>
  static Argument argument_of(Given&& given, std::vector<Argument>& later) {
    if constexpr (Several<Given>) {
      const auto spread = [&](auto first, auto... others) {
        (later.push_back({others}), ...);
        return Argument{first};
      };
      return std::apply(spread, given);
    } else if constexpr (std::same_as<ParameterFor<Given>, TracedGenerator>) {
      static_assert(!std::is_const_v<std::remove_reference_t<Given>>,
                    "a kernel advances its generator, which therefore cannot be const");
      return {.value = 0, .generator = &given};
    } else {
      return {std::forward<Given>(given)};
    }
  }

  Callable callable_;
  Function function_;
};

// These two are not members of Vectorized, where nvcc would misspell them for the host compiler.
template <class Argument>
using ElementFor =
    std::conditional_t<std::same_as<std::remove_cvref_t<Argument>, Array>, Traced, ParameterFor<Argument>>;
template <class Callable, class... Arguments>
using VectorizedAdapter = Adapter<Callable, ElementFor<Arguments>...>;

}  // namespace tracing

/// A function that runs once for each point of a shape, in any order. Its parameters are the point's one to
/// six indices, and then the arguments: a TracedArray for an array, a Traced for a number, a TracedGenerator
/// for a generator, and an array or pair of Traced for numbers that are passed together.
template <class Callable>
class Kernel : tracing::Portable<Callable> {
  using Reduce = tracing::Reduce;
  using Points = tracing::Points;

  template <std::size_t rank, class... Parameters>
  static auto adapt() {
    if constexpr (std::is_invocable_v<const Callable&, Traced, Parameters...>) {
      return std::pair(rank, tracing::Adapter<Callable, Traced, Parameters...>{});
    } else {
      return adapt<rank + 1, Traced, Parameters...>();
    }
  }

  template <class... Arguments>
  auto prepare(const Points& points, Reduce reduce, Arguments&&... arguments) const {
    if constexpr (tracing::takes_after_indices<Callable, Traced, 1, tracing::ParameterFor<Arguments>...>()) {
      const auto adapted = adapt<1, tracing::ParameterFor<Arguments>...>();
      this->function().require_rank(points.shape, adapted.first);
      auto prepared =
          std::pair(adapted.second, this->template call_of<decltype(adapted.second)>(
                                        points.shape, reduce, std::forward<Arguments>(arguments)...));
      prepared.second.ranges = points.ranges;
      return prepared;
    } else {
      constexpr bool mistyped = tracing::has_wrong_types<Callable, Arguments...>();
      static_assert(!mistyped,
                    "a parameter of the kernel has the wrong type: declare each as auto, or else an index or "
                    "a number as trine::Traced, and an array as trine::TracedArray");
      static_assert(mistyped, "a kernel takes one to six indices, and then one parameter for each argument");
    }
  }

  template <class... Arguments>
  auto run(const Points& shape, Reduce reduce, Arguments&&... arguments) const {
    auto prepared = prepare(shape, reduce, std::forward<Arguments>(arguments)...);
    return prepared.first.results(this->function().run(std::move(prepared.second)));
  }

 public:
  Kernel(std::string name, Callable callable, KernelOptions options)
      : tracing::Portable<Callable>(std::move(name), std::move(callable), options) {}

  /// Each value that the function returns becomes an array of this shape.
  template <tracing::Passable... Arguments>
  auto operator()(const Points& shape, Arguments&&... arguments) const {
    return run(shape, Reduce::none, std::forward<Arguments>(arguments)...);
  }

  /// These three reduce each returned value over all the points.
  template <tracing::Passable... Arguments>
  auto sum(const Points& shape, Arguments&&... arguments) const {
    return run(shape, Reduce::sum, std::forward<Arguments>(arguments)...);
  }
  template <tracing::Passable... Arguments>
  auto min(const Points& shape, Arguments&&... arguments) const {
    return run(shape, Reduce::min, std::forward<Arguments>(arguments)...);
  }
  template <tracing::Passable... Arguments>
  auto max(const Points& shape, Arguments&&... arguments) const {
    return run(shape, Reduce::max, std::forward<Arguments>(arguments)...);
  }

  /// The code that such a call would compile. It runs nothing.
  template <tracing::Passable... Arguments>
  std::string source(const Points& shape, Arguments&&... arguments) const {
    return this->function().source(
        prepare(shape, Reduce::none, std::forward<Arguments>(arguments)...).second);
  }
};

template <class Callable>
Kernel<Callable> kernel(std::string name, Callable callable, KernelOptions options = {}) {
  return {std::move(name), std::move(callable), options};
}

/// A function of numbers that broadcasts over arrays, and fuses with the operations around it.
template <class Callable>
class Vectorized : tracing::Portable<Callable> {
  template <class... Arguments>
  tracing::Call prepare(Arguments&&... arguments) const {
    static_assert(std::is_invocable_v<const Callable&, tracing::ElementFor<Arguments>...>,
                  "the function must take one parameter for each argument, as auto or trine::Traced");
    static_assert(!std::is_void_v<typename tracing::VectorizedAdapter<Callable, Arguments...>::Returned>,
                  "a vectorized function must return a value");
    return this->template call_of<tracing::VectorizedAdapter<Callable, Arguments...>>(
        std::nullopt, tracing::Reduce::none, std::forward<Arguments>(arguments)...);
  }

 public:
  Vectorized(std::string name, Callable callable, KernelOptions options)
      : tracing::Portable<Callable>(std::move(name), std::move(callable), options) {}

  template <tracing::Passable... Arguments>
  auto operator()(Arguments&&... arguments) const {
    return tracing::VectorizedAdapter<Callable, Arguments...>::results(
        this->function().run(prepare(std::forward<Arguments>(arguments)...)));
  }

  /// The code that such a call would compile if nothing were fused with it. It runs nothing.
  template <tracing::Passable... Arguments>
  std::string source(Arguments&&... arguments) const {
    return this->function().source(prepare(std::forward<Arguments>(arguments)...));
  }
};

template <class Callable>
Vectorized<Callable> vectorize(std::string name, Callable callable, KernelOptions options = {}) {
  return {std::move(name), std::move(callable), options};
}
template <class Callable>
Vectorized<Callable> vectorize(Callable callable, KernelOptions options = {}) {
  return {"vectorize", std::move(callable), options};
}

}  // namespace trine

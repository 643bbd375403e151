// Functions of your own that run on every backend. docs/kernels.md is the guide.
#pragma once

#include <array>
#include <tuple>
#include <type_traits>
#include <utility>

#include <trine/traced.hpp>

namespace trine {
namespace tracing {

template <class T>
concept Passable = std::convertible_to<T, Operand> && !std::same_as<std::remove_cvref_t<T>, Operand>;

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
  template <std::size_t... place>
  static std::vector<Value> run(const Callable& callable, std::span<const Value> parameters,
                                std::index_sequence<place...> /*places*/) {
    const auto call = [&] { return callable(Parameters(parameters[place])...); };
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
    (call.arguments.push_back({std::forward<Arguments>(arguments)}), ...);
    return call;
  }
  const Function& function() const { return function_; }

 private:
  Callable callable_;
  Function function_;
};

}  // namespace tracing

/// A function that runs once for each point of a shape, in any order. Its parameters are the point's one to
/// three indices, and then the arguments: a TracedArray for each array, and a Traced for each number.
template <class Callable>
class Kernel : tracing::Portable<Callable> {
  using Reduce = tracing::Reduce;

  template <class Argument>
  using Parameter =
      std::conditional_t<std::same_as<std::remove_cvref_t<Argument>, Array>, TracedArray, Traced>;

  template <std::size_t rank, class... Parameters>
  static auto adapt() {
    if constexpr (std::is_invocable_v<const Callable&, Traced, Parameters...>) {
      return std::pair(rank, tracing::Adapter<Callable, Traced, Parameters...>{});
    } else if constexpr (rank < 3) {
      return adapt<rank + 1, Traced, Parameters...>();
    } else {
      static_assert(rank < 3,
                    "a kernel takes one to three indices, and then one parameter for each argument");
    }
  }

  template <class... Arguments>
  auto prepare(const Shape& shape, Reduce reduce, Arguments&&... arguments) const {
    const auto adapted = adapt<1, Parameter<Arguments>...>();
    this->function().require_rank(shape, adapted.first);
    return std::pair(adapted.second, this->template call_of<decltype(adapted.second)>(
                                         shape, reduce, std::forward<Arguments>(arguments)...));
  }

  template <class... Arguments>
  auto run(const Shape& shape, Reduce reduce, Arguments&&... arguments) const {
    auto prepared = prepare(shape, reduce, std::forward<Arguments>(arguments)...);
    return prepared.first.results(this->function().run(std::move(prepared.second)));
  }

 public:
  Kernel(std::string name, Callable callable, KernelOptions options)
      : tracing::Portable<Callable>(std::move(name), std::move(callable), options) {}

  /// Each value that the function returns becomes an array of this shape.
  template <tracing::Passable... Arguments>
  auto operator()(const Shape& shape, Arguments&&... arguments) const {
    return run(shape, Reduce::none, std::forward<Arguments>(arguments)...);
  }

  /// These three reduce each returned value over all the points.
  template <tracing::Passable... Arguments>
  auto sum(const Shape& shape, Arguments&&... arguments) const {
    return run(shape, Reduce::sum, std::forward<Arguments>(arguments)...);
  }
  template <tracing::Passable... Arguments>
  auto min(const Shape& shape, Arguments&&... arguments) const {
    return run(shape, Reduce::min, std::forward<Arguments>(arguments)...);
  }
  template <tracing::Passable... Arguments>
  auto max(const Shape& shape, Arguments&&... arguments) const {
    return run(shape, Reduce::max, std::forward<Arguments>(arguments)...);
  }

  /// The code that such a call would compile. It runs nothing.
  template <tracing::Passable... Arguments>
  std::string source(const Shape& shape, Arguments&&... arguments) const {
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
  template <class>
  using Parameter = Traced;
  template <class... Arguments>
  using Adapter = tracing::Adapter<Callable, Parameter<Arguments>...>;

  template <class... Arguments>
  tracing::Call prepare(Arguments&&... arguments) const {
    static_assert(std::is_invocable_v<const Callable&, Parameter<Arguments>...>,
                  "the function must take one parameter for each argument, as auto or trine::Traced");
    static_assert(!std::is_void_v<typename Adapter<Arguments...>::Returned>,
                  "a vectorized function must return a value");
    return this->template call_of<Adapter<Arguments...>>(std::nullopt, tracing::Reduce::none,
                                                         std::forward<Arguments>(arguments)...);
  }

 public:
  Vectorized(std::string name, Callable callable, KernelOptions options)
      : tracing::Portable<Callable>(std::move(name), std::move(callable), options) {}

  template <tracing::Passable... Arguments>
  auto operator()(Arguments&&... arguments) const {
    return Adapter<Arguments...>::results(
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

// Functions that are recorded once, and replayed after that. docs/compile-cpp.md is the guide.
#pragma once

#include <array>
#include <atomic>
#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include <trine/leaves.hpp>
#include <trine/recording.hpp>
#include <trine/tracing.hpp>
#include <trine/varying.hpp>

namespace trine {

/// A promise that a function depends only on its arguments, and on captured arrays and generators that are
/// never rebound, nor passed as arguments too. It is then not run again at each call.
struct Frozen {
  explicit Frozen() = default;
};
inline constexpr Frozen frozen{};

namespace compiling {

/// The lists of one call. They are kept for the next, so that a replay allocates none.
struct Frame {
  Leaves arguments;
  recording::Outcome outcome;
};

/// The recordings of the function that was compiled at this place.
class TRINE_API Recordings {
 public:
  explicit Recordings(tracing::Place place);
  Recordings(const Recordings&) = delete;
  Recordings& operator=(const Recordings&) = delete;
  ~Recordings();

  void rerun(const std::function<void()>& function) const { function_.rerun(function); }

 private:
  friend class FrozenCall;

  tracing::Place place_;
  recording::Function function_;
  std::atomic<Frame*> spare_{nullptr};
};

/// One call of a frozen function: list its `arguments`, try to `replay`, else `run`, and read the `results`.
class TRINE_API FrozenCall {
 public:
  /// Runs the function on these varying numbers, and lists its results.
  using Body = std::function<void(const Scalar* numbers, Leaves& results)>;

  /// The address stands for the types of the arguments.
  FrozenCall(Recordings& recordings, const void* signature);
  FrozenCall(const FrozenCall&) = delete;
  FrozenCall& operator=(const FrozenCall&) = delete;
  ~FrozenCall();

  Leaves& arguments() { return frame_->arguments; }
  bool replay();
  void run(const Body& body);
  Unread results();

 private:
  Recordings& recordings_;
  std::unique_ptr<Frame> frame_;
  recording::Verdict verdict_ = recording::Verdict::unknown;
};

template <class... Parameters>
inline char signature = 0;

/// How a frozen function gets an argument of type `T&&`. Floats in containers vary only if `deep`.
template <class T, bool deep>
struct Passing {
  using Value = std::remove_cvref_t<T>;
  static constexpr bool varies =
      Real<Value> || (deep && Owned<Value> && changes<Mapped<Value, varying::Plain>, Varied>);
  /// Whether the caller could see an assignment to it, which a replay must then repeat.
  static constexpr bool is_watched =
      !varies && std::is_lvalue_reference_v<T> && !std::is_const_v<std::remove_reference_t<T>>;
  /// A copy is const, so that a change which would be lost does not compile.
  using Parameter = std::conditional_t<varies, const Mapped<Value, Varied>, T&&>;

  /// Uses up as many of the numbers as it has.
  static decltype(auto) pass(T&& argument, const Scalar*& numbers) {
    if constexpr (varies) {
      Leaves leaves;
      flatten<true>(leaves, argument);
      Unread unread{leaves.arrays.data(), numbers, leaves.words.data()};
      Mapped<Value, Varied> copy{};
      unflatten<true>(unread, copy);
      numbers = unread.numbers;
      return copy;
    } else {
      return std::forward<T>(argument);
    }
  }

  static Leaves snapshot(const Value& argument) {
    Leaves leaves;
    if constexpr (is_watched) flatten<false>(leaves, argument);
    return leaves;
  }

  static void note_change(const Value& argument, const Leaves& before, Leaves& results) {
    if constexpr (is_watched) {
      const bool has_changed = !before.is_same_as(snapshot(argument));
      if constexpr (Owned<Value>) {
        results.words.push_back(has_changed);
        if (has_changed) flatten<false>(results, argument);
      } else if (has_changed) {
        recording::give_up("changes an argument that holds a generator or refers to a string");
      }
    }
  }

  static void repeat_change(std::remove_reference_t<T>& argument, Unread& results) {
    if constexpr (is_watched && Owned<Value>) {
      if (results.word() != 0) unflatten<false>(results, argument);
    }
  }
};

template <class T>
auto handle_if_moved(const std::remove_reference_t<T>& argument) {
  if constexpr (std::same_as<T, Array>) {
    return argument;
  } else {
    return nullptr;
  }
}

/// A function with its recordings. It never moves, since a recording may refer to a generator that it holds.
template <class Callable>
struct Shared {
  Shared(Callable&& function, tracing::Place place) : callable(std::move(function)), recordings(place) {}

  Callable callable;
  Recordings recordings;
};

template <bool deep, class Callable, class... Arguments>
auto call_frozen(Shared<Callable>& shared, Arguments&&... arguments) {
  using Parameters = std::tuple<typename Passing<Arguments, deep>::Parameter...>;
  using Returned = std::invoke_result_t<Callable&, typename Passing<Arguments, deep>::Parameter...>;
  static_assert(Owned<Returned>,
                "a frozen function cannot return a generator, or a string other than std::string");

  FrozenCall call(shared.recordings, &signature<Parameters>);
  (flatten<Passing<Arguments, deep>::varies>(call.arguments(), arguments), ...);
  if (!call.replay()) {
    call.run([&]([[maybe_unused]] const Scalar* numbers, Leaves& results) {
      const std::array<Leaves, sizeof...(Arguments)> before{Passing<Arguments, deep>::snapshot(arguments)...};
      const auto invoke = [&]() -> std::remove_cvref_t<Returned> {
        return std::apply(shared.callable, Parameters{Passing<Arguments, deep>::pass(
                                               std::forward<Arguments>(arguments), numbers)...});
      };
      if constexpr (std::is_void_v<Returned>) {
        invoke();
      } else {
        flatten<true>(results, invoke());
      }
      [[maybe_unused]] const Leaves* snapshot = before.data();
      (Passing<Arguments, deep>::note_change(arguments, *snapshot++, results), ...);
    });
  }
  // Inside another frozen function, a number that came in varying goes on so.
  using Result = std::conditional_t<(changes<Arguments, varying::Plain> || ...),
                                    Mapped<Returned, std::type_identity_t>, Mapped<Returned, varying::Plain>>;
  std::conditional_t<std::is_void_v<Result>, std::tuple<>, Result> result{};
  Unread results = call.results();
  unflatten<true>(results, result);
  (Passing<Arguments, deep>::repeat_change(arguments, results), ...);
  if constexpr (!std::is_void_v<Result>) return result;
}

}  // namespace compiling

/// What `compile` gives. Copies share the function and its recordings, and threads may call it at once.
template <class Callable, bool is_frozen = false>
class Compiled {
 public:
  Compiled(Callable callable, tracing::Place place)
      : shared_(std::make_shared<compiling::Shared<Callable>>(std::move(callable), place)) {}

  template <class... Arguments>
  requires(!is_frozen && std::invocable<Callable&, Arguments...>) decltype(auto) operator()(
      Arguments&&... arguments) const {
    using Result = std::invoke_result_t<Callable&, Arguments...>;
    // Work on wrapped memory must end before its last handle goes, which would cut the recording short.
    [[maybe_unused]] const std::tuple held{compiling::handle_if_moved<Arguments>(arguments)...};
    // Its parameters and temporaries are gone when this returns, so they are not taken for results.
    const auto invoke = [&]() -> Result {
      return std::invoke(shared_->callable, std::forward<Arguments>(arguments)...);
    };
    if constexpr (std::is_void_v<Result>) {
      shared_->recordings.rerun(std::cref(invoke));
    } else if constexpr (std::is_reference_v<Result>) {
      std::remove_reference_t<Result>* result = nullptr;
      shared_->recordings.rerun([&] {
        Result referred = invoke();
        result = std::addressof(referred);
      });
      return static_cast<Result>(*result);
    } else {
      std::optional<std::remove_cv_t<Result>> result;
      shared_->recordings.rerun([&] { result.emplace(invoke()); });
      return std::remove_cv_t<Result>(*std::move(result));
    }
  }

  template <class... Arguments>
  requires is_frozen auto operator()(Arguments&&... arguments) const {
    // A parameter such as `const std::vector<double>&` takes no varying numbers.
    constexpr bool deep = takes<true, Arguments...>;
    static_assert(takes<deep, Arguments...>,
                  "the function cannot take these arguments. If it is frozen, it cannot assign to a float or "
                  "double of its caller's: return the new value");
    return compiling::call_frozen<deep>(*shared_, std::forward<Arguments>(arguments)...);
  }

 private:
  template <bool deep, class... Arguments>
  static constexpr bool takes =
      std::is_invocable_v<Callable&, typename compiling::Passing<Arguments, deep>::Parameter...>;

  std::shared_ptr<compiling::Shared<Callable>> shared_;
};

/// The function still runs at each call, and so may read anything. Its operations only describe themselves,
/// and those that have come before in the same way are replayed with no planning.
template <class Callable>
Compiled<Callable> compile(Callable function, tracing::Place place = tracing::Place::here()) {
  return {std::move(function), place};
}

/// The function runs once for each class of arguments. Take a float or double that changes as `auto`.
template <class Callable>
Compiled<Callable, true> compile(Callable function, Frozen /*promise*/,
                                 tracing::Place place = tracing::Place::here()) {
  return {std::move(function), place};
}

}  // namespace trine

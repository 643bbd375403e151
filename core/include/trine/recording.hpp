// What a front end needs to record a function and replay it. `compile`, in C++ and in Python, is built on it.
//
// A front end flattens the arguments into arrays, numbers and plain words. A recording serves every call
// whose arrays have the same classes and whose words are equal. The numbers are *variables*: they may have
// any values, as long as the function only hands them to operations. Reading one, by `Scalar::value`, *pins*
// it, and the recording then serves only that value.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <trine/array.hpp>

namespace trine {

namespace random {
class Generator;
}

namespace recording {

struct Call {
  /// The arguments, and the arrays that the function is known to capture. None may be a handle to nothing.
  std::span<const Array> arrays;
  std::span<const Scalar> numbers;
  /// Stands for all else that the function depends on, the default device included.
  std::span<const std::uint64_t> plain;
};

struct Outcome {
  std::vector<Array> arrays;
  std::vector<Scalar> numbers;       ///< Variables, or constants. They come back as plain numbers.
  std::shared_ptr<const void> form;  ///< The front end's own. A replay gives that of its recording.
};

struct Body {
  /// Runs the function, with these in the place of the call's numbers.
  std::function<Outcome(std::span<const Scalar> numbers)> run;
  /// Told why the function runs as usual, at most once in the life of a Function. For a read, it is called
  /// from within that read. The reason follows "it", as in "reads an array's values to the host". It must
  /// not throw, and is called with no lock held.
  std::function<void(std::string_view reason)> warn;
  /// The generators from outside that it may draw from. They must live as long as calls have these words.
  std::span<const random::Generator* const> generators = {};
  /// Whether it may also use arrays and generators that the call does not list. They are then taken to be the
  /// same ones at every call.
  bool has_fixed_captures = false;
  /// Whether it may catch an operation's error. A replay could not, so work that can fail is then not
  /// recorded.
  bool may_catch = false;
};

enum class Verdict : std::uint8_t {
  replayed,
  unknown,   ///< Pass the call to `record`.
  as_usual,  ///< Call the function itself.
};

/// The recordings of one function. Threads may share it.
class TRINE_API Function {
 public:
  /// A profile shows the name.
  explicit Function(std::string name);

  /// Inside another compiled function, the verdict is `as_usual`, so that the two are recorded as one.
  Verdict replay(const Call& call, Outcome& outcome) const;
  /// Runs the body exactly once, and keeps a recording if it can.
  Outcome record(const Call& call, const Body& body) const;

  /// For a function whose surroundings cannot be watched. It runs at each call, but its operations only
  /// describe themselves, and those that have come before in the same way are replayed with no planning.
  void rerun(const std::function<void()>& function) const;

  /// Drops the recordings, as when something that they took to be fixed has changed.
  void forget() const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

/// Whether this thread is recording a call, and has not given up.
TRINE_API bool is_on();
/// The call that this thread is recording, if any, goes on as usual, and so do later ones like it.
TRINE_API void give_up(std::string_view reason);

/// Whether the number is a variable of the call that this thread is recording.
TRINE_API bool is_variable(const Scalar& number);
/// The present value, as a constant. It does not pin the variable, so no result may depend on it.
TRINE_API Scalar peek(const Scalar& number);
/// The present value, as a constant. It pins the variable.
TRINE_API Scalar pin(const Scalar& number);

/// A pure function of constants. If it throws in a replay, or gives another dtype, the recording does not
/// serve.
using Formula = std::function<Scalar(std::span<const Scalar> operands)>;
/// Applies the formula. If an operand is a variable, so is the result, and each replay applies it again,
/// before any work and with no lock held.
TRINE_API Scalar derive(Formula formula, std::span<const Scalar> operands);

}  // namespace recording
}  // namespace trine

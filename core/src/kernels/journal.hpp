// How a call finds out cheaply whether its function still does what was traced.
//
// A C++ function may read globals and captures, which only running it can reveal. So a trace keeps a journal
// of the function's calls into <trine/tracing.hpp>, with their answers. A later call runs the function
// against the journal: each step is one comparison, and builds nothing. The plain numbers are kept apart, so
// that a new `dt` in `x(i) * dt` is only a new scalar argument of the same program.
//
// A function that strays from its journal is not stopped, since it may be noexcept. It runs to its end on
// stand-in answers, and is then traced anew.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <trine/tracing.hpp>

namespace trine::detail {

/// A plain number that the function used.
struct Literal {
  /// How strong its claim is to one of a program's few scalar arguments.
  enum class Claim : std::uint8_t { none, inexact, variable, changed };

  Scalar value;
  Claim claim = Claim::none;
  bool pinned = false;  ///< The trace is right only for this value.
};

/// What a function can ask about a value.
struct Outline {
  DType dtype = float64;
  std::optional<std::int64_t> rank = std::nullopt;
};

struct Journal {
  std::vector<tracing::Value> parameters;
  std::string steps;
  std::vector<Literal> literals;
  std::vector<Outline> outlines;  ///< For each value.
};

/// Gives `take` the bytes that identify a step's input or result.
template <class T, class Take>
void spell(const T& item, const Take& take) {
  if constexpr (std::is_same_v<T, tracing::Value>) {
    take(&item.trace, sizeof item.trace);
    take(&item.number, sizeof item.number);
  } else if constexpr (std::is_same_v<T, tracing::Place>) {
    take(&item.line, sizeof item.line);
  } else if constexpr (requires { item.has_value(); }) {
    spell(item ? static_cast<std::int64_t>(*item) : INT64_MIN, take);
  } else if constexpr (std::is_same_v<T, std::string_view>) {
    spell(item.size(), take);
    if (!item.empty()) take(item.data(), item.size());
  } else if constexpr (requires { item.size(); }) {
    spell(item.size(), take);
    for (const auto& part : item) spell(part, take);
  } else {
    static_assert(std::has_unique_object_representations_v<T>, "padding would make equal steps differ");
    take(static_cast<const void*>(&item), sizeof item);
  }
}

template <class... Inputs>
void write_inputs(Journal& journal, const Inputs&... inputs) {
  const auto append = [&](const void* bytes, std::size_t size) {
    journal.steps.append(static_cast<const char*>(bytes), size);
  };
  (spell(inputs, append), ...);
}

template <class Result>
void write_result(Journal& journal, const Result& result) {
  static_assert(std::is_trivially_copyable_v<Result>);
  journal.steps.append(reinterpret_cast<const char*>(&result), sizeof result);
}

/// One run of a function against its journal.
class Rereading {
 public:
  explicit Rereading(const Journal& journal) : journal_(journal) {}

  /// Whether the journal's trace serves for what the body does now.
  bool run(tracing::Body body);
  /// The literals that the run met, with their present values and claims.
  std::vector<Literal> take_literals() { return std::move(literals_); }

  /// Whether the journal has these next, and had all that came before.
  template <class... Inputs>
  bool expect(const Inputs&... inputs) {
    const auto compare = [&](const void* bytes, std::size_t size) {
      if (diverged_ || size > journal_.steps.size() - cursor_ ||
          std::memcmp(journal_.steps.data() + cursor_, bytes, size) != 0) {
        diverged_ = true;
        return;
      }
      cursor_ += size;
    };
    (spell(inputs, compare), ...);
    return !diverged_;
  }

  template <class Result>
  Result result() {
    Result answer;
    std::memcpy(static_cast<void*>(&answer), journal_.steps.data() + cursor_, sizeof answer);
    cursor_ += sizeof answer;
    return answer;
  }

  /// The present value of the next literal.
  void meet(const Scalar& number);

  // These serve once the function has strayed. A value that is made then is answered by the one that it was
  // made from.
  bool has_diverged() const { return diverged_; }
  Outline outline_of(tracing::Value value) const;
  /// What the function was last told of the innermost open region.
  std::uint32_t& region() { return region_; }
  void enter_region() { outer_regions_.push_back(region_); }
  void leave_region();

 private:
  const Journal& journal_;
  std::size_t cursor_ = 0;
  std::vector<Literal> literals_;
  std::uint32_t region_ = 0;
  std::vector<std::uint32_t> outer_regions_;
  bool diverged_ = false;
  bool outdated_ = false;
};

class Tracer;

/// While it lives, this thread's steps go to the tracer or to the replay.
class Listener {
 public:
  Listener(Tracer* to_tracer, Rereading* to_replay);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  /// Throws if there is none.
  static const Listener& current();

  Tracer* const tracer;
  Rereading* const replay;

 private:
  const Listener* const outer_;
};

}  // namespace trine::detail

// What a compiled function's call depends on, as a flat list of steps. The package's `_guards.py` writes it.
//
// Step i fetches value i, from the arguments or from an earlier value, and checks it. Structure, such as
// types, lengths and code, must be as expected, or else the list does not apply. The rest is collected for
// the library, which finds the recording: arrays, floats that are variables, and words for all other values.
#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <trine/recording.hpp>

#include "python/src/calls.hpp"

namespace trine::python {

enum class Source : std::uint8_t {
  argument,
  constant,
  item,
  attribute,
  class_attribute,
  cache,  ///< A tuple of the keys and results, in turn, that a function of `functools.lru_cache` holds.
};

enum class Check : std::uint8_t {
  identical,   ///< It is the expected object.
  equal,       ///< It has that object's type, and equals it.
  alias,       ///< It is the value whose number is expected.
  type,        ///< It has the expected type. So must those below, as far as `host_array`.
  object,      ///< Which other values it is goes into the words, as for arrays and functions.
  plain,       ///< Its bits go into the words.
  variable,    ///< It goes into the numbers.
  array,       ///< It goes into the arrays.
  host_array,  ///< Its layout and its bytes go into the words.
  function,    ///< It has the expected code and globals.
  length,      ///< Of its parent, a list or a tuple.
  contents,    ///< Iterating over its parent gives the expected objects, or equal strings and integers.
};

/// What the steps gave for one call.
struct Readings {
  recording::Call call() const { return {arrays, numbers, words}; }
  void clear();

  std::vector<nb::object> values;
  std::vector<Array> arrays;
  std::vector<Scalar> numbers;
  std::vector<std::uint64_t> words;
  /// The values whose identity counts, each with its number.
  std::vector<std::pair<PyObject*, std::uint64_t>> identities;
};

class Guards {
 public:
  /// It borrows from the tuple of steps, which must outlive it.
  explicit Guards(const nb::tuple& steps);

  /// False if the steps do not apply. It adds to the words that are there.
  bool read(std::span<PyObject* const> arguments, Readings& readings) const;
  /// The values that had this check, in order.
  std::vector<nb::handle> values_with(Check check, const Readings& readings) const;

 private:
  struct Step {
    Source source;
    Check check;
    std::size_t parent;  ///< Or the argument's place.
    nb::handle key;
    nb::handle expected;
    std::size_t count;  ///< The expected object, if that is a length or a value's number.
  };

  static bool passes(const Step& step, nb::handle value, Readings& readings);

  std::vector<Step> steps_;
};

}  // namespace trine::python

// The methods of NumPy's ufuncs: an elementwise function, applied over and over.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <trine/elementwise_table.h>
#include <trine/array.hpp>
#include <trine/by_name.hpp>

namespace trine::ufunc {

/// The functions of elementwise_table.h, such as `Function::subtract`. Only `at` takes those of one operand.
enum class Function : std::uint8_t {
#define TRINE_ENTRY(name) name,
  TRINE_BINARY_FUNCTIONS(TRINE_ENTRY) TRINE_UNARY_FUNCTIONS(TRINE_ENTRY)
#undef TRINE_ENTRY
};

/// The result of a reduction of no elements, if the function has one.
TRINE_API std::optional<Scalar> identity(Function function);

struct ReduceOptions {
  ByName by_name = {};
  bool keepdims = false;
  std::optional<DType> dtype = std::nullopt;      ///< The elements are cast to it first.
  std::optional<Operand> initial = std::nullopt;  ///< A number, or a 0-d array, that precedes the elements.
  /// Bools that broadcast to the array, and pick the elements that count. A function without an identity then
  /// needs `initial`.
  std::optional<Array> where = std::nullopt;
};

/// `function(function(x[0], x[1]), x[2])` and so on. Several axes need a function whose order does not
/// matter.
TRINE_API Array reduce(Function function, Array x, const Axes& axes = 0, ReduceOptions options = {});
/// Each of the results on the way to that of `reduce`.
TRINE_API Array accumulate(Function function, Array x, std::int64_t axis = 0,
                           std::optional<DType> dtype = std::nullopt);
/// Reduces from each start up to the next, and from the last to the end. A start that is not below the next
/// gives its own element. It waits for the device to check the starts.
TRINE_API Array reduceat(Function function, Array x, Array starts, std::int64_t axis = 0,
                         std::optional<DType> dtype = std::nullopt);
/// `x[subscript] = function(x[subscript], values)`, but an element that is picked several times gets every
/// value, in turn. A function of one operand takes no values. `add` is `add_at`.
TRINE_API void at(Function function, Array x, std::vector<Selector> subscript,
                  std::optional<Operand> values = std::nullopt);
/// The function of every pair, in the shape of `a` followed by that of `b`.
TRINE_API Array outer(Function function, Array a, Array b);

}  // namespace trine::ufunc

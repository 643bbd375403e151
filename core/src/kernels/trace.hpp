// A user's function as a program, for one class of arguments.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <trine/tracing.hpp>

#include "graph/node.hpp"
#include "ir/simplifier.hpp"
#include "kernels/footprint.hpp"
#include "kernels/journal.hpp"

namespace trine::detail {

/// Sizes, offsets and integers below this leave room for a sum of two in 32 bits.
constexpr std::int64_t small_limit = std::int64_t{1} << 30;

/// All that a trace knows of an argument.
struct ParameterClass {
  enum class Form : std::uint8_t { table, elements, number, weak_number };
  enum class Size : std::uint8_t { any, small, small_negative };
  static constexpr std::uint8_t no_axis = UINT8_MAX;

  Form form = Form::number;
  DType dtype = int64;
  Size size = Size::any;  ///< Of an integer.
  // These five are for a table.
  std::uint8_t rank = 0;
  std::uint8_t unit_axis = no_axis;  ///< One whose stride is 1.
  bool dense = false;
  bool contended = false;                             ///< Its footprint has failed the call's test.
  std::optional<std::size_t> same_as = std::nullopt;  ///< An earlier argument with the very same elements.

  friend bool operator==(const ParameterClass&, const ParameterClass&) = default;
};

ParameterClass::Size size_class(const Scalar& number);
std::optional<ir::Range> range_of(ParameterClass::Size size);

struct CallClass {
  std::size_t rank = 0;  ///< Of a kernel's shape; 0 for a vectorized function.
  tracing::Reduce reduce = tracing::Reduce::none;
  bool small = true;  ///< The shape, and every table's extents and offsets.
  std::vector<ParameterClass> parameters;

  friend bool operator==(const CallClass&, const CallClass&) = default;
};

CallClass classify(tracing::Call& call);

struct Description {
  std::string name;
  KernelOptions options;
  std::vector<std::string> parameters;

  std::string parameter(std::size_t argument) const {
    return argument < parameters.size() ? parameters[argument] : "argument " + std::to_string(argument + 1);
  }
};

/// Where the program's operands and scalars come from.
struct Origin {
  enum class Part : std::uint8_t { value, float32_value, extent, stride, size, coordinate, result, literal };
  Part part;
  std::size_t argument;  ///< Or the number of the result or the literal.
  std::size_t axis;      ///< Or the component of a value.
  DType dtype = int64;   ///< In which a literal is passed.
};

struct Trace : Subprogram {
  std::vector<Origin> operands;
  std::vector<Origin> scalars;
  /// For each site that checks an index, the argument whose extent its message gives.
  std::vector<std::optional<std::size_t>> checked_arguments;
  std::vector<bool> writes;  ///< For each argument.
  /// The arguments whose updates are plain stores on trust, each with what a call must test.
  std::vector<std::pair<std::size_t, Footprint>> footprints;
  std::vector<DType> results;
  Journal journal;  ///< Empty if the function is frozen.
  std::size_t passed_literals = 0;
};

/// Runs the body until what it declares has settled. The device only lends its name to the arrays that stand
/// in for values meanwhile.
std::shared_ptr<const Trace> make_trace(const Description& description, const CallClass& call,
                                        tracing::Body body, DeviceState& device,
                                        std::span<const Literal> earlier_literals);

}  // namespace trine::detail

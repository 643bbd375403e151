// A user's function as a program, for one class of arguments.
#pragma once

#include <array>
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
#include "kernels/hidden_arguments.hpp"
#include "kernels/journal.hpp"
#include "kernels/printing.hpp"
#include "validation/races.hpp"

namespace trine::detail {

/// Sizes, offsets and integers below this leave room for a sum of two in 32 bits.
constexpr std::int64_t small_limit = std::int64_t{1} << 30;

/// All that a trace knows of an argument.
struct ParameterClass {
  enum class Form : std::uint8_t { table, elements, number, weak_number, generator };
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

/// A Program has at most this many axes, so the leading ones of a longer shape are folded into one.
constexpr std::size_t most_launch_axes = 3;

/// All that a trace knows of the indices on one axis.
struct AxisClass {
  bool shifted = false;        ///< The first is not 0.
  bool stepped = false;        ///< The step is not 1.
  bool falls = false;          ///< The step is negative.
  bool goes_negative = false;  ///< Some index is.

  friend bool operator==(const AxisClass&, const AxisClass&) = default;
};

struct CallClass {
  std::size_t rank = 0;  ///< Of a kernel's shape; 0 for a vectorized function.
  tracing::Reduce reduce = tracing::Reduce::none;
  bool small = true;  ///< The shape, and every table's extents and offsets.
  std::vector<ParameterClass> parameters;
  std::array<AxisClass, 6> axes = {};

  friend bool operator==(const CallClass&, const CallClass&) = default;
};

/// Checks a kernel's shape, or gives it the extents of the call's ranges.
void settle_shape(tracing::Call& call, const char* kernel);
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
  enum class Part : std::uint8_t {
    value,
    float32_value,
    extent,
    stride,
    size,
    coordinate,
    result,
    literal,
    // These three are of an axis of the kernel's shape.
    points,
    start,
    step,
    // These two are of a generator.
    counter,
    seed
  };
  Part part;
  std::size_t argument;  ///< Or the number of the result or the literal.
  std::size_t axis;      ///< Or the component of a value.
  DType dtype = int64;   ///< In which a literal is passed.

  friend bool operator==(const Origin&, const Origin&) = default;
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
  std::vector<HiddenArgument> hidden;  ///< They are numbered after the user's.
  /// Empty without TRINE_VALIDATE. Each call fills in the arguments' shapes and strides.
  validation::Watched watched;
  Printing printing;

  struct FixedExtent {
    std::size_t argument, axis;
    std::int64_t extent;
  };
  /// Those that it has compiled in, such as a row's length. It serves only calls that have them.
  std::vector<FixedExtent> fixed_extents;
  bool has_extents_of(tracing::Call& call) const;
};

/// Runs the body until what it declares has settled. The device only lends its name to the arrays that stand
/// in for values meanwhile.
std::shared_ptr<const Trace> make_trace(const Description& description, const CallClass& call_class,
                                        tracing::Call& call, DeviceState& device,
                                        std::span<const Literal> earlier_literals);

}  // namespace trine::detail

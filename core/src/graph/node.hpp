#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/dtypes.hpp"
#include "graph/faults.hpp"
#include "graph/variables.hpp"
#include "ir/layout.hpp"
#include "ir/value.hpp"
#include "runtime/recycler.hpp"

namespace trine::detail {

struct Storage;

/// One argument of a pending operation.
struct Input {
  enum class Source : std::uint8_t {
    array,     ///< The element of `storage` at each point.
    table,     ///< `storage`, for the operation to gather from.
    position,  ///< The offset that `strides` give each point.
    scalar,
  };

  Source source = Source::scalar;
  DType dtype = int64;
  DType as = int64;  ///< The dtype in which the operation sees it.
  Storage* storage = nullptr;
  std::int64_t offset = 0;  ///< In bytes.
  Shape strides;            ///< Over the operation's domain.
  ElementBits bits{};
  std::uint32_t parameter = 0;  ///< As in `Passed`.

  void set(const Passed& number) {
    bits = number.bits;
    parameter = number.parameter;
  }

  static Input position(Shape strides) {
    Input input;
    input.source = Source::position;
    input.strides = std::move(strides);
    return input;
  }
  static Input scalar(const Scalar& value, DType dtype, const char* operation) {
    return scalar(pass_number(value, dtype, operation), dtype);
  }
  static Input scalar(const Passed& number, DType dtype) {
    Input input;
    input.dtype = input.as = dtype;
    input.set(number);
    return input;
  }
};

using Inputs = std::vector<Input, RecyclingAllocator<Input>>;

/// A user's function, which a node takes in whole. The node's inputs are its operands and then its scalars,
/// and the result is its first sink.
struct Subprogram {
  std::string name;
  ir::Program program;
  std::vector<FaultSite> sites;
  const std::uint64_t number = next_number();  ///< No other has had it, which is not true of its address.

 private:
  static std::uint64_t next_number();
};

/// What an operation has at hand when it is lowered into a program.
struct Call {
  ir::Builder& builder;
  std::span<const ir::Value> inputs;
  DType dtype;  ///< That in which the operation works.
  DType result;
  std::uint32_t table;  ///< The operand of its table input.
  std::uint32_t site;   ///< The number of its first fault site.
  const Subprogram* subprogram;

  const ir::Value& operator[](std::size_t index) const { return inputs[index]; }
};
using Lowering = ir::Value (*)(const Call& call);

constexpr std::size_t most_node_inputs = 16;

/// Makes a node take each of its points from one input: the first up to `ends[0]` along the axis, and so on.
/// An input's offset is that of its own first point.
struct Join {
  std::size_t axis = 0;
  Shape ends;

  std::int64_t start_of(std::size_t part) const { return part == 0 ? 0 : ends[part - 1]; }
};

/// An operation that has been checked but has not run.
struct Node {
  Node(const char* operation, Lowering lowering, DType type, ir::Domain&& points)
      : name(operation), lower(lowering), dtype(type), result(type), domain(std::move(points)) {}

  const char* name;
  Lowering lower;
  DType dtype;  ///< That in which it works.
  DType result;
  /// The result lies densely over the kept axes, in the domain's order.
  ir::Domain domain;
  bool reduces = false;  ///< Then it ends a program: nothing that reads it is fused with it.
  Inputs inputs;
  FaultSite site;
  std::shared_ptr<const Subprogram> subprogram;
  std::unique_ptr<const Join> join;

  Shape result_strides() const { return dense_strides(domain.extents, domain.order, domain.reduced); }
  bool has_check() const { return site.raise != nullptr || (subprogram && !subprogram->sites.empty()); }
};

/// The lowering that gives its first input unchanged.
inline ir::Value pass_through(const Call& call) { return call[0]; }
/// Whether it gives one number at every point.
inline bool is_fill(const Node& node) {
  return node.lower == pass_through && !node.join && node.inputs[0].source == Input::Source::scalar;
}
/// That of a node with a subprogram.
ir::Value lower_subprogram(const Call& call);

}  // namespace trine::detail

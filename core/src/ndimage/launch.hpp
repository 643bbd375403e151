// A portable kernel whose rank, arguments and steps are chosen at run time.
//
//   Launch launch("scale", x.shape());
//   const Parameter source = launch.pass(x), factor = launch.pass(2.5);
//   launch.run([&](const Position& at) { return Values{source[at] * *factor}; });
//
// The body runs only when there is no trace for its name and variant yet. So every plain value on which its
// steps depend must have gone through `specialise`. Indices are not checked.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include <trine/traced.hpp>

namespace trine::ndimage {

using Values = std::vector<Traced>;
/// An index for each axis.
using Position = Values;

class Launch;

/// An argument, as the body sees it.
class Parameter {
 public:
  Parameter(const Launch& launch, std::size_t place) : launch_(&launch), place_(place) {}

  /// The number.
  Traced operator*() const { return Traced(handle()); }
  /// What the array's element holds now.
  Traced operator[](const Position& at) const { return Traced(locate(at)); }
  /// The element itself, to assign or update.
  Traced element(const Position& at) const { return {tracing::InPlace{}, locate(at)}; }
  Traced extent(std::int64_t axis) const { return Traced(tracing::extent(handle(), axis)); }

 private:
  tracing::Value handle() const;
  tracing::Value locate(const Position& at) const;

  const Launch* launch_;
  std::size_t place_;
};

class Launch {
 public:
  /// The shape has at least one axis. No two bodies may have the same name.
  Launch(const char* name, Shape shape);
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch() = default;

  Parameter pass(Operand value);

  /// Takes integers, bools and enumerations.
  template <class... Choices>
  void specialise(Choices... choices) {
    (extend_variant(static_cast<std::int64_t>(choices)), ...);
  }

  /// Gives an array for each value that the body returns. Call it once.
  std::vector<Array> run(const std::function<Values(const Position&)>& body);
  /// For a body that only writes to its arguments.
  void run_for_effect(const std::function<void(const Position&)>& body);

 private:
  friend class Parameter;

  void extend_variant(std::int64_t choice);

  const char* name_;
  Shape shape_;
  std::string variant_;
  std::vector<tracing::Argument> arguments_;
  std::span<const tracing::Value> traced_;  ///< The arguments, while the body runs.
};

/// The handles with which the tracer knows them.
std::vector<tracing::Value> handles_of(const Values& values);

/// For work along one axis, an array is seen as (outer, length, inner). The shape is not empty.
Shape around_axis(const Shape& shape, std::size_t axis);
/// So many points for each line of that. Neighbouring points are neighbours in memory, so an inner axis of
/// one element is left out.
Shape points_along(const Shape& folded, std::int64_t count);
/// The element at this index of a point's line.
Position on_line(const Position& at, const Traced& index);

/// How many neighbouring elements a point should walk through. A GPU needs many points, and short strides.
inline std::int64_t segment_length(Device device) { return device.uses_host_memory() ? 1024 : 8; }

}  // namespace trine::ndimage

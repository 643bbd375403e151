// The kernel behind the filters: each point reads a window around its own element.
//
// A point whose window lies inside the array takes a branch with no boundary arithmetic, in which
// neighbouring points read neighbouring elements. The others map each index by the boundary mode. A small
// window is unrolled, with its offsets compiled in and its weights as scalars; a large one is a loop over
// tables.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "ndimage/launch.hpp"
#include "ndimage/window.hpp"

namespace trine::ndimage {

/// What lies beyond the array's edges.
struct Border {
  std::vector<Mode> modes;  ///< One for all the axes, or one for each.
  Scalar cval = 0;

  Mode mode_of(std::size_t axis) const { return modes[modes.size() == 1 ? 0 : axis]; }
};

inline bool is_constant(Mode mode) { return mode == Mode::constant || mode == Mode::grid_constant; }

/// The element that stands at an index of the extended axis. For a constant it is the nearest. `is_near`
/// promises that the index is less than one extent outside, which spares a division.
Traced source_index(const Traced& index, const Traced& extent, Mode mode, bool is_near);

/// A dtype that holds twice any index into so many elements. With a narrow one, more points share a vector.
DType index_dtype_for(std::int64_t elements);

/// As `astype`, but a float that is too large for an integer dtype wraps around, as an integer would.
Traced wrapped_to(const Traced& value, DType dtype);

/// A tap of the window, by its number or by a loop's counter.
struct Tap {
  std::size_t number = 0;
  std::optional<Traced> counter = std::nullopt;
};

class Neighbourhood;

/// The window of one point, in one of the two branches.
class Neighbours {
 public:
  Neighbours(const Neighbourhood& around, const Position& at, bool is_inside)
      : around_(around), at_(at), is_inside_(is_inside) {}

  Traced value(const Tap& tap) const { return read(tap, false); }
  /// The other element of a pair.
  Traced opposite(const Tap& tap) const { return read(tap, true); }
  Traced weight(const Tap& tap) const;

  /// Starts from `first`, and takes in each tap but the first.
  Traced fold(const Traced& first, const std::function<Traced(const Traced&, const Tap&)>& step) const;

 private:
  Traced read(const Tap& tap, bool is_opposite) const;

  const Neighbourhood& around_;
  const Position& at_;
  bool is_inside_;
};

class Neighbourhood {
 public:
  /// The window has at least one tap. The elements are seen in the `working` dtype.
  Neighbourhood(const char* name, Array x, const Window& window, const Border& border, DType working);

  Launch& launch() { return launch_; }

  /// For the body: what `reader` makes of the point's window, as values of these dtypes.
  Values gather(const Position& at, const std::vector<DType>& dtypes,
                const std::function<Values(const Neighbours&)>& reader) const;
  /// For the body: the elements at all the taps.
  Values gather_all(const Position& at) const;
  /// For the body: the point's place in row-major order. Its position may have fewer axes than the array.
  Traced flat_index(const Position& at) const;

  /// Runs a body that gives one value for each element.
  Array map(const std::function<Traced(const Position&)>& body);
  /// For each element, `reader` gives a value of the working dtype, which then goes through `finish`.
  Array map(const std::function<Traced(const Neighbours&)>& reader,
            const std::function<Traced(const Traced&)>& finish);

 private:
  friend class Neighbours;

  /// An axis of the kernel: one along which the window reaches, or a run of the others.
  struct Axis {
    std::size_t source;
    Span span;
    std::int64_t extent;
    std::int64_t inner = 1;  ///< The elements of a short last run, such as colours, that has been merged in.

    bool is_filtered() const { return span.before + span.after > 0; }
  };
  /// What the body knows of an axis that is filtered.
  struct Bounds {
    std::size_t axis;
    Mode mode;
    bool is_near;
    Parameter extent;
    Parameter first;  ///< From here to `stop`, the window is inside.
    Parameter stop;
  };

  static std::vector<Axis> axes_of(const Shape& shape, const Window& window);
  Shape merged_shape() const;
  void pass_taps(Device device);

  const Window& window_;
  DType working_;
  DType index_dtype_;
  Shape shape_;
  std::vector<Axis> axes_;
  Launch launch_;
  Parameter x_;
  Parameter cval_;
  std::vector<Bounds> bounds_;
  std::optional<Parameter> offset_table_;  ///< (taps, bounds), unless the window is unrolled.
  std::vector<Parameter> weights_;         ///< Scalars, or else one table.
};

}  // namespace trine::ndimage

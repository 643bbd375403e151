// The forest is an array of parents, in which an element is known by its place in row-major order. A parent
// never comes after its child, so a root is the first element of its component, in whatever order the points
// have run. Elements outside the mask have -1.
//
// Points read parents while others change them. That is safe, since whatever an element has ever pointed to
// ends in its component, and a root is given a parent only by an atomic minimum, which tells whether it still
// was a root.
#include "ndimage/components.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/reduction.hpp>

#include "array/orders.hpp"
#include "array/routine.hpp"
#include "array/transfer.hpp"
#include "ndimage/neighbourhood.hpp"
#include "runtime/device_state.hpp"

namespace trine::ndimage {

using namespace detail;
using std::int64_t;

namespace {

constexpr int64_t strip_length = 32;
/// Each takes three taps, and a bit.
constexpr std::size_t links_in_a_launch = 16;

/// The array of parents, as a kernel sees it.
class Forest {
 public:
  Forest(Launch& launch, const Array& parents)
      : parents_(launch.pass(parents)), dtype_(parents.dtype()), is_watched_(validating()) {
    launch.specialise(is_watched_);
  }

  /// Validation would report plain accesses as races, so under it they are atomic.
  Traced parent_of(const Traced& node) const {
    return is_watched_ ? atomic_min(parents_.element({node}), astype(node, dtype_)) : parents_[{node}];
  }

  /// It points each node on the way at its grandparent, which keeps the paths short.
  Traced root_of(const Traced& start) const {
    Traced node = var(start, dtype_);
    Traced parent = var(parent_of(node), dtype_);
    while_([&] { return parent != node; },
           [&] {
             const Traced grandparent = parent_of(parent);
             if_(grandparent != parent, [&] { set_parent(node, grandparent); });
             node = parent;
             parent = grandparent;
           });
    return Traced(tracing::read(node.handle()));
  }

  void unite(const Traced& first, const Traced& second) const {
    Traced a = var(first, dtype_);
    Traced b = var(second, dtype_);
    while_([&] { return a != b; },
           [&] {
             const Traced one = root_of(a);
             const Traced other = root_of(b);
             const Traced later = maximum(one, other);
             a = b = minimum(one, other);
             if_(one != other, [&] {
               // If another point came first, the parent that it gave must be joined too.
               const Traced found = atomic_min(parents_.element({later}), b);
               a = where(found == later, b, found);
             });
           });
  }

 private:
  void set_parent(const Traced& node, const Traced& parent) const {
    if (is_watched_) {
      atomic_exchange(parents_.element({node}), parent);
    } else {
      parents_.element({node}) = parent;
    }
  }

  Parameter parents_;
  DType dtype_;
  bool is_watched_;
};

Shape step_along(std::size_t axis, std::size_t rank, int64_t length) {
  Shape step = Shape::filled(rank, 0);
  step[axis] = length;
  return step;
}

/// An early axis along which neighbours are linked, if possible a long one.
std::optional<std::size_t> axis_of_runs(const Shape& shape, const Window& links) {
  std::optional<std::size_t> best;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const bool is_longer = !best || std::min(shape[axis], strip_length) > shape[*best];
    if (is_longer && links.has(step_along(axis, shape.size(), 1))) best = axis;
  }
  return best;
}

/// A forest that has only the links along one axis. A point goes through a strip of that axis.
Array forest_of_runs(const Array& mask, std::optional<std::size_t> axis) {
  const Shape folded = axis ? around_axis(mask.shape(), *axis) : Shape{1, 1, mask.size()};
  const DType dtype = mask.size() < INT32_MAX - 1 ? int32 : int64;
  const Array forest = fresh(folded, dtype, mask, "label");
  Launch launch("label_runs", points_along(folded, (folded[1] + strip_length - 1) / strip_length));
  const Parameter is_set = launch.pass(reshape(mask, folded));
  const Parameter parents = launch.pass(forest);
  launch.run_for_effect([&](const Position& at) {
    const auto place_of = [&](const Traced& i) {
      return astype((at[0] * parents.extent(1) + i) * parents.extent(2), dtype) +
             astype(on_line(at, i)[2], dtype);
    };
    const Traced start = at[1] * strip_length;
    const Traced before = maximum(start - 1, 0);
    Traced head = var(where(start > 0 && is_set[on_line(at, before)], place_of(before), -1), dtype);
    for_(start, minimum(start + strip_length, parents.extent(1)), [&](const Traced& i) {
      head = where(is_set[on_line(at, i)], where(head < 0, place_of(i), head), -1);
      parents.element(on_line(at, i)) = head;
    });
  });
  return reshape(forest, -1);
}

/// A link to an earlier element, with two more elements that may show that it adds nothing.
struct Link {
  enum class Spared : std::uint8_t { never, by_both, by_either };

  Link(const Shape& to, std::optional<std::size_t> axis, const Window& links) : taps{to, to, to} {
    if (!axis) return;
    const int64_t along = to[*axis];
    taps[2][*axis] = 0;
    if (std::abs(along) == 1 && links.has(taps[2])) {
      // It is a diagonal, and these are the corners between its ends.
      taps[1] = step_along(*axis, to.size(), along);
      spared = Spared::by_either;
    } else {
      // These are its ends, one step back along their runs.
      taps[1] = step_along(*axis, to.size(), -1);
      taps[2][*axis] = along - 1;
      spared = Spared::by_both;
    }
  }

  std::array<Shape, 3> taps;
  Spared spared = Spared::never;
};

void add_links(const Array& forest, const Array& mask, std::span<const Link> links) {
  Window window{{Shape::filled(mask.shape().size(), 0)}};
  for (const Link& link : links)
    window.offsets.insert(window.offsets.end(), link.taps.begin(), link.taps.end());
  Neighbourhood around("label_links", mask, window, {{Mode::constant}, false}, bool_);
  const Forest trees(around.launch(), forest);
  const Shape strides = row_major_strides(mask.shape());
  std::vector<Parameter> distances;
  for (const Link& link : links) {
    around.launch().specialise(link.spared);
    distances.push_back(around.launch().pass(
        -std::inner_product(strides.begin(), strides.end(), link.taps[0].begin(), int64_t{0})));
  }
  const auto needed_links = [&](const Neighbours& near) {
    Traced bits = astype(false, int32);
    for (std::size_t i = 0; i < links.size(); ++i) {
      const auto is_set = [&](std::size_t tap) { return near.value({1 + 3 * i + tap}); };
      Traced is_needed = near.value({}) && is_set(0);
      if (links[i].spared == Link::Spared::by_both) is_needed = is_needed && !(is_set(1) && is_set(2));
      if (links[i].spared == Link::Spared::by_either) is_needed = is_needed && !(is_set(1) || is_set(2));
      bits = where(is_needed, bits | (1 << i), bits);
    }
    return Values{bits};
  };
  around.launch().run_for_effect([&](const Position& at) {
    const Traced own = astype(around.flat_index(at), forest.dtype());
    Traced left = var(around.gather(at, {int32}, needed_links)[0], int32);
    while_([&] { return left != 0; },
           [&] {
             Traced distance = astype(*distances.back(), forest.dtype());
             for (std::size_t i = links.size() - 1; i-- > 0;)
               distance = where((left & (1 << i)) != 0, astype(*distances[i], forest.dtype()), distance);
             trees.unite(own, own - distance);
             left = left & (left - 1);
           });
  });
}

/// The mask is row-major, and not empty.
Array forest_of(const Array& mask, const Window& window) {
  const std::size_t rank = mask.shape().size();
  const std::optional<std::size_t> axis = axis_of_runs(mask.shape(), window);
  Array forest = forest_of_runs(mask, axis);
  std::vector<Link> links;
  for (const Shape& to : window.offsets) {
    const bool is_earlier = std::ranges::lexicographical_compare(to, Shape::filled(rank, 0));
    if (is_earlier && (!axis || to != step_along(*axis, rank, -1))) links.emplace_back(to, axis, window);
  }
  for (std::size_t done = 0; done < links.size(); done += links_in_a_launch)
    add_links(forest, mask, std::span(links).subspan(done, std::min(links_in_a_launch, links.size() - done)));
  return forest;
}

/// Writes the number of each root at its place, and gives their count. The other places stay unset.
Array number_roots(const Array& forest, const Array& labels) {
  const int64_t length = 2 * segment_length(forest.device());
  const int64_t segments = (forest.size() + length - 1) / length;
  const auto for_segment = [&](Launch& launch) {
    return [parents = launch.pass(forest), step = launch.pass(length)](
               const Position& at, const std::function<void(const Traced&, const Traced&)>& body) {
      for_(at[0] * *step, minimum((at[0] + 1) * *step, parents.extent(0)),
           [&](const Traced& i) { body(i, parents[{i}] == i); });
    };
  };
  Launch counting("label_count", segments);
  const auto count_in = for_segment(counting);
  const Array counts = counting.run([&](const Position& at) {
    Traced count = var(0, int64);
    count_in(at, [&](const Traced& /*i*/, const Traced& is_root) { count = count + astype(is_root, int64); });
    return Values{count};
  })[0];
  const Array starts = cumulative_sum(counts, {.include_initial = true});

  Launch numbering("label_roots", segments);
  const auto number_in = for_segment(numbering);
  const Parameter earlier = numbering.pass(starts);
  const Parameter numbers = numbering.pass(labels);
  numbering.run_for_effect([&](const Position& at) {
    Traced count = var(earlier[at], int64);
    number_in(at, [&](const Traced& i, const Traced& is_root) {
      count = count + astype(is_root, int64);
      if_(is_root, [&] { numbers.element({i}) = count; });
    });
  });
  return copy(starts[-1]);
}

void copy_from_roots(const Array& forest, const Array& labels) {
  Launch launch("label", forest.shape());
  const Forest trees(launch, forest);
  const Parameter numbers = launch.pass(labels);
  launch.run_for_effect([&](const Position& at) {
    const Traced own = astype(at[0], forest.dtype());
    const Traced parent = trees.parent_of(at[0]);
    if_(parent != own, [&] {
      Traced number = var(false, labels.dtype());
      if_(parent >= 0, [&] { number = numbers[{trees.root_of(parent)}]; });
      numbers.element(at) = number;
    });
  });
}

/// Up to this, the dtype has every integer.
double largest_label(DType dtype) {
  if (dtype == bool_) return 1;
  if (is_inexact(dtype)) return 2 / epsilon_of(component_of(dtype));
  return std::ldexp(1, static_cast<int>(8 * itemsize(dtype)) - (is_signed_integer(dtype) ? 1 : 0)) - 1;
}

}  // namespace

Window structure_window(const Array& input, const std::optional<Array>& structure, const Shape& axes,
                        const PerAxis<int64_t>& origin, const char* operation) {
  if (structure)
    return window_of(*structure, "the structure", input, axes, origin, operation)
        .masked(read_weights(*structure));
  Window cross = cross_window(input, axes);
  const auto origins = spread<int64_t>(origin, axes, input, 0, "origin", operation);
  for (const int64_t axis : axes) {
    const int64_t middle = line_window(input, axis, 3, origins[axis], operation).offsets[1][axis];
    for (Shape& offset : cross.offsets) offset[axis] += middle;
  }
  return cross;
}

bool is_symmetric(const Window& links) {
  return std::ranges::all_of(links.offsets, [&](const Shape& to) { return links.has(negated(to)); });
}

Array connected_to(const Array& seeds, const Array& mask, const Window& links) {
  if (mask.size() == 0) return mask;
  const Array forest = forest_of(row_major(mask), links);
  const Array is_reached = zeros(forest.shape(), bool_, mask.device());
  {
    Launch launch("mark_roots", forest.shape());
    const Forest trees(launch, forest);
    const Parameter is_seed = launch.pass(reshape(seeds, -1));
    const Parameter marks = launch.pass(is_reached);
    launch.run_for_effect([&](const Position& at) {
      if_(is_seed[at], [&] { atomic_max(marks.element({trees.root_of(at[0])}), true); });
    });
  }
  Launch launch("follow_roots", forest.shape());
  const Forest trees(launch, forest);
  const Parameter marks = launch.pass(is_reached);
  return reshape(launch.run([&](const Position& at) {
    const Traced parent = trees.parent_of(at[0]);
    Traced result = var(false, bool_);
    if_(parent >= 0, [&] { result = marks[{trees.root_of(parent)}]; });
    return Values{result};
  })[0],
                 mask.shape());
}

Labelled label(Array input, const LabelOptions& options) {
  constexpr const char* operation = "label";
  require_real(input.dtype(), "the input", operation);
  const Shape shape = input.shape();
  if (options.structure && options.structure->shape() != Shape::filled(shape.size(), 3))
    fail<ShapeError>("{}: the structure must have shape {}, not {}", operation,
                     to_string(Shape::filled(shape.size(), 3)), to_string(options.structure->shape()));
  const Window links =
      structure_window(input, options.structure, row_major_order(shape.size()), 0, operation);
  if (!is_symmetric(links)) fail<ValueError>("{}: the structure is not symmetric", operation);
  if (input.size() == 0)
    return {zeros(shape, options.output.value_or(int32), input.device()), zeros({}, int64, input.device())};

  const Array forest = forest_of(row_major(as_mask(std::move(input))), links);
  const DType dtype = options.output.value_or(forest.dtype());
  const Array labels = fresh(forest.shape(), dtype, forest, operation);
  const Array count = number_roots(forest, labels);
  if (static_cast<double>(forest.size()) > largest_label(dtype)) {
    refuse_if<OverflowError>(count > largest_label(dtype), operation,
                             fmt::format("there are too many objects for an output of {}", name(dtype)));
  }
  copy_from_roots(forest, labels);
  return {reshape(labels, shape), count};
}

}  // namespace trine::ndimage

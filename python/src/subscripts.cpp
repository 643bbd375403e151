#include "python/src/subscripts.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <new>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "core/src/array/scalars.hpp"
#include "core/src/ops/in_place.hpp"
#include "python/src/array_object.hpp"
#include "python/src/operands.hpp"
#include "python/src/scalars.hpp"

namespace trine::python {
namespace {

/// The items of a key that is a tuple, or else the key alone.
class Entries {
 public:
  explicit Entries(PyObject* key) : key_(key), is_tuple_(PyTuple_CheckExact(key) || PyTuple_Check(key)) {}

  std::size_t size() const { return is_tuple_ ? Py_SIZE(key_) : 1; }
  PyObject* operator[](std::size_t place) const {
    return is_tuple_ ? tuple_item(key_, static_cast<Py_ssize_t>(place)) : key_;
  }

 private:
  PyObject* key_;
  bool is_tuple_;
};

bool read_integer_scalar(PyObject* object, std::int64_t& value) {
  PlainOperand given;
  if (!given.read(object) || given.number == nullptr) return false;
  const DType dtype = given.number->dtype;
  value = static_cast<std::int64_t>(given.number->bits[0]);
  return dtype != bool_ && dtype < float16 && (dtype != uint64 || value >= 0);
}

/// Reads a Python int or an integer scalar, if its value is at hand and fits in int64.
[[gnu::always_inline]] inline bool read_integer(PyObject* object, std::int64_t& value) {
  return PyLong_CheckExact(object) ? read_int(object, value) : read_integer_scalar(object, value);
}

/// The ends of the range stand for bounds that are left out, and are clipped like any others.
struct Bounds {
  Index index() const { return Slice{start, stop, step}; }

  std::int64_t start = 0;
  std::int64_t stop = INT64_MAX;
  std::int64_t step = 1;
};

[[gnu::always_inline]] inline Bounds bounds_of(PyObject* slice) {
  const std::optional<SliceParts> given = slice_parts(slice);
  Bounds bounds;
  const bool is_plain = given && given->step == Py_None &&
                        (given->start == Py_None || read_integer(given->start, bounds.start)) &&
                        (given->stop == Py_None || read_integer(given->stop, bounds.stop));
  if (!is_plain && PySlice_Unpack(slice, &bounds.start, &bounds.stop, &bounds.step) != 0)
    throw nb::python_error();
  return bounds;
}

/// A subscript that has no arrays.
struct BasicKey {
  std::span<const Index> indices;
  bool has_only_integers = true;
};

/// Reads the keys that come often, with no allocation.
class PlainKey : public BasicKey {
 public:
  PlainKey() {}  // NOLINT(modernize-use-equals-default): that would be deleted, for the union.

  /// False for any other key.
  [[gnu::always_inline]] bool read(PyObject* key) {
    const Entries entries(key);
    if (entries.size() > capacity) return false;
    Index* next = room;
    for (std::size_t place = 0; place < entries.size(); ++place) {
      PyObject* const entry = entries[place];
      if (PySlice_Check(entry)) {
        new (next++) Index(bounds_of(entry).index());
        has_only_integers = false;
      } else if (entry == Py_None || entry == Py_Ellipsis) {
        new (next++) Index(entry == Py_None ? newaxis : ellipsis);
        has_only_integers = false;
      } else if (std::int64_t position = 0; read_integer(entry, position)) {
        new (next++) Index(position);
      } else {
        return false;
      }
    }
    indices = {room, next};
    return true;
  }

 private:
  static constexpr std::size_t capacity = 8;
  union {
    Index room[capacity];
  };
};

/// Reads or writes one element by `access`, which fills the object's map, and keeps that map if it can.
template <class Access>
bool access_element(ArrayObject& x, bool writes, const Access& access) {
  ElementCache& cache = x.elements;
  const std::uint64_t before = call_counts.begun;
  detail::ElementMap map;
  if (!without_gil<WithoutGilIfWorking>([&] { return access(*x.array, map); })) return false;
  // The first access may have recorded operations, to find the array's length. A later one records none, and
  // so need not count as a call, which would outdate the maps of other arrays.
  if (!cache.device) {
    cache.device = x.array->device();
  } else if (call_counts.begun == before + 1 && call_counts.without_gil == 0) {
    call_counts.begun = cache.readable_at = before;
    if (writes) cache.writable_at = before;
    cache.map = map;
  }
  return true;
}

/// Null unless the key has an integer in range for each axis. The map must be good.
[[gnu::always_inline]] inline void* cached_element(const ElementCache& cache, PyObject* key) {
  return cache.map.find(
      Entries(key), [](PyObject* entry, std::int64_t& position) { return read_integer(entry, position); });
}

/// With `copies`, the result is a copy unless it is a scalar.
nb::object get_basic(nb::handle object, const BasicKey& key, bool copies) {
  ArrayObject& own = *array_object(object);
  const Array& x = own.is_scalar ? *array_in(object) : *own.array;
  const bool is_scalar = key.has_only_integers && std::ssize(key.indices) == x.ndim();
  if (is_scalar && !own.is_scalar) {
    nb::object element = new_immediate(x.device(), !key.indices.empty());
    const auto read = [&](const Array& array, detail::ElementMap& map) {
      return detail::read_element(array, key.indices, number_of(element), map);
    };
    if (access_element(own, false, read)) return element;
  }
  copies = copies || own.is_scalar;
  Array result = without_gil<WithoutGilIfWorking>([&] {
    Array view = x[key.indices];
    if (is_scalar) return detail::as_scalar(std::move(view), !key.indices.empty());
    if (!copies) return view;
    const DType dtype = view.dtype();
    return astype(std::move(view), dtype);
  });
  return new_object(std::move(result), is_scalar);
}

/// False, with nothing done, unless the values are plain.
bool set_plain(ArrayObject& target, const BasicKey& key, nb::handle values) {
  PlainOperand given;
  if (!given.read(values)) return false;
  const Array& x = *target.array;
  Number stored;
  const bool is_cast =
      given.number != nullptr && given.device_or(x.device()) == x.device() && cast(given, x.dtype(), stored);
  const auto write = [&](const Array& array, detail::ElementMap& map) {
    return detail::write_element(array, key.indices, stored, map);
  };
  if (is_cast && key.has_only_integers && access_element(target, true, write)) return true;
  const auto operand = [&]() -> Operand {
    if (given.array != nullptr) return *given.array;
    if (is_cast || given.is_weak) return scalar_of(is_cast ? stored : *given.number);
    return detail::array_of(*given.number, given.device_or(x.device()));
  };
  without_gil<WithoutGilIfWorking>([&] { detail::assign_to_view(x, key.indices, operand()); });
  return true;
}

/// False, with nothing done, unless the values are a number for one element. The map must be good for writes.
[[gnu::always_inline]] inline bool set_cached(const ElementCache& cache, PyObject* key, nb::handle values) {
  void* const element = cached_element(cache, key);
  PlainOperand given;
  if (element == nullptr || !given.read(values) || given.number == nullptr ||
      given.device_or(*cache.device) != *cache.device)
    return false;
  if (given.number->dtype == cache.map.dtype) {
    given.number->store(element);
    return true;
  }
  Number stored;
  if (!cast(given, cache.map.dtype, stored)) return false;
  stored.store(element);
  return true;
}

/// Any subscript. It asks an array in the key for no length, which may have to be waited for.
class Subscript {
 public:
  Subscript(nb::handle x, PyObject* key)
      : object_(x), arguments_("subscript", std::array{x.ptr()}), array_(arguments_.array(x)) {
    const Entries entries(key);
    for (std::size_t place = 0; place < entries.size(); ++place) add(entries[place]);
  }

  nb::object get() {
    if (!has_arrays()) {
      const auto is_integer = [](const Index& index) { return index.kind() == Index::Kind::integer; };
      return get_basic(object_, {indices_, std::ranges::all_of(indices_, is_integer)}, copies_);
    }
    check_host_indices();
    return to_python(without_gil<WithoutGilIfWorking>([&] { return copy_at(array_, selectors()); }));
  }

  void set(nb::handle given) {
    // A list's numbers are weak, as a lone one is.
    const bool is_list = PyList_Check(given.ptr()) || PyTuple_Check(given.ptr());
    Operand values = is_list ? arguments_.array(given, array_.dtype()) : arguments_.as<Operand>(given);
    const WithoutGilIfWorking released;
    if (has_arrays()) return assign_at(array_, selectors(), std::move(values));
    detail::assign_to_view(array_, indices_, std::move(values));
  }

  void update(ufunc::Function function, nb::handle given) {
    auto values = arguments_.as<std::optional<Operand>>(given);
    const WithoutGilIfWorking released;
    ufunc::at(function, array_, selectors(), std::move(values));
  }

 private:
  struct Picks {
    Array array;
    std::size_t indices_before;
  };

  struct HostIndices {
    nb::object indices;
    std::int64_t axes_before;  ///< That the earlier entries use, without those of an ellipsis.
    bool follows_ellipsis;
    std::optional<std::pair<std::int64_t, std::int64_t>> bounds;  ///< The least and greatest, if known.
  };

  template <class... Given>
  static nb::object call_package(const char* function, const Given&... given) {
    return unless_exiting([&] { return nb::module_::import_("trine._indices").attr(function)(given...); });
  }

  bool has_arrays() const { return !picks_.empty(); }

  /// Hands the arrays over.
  std::vector<Selector> selectors() {
    std::vector<Selector> all;
    all.reserve(indices_.size() + picks_.size());
    std::size_t next = 0;
    for (Picks& picks : picks_) {
      for (; next < picks.indices_before; ++next) all.emplace_back(indices_[next]);
      all.emplace_back(std::move(picks.array));
    }
    for (; next < indices_.size(); ++next) all.emplace_back(indices_[next]);
    return all;
  }

  /// The library itself checks the indices of an assignment or of an empty result at the call.
  void check_host_indices() const {
    if (host_indices_.empty() || axes_used_ > array_.ndim()) return;
    const auto [shape, picks_nothing] = without_gil<WithoutGilIfWorking>([&] {
      return std::pair(array_.shape(), std::ranges::any_of(picks_, [](const Picks& picks) {
                         return picks.array.size() == 0;
                       }));
    });
    if (picks_nothing) return;
    for (const auto& [indices, axes_before, follows_ellipsis, bounds] : host_indices_) {
      const std::int64_t axis = axes_before + (follows_ellipsis ? array_.ndim() - axes_used_ : 0);
      if (bounds && bounds->first >= -shape[axis] && bounds->second < shape[axis]) continue;
      call_package("require_in_range", "subscript", indices, axis, shape[axis]);
    }
  }

  void add(Index index) {
    axes_used_ += index.kind() == Index::Kind::integer || index.kind() == Index::Kind::slice ? 1 : 0;
    has_ellipsis_ = has_ellipsis_ || index.kind() == Index::Kind::remaining_axes;
    indices_.push_back(index);
  }

  void add_picks(Array picks) {
    axes_used_ += picks.dtype() == bool_ ? picks.ndim() : 1;
    picks_.push_back({std::move(picks), indices_.size()});
  }

  /// False for anything but a list of Python's integers.
  bool add_integer_list(PyObject* entry) {
    if (!PyList_CheckExact(entry) || Py_SIZE(entry) == 0) return false;
    const auto items = items_of(entry);
    std::vector<std::int64_t> positions(items.size());
    for (std::size_t i = 0; i < positions.size(); ++i) {
      if (!PyLong_CheckExact(items[i]) || !read_integer(items[i], positions[i])) return false;
    }
    const auto [least, greatest] = std::ranges::minmax(positions);
    host_indices_.push_back({nb::borrow(entry), axes_used_, has_ellipsis_, {{least, greatest}}});
    add_picks(without_gil<WithoutGilIfWorking>(
        [&] { return from_host(positions.data(), positions.size(), int64, array_.device()); }));
    return true;
  }

  void add(PyObject* entry) {
    if (entry == Py_None) return add(newaxis);
    if (entry == Py_Ellipsis) return add(ellipsis);
    if (PySlice_Check(entry)) return add(bounds_of(entry).index());
    if (std::int64_t position = 0; read_integer(entry, position)) return add(Index(position));
    if (add_integer_list(entry)) return;
    const bool on_host = array_object(entry) == nullptr;
    if (on_host && !PyBool_Check(entry) && PyIndex_Check(entry) != 0 && PySequence_Check(entry) == 0) {
      const Py_ssize_t position = PyNumber_AsSsize_t(entry, PyExc_IndexError);
      if (PyErr_Occurred() != nullptr) throw nb::python_error();
      return add(Index(position));
    }
    if (!is_array_like(entry))
      throw IndexError(fmt::format("subscript: {} is not an integer, slice, ellipsis, None or array",
                                   nb::inst_name(entry).c_str()));
    const nb::object given = on_host ? call_package("as_indices", nb::handle(entry)) : nb::borrow(entry);
    Array picks = arguments_.array(given);
    if (picks.dtype() >= float16)
      throw IndexError(
          fmt::format("subscript: indices must be integers or bool, not {}", name(picks.dtype())));
    if (picks.ndim() == 0 && picks.dtype() != bool_) {
      // It picks as an integer does, but only a scalar gives a view.
      copies_ = copies_ || !is_scalar(entry);
      const Number position = read_item(on_host ? to_python(picks) : given);
      return add(position.dtype == uint64 ? Index(position.bits[0])
                                          : Index(static_cast<std::int64_t>(position.bits[0])));
    }
    if (on_host && picks.dtype() != bool_)
      host_indices_.push_back({given, axes_used_, has_ellipsis_, std::nullopt});
    add_picks(std::move(picks));
  }

  nb::handle object_;
  Arguments arguments_;
  Array array_;
  std::vector<Index> indices_;
  std::vector<Picks> picks_;
  std::vector<HostIndices> host_indices_;
  std::int64_t axes_used_ = 0;
  bool has_ellipsis_ = false;
  bool copies_ = false;
};

/// The Array API standard has no scalars, so code that follows it assigns to a reduction's result.
void set_scalar(nb::handle x, nb::handle key, nb::handle values) {
  const Array scalar = *array_in(x);
  // That of an element is refused, since it would be meant for the element's array.
  if (detail::views_element(scalar)) return Subscript(x, key.ptr()).set(values);
  const nb::object changed = to_python(without_gil([&] { return copy(scalar); }));
  Subscript(changed, key.ptr()).set(values);
  Array result = without_gil([&, elements = *array_in(changed)] { return detail::as_scalar(elements); });
  array_object(x)->immediate.reset();
  array_object(x)->array = std::move(result);
}

[[gnu::noinline]] nb::object get_uncached(nb::handle x, PyObject* key) {
  if (PlainKey plain; plain.read(key)) return get_basic(x, plain, false);
  return Subscript(x, key).get();
}

[[gnu::noinline]] void set_uncached(nb::handle x, PyObject* key, nb::handle values) {
  ArrayObject& target = *array_object(x);
  if (target.is_scalar) return set_scalar(x, key, values);
  if (PlainKey plain; plain.read(key) && set_plain(target, plain, values)) return;
  Subscript(x, key).set(values);
}

}  // namespace

nb::object get_item(nb::handle x, nb::handle key) {
  const ElementCache& cache = array_object(x)->elements;
  const void* const element =
      cache.readable_at == call_counts.begun ? cached_element(cache, key.ptr()) : nullptr;
  if (element == nullptr) return get_uncached(x, key.ptr());
  nb::object scalar = new_immediate(*cache.device, cache.map.rank > 0);
  number_of(scalar).load(element, cache.map.dtype);
  return scalar;
}

void set_item(nb::handle x, nb::handle key, nb::handle values) {
  const ElementCache& cache = array_object(x)->elements;
  if (cache.writable_at != call_counts.begun || !set_cached(cache, key.ptr(), values))
    set_uncached(x, key.ptr(), values);
}

void update_items(ufunc::Function function, nb::handle x, nb::handle key, nb::handle values) {
  unless_exiting([&] { Subscript(x, key.ptr()).update(function, values); });
}

}  // namespace trine::python

#include "python/src/subscripts.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

namespace trine::python {
namespace {

class Subscript {
 public:
  Subscript(nb::handle x, nb::handle key)
      : arguments_("subscript", std::array{x.ptr()}), array_(arguments_.array(x)) {
    if (!PyTuple_Check(key.ptr())) {
      add(key);
      return;
    }
    for (const nb::handle entry : nb::borrow<nb::tuple>(key)) add(entry);
  }

  Array get() {
    const WithoutGil released;
    if (has_arrays()) return copy_at(array_, std::move(selectors_));
    Array view = array_[indices_];
    // NumPy gives a scalar here, which later writes do not change.
    const auto is_integer = [](const Index& index) { return index.kind() == Index::Kind::integer; };
    return view.ndim() == 0 && std::all_of(indices_.begin(), indices_.end(), is_integer)
               ? copy(std::move(view))
               : view;
  }

  void set(nb::handle given) {
    // A list's numbers are weak, as a lone one is.
    const bool is_list = PyList_Check(given.ptr()) || PyTuple_Check(given.ptr());
    Operand values = is_list ? arguments_.array(given, array_.dtype()) : arguments_.as<Operand>(given);
    const WithoutGil released;
    if (has_arrays()) return assign_at(array_, std::move(selectors_), std::move(values));
    array_[indices_] = std::move(values);
  }

  void add_to(nb::handle given) {
    auto values = arguments_.as<Operand>(given);
    const WithoutGil released;
    add_at(array_, std::move(selectors_), std::move(values));
  }

 private:
  bool has_arrays() const { return indices_.size() < selectors_.size(); }

  void add(Index index) {
    indices_.push_back(index);
    selectors_.emplace_back(index);
  }

  void add(nb::handle entry) {
    if (entry.is_none()) return add(newaxis);
    if (entry.ptr() == Py_Ellipsis) return add(ellipsis);
    if (PySlice_Check(entry.ptr())) return add(slice_from(entry));
    const bool is_truth = PyBool_Check(entry.ptr());
    if (!is_truth && PyIndex_Check(entry.ptr()) != 0 && PySequence_Check(entry.ptr()) == 0 &&
        array_in(entry) == nullptr) {
      const Py_ssize_t position = PyNumber_AsSsize_t(entry.ptr(), PyExc_IndexError);
      if (PyErr_Occurred() != nullptr) throw nb::python_error();
      return add(Index(position));
    }
    if (!is_array_like(entry))
      throw IndexError(fmt::format("subscript: {} is not an integer, slice, ellipsis, None or array",
                                   nb::inst_name(entry).c_str()));
    Array picks = arguments_.array(entry);
    // An empty list has no integers to show its dtype by.
    if (picks.size() == 0 && picks.dtype() == float64 && !nb::hasattr(entry, "dtype"))
      picks = astype(picks, int64);
    if (picks.dtype() >= float16)
      throw IndexError(
          fmt::format("subscript: indices must be integers or bool, not {}", name(picks.dtype())));
    if (picks.ndim() == 0 && picks.dtype() != bool_) {
      // It stands for NumPy's integer scalar, and so gives a view.
      const auto read = [&] {
        return picks.dtype() == uint64 ? Index(picks.item<std::uint64_t>())
                                       : Index(picks.item<std::int64_t>());
      };
      return add(without_gil(read));
    }
    selectors_.emplace_back(std::move(picks));
  }

  static Slice slice_from(nb::handle entry) {
    // Python gives the ends of its own range for what is left out, and those are clipped like any others.
    Py_ssize_t start = 0;
    Py_ssize_t stop = 0;
    Py_ssize_t step = 0;
    if (PySlice_Unpack(entry.ptr(), &start, &stop, &step) != 0) throw nb::python_error();
    return {start, stop, step};
  }

  Arguments arguments_;
  Array array_;
  std::vector<Index> indices_;
  std::vector<Selector> selectors_;
};

}  // namespace

Array get_item(nb::handle x, nb::handle key) { return Subscript(x, key).get(); }
void set_item(nb::handle x, nb::handle key, nb::handle values) { Subscript(x, key).set(values); }
void add_to_items(nb::handle x, nb::handle key, nb::handle values) {
  unless_exiting([&] { Subscript(x, key).add_to(values); });
}

}  // namespace trine::python

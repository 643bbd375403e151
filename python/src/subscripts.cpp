#include "python/src/subscripts.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "core/src/array/scalars.hpp"
#include "python/src/scalars.hpp"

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
    if (has_arrays()) {
      // The library itself checks the indices of an assignment or of an empty result at the call.
      if (!picks_nothing_ && axes_used_ <= array_.ndim()) check_host_indices();
      return without_gil([&] { return copy_at(array_, std::move(selectors_)); });
    }
    const WithoutGil released;
    Array view = array_[indices_];
    const auto is_integer = [](const Index& index) { return index.kind() == Index::Kind::integer; };
    if (view.ndim() == 0 && std::ranges::all_of(indices_, is_integer))
      return detail::as_scalar(std::move(view), array_.ndim() > 0);
    const DType dtype = view.dtype();
    return copies_ || detail::views_scalar(view) ? astype(std::move(view), dtype) : view;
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
  struct HostIndices {
    nb::object indices;
    std::int64_t axes_before;  ///< That the earlier entries use, without those of an ellipsis.
    bool follows_ellipsis;
  };

  template <class... Given>
  static nb::object call_package(const char* function, const Given&... given) {
    return unless_exiting([&] { return nb::module_::import_("trine._indices").attr(function)(given...); });
  }

  bool has_arrays() const { return indices_.size() < selectors_.size(); }

  void check_host_indices() const {
    for (const auto& [indices, axes_before, follows_ellipsis] : host_indices_) {
      const std::int64_t axis = axes_before + (follows_ellipsis ? array_.ndim() - axes_used_ : 0);
      call_package("require_in_range", "subscript", indices, axis, array_.shape()[axis]);
    }
  }

  void add(Index index) {
    axes_used_ += index.kind() == Index::Kind::integer || index.kind() == Index::Kind::slice ? 1 : 0;
    has_ellipsis_ = has_ellipsis_ || index.kind() == Index::Kind::remaining_axes;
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
    const bool on_host = array_in(entry) == nullptr;
    const nb::object given = on_host ? call_package("as_indices", entry) : nb::borrow(entry);
    Array picks = arguments_.array(given);
    if (picks.dtype() >= float16)
      throw IndexError(
          fmt::format("subscript: indices must be integers or bool, not {}", name(picks.dtype())));
    if (picks.ndim() == 0 && picks.dtype() != bool_) {
      // It picks as an integer does, but only a scalar gives a view.
      copies_ = copies_ || !is_scalar(entry);
      const auto read = [&] {
        return picks.dtype() == uint64 ? Index(picks.item<std::uint64_t>())
                                       : Index(picks.item<std::int64_t>());
      };
      return add(without_gil(read));
    }
    if (on_host && picks.dtype() != bool_) host_indices_.push_back({given, axes_used_, has_ellipsis_});
    picks_nothing_ = picks_nothing_ || picks.size() == 0;
    axes_used_ += picks.dtype() == bool_ ? picks.ndim() : 1;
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
  std::vector<HostIndices> host_indices_;
  std::int64_t axes_used_ = 0;
  bool has_ellipsis_ = false;
  bool copies_ = false;
  bool picks_nothing_ = false;
};

}  // namespace

Array get_item(nb::handle x, nb::handle key) { return Subscript(x, key).get(); }

void set_item(nb::handle x, nb::handle key, nb::handle values) {
  if (!is_scalar(x) || detail::views_element(*array_in(x))) return Subscript(x, key).set(values);
  // The Array API standard has no scalars, so code that follows it assigns to a reduction's result.
  Array scalar = *array_in(x);
  const nb::object changed = to_python(without_gil([&] { return copy(scalar); }));
  Subscript(changed, key).set(values);
  scalar = without_gil([&] { return detail::as_scalar(*array_in(changed)); });
  *nb::inst_ptr<Array>(x) = std::move(scalar);
}

void add_to_items(nb::handle x, nb::handle key, nb::handle values) {
  unless_exiting([&] { Subscript(x, key).add_to(values); });
}

}  // namespace trine::python

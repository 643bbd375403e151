#include "python/src/scalars.hpp"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "core/src/array/scalars.hpp"

namespace trine::python {
namespace {

void finish_in_place(nb::handle object, bool scalars) {
  const Array* result = array_in(object);
  if (result == nullptr || (result->ndim() > 0 ? !detail::views_scalar(*result) : !scalars)) return;
  Array& own = *nb::inst_ptr<Array>(object);
  own = without_gil<WithoutGilIfWorking>([&] { return finished(std::move(own), scalars); });
}

}  // namespace

bool is_scalar(nb::handle object) {
  const Array* given = array_in(object);
  return given != nullptr && detail::views_scalar(*given);
}

bool gives_scalars(std::string_view function) {
  const auto is_among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, function) != names.end();
  };
  const bool creates = is_among({"empty", "empty_pinned", "full", "load", "ones", "zeros"});
  const bool copies = is_among({"astype", "copy", "pad", "roll", "tile", "to_device"});
  const bool views = is_among({"as_arrays", "broadcast_arrays", "broadcast_to", "expand_dims", "imag",
                               "moveaxis", "permute_dims", "real", "reshape", "squeeze", "transpose"});
  const bool draws =
      is_among({"choice", "exponential", "integers", "normal", "random", "standard_normal", "uniform"});
  return !creates && !copies && !views && !draws &&
         !is_among({"cov", "isin", "tensordot", "tensordot_over", "unique_all", "where"});
}

Array finished(Array result, bool scalars) {
  if (result.ndim() == 0) return scalars ? detail::as_scalar(std::move(result)) : std::move(result);
  return detail::views_scalar(result) ? copy(std::move(result)) : std::move(result);
}

nb::object finished(nb::object result, bool scalars) {
  if (PyTuple_CheckExact(result.ptr())) {
    for (const nb::handle member : nb::borrow<nb::tuple>(result)) finish_in_place(member, scalars);
  } else {
    finish_in_place(result, scalars);
  }
  return result;
}

}  // namespace trine::python

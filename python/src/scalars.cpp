#include "python/src/scalars.hpp"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "core/src/array/scalars.hpp"
#include "python/src/array_object.hpp"

namespace trine::python {

bool is_scalar(nb::handle object) {
  const ArrayObject* given = array_object(object);
  return given != nullptr && given->is_scalar;
}

bool gives_scalars(std::string_view function) {
  const auto is_among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::find(names, function) != names.end();
  };
  const bool creates = is_among({"empty", "empty_pinned", "full", "load", "ones", "zeros"});
  const bool copies = is_among({"astype", "copy", "pad", "roll", "tile", "to_device"});
  const bool views =
      is_among({"as_arrays", "broadcast_arrays", "broadcast_to", "expand_dims", "imag", "moveaxis",
                "permute_dims", "real", "reshape", "squeeze", "transpose", "view_as"});
  const bool draws = function.starts_with("draw_") || is_among({"choice", "exponential", "integers", "normal",
                                                                "random", "standard_normal", "uniform"});
  return !creates && !copies && !views && !draws &&
         !is_among({"cov", "isin", "tensordot", "tensordot_over", "unique_all", "where"});
}

nb::object finished(Array result, bool scalars) {
  const bool views_scalar = detail::views_scalar(result);
  if (result.ndim() > 0) {
    if (views_scalar) result = without_gil<WithoutGilIfWorking>([&] { return copy(std::move(result)); });
    return new_object(std::move(result), false);
  }
  if (views_scalar || !scalars) return new_object(std::move(result), views_scalar);
  if (nb::object scalar = new_immediate(result.device()); detail::read_if_current(result, number_of(scalar)))
    return scalar;
  return new_object(without_gil<WithoutGilIfWorking>([&] { return detail::as_scalar(std::move(result)); }),
                    true);
}

nb::object finished(std::vector<Array> results, bool scalars) {
  nb::list items;
  for (Array& result : results) items.append(finished(std::move(result), scalars));
  return nb::tuple(items);
}

}  // namespace trine::python

#include "python/src/calls.hpp"

namespace trine::python {

template <>
std::vector<std::string_view> words_for<series::Direction>() {
  return {"backward", "forward", "nearest"};
}

namespace {

std::vector<Array> members(const series::Joined& result) { return {result.keys, result.left, result.right}; }

}  // namespace

void define_series(nb::module_& module) {
  define(
      module, "inner_join",
      +[](const Array& left_keys, const Array& left, const Array& right_keys, const Array& right) {
        return members(series::inner_join(left_keys, left, right_keys, right));
      });
  define(
      module, "asof_join",
      +[](const Array& left_keys, const Array& left, const Array& right_keys, const Array& right,
          series::Direction direction, std::optional<Scalar> tolerance, bool allow_exact,
          std::optional<Scalar> fill) {
        return members(series::asof_join(left_keys, left, right_keys, right,
                                         {.direction = direction,
                                          .tolerance = tolerance,
                                          .allow_exact_matches = allow_exact,
                                          .fill = fill}));
      });
}

}  // namespace trine::python

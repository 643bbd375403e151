#include "python/src/calls.hpp"

namespace trine::python {

template <>
std::vector<std::string_view> words_for<spatial::Metric>() {
  return {"euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine"};
}

void define_spatial(nb::module_& module) {
  define(module, "pdist", spatial::pdist);
  define(module, "cdist", spatial::cdist);
  define(
      module, "squareform", +[](Array distances, bool checks) {
        return spatial::squareform(std::move(distances), {.checks = checks});
      });
}

}  // namespace trine::python

#include "python/src/special.hpp"

#include <trine/solvers.hpp>
#include <trine/special.hpp>

#include "python/src/calls.hpp"

namespace trine::python {

template <>
std::vector<std::string_view> words_for<linalg::Transpose>() {
  return {"N", "T", "C"};
}

namespace {

using Arrays = std::vector<Array>;

void define_solvers(nb::module_& module) {
  using namespace linalg;
  define(
      module, "solve_triangular",
      +[](const Array& a, const Array& b, Transpose trans, bool lower, bool unit, bool check) {
        return solve_triangular(
            a, b, {.trans = trans, .lower = lower, .unit_diagonal = unit, .check_finite = check});
      });
  define(
      module, "lu_factor", +[](Array a, bool check) {
        const LuFactors factors = lu_factor(std::move(a), check);
        return Arrays{factors.lu, factors.piv};
      });
  define(
      module, "lu_solve", +[](Array lu, Array piv, const Array& b, Transpose trans, bool check) {
        return lu_solve({std::move(lu), std::move(piv)}, b, trans, check);
      });
  define(
      module, "cho_factor",
      +[](Array a, bool lower, bool check) { return cho_factor(std::move(a), lower, check).c; });
  define(
      module, "cho_solve", +[](Array c, bool lower, const Array& b, bool check) {
        return cho_solve({std::move(c), lower}, b, check);
      });
  define(
      module, "solve_banded",
      +[](std::int64_t lower, std::int64_t upper, const Array& ab, const Array& b, bool check) {
        return solve_banded({lower, upper}, ab, b, check);
      });
  define(module, "expm", expm);
}

}  // namespace

void define_special(nb::module_& module) {
  define_operation(
      module, "logsumexp",
      +[](Array a, const Axes& axes, std::optional<Array> b, bool keepdims, bool with_sign) {
        const special::LogSumExpOptions options{.axis = axes, .b = std::move(b), .keepdims = keepdims};
        if (!with_sign) return Arrays{special::logsumexp(std::move(a), options)};
        const special::SignedLogarithm result = special::logsumexp_with_sign(std::move(a), options);
        return Arrays{result.logarithm, result.sign};
      });
  define_operation(module, "softmax", special::softmax);
  define_operation(module, "log_softmax", special::log_softmax);
  define_solvers(module);
}

}  // namespace trine::python

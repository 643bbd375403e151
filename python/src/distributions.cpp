// A generator's named distributions, and its children.
#include "python/src/calls.hpp"

namespace trine::python {

namespace {

using random::Generator;
using std::int64_t, std::optional;

template <auto method, class... Parameters>
void define_draw(nb::module_& module, const char* name) {
  define_operation(
      module, name, +[](Generator* generator, const Parameters&... parameters, DType dtype, Device device) {
        return (generator->*method)(parameters..., {.dtype = dtype, .device = device});
      });
}

template <auto method, class... Parameters>
void define_family(nb::module_& module, const char* name) {
  define_draw<method, Parameters..., OptionalShape>(module, name);
}

}  // namespace

void define_distributions(nb::module_& module) {
  define_operation(
      module, "draw_distinct", +[](Generator* generator, int64_t count, const Shape& shape, Device device) {
        return generator->choice(count, shape, {.replace = false}, device);
      });
  define_draw<&Generator::standard_cauchy, Shape>(module, "draw_standard_cauchy");
  define_draw<&Generator::standard_exponential, Shape>(module, "draw_standard_exponential");
  define_family<&Generator::beta, Operand, Operand>(module, "draw_beta");
  define_family<&Generator::binomial, Operand, Operand>(module, "draw_binomial");
  define_family<&Generator::chisquare, Operand>(module, "draw_chisquare");
  define_family<&Generator::f, Operand, Operand>(module, "draw_f");
  define_family<&Generator::gamma, Operand, Operand>(module, "draw_gamma");
  define_family<&Generator::geometric, Operand>(module, "draw_geometric");
  define_family<&Generator::gumbel, Operand, Operand>(module, "draw_gumbel");
  define_family<&Generator::laplace, Operand, Operand>(module, "draw_laplace");
  define_family<&Generator::logistic, Operand, Operand>(module, "draw_logistic");
  define_family<&Generator::lognormal, Operand, Operand>(module, "draw_lognormal");
  define_family<&Generator::negative_binomial, Operand, Operand>(module, "draw_negative_binomial");
  define_family<&Generator::pareto, Operand>(module, "draw_pareto");
  define_family<&Generator::poisson, Operand>(module, "draw_poisson");
  define_family<&Generator::power, Operand>(module, "draw_power");
  define_family<&Generator::rayleigh, Operand>(module, "draw_rayleigh");
  define_family<&Generator::standard_gamma, Operand>(module, "draw_standard_gamma");
  define_family<&Generator::standard_t, Operand>(module, "draw_standard_t");
  define_family<&Generator::triangular, Operand, Operand, Operand>(module, "draw_triangular");
  define_family<&Generator::vonmises, Operand, Operand>(module, "draw_vonmises");
  define_family<&Generator::wald, Operand, Operand>(module, "draw_wald");
  define_family<&Generator::weibull, Operand>(module, "draw_weibull");
  define_operation(
      module, "draw_integers",
      +[](Generator* generator, Array low, Array high, const OptionalShape& shape, bool endpoint,
          DType dtype) {
        return generator->integers(std::move(low), std::move(high), shape, {.dtype = dtype}, endpoint);
      });
  define(
      module, "draw_dirichlet", +[](Generator* generator, Array alpha, const Shape& shape) {
        return generator->dirichlet(std::move(alpha), shape);
      });
  define(
      module, "draw_multinomial",
      +[](Generator* generator, Operand n, Array pvals, const OptionalShape& shape) {
        return generator->multinomial(std::move(n), std::move(pvals), shape);
      });
  define(
      module, "draw_multivariate_normal",
      +[](Generator* generator, Array mean, Array cov, const Shape& shape, bool cholesky,
          optional<double> tolerance) {
        return generator->multivariate_normal(std::move(mean), std::move(cov), shape,
                                              {.cholesky = cholesky, .tolerance = tolerance});
      });
  define(
      module, "draw_permuted", +[](Generator* generator, Array x, optional<int64_t> axis) {
        return generator->permuted(std::move(x), axis);
      });
  define_operation(
      module, "assign_stream", +[](Generator* generator, Generator* other) { *generator = *other; });
  module.def("spawn_seeds", [](Generator& generator, int64_t count) {
    nb::list seeds;
    for (const Generator& child : without_gil([&] { return generator.spawn(count); }))
      seeds.append(child.seed());
    return seeds;
  });
}

}  // namespace trine::python

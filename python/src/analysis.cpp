#include "python/src/analysis.hpp"

#include <trine/calculus.hpp>
#include <trine/polynomials.hpp>
#include <trine/sequences.hpp>
#include <trine/sets.hpp>
#include <trine/summaries.hpp>
#include <trine/tensors.hpp>

#include "python/src/calls.hpp"

namespace trine::python {

template <>
std::vector<std::string_view> words_for<signal::Mode>();

template <>
std::vector<std::string_view> words_for<FitCovariance>() {
  return {"none", "scaled", "unscaled"};
}

namespace {

using std::int64_t, std::optional;
using Arrays = std::vector<Array>;
using Operands = std::vector<Operand>;
using Ranges = std::vector<optional<std::vector<Scalar>>>;

HistogramddOptions histogram_options(const Ranges& ranges, optional<Array> weights, bool density) {
  HistogramddOptions options{.weights = std::move(weights), .density = density};
  for (const auto& ends : ranges) {
    if (ends && ends->size() != 2) throw ValueError("histogramdd: a range must have two ends");
    options.range.push_back(ends ? optional(std::pair(ends->front(), ends->back())) : std::nullopt);
  }
  return options;
}

Arrays members(Histogramdd result) {
  result.edges.insert(result.edges.begin(), result.counts);
  return std::move(result.edges);
}

void define_tensors(nb::module_& module) {
  define(
      module, "einsum", +[](const std::string& subscripts, Arrays operands, optional<DType> dtype) {
        return einsum(subscripts, std::move(operands), dtype);
      });
  define_operation(module, "inner", inner);
  define_operation(module, "vdot", vdot);
  define(module, "kron", kron);
  define(module, "cond", linalg::cond);
  define(module, "multi_dot", linalg::multi_dot);
  define(module, "tensorinv", linalg::tensorinv);
  define(module, "tensorsolve", linalg::tensorsolve);
}

void define_calculus(nb::module_& module) {
  define(
      module, "gradient", +[](Array f, Operands spacing, const Axes& axes, int64_t edge_order) {
        return gradient(std::move(f),
                        {.spacing = std::move(spacing), .axis = axes, .edge_order = edge_order});
      });
  define(
      module, "trapezoid", +[](Array y, optional<Array> x, Operand dx, int64_t axis) {
        return trapezoid(std::move(y), {.x = std::move(x), .dx = std::move(dx), .axis = axis});
      });
  define(module, "ediff1d", ediff1d);
  define(
      module, "unwrap", +[](Array phase, optional<double> discont, int64_t axis, Operand period) {
        return unwrap(std::move(phase), {.discont = discont, .axis = axis, .period = std::move(period)});
      });
  using Convolution = Array (*)(Array, Array, signal::Mode);
  define(module, "convolve_vectors", static_cast<Convolution>(convolve));
  define(module, "correlate_vectors", static_cast<Convolution>(correlate));
}

void define_polynomials(nb::module_& module) {
  define(module, "polyval", polyval);
  define(module, "polyadd", polyadd);
  define(module, "polysub", polysub);
  define(module, "polymul", polymul);
  define(module, "vander", vander);
  define(module, "poly", poly);
  define(module, "roots", roots);
  define(module, "real_if_close", real_if_close);
  define(
      module, "polyfit",
      +[](Array x, Array y, int64_t degree, optional<double> rcond, optional<Array> weights,
          FitCovariance covariance) {
        const PolynomialFit fit =
            polyfit(std::move(x), std::move(y), degree,
                    {.rcond = rcond, .weights = std::move(weights), .covariance = covariance});
        Arrays results{fit.coefficients, fit.residuals, fit.rank, fit.singular_values};
        if (fit.covariance) results.push_back(*fit.covariance);
        return results;
      });
}

void define_sets(nb::module_& module) {
  define(module, "lexsort", lexsort);
  define(module, "sort_complex", sort_complex);
  define(module, "union1d", union1d);
  define(module, "intersect1d", intersect1d);
  define(
      module, "intersect1d_with_indices", +[](Array a, Array b, bool assume_unique) {
        const Intersection found = intersect1d_with_indices(std::move(a), std::move(b), assume_unique);
        return Arrays{found.values, found.indices_in_a, found.indices_in_b};
      });
  define(module, "setdiff1d", setdiff1d);
  define(module, "setxor1d", setxor1d);
}

void define_summaries(nb::module_& module) {
  define(
      module, "average",
      +[](Array x, const Axes& axes, optional<Array> weights, bool keepdims, bool with_total) {
        const AverageOptions options{.axis = axes, .weights = std::move(weights), .keepdims = keepdims};
        if (!with_total) return Arrays{average(std::move(x), options)};
        const WeightedAverage result = average_with_total(std::move(x), options);
        return Arrays{result.average, result.total_weight};
      });
  define(
      module, "ptp", +[](Array x, const Axes& axes, bool keepdims) {
        return ptp(std::move(x), axes, {.keepdims = keepdims});
      });
  define(
      module, "corrcoef", +[](Array x, optional<Array> y, bool rowvar, optional<DType> dtype) {
        return corrcoef(std::move(x), {.y = std::move(y), .rowvar = rowvar, .dtype = dtype});
      });
  define(module, "digitize", digitize);
  define(
      module, "histogramdd",
      +[](Array sample, Operands bins, const Ranges& ranges, optional<Array> weights, bool density) {
        return members(histogramdd(std::move(sample), std::move(bins),
                                   histogram_options(ranges, std::move(weights), density)));
      });
  define(
      module, "histogram2d",
      +[](Array x, Array y, Operands bins, const Ranges& ranges, optional<Array> weights, bool density) {
        return members(histogram2d(std::move(x), std::move(y), std::move(bins),
                                   histogram_options(ranges, std::move(weights), density)));
      });
}

void define_sequences(nb::module_& module) {
  define(module, "bartlett", bartlett);
  define(module, "blackman", blackman);
  define(module, "hamming", hamming);
  define(module, "hanning", hanning);
  define(module, "kaiser", kaiser);
  define(
      module, "linspace_between",
      +[](Array start, Array stop, int64_t count, bool endpoint, optional<DType> dtype, int64_t axis) {
        return linspace(std::move(start), std::move(stop), count,
                        {.endpoint = endpoint, .dtype = dtype, .axis = axis});
      });
  define(
      module, "logspace",
      +[](Operand start, Operand stop, int64_t count, bool endpoint, Operand base, optional<DType> dtype,
          int64_t axis, Device device) {
        return logspace(
            std::move(start), std::move(stop), count,
            {.endpoint = endpoint, .base = std::move(base), .dtype = dtype, .axis = axis, .device = device});
      });
}

}  // namespace

void define_analysis(nb::module_& module) {
  define_tensors(module);
  define_calculus(module);
  define_polynomials(module);
  define_sets(module);
  define_summaries(module);
  define_sequences(module);
}

}  // namespace trine::python

#include "python/src/signal.hpp"

namespace trine::python {

using namespace signal;

template <>
std::vector<std::string_view> words_for<Extension>() {
  return {"constant",      "edge",        "wrap",   "symmetric", "reflect",
          "antisymmetric", "antireflect", "smooth", "line"};
}
template <>
std::vector<std::string_view> words_for<Domain>() {
  return {"time", "freq"};
}
template <>
std::vector<std::string_view> words_for<FilterKind>() {
  return {"iir", "fir"};
}

template <>
Padtype Arguments::as<Padtype>(nb::handle object) {
  std::vector<std::string_view> words = words_for<Extension>();
  const std::size_t extensions = words.size();
  words.insert(words.end(), {"mean", "median", "minimum", "maximum"});
  const std::size_t place = place_among(object, words);
  return place < extensions ? Padtype(static_cast<Extension>(place))
                            : static_cast<Background>(place - extensions);
}

template <>
Ftype Arguments::as<Ftype>(nb::handle object) {
  if (!nb::isinstance<nb::tuple>(object)) return as<FilterKind>(object);
  return TransferFunction{as<Array>(object[0]), as<Array>(object[1])};
}

void define_resampling(nb::module_& module) {
  using std::int64_t, std::optional;
  define(
      module, "upfirdn",
      +[](Array x, Array h, int64_t up, int64_t down, int64_t axis, Extension mode, Scalar cval) {
        return upfirdn(std::move(h), std::move(x), up, down, {.axis = axis, .mode = mode, .cval = cval});
      });
  define(
      module, "resample_poly",
      +[](Array x, int64_t up, int64_t down, int64_t axis, WindowOrValues window, Padtype padtype,
          optional<Scalar> cval) {
        return resample_poly(std::move(x), up, down,
                             {.axis = axis, .window = std::move(window), .padtype = padtype, .cval = cval});
      });
  define(
      module, "resample",
      +[](Array x, int64_t num, const optional<Array>& t, int64_t axis, optional<WindowOrValues> window,
          Domain domain) {
        const ResampleOptions options{.axis = axis, .window = std::move(window), .domain = domain};
        if (!t) return std::vector{resample(std::move(x), num, options)};
        const Resampled result = resample(std::move(x), num, *t, options);
        return std::vector{result.x, result.t};
      });
  define(
      module, "decimate",
      +[](Array x, int64_t q, optional<int64_t> n, Ftype ftype, int64_t axis, bool zero_phase) {
        return decimate(std::move(x), q,
                        {.n = n, .ftype = std::move(ftype), .axis = axis, .zero_phase = zero_phase});
      });
}

}  // namespace trine::python

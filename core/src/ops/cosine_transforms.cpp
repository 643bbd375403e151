// Cosine and sine transforms. Each is one FFT of about the same length, between two elementwise passes.
// Types 2 and 3 follow Makhoul: the even samples, and then the odd ones in reverse, have a spectrum that
// needs only a rotation of each term. The functions up to `transform_last` work along the last axis. Each
// step takes the place of the one before it, so that few are in memory at once.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <span>

#include <trine/elementwise.hpp>
#include <trine/fft.hpp>
#include <trine/runtime.hpp>

#include "array/orders.hpp"
#include "array/routine.hpp"
#include "base/fail.hpp"
#include "ops/excerpts.hpp"
#include "ops/phasors.hpp"

namespace trine::fft {

using namespace detail;

namespace {

using std::int64_t;
using std::numbers::pi, std::numbers::sqrt2;

struct Variant {
  bool is_sine;
  bool is_inverse;
  const char* operation;
};

int64_t length_of(const Array& x) { return x.shape()[x.ndim() - 1]; }
Array part(const Array& x, Slice slice) { return x[{ellipsis, slice}]; }
Array reversed(const Array& x) { return flip(x, -1); }
Array places_of(const Array& x) { return arange(length_of(x), int64, x.device()); }
Array alternated(const Array& x) { return where((places_of(x) & 1) == 0, x, -x); }

/// Multiplies term k by `size exp(i (first + k step))`.
Array rotated(Array terms, double first, double step, double size = 1) {
  const Array factors =
      in_dtype(phasors(places_of(terms) * step + first) * size, result_type(terms.dtype(), complex64));
  if (terms.size() > factors.size()) eval(factors);  // Or every row would compute them.
  return std::move(terms) * factors;
}

/// The first array at the even places, and the second at the odd ones from the end backward.
Array interleaved(const Array& even, const Array& odd) {
  Shape shape = even.shape();
  shape[shape.size() - 1] += length_of(odd);
  Array result = fresh(shape, even.dtype(), even, "dct");
  part(result, {.step = 2}) = even;
  part(result, {.start = 1, .step = 2}) = reversed(odd);
  eval(result);  // Waiting writes would keep their sources in memory.
  return result;
}

Array even_samples(const Array& x) { return part(x, {.step = 2}); }
Array odd_samples_reversed(const Array& x) { return reversed(part(x, {.start = 1, .step = 2})); }
Array joined_last(std::vector<Array> pieces) { return concat(std::move(pieces), -1); }

Array cosine_1(Array x, double scale) {
  x = joined_last({x, reversed(part(x, {1, -1}))});
  return real(rfft(std::move(x))) * scale;
}

Array sine_1(Array x, double scale) {
  const Array zero = zeros_like(part(x, {0, 1}));
  x = joined_last({zero, x, zero, -reversed(x)});
  return imag(part(rfft(std::move(x)), {1, -1})) * -scale;
}

Array cosine_2(Array x, double scale) {
  const int64_t n = length_of(x);
  x = joined_last({even_samples(x), odd_samples_reversed(x)});
  x = rfft(std::move(x));
  x = rotated(std::move(x), 0, -pi / static_cast<double>(2 * n), 2 * scale);
  return joined_last({real(x), -reversed(imag(part(x, {1, (n + 1) / 2})))});
}

Array cosine_3(Array x, double scale) {
  const int64_t n = length_of(x);
  x = make_complex(part(x, {0, n / 2 + 1}),
                   joined_last({zeros_like(part(x, {0, 1})), -reversed(part(x, {n - n / 2}))}));
  x = rotated(std::move(x), 0, pi / static_cast<double>(2 * n), scale);
  x = irfft(std::move(x), {.n = n, .norm = Norm::forward});
  return interleaved(part(x, {0, n - n / 2}), part(x, {n - n / 2}));
}

Array cosine_4(Array x, double scale) {
  const double step = -pi / static_cast<double>(length_of(x));
  if (length_of(x) % 2 != 0) {
    x = rotated(joined_last({even_samples(x), -odd_samples_reversed(x)}), 0, step);
    x = fft(std::move(x));
    return copy(real(rotated(std::move(x), step / 4, step / 2, 2 * scale)));
  }
  // The samples pair up, and so the FFT has half the length.
  x = rotated(make_complex(even_samples(x), odd_samples_reversed(x)), step / 4, step);
  x = fft(std::move(x));
  x = rotated(std::move(x), 0, step, 2 * scale);
  return interleaved(real(x), -imag(x));
}

Array cosine(Array x, int64_t type, double scale, bool orthogonal) {
  const auto with_ends_scaled = [&](Array values, double factor) {
    if (!orthogonal) return values;
    const Array places = places_of(values);
    const Array ends = type == 1 ? places == 0 || places == length_of(values) - 1 : places == 0;
    return where(ends, values * factor, values);
  };
  if (type == 4) return cosine_4(std::move(x), scale);
  if (type != 2) x = with_ends_scaled(std::move(x), sqrt2);
  if (type == 3) return cosine_3(std::move(x), scale);
  return with_ends_scaled((type == 1 ? cosine_1 : cosine_2)(std::move(x), scale), 1 / sqrt2);
}

Array sine(Array x, int64_t type, double scale, bool orthogonal) {
  if (type == 1) return sine_1(std::move(x), scale);
  x = type == 2 ? alternated(x) : reversed(x);
  x = cosine(std::move(x), type, scale, orthogonal);
  return type == 2 ? copy(reversed(x)) : alternated(x);
}

Array transform_last(Array x, const CosineOptionsN& options, Variant kind) {
  const int64_t type =
      kind.is_inverse && (options.type == 2 || options.type == 3) ? 5 - options.type : options.type;
  const auto period = static_cast<double>(2 * (length_of(x) + (type > 1 ? 0 : (kind.is_sine ? 1 : -1))));
  double scale = options.norm == (kind.is_inverse ? Norm::backward : Norm::forward) ? 1 / period : 1;
  if (options.norm == Norm::ortho) scale = 1 / std::sqrt(period);
  const auto of_reals = [&](Array values) {
    return (kind.is_sine ? sine : cosine)(std::move(values), type, scale,
                                          options.orthogonalize.value_or(options.norm == Norm::ortho));
  };
  return is_complex(x.dtype()) ? make_complex(of_reals(real(x)), of_reals(imag(x))) : of_reals(std::move(x));
}

Array transform(Array x, const CosineOptionsN& options, Variant kind) {
  if (options.type < 1 || options.type > 4)
    fail<ValueError>("{}: the type must be from 1 to 4, not {}", kind.operation, options.type);
  const std::optional<Shape>& lengths = options.s.list();
  Shape axes = options.axes.list().value_or(row_major_order(lengths ? lengths->size() : x.shape().size()));
  for (int64_t& axis : axes) axis -= options.axes.list() ? 0 : std::ssize(axes);
  checked_axes(axes, x.shape().size(), kind.operation);
  if (lengths && lengths->size() != axes.size())
    fail<ValueError>("{}: lengths {} do not match axes {}", kind.operation, to_string(*lengths),
                     to_string(axes));
  if (axes.empty()) return copy(std::move(x));

  const Shape order = order_of(x);
  x = in_dtype(x, computed_in(average_of(x.dtype())));
  for (std::size_t i = axes.size(); i-- > 0;) {
    const std::size_t axis = checked_axis(axes[i], x.shape().size(), kind.operation);
    const int64_t length = lengths && (*lengths)[i] != -1 ? (*lengths)[i] : x.shape()[axis];
    if (length < (options.type == 1 && !kind.is_sine ? 2 : 1))
      fail<ValueError>("{}: the length along axis {} cannot be {}", kind.operation, axis, length);
    x = moveaxis(excerpt(x, axis, 0, length), axis, -1);
    x = moveaxis(transform_last(std::move(x), options, kind), -1, axis);
  }
  return with_order(std::move(x), order);
}

Array transform(Array x, const CosineOptions& options, Variant kind) {
  if (options.n && *options.n < 1)
    fail<ValueError>("{}: the length cannot be {}", kind.operation, *options.n);
  return transform(std::move(x),
                   CosineOptionsN{.type = options.type,
                                  .s = options.n ? *options.n : OptionalShape(),
                                  .axes = options.axis,
                                  .norm = options.norm,
                                  .orthogonalize = options.orthogonalize},
                   kind);
}

/// The least multiple of `factor` from `target` on whose other factors are 2 and these primes.
// NOLINTNEXTLINE(misc-no-recursion): each call at least triples the factor.
int64_t least_multiple(int64_t target, int64_t factor, std::span<const int64_t> primes) {
  const auto rest = static_cast<std::uint64_t>((target + factor - 1) / factor);
  int64_t best = factor * static_cast<int64_t>(std::bit_ceil(rest));
  for (std::size_t i = 0; i < primes.size() && factor < target; ++i)
    best = std::min(best, least_multiple(target, factor * primes[i], primes.subspan(i)));
  return best;
}

}  // namespace

Array dct(Array x, const CosineOptions& options) {
  return transform(std::move(x), options, {false, false, "dct"});
}
Array idct(Array x, const CosineOptions& options) {
  return transform(std::move(x), options, {false, true, "idct"});
}
Array dst(Array x, const CosineOptions& options) {
  return transform(std::move(x), options, {true, false, "dst"});
}
Array idst(Array x, const CosineOptions& options) {
  return transform(std::move(x), options, {true, true, "idst"});
}
Array dctn(Array x, const CosineOptionsN& options) {
  return transform(std::move(x), options, {false, false, "dctn"});
}
Array idctn(Array x, const CosineOptionsN& options) {
  return transform(std::move(x), options, {false, true, "idctn"});
}

int64_t next_fast_len(int64_t target, bool real) {
  constexpr std::array<int64_t, 4> primes{3, 5, 7, 11};
  constexpr int64_t largest = INT64_MAX / 12;
  if (target < 0 || target > largest)
    fail<ValueError>("next_fast_len: the target must be from 0 to {}, not {}", largest, target);
  return target == 0 ? 0 : least_multiple(target, 1, std::span(primes).first(real ? 2 : 4));
}

}  // namespace trine::fft

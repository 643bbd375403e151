#include <cfloat>
#include <cmath>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/manipulation.hpp>

#include "array/orders.hpp"
#include "base/fail.hpp"
#include "ops/apply.hpp"

namespace trine {

using namespace detail;

namespace {

/// Checks now that the array could be stored, although it may be fused away or stored much later.
DeviceState& with_room(Device device, const Shape& shape, DType dtype, const char* operation) {
  require_room(Access::state(device), checked_bytes(shape, itemsize(dtype), operation), operation);
  return Access::state(device);
}

Array filled(const Shape& shape, const Scalar& value, DType dtype, Device device, const char* operation) {
  return make_filled(shape, value, dtype, with_room(device, shape, dtype, operation), operation);
}

/// An array computed from each point's offset under `strides`, which is input 0, and from the scalars.
Array generated(Node node, Shape strides, std::initializer_list<Input> scalars, DType result, Device device) {
  node.result = result;
  node.inputs.push_back(Input::position(std::move(strides)));
  node.inputs.insert(node.inputs.end(), scalars);
  DeviceState& state = with_room(device, node.domain.extents, result, node.name);
  return make_pending(std::move(node), state);
}

/// start + position * step
ir::Expr progression(const Call& call) { return call[1].re + cast(call[0].re, call[1].re.type) * call[2].re; }

struct Range {
  std::int64_t count;
  Scalar last;
};

[[noreturn]] void fail_for_length(double count) {
  fail<ShapeError>("arange: a length of {} overflows", count);
}

Range integer_range(Wide start, Wide stop, Wide step) {
  const Wide count = std::max<Wide>((stop - start + step - (step > 0 ? 1 : -1)) / step, 0);
  if (count > INT64_MAX) fail_for_length(static_cast<double>(count));
  return {static_cast<std::int64_t>(count), to_scalar(start + std::max<Wide>(count - 1, 0) * step)};
}

Range real_range(double start, double stop, double step) {
  const double count =
      std::max(std::ceil((stop - start) / step), (step > 0 ? start < stop : start > stop) ? 1.0 : 0.0);
  if (!(count < 0x1p62)) fail_for_length(count);
  return {static_cast<std::int64_t>(count), count > 1 ? start + (count - 1) * step : start};
}

// NOLINTNEXTLINE(misc-no-recursion): once
Array real_linspace(double start, double stop, std::int64_t count, DType dtype, Device device,
                    bool endpoint) {
  const std::int64_t steps = endpoint ? count - 1 : count;
  const double distance = start == stop ? 0 : stop - start;
  const double step = steps > 0 ? distance / static_cast<double>(steps) : 0;
  // The distance between finite ends may overflow, and a step may lose its digits by underflow.
  const bool overflows = std::isinf(distance) && std::isfinite(start) && std::isfinite(stop);
  const bool underflows = steps > 0 && distance != 0 && std::abs(step) < DBL_MIN && is_inexact(dtype);
  if (overflows || underflows) {
    const double scale = overflows ? 2 : 0x1p-600;
    return in_dtype(real_linspace(start / scale, stop / scale, count, float64, device, endpoint) * scale,
                    dtype);
  }
  const Lowering lower = [](const Call& call) {
    const ir::Expr value = select(call[0].re == call[3].re, call[4].re, progression(call));
    return ir::convert(is_integer(call.result) ? floor(value) : value, float64, call.result);
  };
  const auto real = [](double value) { return Input::scalar(value, float64, "linspace"); };
  return generated(
      {"linspace", lower, float64, {{count}, {0}}}, {1},
      {real(start), real(step), Input::scalar(steps > 0 ? steps : -1, int64, "linspace"), real(stop)}, dtype,
      device);
}

}  // namespace

void detail::require_rectangular(std::size_t first_row, std::size_t other_row) {
  if (first_row != other_row)
    fail<ShapeError>("asarray: the rows have {} and {} elements", first_row, other_row);
}

Array asarray(const std::vector<bool>& elements, std::optional<DType> dtype, Device device) {
  return asarray(std::vector<std::uint8_t>(elements.begin(), elements.end()), dtype.value_or(bool_), device);
}

Array empty(const Shape& shape, DType dtype, Device device) {
  // Programs rely on a bool being 0 or 1, which reused memory need not be.
  if (dtype == bool_) return filled(shape, false, dtype, device, "empty");
  return make_stored(shape, row_major_order(shape.size()), dtype, Access::state(device), "empty");
}

Array zeros(const Shape& shape, DType dtype, Device device) {
  return filled(shape, 0, dtype, device, "zeros");
}
Array ones(const Shape& shape, DType dtype, Device device) { return filled(shape, 1, dtype, device, "ones"); }

Array full(const Shape& shape, Scalar value, std::optional<DType> dtype, Device device) {
  return filled(shape, value, dtype.value_or(value.dtype()), device, "full");
}

Array empty_like(const Array& x, std::optional<DType> dtype) {
  const Shape order = order_of(x);
  return moveaxis(empty(permute_dims(x, order).shape(), dtype.value_or(x.dtype()), x.device()),
                  row_major_order(order.size()), order);
}
Array zeros_like(const Array& x, std::optional<DType> dtype) {
  return with_order(zeros(x.shape(), dtype.value_or(x.dtype()), x.device()), order_of(x));
}
Array ones_like(const Array& x, std::optional<DType> dtype) {
  return with_order(ones(x.shape(), dtype.value_or(x.dtype()), x.device()), order_of(x));
}
Array full_like(const Array& x, Scalar value, std::optional<DType> dtype) {
  return with_order(full(x.shape(), value, dtype.value_or(x.dtype()), x.device()), order_of(x));
}

Array arange(Scalar start, Scalar stop, Scalar step, std::optional<DType> dtype, Device device) {
  bool whole = true;
  for (const Scalar& given : {start, stop, step}) {
    if (is_complex(given.dtype())) throw TypeError("arange: the bounds and step cannot be complex");
    if (std::isnan(given.value().real())) throw ValueError("arange: the bounds and step cannot be NaN");
    whole = whole && !is_inexact(given.dtype());
  }
  if (step.value() == 0.0) throw ValueError("arange: the step cannot be 0");
  const Range range = whole ? integer_range(exact(start), exact(stop), exact(step))
                            : real_range(start.value().real(), stop.value().real(), step.value().real());
  // NumPy steps by the distance between the first two elements, as they are rounded.
  if (!whole) step = (start.value().real() + step.value().real()) - start.value().real();
  const DType result = dtype.value_or(whole ? int64 : float64);
  if (range.count > 0) {
    for (const Scalar& end : {start, range.last}) bits_of(end, result, "arange");
  }
  // Integers wrap, so 64 bits of either signedness give the right elements.
  const DType working = !whole ? float64 : (fits(start, int64) && fits(range.last, int64) ? int64 : uint64);
  const auto argument = [&](const Scalar& value) {
    Input input = Input::scalar(whole ? 0 : value, working, "arange");
    if (whole) input.bits[0] = value.integer_bits();
    return input;
  };
  const Lowering lower = [](const Call& call) {
    return ir::convert(progression(call), call.dtype, call.result);
  };
  return generated({"arange", lower, working, {{range.count}, {0}}}, {1},
                   {argument(start), argument(range.count > 1 ? step : 0)}, result, device);
}

Array arange(Scalar stop, std::optional<DType> dtype, Device device) {
  return arange(0, stop, 1, dtype, device);
}

Array linspace(Scalar start, Scalar stop, std::int64_t count, std::optional<DType> dtype, Device device,
               bool endpoint) {
  if (count < 0) fail<ValueError>("linspace: the count {} is negative", count);
  const std::complex<double> first = start.value();
  const std::complex<double> last = stop.value();
  if (!is_complex(start.dtype()) && !is_complex(stop.dtype()))
    return real_linspace(first.real(), last.real(), count, dtype.value_or(float64), device, endpoint);
  require_castable(complex128, dtype.value_or(complex128), "linspace");
  return in_dtype(make_complex(real_linspace(first.real(), last.real(), count, float64, device, endpoint),
                               real_linspace(first.imag(), last.imag(), count, float64, device, endpoint)),
                  dtype.value_or(complex128));
}

Array eye(std::int64_t rows, std::optional<std::int64_t> columns, std::int64_t diagonal, DType dtype,
          Device device) {
  const Lowering lower = [](const Call& call) {
    return ir::convert(call[0].re == call[1].re, bool_, call.result);
  };
  return generated({"eye", lower, int64, {{rows, columns.value_or(rows)}, {0, 1}}}, {-1, 1},
                   {Input::scalar(diagonal, int64, "eye")}, dtype, device);
}

}  // namespace trine

#include "signal/recursion.hpp"

#include <algorithm>

#include <trine/manipulation.hpp>

#include "array/routine.hpp"
#include "ops/apply.hpp"

namespace trine::detail {
namespace {

// From here to `run_cascade`, values are (outer, length, inner), and states (outer, inner, sections, order).

Filtering run_routines(const Cascade& cascade, Filtering flow, const char* operation) {
  const Shape shape = flow.values.shape();
  const DType dtype = flow.values.dtype();
  const DType wide = result_type(dtype, float64);
  const std::int64_t at_once = std::max<std::int64_t>(TRINE_FEW_IIR_STATES / cascade.order, 1);
  // What passes from one call to the next is not rounded.
  const DType working = cascade.sections > at_once ? wide : dtype;
  std::vector<double> coefficients;
  for (const std::complex<double> coefficient : cascade.coefficients) {
    coefficients.push_back(coefficient.real());
    if (is_complex(dtype)) coefficients.push_back(coefficient.imag());
  }
  const auto start_of = [&](std::int64_t section) {
    return coefficients.begin() + section * std::ssize(coefficients) / cascade.sections;
  };
  std::vector<Array> last_states;
  for (std::int64_t done = 0; done < cascade.sections; done += at_once) {
    const std::int64_t count = std::min(at_once, cascade.sections - done);
    trine_routine_call call = routine_call(TRINE_ROUTINE_IIR, working);
    call.iir = {shape[0],
                shape[1],
                shape[2],
                static_cast<std::int32_t>(count),
                static_cast<std::int32_t>(cascade.order),
                nullptr};
    Array first;
    Array last;
    if (flow.state) {
      first = dense((*flow.state)[{ellipsis, Slice{done, done + count}, Slice{}}], wide, operation);
      last = last_states.emplace_back(fresh(first.shape(), wide, first, operation));
    }
    const Array values = dense(std::move(flow.values), working, operation);
    flow.values = fresh(shape, working, values, operation);
    run_routine(call, {values, first}, {flow.values, last}, operation,
                {start_of(done), start_of(done + count)});
  }
  if (flow.state) flow.state = last_states.size() == 1 ? last_states[0] : concat(std::move(last_states), 2);
  return {in_dtype(std::move(flow.values), dtype), std::move(flow.state)};
}

Filtering run_by_parts(const Cascade& cascade, const Filtering& flow, const char* operation) {
  const auto run_part = [&](Array (*part)(Array)) {
    return run_routines(cascade,
                        {part(flow.values), flow.state ? std::optional(part(*flow.state)) : std::nullopt},
                        operation);
  };
  const Filtering re = run_part(real);
  const Filtering im = run_part(imag);
  return {make_complex(re.values, im.values),
          re.state && im.state ? std::optional(make_complex(*re.state, *im.state)) : std::nullopt};
}

}  // namespace

Filtering run_cascade(const Cascade& cascade, Filtering flow, std::size_t axis, const char* operation) {
  const Shape shape = flow.values.shape();
  if (flow.values.size() == 0)
    return {copy(flow.values), flow.state ? std::optional(copy(*flow.state)) : std::nullopt};
  const std::int64_t outer = element_count(leading(shape, shape.size() - axis));
  const std::int64_t inner = flow.values.size() / outer / shape[axis];
  const Shape state_shape = flow.state ? flow.state->shape() : Shape();
  flow.values = reshape(std::move(flow.values), {outer, shape[axis], inner});
  if (flow.state)
    flow.state = reshape(*std::move(flow.state), {outer, inner, cascade.sections, cascade.order});

  // Real filters are parallel along time too, so two of them are quicker than one that is complex.
  const bool by_parts =
      is_complex(flow.values.dtype()) &&
      std::ranges::all_of(cascade.coefficients, [](std::complex<double> c) { return c.imag() == 0; });
  flow =
      by_parts ? run_by_parts(cascade, flow, operation) : run_routines(cascade, std::move(flow), operation);
  if (flow.state) flow.state = reshape(*std::move(flow.state), state_shape);
  return {reshape(std::move(flow.values), shape), std::move(flow.state)};
}

}  // namespace trine::detail

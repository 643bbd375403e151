#include "ndimage/launch.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include <trine/manipulation.hpp>

#include "base/shapes.hpp"
#include "runtime/runtime_lock.hpp"

namespace trine::ndimage {
namespace {

constexpr std::size_t most_indices = 6;
constexpr std::size_t most_variants = 512;

tracing::Function function_for(const char* name, const std::string& variant) {
  using Functions = std::unordered_map<std::string, tracing::Function>;
  static auto& known = *new Functions;
  // Traces may hold arrays, so they are dropped after the lock.
  Functions dropped;
  const detail::RuntimeLock lock;
  if (const auto found = known.find(variant); found != known.end()) return found->second;
  if (known.size() == most_variants) dropped.swap(known);
  return known.try_emplace(variant, name, KernelOptions{.checks = false, .frozen = true}).first->second;
}

Position unravelled(const Traced& flat, const Shape& shape) {
  Position at;
  const Shape strides = detail::row_major_strides(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    at.push_back(floor_divide(flat, std::max<std::int64_t>(strides[axis], 1)) %
                 std::max<std::int64_t>(shape[axis], 1));
  }
  return at;
}

}  // namespace

std::vector<tracing::Value> handles_of(const Values& values) {
  std::vector<tracing::Value> handles;
  handles.reserve(values.size());
  for (const Traced& value : values) handles.push_back(value.handle());
  return handles;
}

Shape around_axis(const Shape& shape, std::size_t axis) {
  const std::int64_t outer = detail::element_count(detail::leading(shape, shape.size() - axis));
  return {outer, shape[axis], detail::element_count(shape) / outer / shape[axis]};
}

Shape points_along(const Shape& folded, std::int64_t count) {
  return folded[2] > 1 ? Shape{folded[0], count, folded[2]} : Shape{folded[0], count};
}

Position on_line(const Position& at, const Traced& index) {
  return {at[0], index, at.size() > 2 ? at[2] : astype(0, int32)};
}

tracing::Value Parameter::handle() const { return launch_->traced_[place_]; }

tracing::Value Parameter::locate(const Position& at) const {
  return tracing::element(handle(), handles_of(at));
}

Launch::Launch(const char* name, Shape shape) : name_(name), shape_(std::move(shape)), variant_(name) {
  variant_ += '\0';
  specialise(shape_.size());
}

Parameter Launch::pass(Operand value) {
  arguments_.push_back({std::move(value)});
  return {*this, arguments_.size() - 1};
}

void Launch::extend_variant(std::int64_t choice) {
  variant_.append(reinterpret_cast<const char*>(&choice), sizeof choice);
}

std::vector<Array> Launch::run(const std::function<Values(const Position&)>& body) {
  const bool is_flat = shape_.size() > most_indices;
  if (is_flat) {
    for (const std::int64_t extent : shape_) specialise(extent);
  }
  const Shape points = is_flat ? Shape(detail::element_count(shape_)) : shape_;
  const auto trace = [&](std::span<const tracing::Value> parameters) {
    traced_ = parameters.subspan(points.size());
    Position at;
    for (const tracing::Value index : parameters.first(points.size())) at.emplace_back(index);
    return handles_of(body(is_flat ? unravelled(at[0], shape_) : at));
  };
  const auto call = [](const void* context, std::span<const tracing::Value> parameters) {
    return (*static_cast<decltype(&trace)>(context))(parameters);
  };
  std::vector<Array> results =
      function_for(name_, variant_).run({{call, &trace}, std::move(arguments_), points});
  if (is_flat) {
    for (Array& result : results) result = reshape(std::move(result), shape_);
  }
  return results;
}

void Launch::run_for_effect(const std::function<void(const Position&)>& body) {
  run([&](const Position& at) {
    body(at);
    return Values{};
  });
}

}  // namespace trine::ndimage

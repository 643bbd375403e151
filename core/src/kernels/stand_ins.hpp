// Lets a trace use the functions of arrays: they are called on 0-d arrays that stand in for its numbers, and
// the pending operations that result are lowered on the spot.
#pragma once

#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "graph/queue.hpp"
#include "kernels/tracer.hpp"
#include "ops/apply.hpp"

namespace trine::detail {

/// One call on stand-ins. They have no memory, so their readers stay out of the queue.
class StandIns {
 public:
  explicit StandIns(Tracer& tracer) : tracer_(tracer) {}

  Array add(const ir::Value& value, DType dtype) {
    const Array& array = arrays_.emplace_back(
        adopt(std::make_unique<Storage>(tracer_.device, itemsize(dtype)), {nullptr, 0, {}, {}, dtype}));
    values_[state_of(array).storage] = value;
    return array;
  }

  ir::Value lower(const Array& result) {
    const View& view = state_of(result);
    return part_of(*view.storage, view.offset, view.dtype);
  }

 private:
  // NOLINTBEGIN(misc-no-recursion): one function makes only a few operations.
  ir::Value part_of(const Storage& storage, std::int64_t offset, DType dtype) {
    if (!values_.contains(&storage)) values_.emplace(&storage, lower(storage.producer->node));
    const ir::Value& whole = values_[&storage];
    return is_complex(dtype) ? whole : (offset == 0 ? whole.re : whole.im);
  }

  ir::Value lower(const Node& node) {
    std::vector<ir::Value> inputs;
    for (const Input& input : node.inputs) {
      const ir::Value given = input.storage != nullptr ? part_of(*input.storage, input.offset, input.dtype)
                                                       : ir::by_component(input.dtype, [&](unsigned part) {
                                                           return tracer_.builder.bits(
                                                               ir::type_of(input.dtype), input.bits.at(part));
                                                         });
      inputs.push_back(ir::convert(given, input.dtype, input.as));
    }
    const std::uint32_t site = node.site.raise != nullptr ? tracer_.add_site(node.site) : 0;
    return node.lower({tracer_.builder, inputs, node.dtype, node.result, 0, site, nullptr});
  }
  // NOLINTEND(misc-no-recursion)

  const Unqueued unqueued_;
  Tracer& tracer_;
  std::vector<Array> arrays_;
  std::unordered_map<const Storage*, ir::Value> values_;
};

}  // namespace trine::detail

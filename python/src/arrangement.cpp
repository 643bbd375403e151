// The functions of <trine/arrangement.hpp> and <trine/indexing.hpp>.
#include "python/src/arrangement.hpp"

#include <trine/arrangement.hpp>
#include <trine/indexing.hpp>

#include "python/src/calls.hpp"

namespace trine::python {

template <>
std::vector<std::string_view> words_for<Trim>() {
  return {"f", "b", "fb"};
}
template <>
std::vector<std::string_view> words_for<IndexMode>() {
  return {"raise", "wrap", "clip"};
}
template <>
std::vector<std::string_view> words_for<FlatOrder>() {
  return {"C", "F"};
}
template <>
std::vector<std::string_view> words_for<BitOrder>() {
  return {"big", "little"};
}

namespace {

using std::int64_t, std::optional;
using Arrays = std::vector<Array>;
using Integers = std::vector<int64_t>;

template <auto function, class... Rest>
Arrays splitting(const Array& x, optional<int64_t> count, const Integers& cuts, Rest... rest) {
  return function(x, count ? Sections(*count) : Sections(cuts), rest...);
}

Array block_of(Arrays arrays, Integers lengths) {
  Blocks blocks;
  blocks.arrays = std::move(arrays);
  blocks.lengths = std::move(lengths);
  return block(blocks);
}

#define TRINE_AS_IS(name) define_operation(module, #name, trine::name)

void define_views_and_copies(nb::module_& module) {
  define_operation(module, "array_split", splitting<array_split, int64_t>);
  define_operation(module, "split", splitting<split, int64_t>);
  define_operation(module, "vsplit", splitting<vsplit>);
  define_operation(module, "hsplit", splitting<hsplit>);
  define_operation(module, "dsplit", splitting<dsplit>);
  TRINE_AS_IS(append);
  TRINE_AS_IS(as_strided);
  TRINE_AS_IS(view_as);
  define_operation<Array, Array, Array, optional<int64_t>, IndexMode>(module, "take_in_mode", take);
  TRINE_AS_IS(ascontiguousarray);
  TRINE_AS_IS(asfortranarray);
  TRINE_AS_IS(atleast_1d);
  TRINE_AS_IS(atleast_2d);
  TRINE_AS_IS(atleast_3d);
  TRINE_AS_IS(column_stack);
  TRINE_AS_IS(hstack);
  TRINE_AS_IS(vstack);
  define(module, "asarray_chkfinite", asarray_chkfinite);
  TRINE_AS_IS(dstack);
  TRINE_AS_IS(fliplr);
  TRINE_AS_IS(flipud);
  TRINE_AS_IS(may_share_memory);
  TRINE_AS_IS(rollaxis);
  TRINE_AS_IS(rot90);
  TRINE_AS_IS(sliding_window_view);
  TRINE_AS_IS(trim_zeros);
  define(module, "shares_memory", shares_memory);
  define_operation(module, "resize_cyclically", resize);
  define_operation<Array, Array, int64_t, Operand, optional<int64_t>>(module, "insert_one", insert);
  define_operation<Array, Array, Array, Operand, optional<int64_t>>(module, "insert", insert);
  define_operation<Array, Array, Array, optional<int64_t>>(module, "delete", delete_);
  define_operation(
      module, "delete_one", +[](Array x, int64_t position, optional<int64_t> axis) {
        return delete_(std::move(x), position, axis);
      });
  define_operation(
      module, "delete_slice",
      +[](Array x, optional<int64_t> start, optional<int64_t> stop, optional<int64_t> step,
          optional<int64_t> axis) {
        return delete_(std::move(x), Slice{start, stop, step.value_or(1)}, axis);
      });
  define_operation(module, "block", block_of);
}

void define_indexing(nb::module_& module) {
  TRINE_AS_IS(argwhere);
  TRINE_AS_IS(array_equiv);
  TRINE_AS_IS(flatnonzero);
  define_operation<Array, Array, std::vector<Operand>, IndexMode>(module, "choose", choose);
  TRINE_AS_IS(compress);
  TRINE_AS_IS(diag_indices);
  TRINE_AS_IS(diag_indices_from);
  TRINE_AS_IS(diagflat);
  TRINE_AS_IS(extract);
  TRINE_AS_IS(fill_diagonal);
  TRINE_AS_IS(indices);
  TRINE_AS_IS(ix_);
  TRINE_AS_IS(packbits);
  TRINE_AS_IS(place);
  TRINE_AS_IS(put);
  TRINE_AS_IS(put_along_axis);
  TRINE_AS_IS(putmask);
  TRINE_AS_IS(ravel_multi_index);
  TRINE_AS_IS(select);
  TRINE_AS_IS(tri);
  TRINE_AS_IS(tril_indices);
  TRINE_AS_IS(tril_indices_from);
  TRINE_AS_IS(triu_indices);
  TRINE_AS_IS(triu_indices_from);
  TRINE_AS_IS(unpackbits);
  TRINE_AS_IS(unravel_index);
}

}  // namespace

void define_arrangement(nb::module_& module) {
  define_views_and_copies(module);
  define_indexing(module);
}

}  // namespace trine::python

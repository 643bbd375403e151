#include "sparse/pattern.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include <trine/elementwise.hpp>
#include <trine/indexing.hpp>
#include <trine/reduction.hpp>
#include <trine/runtime.hpp>
#include <trine/sets.hpp>
#include <trine/sorting.hpp>

#include "base/fail.hpp"
#include "sparse/keeping.hpp"
#include "sparse/unchecked.hpp"

namespace trine::detail::sparsity {
namespace {

using sparse::Format;
using std::int64_t;

Array earlier(const Array& x) { return x[Slice{0, -1}]; }
Array later(const Array& x) { return x[Slice{1}]; }

std::uint64_t next_number() {
  static std::atomic<std::uint64_t> latest{0};
  return ++latest;
}

/// It is stable.
Array row_major_order_of(const Array& rows, const Array& columns, const Shape& shape) {
  // So they are in a transpose, and a narrower key sorts more quickly.
  if (all(earlier(columns) <= later(columns)).item<bool>()) return argsort(rows);
  if (shape[0] > INT64_MAX / shape[1]) return lexsort({columns, rows});
  return argsort(astype(rows, shape[0] * shape[1] <= INT32_MAX ? int32 : int64) * shape[1] + columns);
}

}  // namespace

DType index_dtype(const Shape& shape, int64_t entries) {
  // A kernel may look a little past the last entry before it steps back.
  constexpr int64_t margin = 1 << 16;
  return std::max({shape[0], shape[1], entries}) <= INT32_MAX - margin ? int32 : int64;
}

void require_sparse_shape(const Shape& shape, const char* operation) {
  if (shape.size() != 2)
    fail<ShapeError>("{}: a sparse array must be 2-d, not of shape {}", operation, to_string(shape));
  if (shape[0] < 0 || shape[1] < 0)
    fail<ShapeError>("{}: shape {} has a negative extent", operation, to_string(shape));
}

Pattern::Pattern(Format format, Shape shape, Array rows, Array columns, std::optional<bool> is_canonical,
                 Walk walk)
    : format_(format),
      shape_(std::move(shape)),
      rows_(in_dtype(std::move(rows), index_dtype(shape_, columns.size()))),
      columns_(in_dtype(std::move(columns), rows_.dtype())),
      known_canonical_(columns_.size() <= 1 ? true : is_canonical),
      walk_(walk),
      number_(next_number()) {
  // Pending work would keep its inputs alive for as long as the pattern.
  eval(rows_, columns_);
}

bool Pattern::is_canonical() const {  // NOLINT(misc-no-recursion): once, from CSR to COO
  if (known_canonical_) return *known_canonical_;
  if (format_ == Format::csr) return converted()->is_canonical();
  return keep(is_canonical_, [&] {
    return all(earlier(rows_) < later(rows_) ||
               (earlier(rows_) == later(rows_) && earlier(columns_) < later(columns_)))
        .item<bool>();
  });
}

const PatternHandle& Pattern::converted() const {
  return keep(converted_, [&] {
    if (format_ == Format::csr) {
      return std::make_shared<const Pattern>(Format::coo, shape_, owners_of(rows_, columns_.size()), columns_,
                                             known_canonical_, walk_);
    }
    Array starts = searchsorted(rows_, arange(shape_[0] + 1, rows_.dtype(), rows_.device()));
    return std::make_shared<const Pattern>(Format::csr, shape_, std::move(starts), columns_, true, walk_);
  });
}

const Segments& Pattern::segments() const {
  return keep(segments_, [&] { return Segments(rows_, columns_.size(), walk_); });
}

const PatternHandle& Pattern::transposed() const {
  return keep(transposed_, [&] {
    return std::make_shared<const Pattern>(Format::coo, Shape{shape_[1], shape_[0]}, columns_, rows_,
                                           std::nullopt, walk_);
  });
}

const Pattern::Sorting& Pattern::sorting() const {
  return keep(sorting_, [&] { return sort(); });
}

Pattern::Sorting Pattern::sort() const {
  const int64_t count = columns_.size();
  Sorting sorting{in_dtype(row_major_order_of(rows_, columns_, shape_), rows_.dtype()), std::nullopt,
                  nullptr};
  Array rows = elements_at(rows_, sorting.order);
  Array columns = elements_at(columns_, sorting.order);
  eval(sorting.order, rows, columns);
  const Array moves = earlier(rows) != later(rows) || earlier(columns) != later(columns);
  if (!all(moves).item<bool>()) {
    const Array end = ones(1, bool_, rows.device());
    const Array starts = astype(flatnonzero(concat({end, moves, end})), rows.dtype());
    sorting.duplicates.emplace(starts, count, walk_);
    rows = elements_at(rows, earlier(starts));
    columns = elements_at(columns, earlier(starts));
  }
  sorting.pattern =
      std::make_shared<const Pattern>(Format::coo, shape_, std::move(rows), std::move(columns), true, walk_);
  return sorting;
}

std::vector<Array> Pattern::arrays() const {
  std::vector<Array> list;
  const RuntimeLock lock;
  list_arrays(list);
  return list;
}

void Pattern::list_arrays(std::vector<Array>& list) const {  // NOLINT(misc-no-recursion)
  list.insert(list.end(), {rows_, columns_});
  if (segments_) segments_->list_arrays(list);
  if (converted_) (*converted_)->list_arrays(list);
  if (transposed_) (*transposed_)->list_arrays(list);
  if (!sorting_) return;
  list.push_back(sorting_->order);
  if (sorting_->duplicates) sorting_->duplicates->list_arrays(list);
  sorting_->pattern->list_arrays(list);
}

sparse::SparseArray assemble(Format format, const Shape& shape, Array data, Array rows, Array columns,
                             std::optional<bool> is_canonical) {
  return {std::make_shared<const Pattern>(format, shape, std::move(rows), std::move(columns), is_canonical),
          std::move(data)};
}

}  // namespace trine::detail::sparsity

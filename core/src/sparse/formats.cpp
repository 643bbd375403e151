// Sparse matrices from their parts, which are checked here, and from one format to another.
#include <algorithm>
#include <utility>

#include <trine/elementwise.hpp>
#include <trine/indexing.hpp>
#include <trine/reduction.hpp>
#include <trine/sorting.hpp>

#include "base/fail.hpp"
#include "sparse/pattern.hpp"
#include "sparse/unchecked.hpp"

namespace trine::sparse {

using namespace detail;
using namespace detail::sparsity;

namespace {

using std::int64_t;

Array read_only(const Array& x) { return broadcast_to(x, x.shape()); }

/// One of the arrays of a structure, with the names that an error gives.
struct Part {
  Part(const Array& given, const char* its_name, const Array& data, const char* its_operation)
      : values(given), name(its_name), operation(its_operation) {
    if (given.ndim() != 1)
      fail<ShapeError>("{}: {} must be 1-d, not of shape {}", operation, name, to_string(given.shape()));
    require_same_device(given, data, operation);
  }

  void require_integers() const {
    // An empty list has no dtype of its own.
    if (!is_integer(values.dtype()) && values.size() > 0)
      fail<TypeError>("{}: {} must be integers, not {}", operation, name, trine::name(values.dtype()));
  }

  void require_length_of(const Part& other) const {
    if (values.size() == other.values.size()) return;
    fail<ShapeError>("{}: {} has {} elements, but {} has {}", operation, name, values.size(), other.name,
                     other.values.size());
  }

  /// Checks that the values are positions along an axis, and gives its extent.
  int64_t checked_extent(const std::optional<Shape>& shape, std::size_t axis) const {
    require_integers();
    if (values.size() == 0) {
      if (!shape) fail<ValueError>("{}: with no entries, the shape must be given", operation);
      return (*shape)[axis];
    }
    const auto ends = stack({min(values), max(values)}).to_vector<int64_t>();
    const int64_t extent = shape ? (*shape)[axis] : std::clamp<int64_t>(ends[1], 0, INT64_MAX - 1) + 1;
    if (ends[0] >= 0 && ends[1] >= 0 && ends[1] < extent) return extent;
    const auto place = argmax(values < 0 || values >= extent).item<int64_t>();
    fail<ValueError>("{}: {}[{}] is {}, which is out of range for {} {}", operation, name, place,
                     to_string(values[place]), extent, axis == 0 ? "rows" : "columns");
  }

  /// Checks that the values are the starts of rows among so many entries, and gives the last.
  int64_t checked_end(int64_t entries) const {
    require_integers();
    if (values.size() == 0) fail<ShapeError>("{}: {} is empty, but must start with 0", operation, name);
    const Array starts = in_dtype(values, int64);
    const Array falls = starts[Slice{1}] < starts[Slice{0, -1}];
    const auto found = stack({starts[0], starts[-1], astype(any(falls), int64)}).to_vector<int64_t>();
    if (found[0] != 0) fail<ValueError>("{}: {} must start with 0, not {}", operation, name, found[0]);
    if (found[2] != 0) {
      const auto place = argmax(falls).item<int64_t>();
      fail<ValueError>("{0}: {1} must not decrease, but {1}[{2}] is {3} and the next is {4}", operation, name,
                       place, starts[place].item<int64_t>(), starts[place + 1].item<int64_t>());
    }
    if (found[1] > entries)
      fail<ValueError>("{}: {} ends with {}, but there are {} entries", operation, name, found[1], entries);
    return found[1];
  }

  Array values;
  const char* name;
  const char* operation;
};

SparseArray from_dense(const Array& dense, const char* operation) {
  require_sparse_shape(dense.shape(), operation);
  const Array places = flatnonzero(dense);
  auto [rows, columns] = divmod(places, std::max<int64_t>(dense.shape()[1], 1));
  return assemble(Format::coo, dense.shape(), elements_at(dense, places), std::move(rows), std::move(columns),
                  true);
}

}  // namespace

SparseArray::SparseArray(PatternHandle pattern, Array data)
    : pattern_(std::move(pattern)), data_(std::move(data)) {
  if (data_.shape() != pattern_->columns().shape()) {
    fail<ShapeError>("sparse: data has shape {}, but there are {} entries", to_string(data_.shape()),
                     pattern_->columns().size());
  }
  if (data_.dtype() == float16) throw ValueError("sparse: it does not support dtype float16; use float32");
  require_same_device(data_, pattern_->columns(), "sparse");
}

Format SparseArray::format() const { return pattern_->format(); }
const Shape& SparseArray::shape() const { return pattern_->shape(); }
Array SparseArray::row() const { return read_only(tocoo(*this).pattern_->rows()); }
Array SparseArray::col() const { return read_only(pattern_->columns()); }
bool SparseArray::has_canonical_format() const { return pattern_->is_canonical(); }

Array SparseArray::indptr() const {
  if (format() != Format::csr) throw TypeError("indptr: only the CSR format has one; use tocsr");
  return read_only(pattern_->rows());
}

SparseArray SparseArray::to_device(Device device) const {
  if (device == this->device()) return *this;
  return assemble(format(), shape(), data_.to_device(device), pattern_->rows().to_device(device),
                  pattern_->columns().to_device(device));
}

SparseArray csr_array(Array data, const Array& indices, const Array& indptr,
                      const std::optional<Shape>& shape) {
  constexpr const char* operation = "csr_array";
  if (shape) require_sparse_shape(*shape, operation);
  Part columns(indices, "indices", data, operation);
  columns.require_length_of(Part(data, "data", data, operation));
  const Part starts(indptr, "indptr", data, operation);
  if (shape && indptr.size() - 1 != (*shape)[0]) {
    fail<ShapeError>("{}: indptr has {} elements, but must have one more than the {} rows", operation,
                     indptr.size(), (*shape)[0]);
  }
  // As in SciPy, there may be spare room after the last row.
  const Slice used{0, starts.checked_end(data.size())};
  columns.values = indices[used];
  const Shape extents{indptr.size() - 1, columns.checked_extent(shape, 1)};
  const DType index = index_dtype(extents, columns.values.size());
  return assemble(Format::csr, extents, consume(data)[used], astype(indptr, index),
                  astype(columns.values, index));
}

SparseArray coo_array(Array data, const Array& row, const Array& col, const std::optional<Shape>& shape) {
  constexpr const char* operation = "coo_array";
  if (shape) require_sparse_shape(*shape, operation);
  const Part values(data, "data", data, operation);
  const Part rows(row, "row", data, operation);
  const Part columns(col, "col", data, operation);
  rows.require_length_of(values);
  columns.require_length_of(values);
  const Shape extents{rows.checked_extent(shape, 0), columns.checked_extent(shape, 1)};
  const DType index = index_dtype(extents, data.size());
  return assemble(Format::coo, extents, std::move(data), astype(row, index), astype(col, index));
}

SparseArray csr_array(const Array& dense) { return tocsr(from_dense(dense, "csr_array")); }
SparseArray coo_array(const Array& dense) { return from_dense(dense, "coo_array"); }

SparseArray tocsr(const SparseArray& a) {
  if (a.format() == Format::csr) return a;
  const SparseArray sorted = sum_duplicates(a);
  return {sorted.pattern()->converted(), sorted.data()};
}

SparseArray tocoo(const SparseArray& a) {
  return a.format() == Format::coo ? a : SparseArray(a.pattern()->converted(), a.data());
}

Array toarray(const SparseArray& a) {
  const SparseArray entries = sum_duplicates(tocoo(a));
  Array dense = zeros(a.shape(), a.dtype(), a.device());
  store_at(ravel(dense), astype(entries.row(), int64) * a.shape()[1] + entries.col(), entries.data());
  return dense;
}

SparseArray sum_duplicates(const SparseArray& a) {
  if (a.has_canonical_format()) return a;
  const SparseArray entries = tocoo(a);
  const auto& [order, duplicates, sorted] = entries.pattern()->sorting();
  Array data = elements_at(a.data(), order);
  return {a.format() == Format::csr ? sorted->converted() : sorted,
          duplicates ? duplicates->sums(data) : std::move(data)};
}

SparseArray eliminate_zeros(const SparseArray& a) {
  const auto count = count_nonzero(a.data()).item<int64_t>();
  if (count == a.nnz()) return a;
  const Pattern& pattern = *a.pattern();
  const Array kept = flatnonzero(a.data());
  Array rows =
      a.format() == Format::csr ? searchsorted(kept, pattern.rows()) : elements_at(pattern.rows(), kept);
  return assemble(a.format(), a.shape(), elements_at(a.data(), kept), std::move(rows),
                  elements_at(pattern.columns(), kept));
}

SparseArray transpose(const SparseArray& a) {
  const SparseArray swapped(tocoo(a).pattern()->transposed(), a.data());
  return a.format() == Format::csr ? tocsr(swapped) : swapped;
}

}  // namespace trine::sparse

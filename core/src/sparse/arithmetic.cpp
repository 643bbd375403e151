// Sums, products and scaling of sparse matrices.
#include <algorithm>
#include <tuple>
#include <utility>

#include <trine/elementwise.hpp>
#include <trine/reduction.hpp>

#include "base/fail.hpp"
#include "base/shapes.hpp"
#include "sparse/pattern.hpp"
#include "sparse/unchecked.hpp"

namespace trine::sparse {

using namespace detail;
using namespace detail::sparsity;

namespace {

using std::int64_t;
using Elementwise = Array (*)(Operand, Operand);

SparseArray canonical_csr(const SparseArray& a) { return sum_duplicates(tocsr(a)); }

/// Looks up some places in a canonical CSR matrix. For each it gives the number of entries before it, whether
/// it has an entry, and its value. A point bisects one row, so long rows cost little more than short ones.
std::array<Array, 3> look_up(const SparseArray& a, const Array& rows, const Array& columns) {
  static const auto& bisect = lasting_kernel(
      "sparse lookup", [](const Traced& point, const TracedArray& row, const TracedArray& column,
                          const TracedArray& starts, const TracedArray& indices, const TracedArray& data) {
        const Traced& wanted = column(point);
        const Traced end = starts(row(point) + 1);
        Traced low = var(starts(row(point)), starts.dtype());
        Traced high = var(end, starts.dtype());
        while_([&] { return low < high; },
               [&] {
                 const Traced middle = low + ((high - low) >> 1);
                 const Traced is_before = indices(middle) < wanted;
                 low = where(is_before, middle + 1, low);
                 high = where(is_before, high, middle);
               });
        Traced found = var(false, bool_);
        Traced value = var(astype(0, data.dtype()), data.dtype());
        if_(low < end, [&] {
          found = indices(low) == wanted;
          value = where(found, data(low), value);
        });
        return std::tuple(low, found, value);
      });
  return bisect(rows.size(), rows, columns, a.pattern()->rows(), a.pattern()->columns(), a.data());
}

/// Applies a function that gives zero for two zeros. Each entry finds its own place among those of both.
SparseArray merge(const SparseArray& first, const SparseArray& second, Elementwise function,
                  const char* operation) {
  require_same_device(first.data(), second.data(), operation);
  if (first.shape() != second.shape()) {
    fail<ShapeError>("{}: sparse arrays have the inconsistent shapes {} and {}", operation,
                     to_string(first.shape()), to_string(second.shape()));
  }
  const SparseArray a = canonical_csr(first);
  const SparseArray b = canonical_csr(second);
  if (a.pattern() == b.pattern()) return eliminate_zeros(a.with_data(function(a.data(), b.data())));

  const Device device = a.device();
  const int64_t count = a.nnz() + b.nnz();
  const DType index = index_dtype(a.shape(), count);
  const Array data = empty(count, result_type(a.dtype(), b.dtype()), device);
  const Array columns = empty(count, index, device);
  const auto place = [&](const SparseArray& source, const Array& others_before, Array values) {
    const Array places = arange(source.nnz(), int64, device) + others_before;
    store_at(data, places, std::move(values));
    store_at(columns, places, source.col());
  };
  {
    const auto [before, found, partners] = look_up(b, owners_of(a.indptr(), a.nnz()), a.col());
    place(a, before, function(a.data(), partners));
  }
  {
    // Where both have an entry, that of `b` comes second, and is left as a zero to be dropped.
    const auto [before, found, partners] = look_up(a, owners_of(b.indptr(), b.nnz()), b.col());
    place(b, before + found, where(found, zeros({}, data.dtype(), device), function(partners, b.data())));
  }
  return eliminate_zeros(
      assemble(Format::csr, a.shape(), data, astype(a.indptr(), index) + b.indptr(), columns));
}

/// The operand's value at each of the matrix's entries.
Operand at_entries(const SparseArray& a, Operand operand, const char* operation) {
  if (Access::scalar(operand)) return operand;
  const Array given = consume(Access::array(operand));
  require_same_device(a.data(), given, operation);
  broadcast_strides(given.shape(), given.strides(), a.shape(), operation);
  if (given.size() == 1) return reshape(given, {});
  const int64_t width = given.shape()[given.ndim() - 1];
  if (given.size() == width) return elements_at(given, a.col());
  return elements_at(given, width == 1 ? a.row() : astype(a.row(), int64) * width + a.col());
}

/// Entries in one place are added first, since a wider dtype or an infinite factor would tell the difference.
SparseArray scale(const SparseArray& a, Operand operand, Elementwise function, const char* operation) {
  const SparseArray entries = sum_duplicates(a);
  return entries.with_data(function(entries.data(), at_entries(entries, std::move(operand), operation)));
}

void require_aligned(const Shape& a, const Shape& b) {
  const auto is_matrix_or_vector = [](const Shape& shape) { return shape.size() == 1 || shape.size() == 2; };
  if (!is_matrix_or_vector(a) || !is_matrix_or_vector(b)) {
    fail<ShapeError>("matmul: a sparse array multiplies a 1-d or 2-d one, but the shapes are {} and {}",
                     to_string(a), to_string(b));
  }
  if (a[a.size() - 1] != b[0])
    fail<ShapeError>("matmul: shapes {} and {} have a dimension mismatch", to_string(a), to_string(b));
}

}  // namespace

SparseArray multiply(const SparseArray& a, Operand factors) {
  return scale(a, std::move(factors), trine::multiply, "multiply");
}

SparseArray divide(const SparseArray& a, Operand divisors) {
  return scale(a, std::move(divisors), trine::divide, "divide");
}

SparseArray operator-(const SparseArray& a) { return a.with_data(-a.data()); }

SparseArray add(const SparseArray& a, const SparseArray& b) { return merge(a, b, trine::add, "add"); }

SparseArray subtract(const SparseArray& a, const SparseArray& b) {
  return merge(a, b, trine::subtract, "subtract");
}

SparseArray multiply(const SparseArray& a, const SparseArray& b) {
  return merge(a, b, trine::multiply, "multiply");
}

Array matmul(const SparseArray& a, const Array& x) {
  require_aligned(a.shape(), x.shape());
  require_same_device(a.data(), x, "matmul");
  const SparseArray rows = tocsr(a);
  const auto times = [&](const Array& factor) {
    return rows.pattern()->segments().products(rows.data(), rows.pattern()->columns(), factor);
  };
  // One column has the quicker kernels of a vector.
  return x.ndim() == 2 && x.shape()[1] == 1 ? times(x[{Slice{}, 0}])[{Slice{}, newaxis}] : times(x);
}

Array matmul(const Array& x, const SparseArray& a) {
  require_aligned(x.shape(), a.shape());
  return transpose(matmul(transpose(a), transpose(x)));
}

// Each product of two entries becomes an entry, and a sort brings together those in one place.
SparseArray matmul(const SparseArray& a, const SparseArray& b) {
  require_aligned(a.shape(), b.shape());
  require_same_device(a.data(), b.data(), "matmul");
  const SparseArray right = tocsr(b);
  const Array starts = cumulative_sum(elements_at(diff(right.indptr()), a.col()), {.include_initial = true});
  const auto count = starts[-1].item<int64_t>();
  const Array left = owners_of(starts, count);
  const Array partner = elements_at(elements_at(right.indptr(), a.col()) - starts[Slice{0, -1}], left) +
                        arange(count, int64, a.device());
  return eliminate_zeros(tocsr(assemble(Format::coo, {a.shape()[0], b.shape()[1]},
                                        elements_at(a.data(), left) * elements_at(right.data(), partner),
                                        elements_at(a.row(), left), elements_at(right.col(), partner))));
}

Array diagonal(const SparseArray& a, int64_t offset) {
  const int64_t rows = a.shape()[0];
  const int64_t columns = a.shape()[1];
  if (offset <= -rows || offset >= columns) return empty(0, a.dtype(), a.device());
  const int64_t top = std::max<int64_t>(-offset, 0);
  const Array along =
      arange(top, top + std::min(rows - top, columns - top - offset), a.col().dtype(), a.device());
  return look_up(canonical_csr(a), along, along + offset)[2];
}

Array sum(const SparseArray& a, const Axes& axes, std::optional<DType> dtype) {
  const AxisSet summed = checked_axes(axes.list().value_or(Shape{0, 1}), 2, "sum");
  const DType total = dtype.value_or(total_of(a.dtype()));
  if (summed == 0) return astype(toarray(a), total);
  if (summed == 3) return trine::sum(sum_duplicates(a).data(), {}, {.dtype = total});
  const SparseArray rows = canonical_csr(summed == 1 ? transpose(a) : a);
  const Array terms = in_dtype(in_dtype(rows.data(), total), totalled_in(total));
  return in_dtype(rows.pattern()->segments().sums(terms), total);
}

}  // namespace trine::sparse

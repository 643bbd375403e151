#include "sparse/basis.hpp"

#include <cmath>
#include <utility>

#include "base/dtypes.hpp"
#include "sparse/unchecked.hpp"

namespace trine::detail::sparsity {

using std::int64_t;

Basis::Basis(int64_t count, int64_t length, DType dtype, Device device, LinearOperator::Product weigh)
    : vectors_(empty({count, length}, dtype, device)),
      table_(zeros({count, count}, widened(dtype), device)),
      weigh_(std::move(weigh)) {}

// Classical Gram-Schmidt takes all the earlier vectors in one product. Once would lose orthogonality, but
// twice is enough.
void Basis::set(int64_t place, Array vector) {
  static const auto& subtract_rows = lasting_kernel(
      "orthogonalise",
      [](const Traced& point, const TracedArray& x, const TracedArray& factors, const TracedArray& rows) {
        Traced rest = var(x(point), x.dtype());
        for_(rows.shape(0), [&](const Traced& row) { rest = rest - factors(row) * rows(row, point); });
        return rest;
      });
  const auto weighed = [&] { return weigh_ ? weigh_(vector) : vector; };
  const Array earlier = vectors_[Slice{0, place}];
  const auto project = [&] {
    Array coefficients = conjugated(vecdot(weighed(), earlier));
    vector = subtract_rows(vector.size(), vector, coefficients, earlier);
    return coefficients;
  };
  if (place > 0) {
    const Array first = project();
    table_[{place, Slice{0, place}}] = first + project();
  }
  // The elements' squares may be out of range, since the operator has any scale.
  Array norm = trine::linalg::vector_norm(vector);
  if (weigh_) norm = sqrt(norm) * sqrt(abs(inner_product(normalised(vector, norm), weigh_(vector))));
  table_[{place, place}] = norm;
  vectors_[place] = normalised(vector, norm);
}

std::vector<Expansion> Basis::expansions(int64_t first, int64_t end) const {
  const auto rows = table_[{Slice{first, end}, Slice{0, end}}].to_vector<std::complex<double>>();
  const double noise = 4 * epsilon_of(component_of(vectors_.dtype()));
  std::vector<Expansion> all;
  for (int64_t place = first; place < end; ++place) {
    const auto row = rows.begin() + (place - first) * end;
    double size = 0;
    for (int64_t column = 0; column < place; ++column) size = std::hypot(size, std::abs(row[column]));
    const double rest = row[place].real();
    all.push_back({{row, row + place}, rest <= noise * size && std::isfinite(size) ? 0 : rest});
  }
  return all;
}

Array Basis::combined(const Array& weights) const {
  const Array given = is_complex(vectors_.dtype()) ? weights : real(weights);
  return matmul(in_dtype(given, vectors_.dtype()).to_device(vectors_.device()),
                vectors_[Slice{0, weights.shape()[weights.ndim() - 1]}]);
}

void Basis::rotate(const Array& weights) { vectors_[Slice{0, weights.shape()[0]}] = combined(weights); }

}  // namespace trine::detail::sparsity

// Linear algebra, Fourier transforms and random numbers.
#include "python/src/calls.hpp"

namespace trine::python {

template <>
std::vector<std::string_view> words_for<linalg::QrMode>() {
  return {"reduced", "complete"};
}
template <>
std::vector<std::string_view> words_for<fft::Norm>() {
  return {"backward", "ortho", "forward"};
}

namespace {

using random::Generator;
using std::int64_t, std::optional;
using Arrays = std::vector<Array>;

Arrays members(const linalg::WithStatus& result) { return {result.result, result.succeeded}; }
Arrays members(const linalg::Slogdet& result) { return {result.sign, result.logabsdet}; }
Arrays members(const linalg::Qr& result) { return {result.q, result.r}; }
Arrays members(const linalg::Eigenpairs& result) { return {result.eigenvalues, result.eigenvectors}; }
Arrays members(const linalg::Svd& result) { return {result.u, result.s, result.vh}; }
Arrays members(const linalg::LeastSquares& result) {
  return {result.solution, result.residuals, result.rank, result.singular_values};
}

template <auto function, class... Parameters>
Arrays as_tuple(Parameters... arguments) {
  return members(function(std::move(arguments)...));
}

template <Array (*function)(Array, const linalg::NormOptions&)>
Array norm_of(Array x, linalg::NormOrder order, Axes axes, bool keepdims) {
  return function(std::move(x), {.axis = std::move(axes), .keepdims = keepdims, .ord = std::move(order)});
}

template <Array (*function)(Array, fft::Options)>
Array along_one_axis(Array x, optional<int64_t> n, int64_t axis, optional<fft::Norm> norm) {
  return function(std::move(x), {.n = n, .axis = axis, .norm = norm.value_or(fft::Norm::backward)});
}

template <Array (*function)(Array, const fft::OptionsN&)>
Array along_axes(Array x, OptionalShape lengths, Axes axes, optional<fft::Norm> norm) {
  return function(
      std::move(x),
      {.s = std::move(lengths), .axes = std::move(axes), .norm = norm.value_or(fft::Norm::backward)});
}

template <auto method, class... Parameters>
// NOLINTNEXTLINE(performance-unnecessary-value-param): most methods take them by value
Array draw(Generator* generator, Parameters... parameters, DType dtype, Device device) {
  return (generator->*method)(std::move(parameters)..., {.dtype = dtype, .device = device});
}

template <auto method, class... Parameters>
void define_draw(nb::module_& module, const char* name) {
  define<Array, Generator*, Parameters..., DType, Device>(module, name, draw<method, Parameters...>);
}

void define_linalg(nb::module_& module) {
  using namespace linalg;
  define_operation(module, "matmul", matmul);
  define_operation<Array, Array, Array>(module, "dot", dot);
  define_operation(module, "subset_dot", subset_dot);
  define_operation(module, "vecdot", vecdot);
  define_operation(module, "outer", outer);
  define_operation<Array, Array, Array, int64_t>(module, "cross", cross);
  define_operation(module, "diagonal", diagonal);
  define_operation(module, "trace", trace);
  define_operation(module, "matrix_power", matrix_power);
  define_operation(module, "solve", solve);
  define_operation(module, "inv", inv);
  define_operation(module, "cholesky", cholesky);
  define_operation(module, "det", det);
  define_operation(module, "eigvalsh", eigvalsh);
  define_operation(module, "eigvals", eigvals);
  define_operation(module, "svdvals", svdvals);
  define_operation(
      module, "from_lower_triangle", +[](const Array& x) {
        if (x.ndim() < 2 || x.shape()[x.ndim() - 1] != x.shape()[x.ndim() - 2])
          throw LinAlgError("hermitian: shape " + to_string(x.shape()) + " is not that of square matrices");
        const Array below = tril(x, -1);
        return below + conj(matrix_transpose(below)) + real(tril(triu(x)));
      });
  define_operation(module, "pinv", pinv);
  define_operation(module, "matrix_rank", matrix_rank);
  define_operation<Array, Array, Array, int64_t>(module, "tensordot", tensordot);
  define_operation<Array, Array, Array, const Shape&, const Shape&>(module, "tensordot_over", tensordot);
  define_operation(module, "solve_with_status", as_tuple<solve_with_status, Array, Array>);
  define_operation(module, "cholesky_with_status", as_tuple<cholesky_with_status, Array, bool>);
  define_operation(module, "slogdet", as_tuple<slogdet, Array>);
  define_operation(module, "qr", as_tuple<qr, Array, QrMode>);
  define_operation(module, "eigh", as_tuple<eigh, Array, bool>);
  define_operation(module, "eig", as_tuple<eig, Array>);
  define_operation(module, "svd", as_tuple<svd, Array, bool>);
  define_operation(module, "lstsq", as_tuple<lstsq, Array, Array, optional<double>>);
  define_operation(module, "vector_norm", norm_of<vector_norm>);
  define_operation(module, "matrix_norm", norm_of<matrix_norm>);
  define_operation(module, "norm", norm_of<linalg::norm>);
}

void define_fft(nb::module_& module) {
  define_operation(module, "fft", along_one_axis<fft::fft>);
  define_operation(module, "ifft", along_one_axis<fft::ifft>);
  define_operation(module, "rfft", along_one_axis<fft::rfft>);
  define_operation(module, "irfft", along_one_axis<fft::irfft>);
  define_operation(module, "hfft", along_one_axis<fft::hfft>);
  define_operation(module, "ihfft", along_one_axis<fft::ihfft>);
  define_operation(module, "fftn", along_axes<fft::fftn>);
  define_operation(module, "ifftn", along_axes<fft::ifftn>);
  define_operation(module, "rfftn", along_axes<fft::rfftn>);
  define_operation(module, "irfftn", along_axes<fft::irfftn>);
  define_operation(module, "fftfreq", fft::fftfreq);
  define_operation(module, "rfftfreq", fft::rfftfreq);
  define_operation(module, "fftshift", fft::fftshift);
  define_operation(module, "ifftshift", fft::ifftshift);
}

void define_random(nb::module_& module) {
  nb::class_<Generator>(module, "RandomStream")
      .def(nb::init<std::uint64_t, std::uint64_t>())
      .def_prop_ro("seed", &Generator::seed)
      .def_prop_ro("counter", &Generator::counter);
  define_draw<&Generator::random, Shape>(module, "random");
  define_draw<&Generator::standard_normal, Shape>(module, "standard_normal");
  define_draw<&Generator::uniform, Operand, Operand, OptionalShape>(module, "uniform");
  define_draw<&Generator::normal, Operand, Operand, OptionalShape>(module, "normal");
  define_draw<&Generator::exponential, Operand, OptionalShape>(module, "exponential");
  define(
      module, "integers",
      +[](Generator* generator, Scalar low, Scalar high, const Shape& shape, bool endpoint, DType dtype,
          Device device) {
        return generator->integers(low, high, shape, {.dtype = dtype, .device = device}, endpoint);
      });
  define(
      module, "permutation", +[](Generator* generator, Array x, int64_t axis) {
        return generator->permutation(std::move(x), axis);
      });
  define(
      module, "choice",
      +[](Generator* generator, Array x, const Shape& shape, bool replace, optional<Array> p, int64_t axis) {
        return generator->choice(std::move(x), shape, {.replace = replace, .p = std::move(p), .axis = axis});
      });
}

}  // namespace

void define_numerical(nb::module_& module) {
  define_linalg(module);
  define_fft(module);
  define_random(module);
  define_distributions(module);
}

}  // namespace trine::python

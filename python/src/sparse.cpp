#include "python/src/sparse.hpp"

#include <tuple>

#include <trine/sparse_linalg.hpp>

#include "core/src/sparse/pattern.hpp"
#include "python/src/calls.hpp"

namespace trine::python {

template <>
std::vector<std::string_view> words_for<sparse::linalg::Which>() {
  return {"LM", "SM", "LA", "SA", "BE"};
}
template <>
std::vector<std::string_view> words_for<sparse::linalg::ShiftMode>() {
  return {"normal", "buckling", "cayley"};
}
template <>
std::vector<std::string_view> words_for<detail::sparsity::Walk>() {
  return {"automatic", "by_segment", "by_group"};
}

namespace {

using namespace sparse;
using namespace sparse::linalg;
using detail::sparsity::Pattern, detail::sparsity::Walk;
using std::int64_t, std::optional;

/// Converts the arguments of one call, of which some may be sparse matrices and operators.
class Converter {
 public:
  explicit Converter(const char* operation) : arguments_(operation, {}) {}

  template <class T>
  T as(nb::handle object) {
    if constexpr (std::same_as<T, SparseArray>) {
      return nb::cast<SparseArray>(object);
    } else if constexpr (std::same_as<T, LinearOperator>) {
      // The tuple of the shape, the two products, the dtype and the device keeps its callables alive.
      return {as<Shape>(object[0]), product_of(object[1]), product_of(object[2]), as<DType>(object[3]),
              as<Device>(object[4])};
    } else if constexpr (std::same_as<T, optional<LinearOperator>>) {
      return object.is_none() ? T() : T(as<LinearOperator>(object));
    } else {
      return arguments_.as<T>(object);
    }
  }

  template <class... T, std::size_t... place>
  std::tuple<T...> all(const nb::args& objects, std::index_sequence<place...> /*places*/) {
    return {as<T>(objects[place])...};
  }

 private:
  static LinearOperator::Product product_of(nb::handle function) {
    return [function](const Array& x) {
      return with_gil([&] { return Arguments("matvec", {}).array(function(x)); });
    };
  }

  Arguments arguments_;
};

/// Defines a function that takes its arguments by position, and runs without the GIL.
template <class Result, class... Parameters>
void expose(nb::module_& module, const char* name, Result (*function)(Parameters...)) {
  module.def(name, [name, function](const nb::args& given) -> nb::object {
    if (given.size() != sizeof...(Parameters))
      throw TypeError(std::string(name) + ": wrong number of arguments");
    Converter converter(name);
    auto values =
        converter.all<std::remove_cvref_t<Parameters>...>(given, std::index_sequence_for<Parameters...>{});
    Result result = without_gil([&] { return std::apply(function, std::move(values)); });
    if constexpr (std::same_as<Result, Array>) {
      return finished(std::move(result));
    } else {
      return nb::cast(std::move(result));
    }
  });
}

template <class Value>
std::function<void(Value)> callback_of(nb::handle function) {
  if (function.is_none()) return nullptr;
  return [function](Value value) { with_gil([&] { function(value); }); };
}

/// The options of a solver, which come by name.
class Options {
 public:
  Options(const char* operation, nb::dict given) : converter_(operation), given_(std::move(given)) {}

  nb::handle operator[](const char* name) const { return given_[name]; }
  template <class T>
  T as(nb::handle object) {
    return converter_.as<T>(object);
  }
  template <class T>
  void read(const char* name, T& option) {
    option = converter_.as<T>(given_[name]);
  }

 private:
  Converter converter_;
  nb::dict given_;
};

SolveOptions solve_options(Options& given) {
  SolveOptions options{.callback = callback_of<const Array&>(given["callback"])};
  given.read("x0", options.x0);
  given.read("rtol", options.rtol);
  given.read("atol", options.atol);
  given.read("maxiter", options.maxiter);
  given.read("M", options.M);
  given.read("check_every", options.check_every);
  return options;
}

template <class Solver>
nb::tuple solve(Options& given, nb::handle a, const Array& b, const Solver& solver) {
  const auto matrix = given.as<LinearOperator>(a);
  const SolveOptions options = solve_options(given);
  const Solution solution = without_gil([&] { return solver(matrix, b, options); });
  return nb::make_tuple(solution.x, solution.info);
}

void define_solvers(nb::module_& module) {
  for (const auto& [name, solver] : {std::pair("cg", &cg), std::pair("bicgstab", &bicgstab)}) {
    module.def(name, [name = name, solver = solver](nb::handle a, const Array& b, const nb::kwargs& named) {
      Options given(name, named);
      return solve(given, a, b, solver);
    });
  }
  module.def("gmres", [](nb::handle a, const Array& b, const nb::kwargs& named) {
    Options given("gmres", named);
    RestartOptions restarts{.step_callback = callback_of<double>(given["step_callback"])};
    given.read("restart", restarts.restart);
    given.read("counts_steps", restarts.counts_steps);
    return solve(given, a, b, [&](const auto&... first) { return gmres(first..., restarts); });
  });
  module.def("lsqr", [](nb::handle a, const Array& b, const nb::kwargs& named) {
    Options given("lsqr", named);
    LsqrOptions options;
    given.read("damp", options.damp);
    given.read("atol", options.atol);
    given.read("btol", options.btol);
    given.read("conlim", options.conlim);
    given.read("iter_lim", options.iter_lim);
    given.read("calc_var", options.calc_var);
    given.read("x0", options.x0);
    given.read("check_every", options.check_every);
    const auto matrix = given.as<LinearOperator>(a);
    const LsqrSolution all = without_gil([&] { return lsqr(matrix, b, options); });
    return nb::make_tuple(all.x, all.istop, all.itn, all.r1norm, all.r2norm, all.anorm, all.acond, all.arnorm,
                          all.xnorm, all.var);
  });
  // Gives the values, the vectors, and the complaint if they are too few.
  module.def("eigsh", [](nb::handle a, nb::handle k, const nb::kwargs& named) {
    Options given("eigsh", named);
    EigshOptions options{.seed = nb::cast<std::uint64_t>(given["seed"])};
    given.read("M", options.M);
    given.read("sigma", options.sigma);
    given.read("which", options.which);
    given.read("v0", options.v0);
    given.read("ncv", options.ncv);
    given.read("maxiter", options.maxiter);
    given.read("tol", options.tol);
    given.read("return_eigenvectors", options.return_eigenvectors);
    given.read("Minv", options.Minv);
    given.read("OPinv", options.OPinv);
    given.read("mode", options.mode);
    const auto matrix = given.as<LinearOperator>(a);
    const auto count = given.as<int64_t>(k);
    try {
      const auto [values, vectors] = without_gil([&] { return eigsh(matrix, count, options); });
      return nb::make_tuple(values, vectors, "");
    } catch (const NoConvergence& error) {
      return nb::make_tuple(error.found.eigenvalues, error.found.eigenvectors, error.what());
    }
  });
}

/// All that a compiled function's work on the matrix depends on. It stays the same object until the pattern
/// has kept more, since a recording would take a new one for a change.
nb::object parts_of(nb::handle self) {
  const auto& a = nb::cast<const SparseArray&>(self);
  std::vector<Array> arrays = without_gil<WithoutGilIfWorking>([&] { return a.pattern()->arrays(); });
  arrays.push_back(a.data());
  nb::object parts = nb::getattr(self, "_parts", nb::none());
  if (!parts.is_none() && nb::len(nb::handle(parts[1])) == arrays.size()) return parts;
  parts = nb::make_tuple(a.pattern()->number(), to_python(std::move(arrays)));
  self.attr("_parts") = parts;
  return parts;
}

/// For tests and timings: the matrix, with a product that goes this way on any device.
SparseArray with_walk(const SparseArray& a, Walk walk) {
  const Pattern& old = *a.pattern();
  return {std::make_shared<const Pattern>(old.format(), old.shape(), old.rows(), old.columns(), std::nullopt,
                                          walk),
          a.data()};
}

}  // namespace

void define_sparse(nb::module_& module) {
  using Sparse = const SparseArray&;
  using Released = nb::call_guard<WithoutGil>;
  nb::module_ inner = module.def_submodule("sparse");
  nb::class_<SparseArray>(inner, "Matrix", nb::dynamic_attr())
      .def_prop_ro("format", [](Sparse a) { return a.format() == Format::csr ? "csr" : "coo"; })
      .def_prop_ro("shape", [](Sparse a) { return to_python(a.shape()); })
      .def_prop_ro("parts", parts_of)
      .def("data", &SparseArray::data)
      .def("row", &SparseArray::row, Released())
      .def("col", &SparseArray::col, Released())
      .def("indptr", &SparseArray::indptr, Released())
      .def("has_canonical_format", &SparseArray::has_canonical_format, Released())
      .def("with_data", &SparseArray::with_data, Released());
  using Parts = SparseArray (*)(Array, const Array&, const Array&, const optional<Shape>&);
  expose(inner, "csr_array", static_cast<Parts>(csr_array));
  expose(inner, "coo_array", static_cast<Parts>(coo_array));
  expose(
      inner, "from_dense", +[](const Array& dense) { return coo_array(dense); });
  expose(
      inner, "diags_array",
      +[](const std::vector<Array>& diagonals, const Shape& offsets, const optional<Shape>& shape,
          optional<DType> dtype) {
        return diags_array(diagonals, offsets, {.shape = shape, .dtype = dtype});
      });
  expose(inner, "eye_array", eye_array);
  expose(inner, "kron", sparse::kron);
  expose(
      inner, "to_device", +[](Sparse a, Device device) { return a.to_device(device); });
  expose(inner, "with_walk", with_walk);
  expose(inner, "tocsr", tocsr);
  expose(inner, "tocoo", tocoo);
  expose(inner, "toarray", toarray);
  expose(inner, "sum_duplicates", sum_duplicates);
  expose(inner, "eliminate_zeros", eliminate_zeros);
  expose(inner, "transpose", sparse::transpose);
  expose(inner, "diagonal", sparse::diagonal);
  expose(inner, "sum", sparse::sum);
  expose(inner, "add", sparse::add);
  expose(inner, "subtract", sparse::subtract);
  expose(inner, "divide", sparse::divide);
  expose(
      inner, "scale", +[](Sparse a, Operand factors) { return multiply(a, std::move(factors)); });
  expose(
      inner, "multiply", +[](Sparse a, Sparse b) { return multiply(a, b); });
  expose(
      inner, "matmul", +[](Sparse a, Sparse b) { return matmul(a, b); });
  expose(
      inner, "times_dense", +[](Sparse a, const Array& x) { return matmul(a, x); });
  expose(
      inner, "dense_times", +[](const Array& x, Sparse a) { return matmul(x, a); });
  define_solvers(inner);
}

}  // namespace trine::python

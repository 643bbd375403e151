// The elementwise functions. Each takes its operands and then `out`, so that a result can be fused into its
// destination. The dict `plain` has the shortcut of each, which takes only plain operands.
#include <trine/elementwise.hpp>
#include <trine/special.hpp>

#include "core/src/ops/in_place.hpp"
#include "python/src/calls.hpp"
#include "python/src/operands.hpp"
#include "python/src/subscripts.hpp"

namespace trine::python {

template <>
std::vector<std::string_view> words_for<ufunc::Function>() {
#define TRINE_WORD(name) #name,
  return {TRINE_BINARY_FUNCTIONS(TRINE_WORD) TRINE_UNARY_FUNCTIONS(TRINE_WORD)};
#undef TRINE_WORD
}

namespace {

template <Array (*function)(Array)>
Array unary(Array x, std::optional<Array> out) {
  if (!out) return function(std::move(x));
  copyto(*out, function(std::move(x)));
  return *std::move(out);
}

template <Array (*function)(Operand, Operand)>
Array binary(Operand a, Operand b, std::optional<Array> out) {
  if (!out) return function(std::move(a), std::move(b));
  detail::store_result(*out, function, std::move(a), std::move(b));
  return *std::move(out);
}

template <Array (*function)(Operand, Operand, Operand)>
Array ternary(Operand a, Operand b, Operand c, std::optional<Array> out) {
  if (!out) return function(std::move(a), std::move(b), std::move(c));
  copyto(*out, function(std::move(a), std::move(b), std::move(c)));
  return *std::move(out);
}

std::vector<Array> both(std::pair<Array, Array> results) {
  return {std::move(results.first), std::move(results.second)};
}

template <auto function>
PyObject* plain(PyObject* /*self*/, PyObject* const* objects, Py_ssize_t count) {
  return guarded([&] {
    nb::object result;
    if constexpr (std::is_same_v<decltype(function), Unary>) {
      if (count == 1) result = apply_plain(function, rule_of<function>, objects[0]);
    } else if (count == 2) {
      result = apply_plain(function, rule_of<function>, objects[0], objects[1]);
    }
    return result.is_valid() ? result : nb::borrow(Py_NotImplemented);
  });
}

/// The shortcut of `__array_ufunc__`, through which an operator goes if its left operand is a NumPy scalar.
/// `self` has the shortcuts by NumPy's ufuncs.
PyObject* plain_ufunc(PyObject* self, PyObject* const* objects, Py_ssize_t count) {
  constexpr Py_ssize_t first_input = 3;
  const bool is_call = count > first_input && PyUnicode_CheckExact(objects[2]) &&
                       PyUnicode_CompareWithASCIIString(objects[2], "__call__") == 0;
  PyObject* const shortcut = is_call ? PyDict_GetItemWithError(self, objects[1]) : nullptr;
  if (shortcut == nullptr) return PyErr_Occurred() != nullptr ? nullptr : Py_NewRef(Py_NotImplemented);
  return call_fast(shortcut, objects + first_input, count - first_input);
}

void define_methods(nb::module_& module) {
  define_operation(
      module, "reduce",
      +[](ufunc::Function function, Array x, const Axes& axes, bool keepdims, std::optional<DType> dtype,
          std::optional<Operand> initial, std::optional<Array> mask) {
        return ufunc::reduce(
            function, std::move(x), axes,
            {.keepdims = keepdims, .dtype = dtype, .initial = std::move(initial), .where = std::move(mask)});
      });
  define_operation(module, "accumulate", ufunc::accumulate);
  define_operation(module, "reduceat", ufunc::reduceat);
  const auto named = [](nb::handle name) { return Arguments("ufunc", {}).as<ufunc::Function>(name); };
  module.def("identity_of", [=](nb::handle name) {
    const std::optional<Scalar> identity = ufunc::identity(named(name));
    return identity ? number_from(*identity) : nb::none();
  });
  module.def("at",
             [=](const nb::args& given) { update_items(named(given[0]), given[1], given[2], given[3]); });
}

}  // namespace

void define_elementwise(nb::module_& module) {
  const nb::dict by_name;
  const nb::dict by_ufunc;
  const nb::module_ numpy = nb::module_::import_("numpy");
  const auto add_shortcut = [&](const char* name, FastFunction function) {
    const nb::object shortcut = fast_function(name, function);
    by_name[name] = shortcut;
    if (nb::hasattr(numpy, name)) by_ufunc[nb::getattr(numpy, name)] = shortcut;
  };
  module.attr("plain") = by_name;
  module.attr("plain_ufunc") = fast_function("plain_ufunc", plain_ufunc, by_ufunc);
#define TRINE_DEFINE(word, function, wrapper, Type)  \
  define_operation(module, word, wrapper<function>); \
  add_shortcut(word, plain<static_cast<Type>(function)>);
#define TRINE_UNARY(name) TRINE_DEFINE(#name, trine::name, unary, Unary)
#define TRINE_BINARY(name) TRINE_DEFINE(#name, trine::name, binary, Binary)
#define TRINE_SPECIAL_1(name) TRINE_DEFINE("special_" #name, special::name, unary, Unary)
#define TRINE_SPECIAL_2(name) TRINE_DEFINE("special_" #name, special::name, binary, Binary)
#define TRINE_SPECIAL_3(name) define_operation(module, "special_" #name, ternary<special::name>);
  TRINE_UNARY_FUNCTIONS(TRINE_UNARY)
  TRINE_BINARY_FUNCTIONS(TRINE_BINARY)
  TRINE_UNARY_SPECIAL_FUNCTIONS(TRINE_SPECIAL_1)
  TRINE_BINARY_SPECIAL_FUNCTIONS(TRINE_SPECIAL_2)
  TRINE_TERNARY_SPECIAL_FUNCTIONS(TRINE_SPECIAL_3)
#undef TRINE_DEFINE
#undef TRINE_UNARY
#undef TRINE_BINARY
#undef TRINE_SPECIAL_1
#undef TRINE_SPECIAL_2
#undef TRINE_SPECIAL_3
  define_operation(
      module, "round", +[](Array x, std::int64_t decimals) { return round(std::move(x), decimals); });
  define_operation(
      module, "divmod", +[](Operand a, Operand b) { return both(divmod(std::move(a), std::move(b))); });
  define_operation(
      module, "modf", +[](Array x) { return both(modf(std::move(x))); });
  define_operation(
      module, "frexp", +[](Array x) { return both(frexp(std::move(x))); });
  define_operation(
      module, "angle_in", +[](Array x, bool deg) { return angle(std::move(x), deg); });
  define_operation(module, "where", static_cast<Array (*)(Array, Operand, Operand)>(where));
  define_operation(module, "clip",
                   static_cast<Array (*)(Array, std::optional<Operand>, std::optional<Operand>)>(clip));
  define_operation(module, "nan_to_num", nan_to_num);
  define_operation(
      module, "isclose", +[](Operand a, Operand b, double rtol, double atol, bool equal_nan) {
        return isclose(std::move(a), std::move(b), {.rtol = rtol, .atol = atol, .equal_nan = equal_nan});
      });
  define_operation(
      module, "allclose", +[](Operand a, Operand b, double rtol, double atol, bool equal_nan) {
        return allclose(std::move(a), std::move(b), {.rtol = rtol, .atol = atol, .equal_nan = equal_nan});
      });
  define_operation(module, "array_equal", array_equal);
  define_operation<void, Array, Array>(module, "copyto", copyto);
  define_operation<void, Array, Array, Array>(module, "copyto_where", copyto);
  define_methods(module);
}

}  // namespace trine::python

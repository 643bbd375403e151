// The Array class. Its operators are type slots, which are the quickest way in; the package adds its methods.
#include <array>
#include <complex>

#include "python/src/buffers.hpp"
#include "python/src/scalars.hpp"
#include "python/src/subscripts.hpp"

namespace trine::python {
namespace {

using Binary = Array (*)(Operand, Operand);

template <class Action>
PyObject* slot(const Action& action) noexcept {
  try {
    return action().release().ptr();
  } catch (...) {
    raise_in_python();
    return nullptr;
  }
}

/// `which` is the operator's type slot.
template <class First, class Second, class Action>
PyObject* with_operands(int which, PyObject* a, PyObject* b, const Action& action) {
  return slot([&]() -> nb::object {
    if (!is_array_like(a) || !is_array_like(b) || has_own_rule(a, which) || has_own_rule(b, which))
      return nb::borrow(Py_NotImplemented);
    Arguments arguments("operator", std::array{a, b});
    auto first = arguments.as<First>(a);
    return action(std::move(first), arguments.as<Second>(b));
  });
}

template <Array (*function)(Array)>
PyObject* unary(PyObject* x) {
  return slot([&] {
    Array operand = Arguments("operator", {}).array(x);
    return to_python(
        without_gil<WithoutGilIfWorking>([&] { return finished(function(std::move(operand))); }));
  });
}

PyObject* elementwise(int which, Binary function, PyObject* a, PyObject* b) {
  const auto call = [&](Operand&& first, Operand&& second) {
    return to_python(without_gil<WithoutGilIfWorking>(
        [&] { return finished(function(std::move(first), std::move(second))); }));
  };
  std::optional<Operand> first = plain_operand(a);
  std::optional<Operand> second = plain_operand(b);
  if (first && second) return slot([&] { return call(*std::move(first), *std::move(second)); });
  return with_operands<Operand, Operand>(which, a, b, call);
}

template <int which, Binary function>
PyObject* binary(PyObject* a, PyObject* b) {
  return elementwise(which, function, a, b);
}

PyObject* product(PyObject* a, PyObject* b) {
  // A sequence is left to repeat itself, as it is beside NumPy's scalars.
  const auto repeats = [](PyObject* sequence, PyObject* count) {
    return (PyList_Check(sequence) || PyTuple_Check(sequence)) && is_scalar(count);
  };
  if (repeats(a, b)) Py_RETURN_NOTIMPLEMENTED;
  if (repeats(b, a)) return PyNumber_Multiply(b, a);
  return elementwise(Py_nb_multiply, multiply, a, b);
}

PyObject* matrix_product(PyObject* a, PyObject* b) {
  return with_operands<Array, Array>(Py_nb_matrix_multiply, a, b, [](Array first, Array second) {
    return to_python(without_gil([&] { return finished(matmul(std::move(first), std::move(second))); }));
  });
}

template <int which, class Taken, Array (*function)(Taken, Taken)>
PyObject* in_place(PyObject* a, PyObject* b) {
  // A scalar cannot change, so Python binds the name to a new one.
  if (is_scalar(a)) Py_RETURN_NOTIMPLEMENTED;
  PyObject* const result = with_operands<Array, Taken>(which, a, b, [&](const Array& target, Taken other) {
    without_gil([&] { copyto(target, function(target, std::move(other))); });
    return nb::borrow(a);
  });
  if (result != Py_NotImplemented) return result;
  // Left to the other operand, the statement would rebind the name, and write nothing.
  Py_DECREF(result);
  return PyErr_Format(PyExc_TypeError,
                      "an array cannot be updated in place by a %s; pass trine.asarray of it",
                      Py_TYPE(b)->tp_name);
}

template <PyObject* (*function)(PyObject*, PyObject*)>
PyObject* without_modulus(PyObject* a, PyObject* b, PyObject* modulus) {
  if (modulus != Py_None) Py_RETURN_NOTIMPLEMENTED;
  return function(a, b);
}

/// A product of the wrong shape must not be broadcast into place.
Array matmul_of_same_shape(Array a, Array b) {
  const Shape shape = a.shape();
  Array product = matmul(std::move(a), std::move(b));
  if (product.shape() != shape)
    throw ShapeError("@=: the product's shape " + to_string(product.shape()) + " is not " + to_string(shape));
  return product;
}

PyObject* compare(PyObject* a, PyObject* b, int comparison) {
  static_assert(Py_LT == 0 && Py_LE == 1 && Py_EQ == 2 && Py_NE == 3 && Py_GT == 4 && Py_GE == 5);
  constexpr std::array<Binary, 6> functions{less, less_equal, equal, not_equal, greater, greater_equal};
  return elementwise(Py_tp_richcompare, functions[comparison], a, b);
}

PyObject* subscript(PyObject* x, PyObject* key) {
  return slot([&] { return to_python(get_item(x, key)); });
}

int assign_subscript(PyObject* x, PyObject* key, PyObject* values) {
  const nb::object done = nb::steal(slot([&] {
    if (values == nullptr) throw ValueError("an array's elements cannot be deleted");
    set_item(x, key, values);
    return nb::none();
  }));
  return done.is_valid() ? 0 : -1;
}

template <class T>
T read(const Array& x) {
  return without_gil([&] { return x.item<T>(); });
}

nb::object item(const Array& x) {
  if (x.dtype() == bool_) return nb::bool_(read<bool>(x));
  if (x.dtype() == uint64) return nb::int_(read<std::uint64_t>(x));
  if (x.dtype() < float16) return nb::int_(read<std::int64_t>(x));
  if (x.dtype() < complex64) return nb::float_(read<double>(x));
  const auto value = read<std::complex<double>>(x);
  return nb::steal(PyComplex_FromDoubles(value.real(), value.imag()));
}

void set_shape(nb::handle self, nb::handle shape) {
  if (is_scalar(self)) throw nb::attribute_error("a scalar's shape cannot be set");
  Arguments arguments("shape", {});
  const Array x = arguments.array(self);
  const auto extents = arguments.as<Shape>(shape);
  Array reshaped = without_gil([&] { return reshape(x, extents, false); });
  *nb::inst_ptr<Array>(self) = std::move(reshaped);
}

void construct(Array* self, const nb::object& shape, const nb::object& dtype, const nb::object& order) {
  const nb::object made = nb::module_::import_("trine").attr("empty")(shape, dtype, nb::arg("order") = order);
  new (self) Array(*array_in(made));
}

template <class Function>
PyType_Slot fill(int number, Function* function) {
  return {number, reinterpret_cast<void*>(function)};
}

}  // namespace

void define_array(nb::module_& module) {
  static const std::array slots{
      fill(Py_nb_negative, &unary<negative>),
      fill(Py_nb_positive, &unary<positive>),
      fill(Py_nb_absolute, &unary<abs>),
      fill(Py_nb_invert, &unary<bitwise_invert>),
#define TRINE_SLOTS(name, function)                    \
  fill(Py_nb_##name, &binary<Py_nb_##name, function>), \
      fill(Py_nb_inplace_##name, &in_place<Py_nb_##name, Operand, function>)
      TRINE_SLOTS(add, add),
      TRINE_SLOTS(subtract, subtract),
      TRINE_SLOTS(true_divide, divide),
      TRINE_SLOTS(floor_divide, floor_divide),
      TRINE_SLOTS(remainder, remainder),
      TRINE_SLOTS(and, bitwise_and),
      TRINE_SLOTS(or, bitwise_or),
      TRINE_SLOTS(xor, bitwise_xor),
      TRINE_SLOTS(lshift, bitwise_left_shift),
      TRINE_SLOTS(rshift, bitwise_right_shift),
#undef TRINE_SLOTS
      fill(Py_nb_multiply, &product),
      fill(Py_nb_inplace_multiply, &in_place<Py_nb_multiply, Operand, multiply>),
      fill(Py_nb_power, &without_modulus<binary<Py_nb_power, pow>>),
      fill(Py_nb_inplace_power, &without_modulus<in_place<Py_nb_power, Operand, pow>>),
      fill(Py_nb_matrix_multiply, &matrix_product),
      fill(Py_nb_inplace_matrix_multiply, &in_place<Py_nb_matrix_multiply, Array, matmul_of_same_shape>),
      fill(Py_tp_richcompare, &compare),
      fill(Py_mp_subscript, &subscript),
      fill(Py_mp_ass_subscript, &assign_subscript),
      fill(Py_bf_getbuffer, &get_buffer),
      fill(Py_bf_releasebuffer, &release_buffer),
      PyType_Slot{0, nullptr}};

  nb::class_<Array>(module, "Array", nb::type_slots(slots.data()), nb::is_weak_referenceable(),
                    nb::is_final(),
                    "An N-dimensional array on a device. Make one with `asarray`, `zeros` and the like.")
      .def("__init__", construct, nb::arg("shape"), nb::arg("dtype") = nb::none(), nb::kw_only(),
           nb::arg("order") = nb::none(),
           "Elements that are not set, as from `empty`. To convert values, use `asarray`.")
      .def_prop_rw(
          "shape", [](const Array& x) { return to_python(x.shape()); }, set_shape,
          "The extent of each axis. Assigning to it reshapes the array, if that needs no copy.")
      .def_prop_ro("ndim", &Array::ndim, "The number of axes.")
      .def_prop_ro("size", &Array::size, "The number of elements.")
      .def_prop_ro(
          "dtype", [](const Array& x) { return to_python(x.dtype()); }, "NumPy's dtype of the elements.")
      .def_prop_ro("device", &Array::device, "Where the elements are.")
      .def_prop_ro("writable", &Array::writable, "False for broadcast views and the like.");
  module.def("item", item);
  module.def("is_scalar", is_scalar, nb::arg().none());
  module.def("element_strides", [](const Array& x) { return to_python(x.strides()); });
  module.def("add_at", [](const nb::args& given) { add_to_items(given[0], given[1], given[2]); });
}

}  // namespace trine::python

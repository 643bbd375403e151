#include "python/src/calls.hpp"

#include <algorithm>
#include <array>
#include <complex>
#include <deque>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "python/src/array_object.hpp"
#include "python/src/operands.hpp"
#include "python/src/scalars.hpp"
#include "python/src/variables.hpp"

namespace trine::python {
namespace {

constexpr std::size_t dtype_count = static_cast<std::size_t>(complex128) + 1;

/// These references are never dropped: the library may outlive the interpreter.
struct Known {
  nb::handle chosen_device;
  nb::handle make_dtype;
  nb::handle numpy_array;
  nb::handle numpy_scalar;
  std::array<nb::handle, dtype_count> dtypes;
  std::array<nb::handle, dtype_count> scalar_types;
} known;

nb::handle kept(nb::object object) { return object.release(); }

/// A function of `define_with`. It is never destroyed.
struct Definition {
  const char* name;
  std::size_t count;
  Invoker invoke;
  AnyFunction function;
  bool scalars;
  std::vector<std::string> (*annotate)();
};

nb::dict annotations_of(const std::deque<Definition>& definitions) {
  nb::dict all;
  for (const Definition& definition : definitions) {
    nb::list types;
    for (const std::string& type : definition.annotate()) types.append(to_python(type));
    all[definition.name] = types;
  }
  return all;
}

PyObject* call_definition(PyObject* capsule, PyObject* const* objects, Py_ssize_t given) {
  return guarded([&] {
    const auto& [name, count, invoke, function, scalars, annotate] =
        *static_cast<const Definition*>(PyCapsule_GetPointer(capsule, nullptr));
    if (std::cmp_not_equal(given, count))
      throw TypeError(fmt::format("{}: expected {} arguments, not {}", name, count, given));
    Arguments arguments(name, {objects, count});
    return invoke(function, arguments, objects, scalars);
  });
}

std::optional<DType> find_dtype(const std::array<nb::handle, dtype_count>& objects, nb::handle object) {
  // The most common dtypes are late in the list.
  for (std::size_t number = dtype_count; number-- > 0;) {
    if (object.is(objects[number])) return static_cast<DType>(number);
  }
  return std::nullopt;
}

bool is_instance(nb::handle object, nb::handle type) {
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(type.ptr())) != 0;
}

}  // namespace

void start_conversions(nb::module_& module) {
  const nb::module_ numpy = nb::module_::import_("numpy");
  known.chosen_device = kept(nb::module_::import_("contextvars")
                                 .attr("ContextVar")("trine.device", nb::arg("default") = nb::none()));
  module.attr("chosen_device") = known.chosen_device;
  known.make_dtype = kept(numpy.attr("dtype"));
  known.numpy_array = kept(numpy.attr("ndarray"));
  known.numpy_scalar = kept(numpy.attr("generic"));
  for (std::size_t number = 0; number < dtype_count; ++number) {
    known.dtypes[number] = kept(known.make_dtype(to_python(std::string(name(static_cast<DType>(number))))));
    known.scalar_types[number] = kept(known.dtypes[number].attr("type"));
  }
}

std::optional<Device> chosen_device() {
  const nb::object chosen = checked(context_value(known.chosen_device.ptr()));
  return chosen.is_none() ? std::nullopt : std::optional(nb::cast<Device>(chosen));
}

bool is_python_number(nb::handle object) {
  PyObject* const given = object.ptr();
  if (PyLong_Check(given) || PyFloat_CheckExact(given)) return true;
  if (const Variable* variable = variable_in(object)) return variable->is_weak();
  // NumPy's float64 is a Python float too, but is not weak.
  return (PyFloat_Check(given) || PyComplex_Check(given)) && !is_instance(object, known.numpy_scalar);
}

bool is_numpy_scalar(nb::handle object) {
  const Variable* variable = variable_in(object);
  return variable != nullptr ? !variable->is_weak() : is_instance(object, known.numpy_scalar);
}

std::optional<DType> dtype_of_numpy_scalar(nb::handle object) {
  return find_dtype(known.scalar_types, object.type());
}

bool is_array_like(nb::handle object) {
  return array_object(object) != nullptr || is_python_number(object) ||
         is_instance(object, known.numpy_array) || is_numpy_scalar(object) || PyList_Check(object.ptr()) ||
         PyTuple_Check(object.ptr()) || PyRange_Check(object.ptr());
}

bool has_own_rule(nb::handle object, int slot) {
  if (object.type().is(known.numpy_array) || !is_instance(object, known.numpy_array)) return false;
  if (PyType_GetSlot(Py_TYPE(object.ptr()), slot) !=
      PyType_GetSlot(reinterpret_cast<PyTypeObject*>(known.numpy_array.ptr()), slot))
    return true;
  static const nb::handle rule = kept(nb::module_::import_("trine._subclasses").attr("has_own_functions"));
  return nb::cast<bool>(rule(object.type()));
}

Arguments::Arguments(const char* operation, std::span<PyObject* const> objects) : operation_(operation) {
  for (PyObject* object : objects) notice(object);
}

void Arguments::notice(nb::handle object) {
  const ArrayObject* given = array_object(object);
  if (given == nullptr) return;
  if (!device_) device_ = given->device();
  inexact_ = inexact_ || given->dtype() >= float16;
}

void Arguments::refuse(nb::handle object, const char* wanted) const {
  throw TypeError(fmt::format("{}: expected {}, not {}", operation_, wanted, nb::inst_name(object).c_str()));
}

Array Arguments::array(nb::handle object, std::optional<DType> dtype) {
  if (const Array* given = array_in(object)) return *given;
  if (const Variable* variable = dtype ? nullptr : variable_in(object)) {
    device_ = convert(nb::none(), As<Device>{});
    inexact_ = true;
    return without_gil<WithoutGilIfWorking>(
        [&, value = variable->scalar(), own = variable->dtype()] { return full({}, value, own, *device_); });
  }
  if (PlainOperand plain; !dtype && plain.read(object)) {
    device_ = convert(nb::none(), As<Device>{});
    inexact_ = inexact_ || plain.number->dtype >= float16;
    return without_gil<WithoutGilIfWorking>([&] { return detail::array_of(*plain.number, *device_); });
  }
  static const nb::handle asarray = kept(nb::module_::import_("trine._exchange").attr("as_operand"));
  const nb::object given_dtype = dtype ? to_python(*dtype) : nb::none();
  const nb::object given_device = device_ ? to_python(*device_) : nb::none();
  const nb::object made = unless_exiting(
      [&] { return asarray(object, nb::arg("dtype") = given_dtype, nb::arg("device") = given_device); });
  notice(made);
  return *array_in(made);
}

Operand Arguments::convert(nb::handle object, As<Operand>) {
  if (const Array* given = array_in(object)) return *given;
  if (is_python_number(object)) return convert(object, As<Scalar>{});
  return array(object);
}

Scalar Arguments::convert(nb::handle object, As<Scalar>) const {
  if (const ArrayObject* given = array_object(object); given != nullptr && given->ndim() > 0)
    refuse(object, "a number or a 0-d array");
  if (const Variable* variable = variable_in(object)) return variable->scalar();
  const nb::object number =
      is_python_number(object) || !nb::hasattr(object, "item") ? nb::borrow(object) : object.attr("item")();
  PyObject* const given = number.ptr();
  if (PyBool_Check(given)) return given == Py_True;
  if (!PyLong_Check(given)) {
    if (PyFloat_Check(given)) return PyFloat_AsDouble(given);
    if (!PyComplex_Check(given)) refuse(object, "a number");
    return std::complex(PyComplex_RealAsDouble(given), PyComplex_ImagAsDouble(given));
  }
  int overflow = 0;
  if (const long long value = PyLong_AsLongLongAndOverflow(given, &overflow); overflow == 0) return value;
  if (const unsigned long long value = PyLong_AsUnsignedLongLong(given); PyErr_Occurred() == nullptr)
    return value;
  PyErr_Clear();
  if (!inexact_) throw OverflowError(fmt::format("{}: an integer does not fit in 64 bits", operation_));
  return convert(number, As<double>{});
}

DType Arguments::convert(nb::handle object, As<DType>) const {
  if (const std::optional<DType> found = find_dtype(known.scalar_types, object)) return *found;
  const nb::object dtype = find_dtype(known.dtypes, object) ? nb::borrow(object) : known.make_dtype(object);
  if (const std::optional<DType> found = find_dtype(known.dtypes, dtype)) return *found;
  const std::string given = convert(dtype.attr("name"), As<std::string>{});
  for (std::size_t number = 0; number < dtype_count; ++number) {
    if (given == name(static_cast<DType>(number))) return static_cast<DType>(number);
  }
  throw TypeError(fmt::format("{}: dtype {} is not supported", operation_, nb::str(dtype).c_str()));
}

Device Arguments::convert(nb::handle object, As<Device>) const {
  if (object.is_none()) {
    if (device_) return *device_;
    const std::optional<Device> chosen = chosen_device();
    return chosen ? *chosen : without_gil<WithoutGilIfWorking>(default_device);
  }
  if (nb::isinstance<Device>(object)) return nb::cast<Device>(object);
  if (!PyUnicode_Check(object.ptr())) refuse(object, "a device or its name");
  const std::string text = convert(object, As<std::string>{});
  return without_gil([&] { return Device(text); });
}

Shape Arguments::convert(nb::handle object, As<Shape>) const {
  if (PyLong_Check(object.ptr())) return convert(object, As<std::int64_t>{});
  const bool is_list =
      PyTuple_Check(object.ptr()) || PyList_Check(object.ptr()) || PyRange_Check(object.ptr());
  if (!is_list && nb::cast<int>(nb::getattr(object, "ndim", nb::int_(0))) == 0)
    return convert(object, As<std::int64_t>{});
  Shape shape;
  for (const nb::handle entry : nb::tuple(object)) shape.push_back(convert(entry, As<std::int64_t>{}));
  return shape;
}

Axes Arguments::convert(nb::handle object, As<Axes>) const {
  return object.is_none() ? Axes() : Axes(convert(object, As<Shape>{}));
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): one of a set of overloads
bool Arguments::convert(nb::handle object, As<bool>) const { return static_cast<bool>(nb::bool_(object)); }

std::int64_t Arguments::convert(nb::handle object, As<std::int64_t>) const {
  if (PyIndex_Check(object.ptr()) == 0) refuse(object, "an integer");
  int overflow = 0;
  const std::int64_t value =
      PyLong_AsLongLongAndOverflow(checked(PyNumber_Index(object.ptr())).ptr(), &overflow);
  if (overflow != 0) throw ValueError(fmt::format("{}: an integer does not fit in 64 bits", operation_));
  return value;
}

double Arguments::convert(nb::handle object, As<double>) const {
  if (PyNumber_Check(object.ptr()) == 0) refuse(object, "a number");
  return PyFloat_AsDouble(checked(PyNumber_Float(object.ptr())).ptr());
}

std::string Arguments::convert(nb::handle object, As<std::string>) const {
  if (PyBytes_Check(object.ptr()))
    return {PyBytes_AsString(object.ptr()), static_cast<std::size_t>(PyBytes_Size(object.ptr()))};
  if (!PyUnicode_Check(object.ptr())) refuse(object, "a string");
  const nb::object bytes = checked(PyUnicode_AsUTF8String(object.ptr()));
  return {PyBytes_AsString(bytes.ptr()), static_cast<std::size_t>(PyBytes_Size(bytes.ptr()))};
}

linalg::NormOrder Arguments::convert(nb::handle object, As<linalg::NormOrder>) const {
  if (object.is_none()) return {};
  if (PyUnicode_Check(object.ptr())) return convert(object, As<std::string>{}).c_str();
  return convert(object, As<double>{});
}

PadWidth Arguments::convert(nb::handle object, As<PadWidth>) const {
  const Shape pair = convert(object, As<Shape>{});
  if (pair.size() != 2) refuse(object, "two widths");
  return {pair[0], pair[1]};
}

random::Generator* Arguments::convert(nb::handle object, As<random::Generator*>) {
  return &nb::cast<random::Generator&>(object);
}

std::size_t Arguments::place_among(nb::handle object, const std::vector<std::string_view>& words) const {
  const std::string word = PyUnicode_Check(object.ptr()) ? convert(object, As<std::string>{}) : "";
  const auto found = std::find(words.begin(), words.end(), word);
  if (found == words.end())
    throw ValueError(
        fmt::format("{}: {} is not one of {}", operation_, nb::repr(object).c_str(), fmt::join(words, ", ")));
  return static_cast<std::size_t>(found - words.begin());
}

nb::object to_python(std::vector<Array> arrays) {
  nb::list items;
  for (Array& array : arrays) items.append(to_python(std::move(array)));
  return nb::tuple(items);
}

nb::object to_python(const Shape& shape) {
  nb::object tuple = checked(PyTuple_New(std::ssize(shape)));
  for (Py_ssize_t i = 0; i < std::ssize(shape); ++i)
    fill_tuple(tuple.ptr(), i, kept(checked(PyLong_FromLongLong(shape[i]))).ptr());
  return tuple;
}

nb::object to_python(DType dtype) { return nb::borrow(known.dtypes.at(static_cast<std::size_t>(dtype))); }
nb::object to_python(Device device) { return nb::cast(device, nb::rv_policy::copy); }
nb::object to_python(const std::string& text) { return nb::str(text.data(), text.size()); }
nb::object to_python(bool value) { return nb::bool_(value); }

nb::object number_from(const Scalar& value) {
  switch (value.dtype()) {
    case bool_: return nb::bool_(value.integer_bits() != 0);
    case int64: return checked(PyLong_FromLongLong(static_cast<long long>(value.integer_bits())));
    case uint64: return checked(PyLong_FromUnsignedLongLong(value.integer_bits()));
    case float64: return checked(PyFloat_FromDouble(value.value().real()));
    default: return checked(PyComplex_FromDoubles(value.value().real(), value.value().imag()));
  }
}

nb::object fast_function(const char* name, FastFunction function, nb::handle self) {
  // Python keeps a pointer to it for as long as the function lives, which is to the end.
  static auto& methods = *new std::deque<PyMethodDef>;
  methods.push_back(
      {name, reinterpret_cast<PyCFunction>(reinterpret_cast<AnyFunction>(function)), METH_FASTCALL, nullptr});
  return checked(PyCFunction_New(&methods.back(), self.ptr()));
}

void define_with(nb::module_& module, const char* name, std::size_t count, Invoker invoke,
                 AnyFunction function, std::vector<std::string> (*annotate)()) {
  static auto& definitions = *new std::deque<Definition>;
  if (definitions.empty()) module.def("annotations", [] { return annotations_of(definitions); });
  definitions.push_back({name, count, invoke, function, gives_scalars(name), annotate});
  module.attr(name) =
      fast_function(name, call_definition, checked(PyCapsule_New(&definitions.back(), nullptr, nullptr)));
}

}  // namespace trine::python

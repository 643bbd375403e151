#include "python/src/guards.hpp"

#include <algorithm>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

#include "core/src/array/scalars.hpp"
#include "python/src/operands.hpp"
#include "python/src/variables.hpp"

namespace trine::python {
namespace {

using Words = std::vector<std::uint64_t>;

/// Comparing more would cost more than a replay saves.
constexpr Py_ssize_t most_host_bytes = 1 << 20;

/// Stands for what is not there. It is never dropped.
nb::handle absent;

PyObject* item_of(PyObject* container, PyObject* key) {
  if (PyDict_Check(container)) return PyDict_GetItemWithError(container, key);
  std::int64_t place = 0;
  if (!(PyList_Check(container) || PyTuple_Check(container)) || !PyLong_Check(key) || !read_int(key, place))
    return nullptr;
  if (place < 0) place += Py_SIZE(container);
  if (place < 0 || place >= Py_SIZE(container)) return nullptr;
  return PyList_Check(container) ? PyList_GetItem(container, place) : tuple_item(container, place);
}

bool is_link_type(PyObject* object) {
  // Making a name is slow, so the class is kept once it has been seen.
  static nb::handle known;
  if (!known.is_valid() && PyType_Check(object) &&
      std::string_view(nb::type_name(object).c_str()) == "functools._lru_list_elem")
    known = Py_NewRef(object);
  return known.is(object);
}

/// A cache shows its entries only to the garbage collector. After its type come a key, a result and a type
/// for each link of a bounded one, and then its dict. Gives null if that is not what it finds.
PyObject* entries_of(PyObject* cache) {
  std::vector<PyObject*> held;
  const visitproc add = [](PyObject* object, void* list) {
    static_cast<std::vector<PyObject*>*>(list)->push_back(object);
    return 0;
  };
  held.reserve(16);
  if (void* const traverse = PyType_GetSlot(Py_TYPE(cache), Py_tp_traverse))
    reinterpret_cast<traverseproc>(traverse)(cache, add, &held);
  // They are owned, since making the tuple may start a collection, which can run any code.
  std::vector<std::pair<nb::object, nb::object>> entries;
  std::size_t place = 1;
  for (; place + 2 < held.size() && is_link_type(held[place + 2]); place += 3)
    entries.emplace_back(nb::borrow(held[place]), nb::borrow(held[place + 1]));
  if (place >= held.size() || !PyDict_CheckExact(held[place])) return nullptr;
  if (entries.empty()) {
    for (const auto [key, result] : nb::borrow<nb::dict>(held[place]))
      entries.emplace_back(nb::borrow(key), nb::borrow(result));
  }
  // Each use changes the order of the links.
  std::ranges::sort(entries, {}, [](const auto& entry) { return entry.first.ptr(); });
  nb::object tuple = checked(PyTuple_New(2 * std::ssize(entries)));
  Py_ssize_t next = 0;
  for (auto& [key, result] : entries) {
    for (nb::object* part : {&key, &result}) fill_tuple(tuple.ptr(), next++, part->release().ptr());
  }
  return tuple.release().ptr();
}

/// It goes past `__getitem__` and `__getattr__`, and binds no method.
nb::object fetch(Source source, nb::handle parent, nb::handle key) {
  PyObject* found = nullptr;
  switch (source) {
    case Source::argument:
    case Source::constant: return nb::borrow(key);
    case Source::item: found = Py_XNewRef(item_of(parent.ptr(), key.ptr())); break;
    case Source::attribute: found = PyObject_GenericGetAttr(parent.ptr(), key.ptr()); break;
    case Source::class_attribute:
      if (PyType_Check(parent.ptr())) found = nb::type_lookup(parent, key).release().ptr();
      break;
    case Source::cache: found = entries_of(parent.ptr()); break;
  }
  if (found != nullptr) return nb::steal(found);
  if (PyErr_Occurred() != nullptr) {
    // An empty cell gives a ValueError.
    if (PyErr_ExceptionMatches(PyExc_AttributeError) == 0 && PyErr_ExceptionMatches(PyExc_ValueError) == 0)
      throw nb::python_error();
    PyErr_Clear();
  }
  return nb::borrow(absent);
}

/// Adds the size, and words of zeros with room for that many bytes.
void* add_room(Words& words, std::size_t size) {
  words.push_back(size);
  const std::size_t start = words.size();
  words.resize(start + (size + 7) / 8);
  return words.data() + start;
}

void add_bytes(Words& words, const void* bytes, std::size_t size) {
  void* const room = add_room(words, size);
  if (size > 0) std::memcpy(room, bytes, size);
}

bool add_buffer(Words& words, PyObject* object) {
  Py_buffer view;
  if (PyObject_GetBuffer(object, &view, PyBUF_RECORDS_RO) != 0) {
    PyErr_Clear();
    return false;
  }
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> held(&view, PyBuffer_Release);
  if (view.len > most_host_bytes || std::strchr(view.format, 'O') != nullptr) return false;
  add_bytes(words, view.format, std::strlen(view.format));
  add_bytes(words, view.shape, view.ndim * sizeof(Py_ssize_t));
  add_bytes(words, view.strides, view.ndim * sizeof(Py_ssize_t));
  if (PyBuffer_ToContiguous(add_room(words, view.len), &view, view.len, 'C') != 0) throw nb::python_error();
  return true;
}

bool add_value(Words& words, PyObject* object) {
  if (PlainOperand plain; plain.read(object)) {
    words.push_back(plain.number->bits[0]);
    if (plain.number->dtype >= complex64) words.push_back(plain.number->bits[1]);
    return true;
  }
  if (!PyUnicode_CheckExact(object)) return add_buffer(words, object);
  const Py_ssize_t length = PyUnicode_GetLength(object);
  PyUnicode_AsUCS4(object, static_cast<Py_UCS4*>(add_room(words, length * sizeof(Py_UCS4))), length, 0);
  return true;
}

bool is_equal(nb::handle a, nb::handle b) { return a.is(b) || (a.type().is(b.type()) && a.equal(b)); }

bool has_contents(nb::handle container, nb::handle expected) {
  const nb::object items = checked(PySequence_Tuple(container.ptr()));
  if (Py_SIZE(items.ptr()) != Py_SIZE(expected.ptr())) return false;
  for (Py_ssize_t i = 0; i < Py_SIZE(items.ptr()); ++i) {
    PyObject* const item = tuple_item(items.ptr(), i);
    PyObject* const wanted = tuple_item(expected.ptr(), i);
    if (item != wanted &&
        !((PyUnicode_CheckExact(item) || PyLong_CheckExact(item)) && is_equal(item, wanted)))
      return false;
  }
  return true;
}

/// Adds each value that is the same object as an earlier one, with that one.
void add_aliases(Readings& readings) {
  auto& identities = readings.identities;
  std::ranges::sort(identities);
  std::vector<std::uint64_t>& words = readings.words;
  const std::size_t start = words.size();
  for (std::size_t i = 1; i < identities.size(); ++i) {
    if (identities[i].first == identities[i - 1].first)
      words.push_back(identities[i].second << 32 | identities[i - 1].second);
  }
  std::sort(words.begin() + static_cast<std::ptrdiff_t>(start), words.end());
}

}  // namespace

void Readings::clear() {
  values.clear();
  arrays.clear();
  numbers.clear();
  words.clear();
  identities.clear();
}

Guards::Guards(const nb::tuple& steps) {
  for (const nb::handle given : steps) {
    const auto part = [&](Py_ssize_t place) { return nb::handle(PyTuple_GetItem(given.ptr(), place)); };
    const auto check = nb::cast<Check>(part(3));
    const bool counts = check == Check::alias || check == Check::length;
    steps_.push_back({nb::cast<Source>(part(0)), check, nb::cast<std::size_t>(part(1)), part(2), part(4),
                      counts ? nb::cast<std::size_t>(part(4)) : 0});
  }
}

bool Guards::passes(const Step& step, nb::handle value, Readings& readings) {
  PyObject* const object = value.ptr();
  const auto note_identity = [&] { readings.identities.emplace_back(object, readings.values.size()); };
  if (step.check >= Check::type && step.check <= Check::host_array && !value.type().is(step.expected))
    return false;
  switch (step.check) {
    case Check::identical: return value.is(step.expected);
    case Check::equal: return is_equal(value, step.expected);
    case Check::alias: return value.is(readings.values[step.count]);
    case Check::type: return true;
    case Check::object: note_identity(); return true;
    case Check::plain: return add_value(readings.words, object);
    case Check::variable: readings.numbers.push_back(unboxed(value)); return true;
    case Check::array:
      note_identity();
      readings.arrays.push_back(*array_in(value));
      readings.words.push_back(array_object(value)->is_scalar
                                   ? 1 + static_cast<int>(detail::views_element(readings.arrays.back()))
                                   : 0);
      return true;
    case Check::host_array: note_identity(); return add_buffer(readings.words, object);
    case Check::function:
      note_identity();
      return is_function_of(object, tuple_item(step.expected.ptr(), 0), tuple_item(step.expected.ptr(), 1));
    case Check::length: return std::cmp_equal(Py_SIZE(object), step.count);
    case Check::contents: return has_contents(value, step.expected);
  }
  return false;
}

bool Guards::read(std::span<PyObject* const> arguments, Readings& readings) const {
  std::vector<nb::object>& values = readings.values;
  for (const Step& step : steps_) {
    nb::object value;
    if (step.check >= Check::length) {
      value = values[step.parent];
    } else if (step.source == Source::argument) {
      value = nb::borrow(arguments[step.parent]);
    } else {
      value =
          fetch(step.source, step.source == Source::constant ? nb::handle() : values[step.parent], step.key);
    }
    if (!value.type().is(step.expected) && variable_in(value) != nullptr) {
      // That of a recording on another thread will soon make way for its number again.
      if (variable_in(value)->is_in_use_elsewhere()) return false;
      value = nb::borrow(pinned(value));
    }
    if (!passes(step, value, readings)) return false;
    values.push_back(std::move(value));
  }
  add_aliases(readings);
  return true;
}

std::vector<nb::handle> Guards::values_with(Check check, const Readings& readings) const {
  std::vector<nb::handle> found;
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    if (steps_[i].check == check) found.push_back(readings.values[i]);
  }
  return found;
}

void define_guards(nb::module_& module) {
  absent = checked(PyObject_CallNoArgs(reinterpret_cast<PyObject*>(&PyBaseObject_Type))).release();
  module.attr("absent") = absent;
  module.attr("most_host_bytes") = most_host_bytes;
  nb::enum_<Source>(module, "Source")
      .value("argument", Source::argument)
      .value("constant", Source::constant)
      .value("item", Source::item)
      .value("attribute", Source::attribute)
      .value("class_attribute", Source::class_attribute)
      .value("cache", Source::cache);
  nb::enum_<Check>(module, "Check")
      .value("identical", Check::identical)
      .value("equal", Check::equal)
      .value("alias", Check::alias)
      .value("type", Check::type)
      .value("object", Check::object)
      .value("plain", Check::plain)
      .value("variable", Check::variable)
      .value("array", Check::array)
      .value("host_array", Check::host_array)
      .value("function", Check::function)
      .value("length", Check::length)
      .value("contents", Check::contents);
  module.def("fetch", fetch, nb::arg(), nb::arg().none(), nb::arg().none());
}

}  // namespace trine::python

#include <memory>

#include "python/src/calls.hpp"
#include "python/src/file_object.hpp"

namespace trine::python {
namespace {

std::string to_text(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

/// Calls `use` without the GIL, with a path if `file` is bytes, and otherwise with a stream.
template <class Use>
auto with_file(const nb::object& file, const Use& use, const std::string& start = {}) {
  if (nb::isinstance<nb::bytes>(file)) {
    const std::string path = to_text(nb::borrow<nb::bytes>(file));
    return without_gil([&] { return use(path); });
  }
  FileObject object(file, start);
  return without_gil([&] { return use(object.stream()); });
}

template <class T>
T converted(const char* operation, nb::handle object) {
  PyObject* const pointer = object.ptr();
  return Arguments(operation, {&pointer, 1}).as<T>(object);
}

struct Archive {
  explicit Archive(const nb::object& file)
      : object(nb::isinstance<nb::bytes>(file) ? nullptr : std::make_unique<FileObject>(file)),
        arrays(object
                   ? without_gil([&] { return NpzFile(object->stream()); })
                   : without_gil([path = to_text(nb::borrow<nb::bytes>(file))] { return NpzFile(path); })) {}

  std::unique_ptr<FileObject> object;
  NpzFile arrays;
};

}  // namespace

// Paths and names pass as bytes, since they need not be UTF-8.
void define_files(nb::module_& module) {
  module.def("load", [](const nb::object& file, const nb::bytes& start, Device device) {
    return to_python(with_file(
        file, [&](auto& source) { return load(source, device); }, to_text(start)));
  });
  module.def("save", [](const nb::object& file, nb::handle x) {
    const auto array = converted<Array>("save", x);
    with_file(file, [&](auto& target) { save(target, array); });
  });
  module.def("savez", [](const nb::object& file, const nb::list& names, const nb::list& arrays,
                         bool compress) {
    NamedArrays named;
    for (std::size_t i = 0; i < names.size(); ++i)
      named.emplace_back(converted<std::string>("savez", names[i]), converted<Array>("savez", arrays[i]));
    with_file(file, [&](auto& target) { compress ? savez_compressed(target, named) : savez(target, named); });
  });
  module.def("write_all", [](const nb::object& file, const nb::bytes& contents) {
    if (!FileObject(file).stream().write(contents.c_str(), static_cast<std::streamsize>(contents.size())))
      throw FileError("write: the file takes no more bytes");
  });
  nb::class_<Archive>(module, "Archive")
      .def(nb::init<const nb::object&>())
      .def("files",
           [](const Archive& self) {
             nb::list names;
             for (const std::string& name : self.arrays.files())
               names.append(nb::bytes(name.data(), name.size()));
             return names;
           })
      .def("load", [](const Archive& self, const nb::bytes& name, Device device) {
        return to_python(without_gil([&, text = to_text(name)] { return self.arrays.load(text, device); }));
      });
}

}  // namespace trine::python

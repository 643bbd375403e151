#include "python/src/calls.hpp"

namespace trine::python {
namespace {

std::string to_text(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

}  // namespace

void define_files(nb::module_& module) {
  define(module, "load", load);
  define(module, "save", save);
  define(
      module, "savez",
      +[](const std::string& path, const std::vector<std::string>& names, const std::vector<Array>& arrays,
          bool compress) {
        NamedArrays named;
        for (std::size_t i = 0; i < names.size(); ++i) named.emplace_back(names[i], arrays.at(i));
        (compress ? savez_compressed : savez)(path, named);
      });
  // Paths and names pass as bytes, since they need not be UTF-8.
  nb::class_<NpzFile>(module, "Archive")
      .def("__init__",
           [](NpzFile* self, const nb::bytes& path) {
             without_gil([&, text = to_text(path)] { new (self) NpzFile(text); });
           })
      .def("files",
           [](const NpzFile& self) {
             nb::list names;
             for (const std::string& name : self.files()) names.append(nb::bytes(name.data(), name.size()));
             return names;
           })
      .def("load", [](const NpzFile& self, const nb::bytes& name, Device device) {
        return to_python(without_gil([&, text = to_text(name)] { return self.load(text, device); }));
      });
}

}  // namespace trine::python

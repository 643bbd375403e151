#pragma once

#include <initializer_list>
#include <stdexcept>
#include <string>

#include <dlfcn.h>

namespace trine::support {

/// A library loaded at run time and for good, so that our own loads on a machine without it.
class SharedLibrary {
 public:
  /// Takes the first of the paths that loads.
  SharedLibrary(const std::string& description, std::initializer_list<std::string> paths) {
    std::string first_reason;
    for (const std::string& path : paths) {
      handle_ = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
      if (handle_ != nullptr) return;
      if (first_reason.empty()) first_reason = dlerror();
    }
    throw std::runtime_error(description + " was not found (" + first_reason + ")");
  }

  template <class Function>
  Function* find(const char* name) const {
    void* symbol = dlsym(handle_, name);
    if (symbol == nullptr) throw std::runtime_error(std::string("a library is too old: ") + dlerror());
    return reinterpret_cast<Function*>(symbol);
  }

 private:
  void* handle_ = nullptr;
};

}  // namespace trine::support

// Declares a member that points to the function of this name in `library`. The second step lets CUDA's
// headers replace the name with that of the current version, such as cuMemFree_v2.
#define TRINE_IMPORT(name) TRINE_IMPORT_VERSIONED(name)
#define TRINE_IMPORT_VERSIONED(name) decltype(&::name) const name = library.find<decltype(::name)>(#name)

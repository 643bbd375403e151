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
  SharedLibrary(const std::string& description, std::initializer_list<std::string> paths)
      : description_(description) {
    std::string first_reason;
    for (const std::string& path : paths) {
      handle_ = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
      if (handle_ != nullptr) return;
      if (first_reason.empty()) first_reason = dlerror();
    }
    throw std::runtime_error(description + " was not found (" + first_reason + ")");
  }

  /// Null if this version of the library lacks the function.
  template <class Function>
  Function* try_find(const char* name) const {
    return reinterpret_cast<Function*>(dlsym(handle_, name));
  }

  template <class Function>
  Function* find(const char* name) const {
    if (auto* function = try_find<Function>(name)) return function;
    throw std::runtime_error(description_ + " is too old: it has no " + name);
  }

 private:
  std::string description_;
  void* handle_ = nullptr;
};

/// A function that the loaded version of a library may lack. Only a call of it throws then, so the rest of
/// the library stays usable.
template <class Function>
class OptionalImport {
 public:
  using Pointer = Function*;

  OptionalImport(const SharedLibrary& library, const char* name)
      : function_(library.try_find<Function>(name)), library_(&library), name_(name) {}

  bool exists() const { return function_ != nullptr; }
  /// This conversion makes the object callable with the function's own parameters.
  operator Pointer() const { return exists() ? function_ : library_->find<Function>(name_); }

 private:
  Pointer function_;
  const SharedLibrary* library_;
  const char* name_;
};

}  // namespace trine::support

// Declares a member that points to the function of this name in `library`. The second step lets CUDA's
// headers replace the name with that of the current version, such as cuMemFree_v2.
#define TRINE_IMPORT(name) TRINE_IMPORT_VERSIONED(name)
#define TRINE_IMPORT_VERSIONED(name) decltype(&::name) const name = library.find<decltype(::name)>(#name)

// Declares an OptionalImport in that way.
#define TRINE_IMPORT_OPTIONAL(name) TRINE_IMPORT_OPTIONAL_VERSIONED(name)
#define TRINE_IMPORT_OPTIONAL_VERSIONED(name) \
  const ::trine::support::OptionalImport<decltype(::name)> name { library, #name }

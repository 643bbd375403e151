#pragma once

#include <string>

#include <trine/error.hpp>

namespace trine::python {

/// What a `raise` statement in a kernel throws.
struct UsersError : Error {
  UsersError(const std::string& message, const void* python_class) : Error(message), type(python_class) {}

  const void* type;  ///< The Python class of the exception, which is never freed.
};

}  // namespace trine::python

#pragma once

#include <stdexcept>
#include <string>
#include <system_error>

#include <trine/export.hpp>

namespace trine {

/// The base of every error. The message names the operation and the offending values.
struct TRINE_API Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// An argument of the right type has a value that makes no sense.
struct TRINE_API ValueError : Error {
  using Error::Error;
};

/// Shapes do not fit together, or a size overflows.
struct TRINE_API ShapeError : ValueError {
  using ValueError::ValueError;
};

/// An axis is out of range or repeated.
struct TRINE_API AxisError : ValueError {
  using ValueError::ValueError;
};

/// The operands are on different devices.
struct TRINE_API DeviceError : ValueError {
  using ValueError::ValueError;
};

/// A matrix is singular, not square or not positive definite, or a factorisation did not converge.
struct TRINE_API LinAlgError : ValueError {
  using ValueError::ValueError;
};

/// The operation is not defined for this dtype.
struct TRINE_API TypeError : Error {
  using Error::Error;
};

/// An index is out of range.
struct TRINE_API IndexError : Error {
  using Error::Error;
};

/// A scalar does not fit the dtype that it must take.
struct TRINE_API OverflowError : Error {
  using Error::Error;
};

/// The device has no room for an array.
struct TRINE_API MemoryError : Error {
  using Error::Error;
};

/// A backend is unknown, cannot run here, or failed.
struct TRINE_API BackendError : Error {
  using Error::Error;
};

/// A RawKernel did not compile. The message has the compiler's log.
struct TRINE_API CompileError : BackendError {
  using BackendError::BackendError;
};

/// Under TRINE_VALIDATE, a backend disagrees with the reference.
struct TRINE_API ValidationError : BackendError {
  using BackendError::BackendError;
};

/// A file cannot be read or written, or is malformed.
struct TRINE_API FileError : Error {
  using Error::Error;
  FileError(const std::string& message, const std::string& path, std::error_code code)
      : Error(message), path_(path), code_(code) {}

  /// As it was given; empty for a stream.
  std::string path() const { return path_.what(); }
  /// What the system reported, such as `std::errc::no_such_file_or_directory`. It is 0 for bad contents.
  std::error_code code() const noexcept { return code_; }

 private:
  std::runtime_error path_{""};  ///< Unlike a string, it is copied without throwing.
  std::error_code code_;
};

}  // namespace trine

#pragma once

#include <string>

#include <trine/array.hpp>

namespace trine {

/// Reads a NumPy `.npy` file of any version, byte order or layout. Throws FileError.
TRINE_API Array load(const std::string& path, Device device = default_device());

/// Writes a `.npy` file at exactly this path. If that fails, a file that was there is left as it was.
TRINE_API void save(const std::string& path, const Array& array);

}  // namespace trine

// NumPy's files. One that is missing or malformed throws FileError. If saving fails, a file that was there is
// left as it was.
#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <trine/array.hpp>

namespace trine {

/// Reads a `.npy` file of any version, byte order or layout.
TRINE_API Array load(const std::string& path, Device device = default_device());

/// Writes a `.npy` file at exactly this path.
TRINE_API void save(const std::string& path, const Array& array);

/// An open `.npz` archive. An array is read each time that it is asked for, so one of a dtype that Trine
/// lacks does not keep the others from being read.
class TRINE_API NpzFile {
 public:
  explicit NpzFile(const std::string& path);

  /// The arrays' names, in the archive's order.
  const std::vector<std::string>& files() const;
  Array load(const std::string& name, Device device = default_device()) const;
  Array operator[](const std::string& name) const { return load(name); }

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

using NamedArrays = std::vector<std::pair<std::string, Array>>;

/// `savez("run.npz", {{"x", x}, {"y", y}})` writes an archive at exactly this path.
TRINE_API void savez(const std::string& path, const NamedArrays& arrays);
TRINE_API void savez_compressed(const std::string& path, const NamedArrays& arrays);

}  // namespace trine

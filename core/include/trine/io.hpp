// NumPy's files. One that is missing or malformed throws FileError. If saving fails, a file that was there is
// left as it was; if it works, only the file's contents change.
#pragma once

#include <iosfwd>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <trine/array.hpp>

namespace trine {

/// Reads a `.npy` file of any version, byte order or layout.
TRINE_API Array load(const std::string& path, Device device = default_device());
/// Reads one array from a binary stream, and leaves the stream just after it.
TRINE_API Array load(std::istream& stream, Device device = default_device());

/// Writes a `.npy` file at exactly this path.
TRINE_API void save(const std::string& path, const Array& array);
TRINE_API void save(std::ostream& stream, const Array& array);

/// An open `.npz` archive. An array is read each time that it is asked for, so one of a dtype that Trine
/// lacks does not keep the others from being read.
class TRINE_API NpzFile {
 public:
  explicit NpzFile(const std::string& path);
  /// The stream must be able to seek, and must last as long as arrays are asked for.
  explicit NpzFile(std::istream& stream);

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
TRINE_API void savez(std::ostream& stream, const NamedArrays& arrays);
TRINE_API void savez_compressed(std::ostream& stream, const NamedArrays& arrays);

}  // namespace trine

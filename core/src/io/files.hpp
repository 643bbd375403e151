// What the readers and writers of every format share.
#pragma once

#include <functional>
#include <string>
#include <system_error>

#include "base/fail.hpp"
#include "support/files.hpp"

namespace trine::detail {

/// No deflated byte stands for more bytes than this.
constexpr std::uint64_t most_inflation = 1032;

support::File open_regular_file(const std::string& path);
/// It does not move the file's position, so threads may share the file.
void read_exactly(const support::File& file, char* destination, std::uint64_t offset, std::uint64_t bytes);

/// If `write` throws, a file that was there is left as it was.
void replace_file(const std::string& path, const std::function<void(const support::File&)>& write);

/// Turns what goes wrong with the file into a FileError that names it.
template <class Action>
auto naming_the_file(const char* operation, const std::string& path, const Action& action) {
  if (path.find('\0') != std::string::npos) fail<ValueError>("{}: the path has a null byte", operation);
  const auto named = [&](const std::exception& reason) {
    return FileError(fmt::format("{}: {}: {}", operation, path, reason.what()));
  };
  try {
    return action();
  } catch (const FileError& reason) {
    throw named(reason);
  } catch (const ShapeError& reason) {
    throw named(reason);
  } catch (const std::system_error& reason) {
    throw named(reason);
  }
}

}  // namespace trine::detail

// What the readers and writers of every format share.
#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>
#include <system_error>

#include <trine/recording.hpp>

#include "base/fail.hpp"
#include "io/bytes.hpp"
#include "support/files.hpp"

namespace trine::detail {

/// No deflated byte stands for more bytes than this.
constexpr std::uint64_t most_inflation = 1032;

support::File open_regular_file(const std::string& path);
/// It does not move the file's position, so threads may share the file.
void read_exactly(const support::File& file, char* destination, std::uint64_t offset, std::uint64_t bytes);

/// Throws FileError if the stream ends first.
void read_exactly(std::istream& stream, char* destination, std::int64_t bytes);

using Writer = std::function<void(const Output&)>;
/// If `write` throws, a file that was there is left as it was.
void write_file(const std::string& path, const Writer& write);
void write_stream(std::ostream& stream, const Writer& write);

/// Turns what goes wrong with the file into a FileError that names it. The path is empty for a stream.
template <class Action>
auto naming_the_file(const char* operation, const std::string& path, const Action& action,
                     std::string_view member = {}) {
  recording::give_up("reads or writes a file");
  if (path.find('\0') != std::string::npos) fail<ValueError>("{}: the path has a null byte", operation);
  const auto named = [&](const std::exception& reason, std::error_code code = {}) {
    std::string message = operation;
    for (const std::string_view part : {std::string_view(path), member, std::string_view(reason.what())}) {
      if (!part.empty()) message.append(": ").append(part);
    }
    return FileError(message, path, code);
  };
  try {
    return action();
  } catch (const FileError& reason) {
    throw named(reason);
  } catch (const ShapeError& reason) {
    throw named(reason);
  } catch (const std::system_error& reason) {
    throw named(reason, reason.code());
  }
}

}  // namespace trine::detail

// Saves a user's file so that, as with open(path, "w"), only its contents change, and yet a failure keeps the
// old ones.
#pragma once

#include <functional>
#include <string>

#include "support/files.hpp"

namespace trine::support {

/// `write` gets an empty regular file, or else the pipe or device that the path names. Failures throw
/// std::system_error; the code is EINTR if a signal ended the wait for a pipe's reader.
void save_file(const std::string& path, const std::function<void(const File&)>& write);

}  // namespace trine::support

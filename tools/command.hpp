// The `trine` command, which is both a program and part of the Python package.
#pragma once

#include <string>
#include <vector>

namespace trine::tools {

/// Takes the words after the command's name, and gives the exit status. Call it before any other use of the
/// library, which reads TRINE_VALIDATE only once.
int run_command(const std::vector<std::string>& words);

}  // namespace trine::tools

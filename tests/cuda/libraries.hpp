#pragma once

#include <string>
#include <utility>
#include <vector>

#include <unistd.h>

#include "support/files.hpp"
#include "support/text.hpp"
#include "tests/helpers.hpp"
#include "tests/process/command.hpp"

namespace trine::test {

inline const std::string stub_directory = TRINE_TEST_BUILD "/tests/cuda";

/// A directory of links that take the place of NVIDIA's libraries, for the commands that it runs.
class Libraries {
 public:
  /// `setup` is run before each command.
  explicit Libraries(std::string setup) : setup_(std::move(setup)) {}

  void link(const std::string& name, const std::string& target) const {
    REQUIRE_EQ(symlink(target.c_str(), (directory_.path() + "/" + name).c_str()), 0);
  }
  /// Under every soname that the library has had since CUDA 12.
  void link_versions(const std::string& library, const std::string& target) const {
    for (const char* version : {".so.1", ".so.11", ".so.12", ".so.13"}) link(library + version, target);
  }
  void search_next(const std::string& directory) { search_path_ += ":" + directory; }

  /// It starts with an empty record of calls, and an empty kernel cache.
  std::string run(const std::string& command) const {
    return run_bash("rm -rf " + cache() + "; export TRINE_CACHE_DIR=" + cache() +
                    " STUB_CALLS=" + directory_.write("calls", "") + " LD_LIBRARY_PATH=" + search_path_ +
                    "${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\n" + setup_ + "\n" + command);
  }
  /// Runs jobs of jobs.cpp.
  std::string jobs(const std::string& variables, const std::string& names) const {
    return run(variables + " " + program("tests/cuda/trine-cuda-jobs") + " " + names);
  }

  /// The latest command's calls that start with this text, a line each.
  std::string calls(const std::string& start) const {
    std::vector<std::string> lines =
        support::split(support::read_or_empty(directory_.path() + "/calls"), "\n");
    std::erase_if(lines, [&](const std::string& line) { return !line.starts_with(start); });
    return support::join(lines, "\n");
  }
  std::string cache() const { return directory_.path() + "/cache"; }

 private:
  std::string setup_;
  TemporaryDirectory directory_;
  std::string search_path_ = directory_.path();
};

}  // namespace trine::test

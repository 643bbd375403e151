#pragma once

#include <string>
#include <vector>

#include <trine/array.hpp>

namespace trine::test {

/// What a user already has when a job starts, and must not lose.
struct Belongings {
  explicit Belongings(const std::string& directory);

  Array stored;   ///< 1, 2, 3, 4
  Array pending;  ///< 2, 4, 6, 8
  std::string file, archive, png, jpeg;
};

struct Job {
  const char* name;
  double expected;
  Array (*run)(const Belongings& have);  ///< Its elements add up to `expected`.
};

/// Between them, they go through every layer of the library.
const std::vector<Job>& jobs();

}  // namespace trine::test

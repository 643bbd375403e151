// Times two versions of a simulation in turns.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include <trine/array.hpp>

namespace trine::bench {

struct Row {
  std::string name;
  std::string size;
  int steps;                ///< That each version takes in one turn.
  double units_per_ms = 1;  ///< Of the times that are printed.
};

void print_heading(std::string_view unit, std::string_view rival);

/// Prints the row, and returns whether the versions agree.
bool compare(const Row& row, const std::function<Array()>& ours, const std::function<void()>& theirs,
             const std::function<Array()>& their_result);

}  // namespace trine::bench

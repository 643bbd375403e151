// What the sweep's C++ statements are compiled with. Python loads the result, and drives it through the
// functions at the end. Arrays cross as the bytes of .npy files, so none is shared with Python.
#pragma once

#include <cstddef>
#include <exception>
#include <map>
#include <sstream>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <trine/trine.hpp>

namespace trine::sweep {

using Arrays = std::vector<Array>;

inline std::map<std::string, Array> inputs;
inline std::map<std::string, sparse::SparseArray> sparse_inputs;
inline Arrays results;
inline std::string text;

/// A square one. It is made once, since that checks its structure.
inline sparse::SparseArray sparse_input(const std::string& name) {
  if (!sparse_inputs.contains(name)) {
    const Array& starts = inputs.at(name + ".indptr");
    sparse_inputs.emplace(name, sparse::csr_array(inputs.at(name + ".data"), inputs.at(name + ".indices"),
                                                  starts, Shape::filled(2, starts.size() - 1)));
  }
  return sparse_inputs.at(name);
}

inline void keep(Arrays& kept, Array array) { kept.push_back(std::move(array)); }
inline void keep(Arrays& kept, bool truth) { keep(kept, full({}, truth)); }
inline void keep(Arrays& kept, const Arrays& arrays) {
  kept.insert(kept.end(), arrays.begin(), arrays.end());
}

struct Anything {
  template <class T>
  operator T() const;
};

/// A structure's two to four members, in order.
template <class Result>
void keep(Arrays& kept, const Result& result) {
  constexpr Anything each;
  if constexpr (requires { Result{each, each, each, each}; }) {
    const auto& [a, b, c, d] = result;
    keep(kept, a), keep(kept, b), keep(kept, c), keep(kept, d);
  } else if constexpr (requires { Result{each, each, each}; } && std::is_aggregate_v<Result>) {
    const auto& [a, b, c] = result;
    keep(kept, a), keep(kept, b), keep(kept, c);
  } else {
    const auto& [a, b] = result;
    keep(kept, a), keep(kept, b);
  }
}

/// What Python's subscript gives: an element of an array, or a member of a structure.
template <class Result>
Array part_of(const Result& result, std::int64_t place) {
  if constexpr (std::is_same_v<Result, Array>) {
    return result[place];
  } else {
    Arrays members;
    keep(members, result);
    return members.at(place);
  }
}

/// Runs a statement so many times, and starts the work that each leaves pending.
template <class Statement>
void run_often(long calls, const Statement& statement) {
  for (long call = 0; call < calls; ++call) {
    results.clear();
    keep(results, statement());
    eval(results);
  }
}

/// The generated source defines it.
void run(int number, long calls);

template <class Action>
const char* error_of(const Action& action) try {
  action();
  return nullptr;
} catch (const std::exception& error) {
  return (text = error.what()).c_str();
}

extern "C" {

const char* sweep_put(const char* name, const char* bytes, std::size_t size) {
  return error_of([&] {
    std::istringstream file(std::string(bytes, size));
    inputs[name] = load(file);
  });
}

const char* sweep_run(int number, long calls) {
  return error_of([&] { run(number, calls); });
}

/// The files of the latest call's results, one after another.
const char* sweep_get(const char** bytes, std::size_t* size) {
  return error_of([&] {
    std::ostringstream files;
    for (const Array& result : std::exchange(results, {})) save(files, result);
    text = files.str();
    *bytes = text.data();
    *size = text.size();
  });
}

void sweep_clear() {
  inputs.clear();
  sparse_inputs.clear();
  results.clear();
}
}

}  // namespace trine::sweep

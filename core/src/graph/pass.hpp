// One traversal of a domain, described without lowering anything.
//
// The recipe says what is computed from which operand, and nothing of sizes, strides, addresses or the values
// of scalars, so it is the key under which the Program is cached. It is code for a stack machine. For
// `c = a * 2 + a`:
//
//   load 1, scalar 0, step multiply;  value 0, load 1, step add;  store value 1 to operand 0
#pragma once

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "graph/queue.hpp"

namespace trine::detail {

/// One word of a recipe. A step's is followed by the address of its lowering, or its subprogram's number.
struct Term {
  enum class Kind : std::uint8_t { load, position, table, scalar, value, step, store };
  enum Flag : std::uint8_t {
    loose = 1,      ///< A load of bools that other code may have written.
    shifted = 2,    ///< A position to which scalar `other` is added.
    written = 4,    ///< A table that the step scatters to.
    real_part = 8,  ///< Of a complex value.
    imaginary_part = 16,
    checks = 32,  ///< A step with a fault site.
    reduces = 64,
    calls = 128,  ///< A step with a subprogram.
  };

  Kind kind = Kind::load;
  DType dtype = int64;
  DType as = int64;  ///< What an input is converted to, or what a step gives.
  std::uint8_t flags = 0;
  std::uint16_t index = 0;  ///< The operand, scalar or step that it names; for a step, its number of inputs.
  std::uint16_t other = 0;  ///< For a store, the step.
};
static_assert(sizeof(Term) == sizeof(std::uint64_t));

struct Pass {
  /// Positions have no storage.
  struct Operand {
    Storage* storage = nullptr;
    std::int64_t offset = 0;
    Shape strides;
    DType dtype = int64;
    bool gathered = false;  ///< Or scattered to: any of its elements may be touched.
  };

  void clear();

  /// The number of the operand that has the same element at each point, which is added if there is none.
  std::uint16_t operand_for(Storage* storage, std::int64_t offset, const Shape& strides, DType dtype,
                            bool gathered);
  std::uint16_t add_scalar(std::uint64_t bits) {
    scalars.push_back(bits);
    return static_cast<std::uint16_t>(scalars.size() - 1);
  }
  /// The input as a term. Unless it is a scalar, its first point is at `offset`.
  Term read(const Input& input, std::int64_t offset, const Shape& strides);

  void add(const Term& term) { recipe.push_back(std::bit_cast<std::uint64_t>(term)); }
  /// Follows the terms of its inputs. Gives its number.
  std::uint16_t add_step(const Node& node, std::size_t inputs);

  ir::Domain domain;
  std::vector<std::uint64_t> recipe;
  std::vector<Operand> operands;
  std::vector<std::uint64_t> scalars;
  /// The scalars that move with a parameter of the recording, each with that parameter.
  std::vector<std::pair<std::uint16_t, std::uint32_t>> parameters;
  std::vector<FaultSite> sites;
  std::vector<const Subprogram*> subprograms;
  std::uint16_t steps = 0;
};

/// A recipe as a Program.
struct Lowered {
  ir::Program program;
  /// For each of the program's operands, which of the pass's it is. Those that are written come first.
  std::vector<std::uint16_t> operands;
  std::size_t written = 0;
};
Lowered lower(const Pass& pass);

/// The cost of one point of the operation alone, in additions.
int cost_of(const Node& node);

}  // namespace trine::detail

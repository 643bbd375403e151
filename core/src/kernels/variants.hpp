// A kernel's program without the checks that a call's shape and numbers prove.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include <trine/shape.hpp>

#include "ir/prover.hpp"

namespace trine::detail {

class Variants {
 public:
  struct Variant {
    ir::Program program;
    bool has_checks;
  };
  /// All that the checks depend on. `bits` has the values of `scalars()`, where they are known.
  struct Case {
    Shape extents;
    std::vector<std::optional<std::uint64_t>> bits;

    friend bool operator==(const Case&, const Case&) = default;
  };

  /// The program must outlive this.
  Variants(const ir::Program& program, std::size_t sites)
      : program_(program), sites_(sites), prover_(program) {}

  const std::vector<std::uint32_t>& scalars() const { return prover_.scalars(); }
  /// It lives as long as this object. Null if the whole program must serve.
  const Variant* choose(Case call);

 private:
  const ir::Program& program_;
  const std::size_t sites_;
  const ir::Prover prover_;
  // The runtime's lock guards these.
  std::map<std::vector<bool>, Variant> variants_;  ///< By the checks that they have.
  std::vector<std::pair<Case, const Variant*>> recent_;
};

}  // namespace trine::detail

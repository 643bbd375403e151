#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <trine/program.h>

#include "backends/cuda/groups.hpp"
#include "backends/cuda/quads.hpp"

namespace trine::cuda {

/// A program's instructions as CUDA C++, for the members of a Machine.
class Body {
 public:
  Body(const trine_program& program, bool in_grid, int width);

  const Quads& quads() const { return quads_; }
  /// Nothing unless each point is a block.
  const std::optional<GroupSource>& group() const { return group_; }
  /// Whether a scatter to operand N only fills its lane of `outN`, which the caller declares and stores.
  bool defers_stores() const { return defers_stores_; }
  std::string_view type_of(std::uint32_t value) const;
  /// The template arguments that describe an operand's element.
  std::string element(std::uint32_t operand) const;
  std::size_t scalar_word(std::size_t scalar) const;
  std::string element_at(std::uint32_t operand, std::string_view further = "") const;
  /// No load moves past a write, so those that can are made for all the lanes first.
  std::string early_gathers() const;
  std::string statements(std::uint32_t begin, std::uint32_t end, std::size_t indent) const;

 private:
  std::string position(std::uint32_t operand) const;
  std::string scatter(std::uint32_t value) const;
  std::string expression(std::uint32_t value) const;
  /// One load fetches both parts of a complex element.
  std::uint32_t fetcher_of(std::uint32_t gather) const;
  /// Whether all that the points add, over a whole block, fits 32 bits: each adds 1, a few times at most.
  bool only_counts() const;
  /// The instructions before the first branch or write, in a body that writes; otherwise none.
  std::uint32_t early_end() const;
  std::string fetched(std::uint32_t gather) const;
  std::string statement(std::uint32_t value) const;

  const trine_program& program_;
  const bool in_grid_;
  const int width_;
  const bool defers_stores_;
  const Quads quads_;
  std::optional<GroupSource> group_;
  const std::vector<bool> unforeseeable_;
};

}  // namespace trine::cuda

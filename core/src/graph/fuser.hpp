// Turns statements into passes, with the pending definitions that they read folded in. It needs the
// RuntimeLock.
//
// Each definition is seen from the points of the pass through an affine map, so slices, transposes,
// broadcasts and most reshapes fuse alike. Where a join takes some points from one input and some from
// another, the pass is cut into pieces that each see only one.
//
// A pass may have several members, which are the statements that it runs. They have one domain, and may share
// memory only in step: each point reads and writes its own elements.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "graph/alignment.hpp"
#include "graph/pass.hpp"

namespace trine::detail {

class Fuser {
 public:
  /// Fuses as many of the members as can share a pass, from the first on, and drops the others. None is left
  /// if the first would overwrite what other points read. If it returns a definition, that one must be stored
  /// first, and nothing has been fused.
  Statement* fuse(std::vector<Statement*>& members);
  /// `fuse` for members that each get a pass, which reads the results of earlier ones only row by row. What
  /// they share is computed in each.
  Statement* fuse_stages(std::vector<Statement*>& members);
  /// `fuse` for members that are aligned in these cells: it takes all of them, or returns false. If that is
  /// because a definition must be stored first, it sets `obstacle`.
  bool fuse_cells(std::span<const Cell> cells, Statement*& obstacle);

  /// The pieces, or the stages.
  std::span<const Pass> passes() const { return std::span(passes_).first(pass_count_); }
  /// The definitions that were folded in.
  std::span<Statement* const> fused() const { return fused_; }
  /// Whether the latest of the stages reads an earlier one.
  bool ends_in_reader() const { return last_reader_ + 1 == pass_count_; }

 private:
  enum class Verdict : std::uint8_t { done, conflict, store, split };

  /// Some of the members' points.
  struct Box {
    Shape start;
    Shape extents;
  };

  /// Where the points of the pass are among those of a statement.
  struct Mapping {
    Shape axes;   ///< For each axis of the pass, the statement's axis along which it moves.
    Shape steps;  ///< And by how much; 0 if it stays in place.
    Shape start;  ///< The coordinates of the first point.

    friend bool operator==(const Mapping&, const Mapping&) = default;
  };

  /// A statement whose inputs are being resolved.
  struct Frame {
    Statement* statement;
    std::uint32_t mapping;
    std::uint32_t first_input;  ///< A join has just one here.
    std::uint32_t inputs;
    std::uint32_t largest;
    std::uint32_t resolved;
    std::uint32_t first_term;
    std::uint32_t result_term;
    std::uint32_t first_step;
    bool follows_stage;
  };

  struct Step {
    Statement* statement;
    std::uint32_t mapping;
    std::uint32_t earlier;  ///< The same statement's step for another mapping, or else this one.
    std::uint32_t weight;   ///< The steps that were added for its sake.
    bool follows_stage;
  };

  struct Output {
    const Statement* member;
    std::uint16_t operand;
    std::uint16_t step;
  };

  Pass& pass() { return passes_[pass_count_]; }
  void begin_pass(const Statement& first, const Box& box);
  Verdict add_part(const Cell::Part& part);
  /// If it gives a conflict, the pass is left as it was.
  Verdict try_member(Statement& member);
  Verdict add_member(Statement& member);
  Verdict add_output(const Statement& member, std::uint16_t& operand);
  Verdict enter(Statement& statement, std::uint32_t mapping, std::uint32_t result_term);
  Verdict choose_part(Frame& frame);
  Verdict resolve_next();
  Verdict read_memory(const Input& input, std::int64_t offset, const Shape& strides, Term& term);
  Verdict read_definition(Statement& producer, std::uint32_t mapping, std::uint32_t slot);
  Verdict finish_step();
  Verdict store(Statement& statement);

  /// The strides over the pass, of what has these over the statement; `offset` moves to the first point.
  const Shape& place(std::uint32_t mapping, const Shape& strides, DType dtype, std::int64_t& offset);
  std::optional<std::uint32_t> map(const Statement& producer, const Input& input, std::int64_t offset,
                                   const Shape& strides);
  std::uint32_t number_of(Mapping&& mapping);
  bool covers(std::uint32_t mapping, const Statement& producer);
  bool repeats(std::uint32_t mapping, const Statement& producer);
  bool is_overwritten(const Storage& storage, const Statement& reader) const;
  bool changes(const Statement& member, const Pass::Operand& operand);
  bool is_full();

  std::vector<Pass> passes_;  ///< Those past the count are kept for their capacity.
  std::size_t pass_count_ = 0;
  std::vector<Statement*> fused_;
  std::vector<Box> boxes_;  ///< That have no pass yet.
  Box box_;
  bool is_split_ = false;
  bool may_split_ = false;
  bool is_aligned_ = false;
  std::span<Statement* const> stages_;  ///< The members, if they are stages.
  std::size_t last_reader_ = 0;
  Statement* obstacle_ = nullptr;

  // Of the pass in hand. The first mapping is that of the members, unless they are aligned.
  std::vector<Mapping> mappings_;
  std::uint32_t member_mapping_ = 0;
  std::vector<Step> steps_;
  std::vector<Output> outputs_;
  std::size_t writes_ = 0;  ///< The operands that writes go to.
  std::size_t rank_ = 0;    ///< The most that its Program can have.
  std::vector<Frame> stack_;
  std::vector<Term> terms_;  ///< The inputs of the frames.
  Shape placed_;
};

}  // namespace trine::detail

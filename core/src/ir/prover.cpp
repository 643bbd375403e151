#include "ir/prover.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "ir/ranges.hpp"

namespace trine::ir {
namespace {

using support::Regions;

constexpr Range is_false{0, 0};
constexpr Range is_true{1, 255};

/// A value that depends on no other, and of which nothing is known. It is dropped if it is unused.
trine_instruction unknown(std::uint16_t type) { return {TRINE_OP_load, type, 0, 0, 0}; }

std::vector<trine_instruction> slice_of(const Program& program) {
  Program slice;
  slice.instructions.assign(program.instructions.begin(),
                            program.instructions.begin() + program.header.combine_begin);
  for (trine_instruction& step : slice.instructions) {
    const unsigned opcode = step.opcode;
    if (support::is_floating(step.type) || opcode == TRINE_OP_gather || opcode == TRINE_OP_scatter ||
        opcode == TRINE_OP_check_index || opcode == TRINE_OP_threefry)
      step = unknown(step.type);
  }
  slice.remove_unused();
  return std::move(slice.instructions);
}

}  // namespace

// NOLINTBEGIN(misc-no-recursion): regions nest, and what is learnt of a value tells of its inputs.

/// A node is a value that never changes, so a fact about it holds wherever the path that showed it was taken.
/// Equal operations on equal nodes are one node, and a variable holds a different one after each assignment.
class Prover::Run {
 public:
  Run(const Prover& prover, std::span<const std::int64_t> extents,
      std::span<const std::optional<std::uint64_t>> bits, std::vector<bool>& may_fail)
      : prover_(prover),
        extents_(extents),
        bits_(bits),
        may_fail_(may_fail),
        node_of_(prover.slice_.size()) {}

  void interpret(std::uint32_t first, std::uint32_t end, const std::function<void()>& leave_loop = {}) {
    for (std::uint32_t value = first; value < end && reachable_; ++value) {
      const auto [opcode, type, a, b, c] = prover_.slice_[value];
      switch (opcode) {
        case TRINE_OP_variable: node_of_[value] = add_node(type, {0, 0}); break;
        case TRINE_OP_load: node_of_[value] = add_node(type, whole(type)); break;
        case TRINE_OP_assign: node_of_[a] = node_of_[b]; break;
        case TRINE_OP_read: node_of_[value] = node_of_[a]; break;
        case TRINE_OP_begin_if: branch(value); break;
        case TRINE_OP_begin_loop: loop(value); break;
        case TRINE_OP_loop_while:
        case TRINE_OP_require:
          if (range(node_of_[a]).low == 0 && opcode == TRINE_OP_require) may_fail_[c] = true;
          if (range(node_of_[a]).low == 0 && opcode == TRINE_OP_loop_while) leave_loop();
          learn(node_of_[a], is_true);
          break;
        default: node_of_[value] = evaluate(prover_.slice_[value]);
      }
      if (support::begins_region(opcode)) value = prover_.regions_.end_of(value);
    }
  }

 private:
  struct Fact {
    std::uint32_t node;
    Range range;
  };
  /// What holds at the end of one way through a branch.
  struct Path {
    std::vector<Fact> facts;
    std::vector<Fact> variables;
  };
  struct Node {
    /// Its inputs are nodes. A `begin_if` is variable `b` after the branch whose two paths begin at `a`.
    trine_instruction instruction;
    Range range;
  };

  static Range whole(unsigned type) { return Range::of(static_cast<trine_type>(type)); }
  unsigned type_of(std::uint32_t node) const { return nodes_[node].instruction.type; }

  std::uint32_t add_node(const trine_instruction& instruction, const Range& range) {
    nodes_.push_back({instruction, range});
    return static_cast<std::uint32_t>(nodes_.size() - 1);
  }
  std::uint32_t add_node(std::uint16_t type, const Range& range) { return add_node(unknown(type), range); }

  /// A cast shares what has been learnt of its input since.
  Range range(std::uint32_t node) {
    const trine_instruction step = nodes_[node].instruction;
    if (step.opcode == TRINE_OP_cast)
      narrow(node, result_range(step, type_of(step.a), range(step.a), {}, {}));
    return nodes_[node].range;
  }

  /// Gives whether that is news.
  bool narrow(std::uint32_t node, const Range& range) {
    Range& known = nodes_[node].range;
    if (known.within(range)) return false;
    const Range both{std::max(known.low, range.low), std::min(known.high, range.high)};
    if (both.low > both.high) return reachable_ = false;
    undo_.push_back({node, std::exchange(known, both)});
    return true;
  }

  void roll_back(std::size_t mark) {
    for (; undo_.size() > mark; undo_.pop_back()) nodes_[undo_.back().node].range = undo_.back().range;
    reachable_ = true;
  }

  std::uint32_t evaluate(trine_instruction step) {
    std::array<Range, 3> inputs{};
    std::size_t count = 0;
    support::for_each_input(step, [&](std::uint32_t& input) {
      input = node_of_[input];
      inputs.at(count++) = range(input);
    });
    const auto [found, is_new] = numbers_.try_emplace({step.opcode, step.type, step.a, step.b, step.c});
    if (is_new) found->second = add_node(step, whole(step.type));
    Range result =
        result_range(step, count > 0 ? type_of(step.a) : step.type, inputs[0], inputs[1], inputs[2]);
    if (step.opcode == TRINE_OP_position && step.c != 0) result = {0, extents_[step.c - 1] - 1};
    if (step.opcode == TRINE_OP_scalar) {
      const auto place = std::ranges::find(prover_.scalars_, step.a) - prover_.scalars_.begin();
      if (const std::optional<std::uint64_t>& bits = bits_[place])
        result = Range::of_bits(static_cast<trine_type>(step.type), *bits);
    }
    narrow(found->second, result);
    return found->second;
  }

  /// Narrows a node, and then those that it was computed from.
  void learn(std::uint32_t node, const Range& given) {
    if (!narrow(node, given)) return;
    const auto [opcode, type, a, b, c] = nodes_[node].instruction;
    const Range now = nodes_[node].range;
    if (opcode == TRINE_OP_begin_if) return choose_path(a, b, now);
    if (support::opcode_info[opcode].inputs == 0 || support::is_floating(type_of(a))) return;
    const bool holds = now.low > 0;
    switch (opcode) {
      case TRINE_OP_cast: {
        const bool same_bits = support::type_info[type].size == support::type_info[type_of(a)].size;
        if (range(a).within(whole(type)) || (same_bits && now.within(whole(type_of(a))))) learn(a, now);
        return;
      }
      case TRINE_OP_less: return holds ? order(a, b, 1) : order(b, a, 0);
      case TRINE_OP_less_equal: return holds ? order(a, b, 0) : order(b, a, 1);
      case TRINE_OP_equal:
      case TRINE_OP_not_equal: return holds == (opcode == TRINE_OP_equal) ? equate(a, b) : tell_apart(a, b);
      case TRINE_OP_bit_and:
      case TRINE_OP_bit_or:
      case TRINE_OP_bit_xor: return learn_of_logic(opcode, a, b, now);
      default: return;
    }
  }

  void order(std::uint32_t lesser, std::uint32_t greater, int gap) {
    learn(lesser, {range(lesser).low, range(greater).high - gap});
    learn(greater, {range(lesser).low + gap, range(greater).high});
  }

  void equate(std::uint32_t a, std::uint32_t b) {
    order(a, b, 0);
    order(b, a, 0);
  }

  void tell_apart(std::uint32_t a, std::uint32_t b) {
    if (range(a).high <= range(b).low) order(a, b, 1);
    if (range(b).high <= range(a).low) order(b, a, 1);
  }

  void learn_of_logic(unsigned opcode, std::uint32_t a, std::uint32_t b, const Range& result) {
    if (!range(a).joined(range(b)).within({0, 1}) || result.low != result.high) return;
    if (opcode == TRINE_OP_bit_xor) return result.low == 0 ? equate(a, b) : tell_apart(a, b);
    if ((result.low == 1) != (opcode == TRINE_OP_bit_and)) return;
    learn(a, result);
    learn(b, result);
  }

  void follow(const Path& path) {
    for (const Fact& fact : path.facts) narrow(fact.node, fact.range);
  }

  /// A variable's value may show which way a branch went, as that of the flag behind an `and` does.
  void choose_path(std::uint32_t paths, std::uint32_t variable, const Range& now) {
    for (const std::uint32_t way : {0U, 1U}) {
      const Range other = paths_[paths + 1 - way].variables[variable].range;
      if (other.low <= now.high && now.low <= other.high) continue;
      follow(paths_[paths + way]);
      return learn(paths_[paths + way].variables[variable].node, now);
    }
  }

  /// Nothing if no point comes to its end.
  std::optional<Path> try_path(std::uint32_t begin, bool enters) {
    const std::size_t mark = undo_.size();
    learn(node_of_[prover_.slice_[begin].a], enters ? is_true : is_false);
    if (enters) interpret(begin + 1, prover_.regions_.end_of(begin));
    Path path;
    for (const std::uint32_t variable : prover_.assigned_.at(begin))
      path.variables.push_back({node_of_[variable], range(node_of_[variable])});
    for (std::size_t entry = mark; entry < undo_.size(); ++entry)
      path.facts.push_back({undo_[entry].node, nodes_[undo_[entry].node].range});
    const bool ends = reachable_;
    roll_back(mark);
    return ends ? std::optional(std::move(path)) : std::nullopt;
  }

  void branch(std::uint32_t begin) {
    const std::vector<std::uint32_t>& variables = prover_.assigned_.at(begin);
    std::optional<Path> skipped = try_path(begin, false);
    std::optional<Path> entered = try_path(begin, true);
    if (!skipped || !entered) {
      const std::optional<Path>& only = skipped ? skipped : entered;
      reachable_ = only.has_value();
      if (!only) return;
      follow(*only);
      for (std::size_t k = 0; k < variables.size(); ++k) node_of_[variables[k]] = only->variables[k].node;
      return;
    }
    const auto paths = static_cast<std::uint32_t>(paths_.size());
    for (std::uint32_t k = 0; k < variables.size(); ++k) {
      node_of_[variables[k]] = add_node({TRINE_OP_begin_if, prover_.slice_[variables[k]].type, paths, k, 0},
                                        skipped->variables[k].range.joined(entered->variables[k].range));
    }
    paths_.push_back(std::move(*skipped));
    paths_.push_back(std::move(*entered));
  }

  void join_into(std::vector<Range>& ranges, const std::vector<std::uint32_t>& variables) {
    const bool is_first = ranges.empty();
    for (std::size_t k = 0; k < variables.size(); ++k) {
      const Range now = range(node_of_[variables[k]]);
      if (is_first) ranges.push_back(now);
      ranges[k] = ranges[k].joined(now);
    }
  }

  void set_unrelated(const std::vector<std::uint32_t>& variables, const std::vector<Range>& ranges) {
    for (std::size_t k = 0; k < ranges.size(); ++k)
      node_of_[variables[k]] = add_node(prover_.slice_[variables[k]].type, ranges[k]);
  }

  void loop(std::uint32_t begin) {
    const std::vector<std::uint32_t>& variables = prover_.assigned_.at(begin);
    // Starting from the last visit's ranges keeps the work for nested loops from growing exponentially.
    std::vector<Range>& at_top = loop_ranges_[begin];
    join_into(at_top, variables);
    std::vector<Range> at_exits;
    bool ends = false;
    for (bool grew = true; std::exchange(grew, false);) {
      const std::size_t mark = undo_.size();
      set_unrelated(variables, at_top);
      interpret(begin + 1, prover_.regions_.end_of(begin), [&] {
        ends = true;
        join_into(at_exits, variables);
      });
      for (std::size_t k = 0; k < variables.size() && reachable_; ++k) {
        const Range next = range(node_of_[variables[k]]);
        const Range widest = whole(prover_.slice_[variables[k]].type);
        grew = grew || !next.within(at_top[k]);
        if (next.low < at_top[k].low) at_top[k].low = widest.low;
        if (next.high > at_top[k].high) at_top[k].high = widest.high;
      }
      roll_back(mark);
    }
    reachable_ = ends;
    set_unrelated(variables, at_exits);
  }

  const Prover& prover_;
  const std::span<const std::int64_t> extents_;
  const std::span<const std::optional<std::uint64_t>> bits_;
  std::vector<bool>& may_fail_;

  std::vector<Node> nodes_;
  std::vector<std::uint32_t> node_of_;  ///< For each value, and for each variable what it holds now.
  std::map<std::array<std::uint32_t, 5>, std::uint32_t> numbers_;
  std::vector<Fact> undo_;  ///< The ranges that have been narrowed, as they were before.
  std::vector<Path> paths_;
  std::map<std::uint32_t, std::vector<Range>> loop_ranges_;
  bool reachable_ = true;
};

// NOLINTEND(misc-no-recursion)

Prover::Prover(const Program& program) : slice_(slice_of(program)), regions_(slice_) {
  const auto add_once = [](std::vector<std::uint32_t>& list, std::uint32_t item) {
    if (std::ranges::find(list, item) == list.end()) list.push_back(item);
  };
  for (std::uint32_t value = 0; value < slice_.size(); ++value) {
    const trine_instruction& step = slice_[value];
    if (step.opcode == TRINE_OP_scalar) add_once(scalars_, step.a);
    if (support::begins_region(step.opcode)) assigned_.try_emplace(value);
    if (step.opcode != TRINE_OP_assign) continue;
    for (std::uint32_t region = regions_.around(value); region != Regions::none && region > step.a;
         region = regions_.around(region))
      add_once(assigned_[region], step.a);
  }
}

std::vector<bool> Prover::may_fail(std::size_t sites, std::span<const std::int64_t> extents,
                                   std::span<const std::optional<std::uint64_t>> bits) const {
  std::vector<bool> found(sites);
  Run(*this, extents, bits, found).interpret(0, static_cast<std::uint32_t>(slice_.size()));
  return found;
}

Program with_checks(Program program, const std::vector<bool>& may_fail) {
  for (trine_instruction& step : program.instructions) {
    if (step.opcode == TRINE_OP_require && !may_fail[step.c]) step = unknown(step.type);
  }
  program.remove_unused();
  return program;
}

}  // namespace trine::ir

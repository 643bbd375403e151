#include "backends/openmp/compiled/scalar_emitter.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "backends/openmp/compiled/counted_loop.hpp"
#include "backends/openmp/compiled/formulas.hpp"
#include "backends/openmp/compiled/frame.hpp"
#include "backends/openmp/compiled/lanes.hpp"
#include "backends/openmp/cpu_level.hpp"
#include "backends/openmp/tallies.hpp"
#include "support/groups.hpp"

namespace trine::openmp {
namespace {

using support::Regions;
using support::type_info;

/// A group's arrays lie on the stack while they fit in this, which even a small thread's has to spare.
constexpr std::size_t stack_room = std::size_t{16} << 10;

class ScalarEmitter {
 public:
  explicit ScalarEmitter(const TileProgram& tiles)
      : program_(tiles.program),
        outputs_(tiles.outputs),
        level_(CpuLevel::chosen()),
        regions_(program_),
        stack_sizes_(support::fitting_sizes(program_, stack_room)) {}

  std::string run() const {
    std::string body;
    for (std::uint32_t operand = 0; operand < program_.operand_count; ++operand) {
      if (stack_sizes_[operand] == 0) continue;
      const trine_operand& form = program_.operands[operand];
      body += fmt::format("      {} shared{}[{}];\n", type_info[form.type].name, operand,
                          stack_sizes_[operand] * form.components);
    }
    body += statements(0, program_.combine_begin, 6);
    for (std::size_t output = 0; output < outputs_.size(); ++output)
      body += fmt::format("      output{}[at] = v{};\n", output, outputs_[output].value);
    // The prelude's vectors serve only to call the vector math.
    return frame_body(program_, outputs_, {level_.vector_bytes / 8, 8, 1}, [&](const std::string& next_row) {
      return fmt::format(
          "  volatile f32 hidden = -1;\n  const f32 minus_one = hidden;\n"
          "  for (int row = 0; row < rows; ++row) {{\n    for (i64 at = 0; at < length; ++at) {{\n{}    "
          "}}\n{}  }}\n",
          body, next_row);
    });
  }

 private:
  const trine_instruction& at(std::uint32_t value) const { return program_.instructions[value]; }

  std::string element(std::uint32_t operand, std::uint32_t component, const std::string& offset) const {
    const trine_operand& form = program_.operands[operand];
    const bool on_stack = stack_sizes_[operand] != 0;
    const std::string own =
        on_stack || form.walk == TRINE_WALK_REPEATED ? "" : fmt::format("at * stride{} + ", operand);
    return fmt::format("{}{}[({}{}) * {} + {}]", on_stack ? "shared" : "data", operand, own, offset,
                       form.components, component);
  }

  /// Whether an i32 is the index of this loop's lane, plus other things.
  bool adds_lane(std::uint32_t value, std::uint32_t loop) const {  // NOLINT(misc-no-recursion)
    const auto [opcode, type, a, b, c] = at(value);
    if (opcode == TRINE_OP_read) return a == loop - 1;
    if (opcode == TRINE_OP_add) return adds_lane(a, loop) || adds_lane(b, loop);
    return opcode == TRINE_OP_subtract && adds_lane(a, loop);
  }

  /// A sum in 32 bits might wrap, which would keep the compiler from seeing that lanes take consecutive
  /// elements. So the lane is added in 64. That is exact, as an offset that is used is far from wrapping.
  std::string offset_at(std::uint32_t access) const {
    std::uint32_t loop = regions_.around(access);
    while (loop != Regions::none && !support::begins_lanes(at(loop))) loop = regions_.around(loop);
    const auto [narrow, constant] = support::split_offset(program_, at(access).a);
    if (loop == Regions::none || at(narrow).type != TRINE_TYPE_i32 || !adds_lane(narrow, loop))
      return fmt::format("v{}", at(access).a);
    return fmt::format("(i64)(i32)((u32)v{0} - (u32)lane{1}) + lane{1} + {2}", narrow, loop, constant);
  }

  std::string expression(std::uint32_t value) const {
    const auto [opcode, type, a, b, c] = at(value);
    const std::string_view result = type_info[type].name;
    const auto name = [](std::uint32_t input) { return fmt::format("v{}", input); };
    switch (opcode) {
      case TRINE_OP_constant:
        return fmt::format("FROM_BITS({}, {:#x})", result, support::constant_bits(at(value)));
      case TRINE_OP_scalar: return fmt::format("FROM_BITS({}, scalar{})", result, a);
      case TRINE_OP_position: return fmt::format("offset{0} + at * stride{0}", b);
      case TRINE_OP_load: return element(b, c, "0");
      case TRINE_OP_gather: return element(b, c, offset_at(value));
      case TRINE_OP_read: return name(a);
      case TRINE_OP_subtract:
        // GCC 12 fuses a product with a difference beside a sum, as in a complex product, even when it is
        // told not to contract. So it must not see the difference.
        if (support::is_floating(type) && at(a).opcode == TRINE_OP_multiply)
          return fmt::format("v{} + minus_one * v{}", a, b);
        break;
      case TRINE_OP_check_index:
        return fmt::format(
            "({{ const u64 wrapped = (u64)v{0} + (v{0} < 0 ? v{1} : 0); wrapped < (u64)v{1} ? wrapped : "
            "(FAULT({2}, v{0}), 0); }})",
            a, b, c);
      default: break;
    }
    const std::size_t inputs = support::opcode_info[opcode].inputs;
    std::string formula = point_formula(program_, at(value), level_.vector_bytes >= 32);
    if (level_.vector_function(opcode, type) != nullptr) {
      // The scalar library may round differently.
      formula = fmt::format(fmt::runtime(inputs == 1 ? "CALL_ONE_1({{T}}, functions[{}], {{a}})"
                                                     : "CALL_ONE_2({{T}}, functions[{}], {{a}}, {{b}})"),
                            value);
    }
    if (formula.empty()) formula = callback_formula(program_, value, "");
    return filled(program_, at(value), formula, name(a), name(b), name(c));
  }

  std::string scatter(std::uint32_t value) const {
    const auto [opcode, type, a, b, c] = at(value);
    const std::uint32_t operand = TRINE_TARGET_OPERAND(c);
    const std::string target = element(operand, TRINE_TARGET_COMPONENT(c), offset_at(value));
    if (TRINE_TARGET_UPDATE(c) == TRINE_UPDATE_STORE) return fmt::format("{} = v{};", target, b);
    const std::string atomic =
        fmt::format("FROM_BITS({0}, ((scatter_function)functions[{1}])(&{2}, TO_BITS({0}, v{3})))",
                    type_info[type].name, value, target, b);
    std::string update = atomic;
    if (TRINE_TARGET_UPDATE(c) == TRINE_UPDATE_ADD) {
      const std::string plain =
          fmt::format("({{ const {0} old = {1}; {1} = old + v{2}; old; }})", type_info[type].name, target, b);
      const Privacy enough = program_.operands[operand].tally != 0 ? Privacy::own_tallies : Privacy::alone;
      update = support::shared_sizes(program_)[operand] != 0
                   ? plain
                   : fmt::format("call->privacy >= {} ? {} : {}", static_cast<int>(enough), plain, atomic);
    }
    return fmt::format("const {} v{} = {};", type_info[type].name, value, update);
  }

  /// Whether it ends so soon that it need not look for Ctrl-C, which would keep the compiler from unrolling
  /// or vectorising it.
  bool is_brief(std::uint32_t loop) const {
    if (support::begins_lanes(at(loop))) return true;
    const auto inside = support::body_of(program_).subspan(loop + 1, regions_.end_of(loop) - loop - 1);
    return at(loop).a != 0 &&
           std::ranges::count(inside, TRINE_OP_begin_loop, &trine_instruction::opcode) == 0;
  }

  /// Whether each lane stores only plainly, beside its neighbour. Vectors then pay, and need no test for
  /// overlap.
  bool stores_by_lane(std::uint32_t loop) const {
    const auto inside = support::body_of(program_).subspan(loop, regions_.end_of(loop) - loop);
    return std::ranges::all_of(inside, [&](const trine_instruction& step) {
      return step.opcode != TRINE_OP_scatter ||
             (TRINE_TARGET_UPDATE(step.c) == TRINE_UPDATE_STORE &&
              adds_lane(support::split_offset(program_, step.a).first, loop));
    });
  }

  std::string begin_loop(std::uint32_t value) const {
    const auto [opcode, type, a, b, c] = at(value);
    if (support::begins_lanes(at(value)))
      return fmt::format("{3}for (i32 lane{0} = 0; lane{0} < {1}; ++lane{0}) {{ v{2} = lane{0};", value, b,
                         value - 1, stores_by_lane(value) ? "_Pragma(\"GCC ivdep\") " : "");
    // The bound only tells the compiler what it would otherwise have to prove.
    return is_brief(value)
               ? fmt::format("_Pragma(\"GCC unroll {0}\") for (int turn = 0; turn < {0}; ++turn) {{", a)
               : "for (;;) {";
  }

  std::string statement(std::uint32_t value) const {
    const auto [opcode, type, a, b, c] = at(value);
    switch (opcode) {
      case TRINE_OP_variable: return fmt::format("{} v{} = 0;", type_info[type].name, value);
      case TRINE_OP_assign: return fmt::format("v{} = v{};", a, b);
      case TRINE_OP_begin_if: return fmt::format("if (v{}) {{", a);
      case TRINE_OP_begin_loop: return begin_loop(value);
      case TRINE_OP_loop_while:
        return support::begins_lanes(at(regions_.around(value))) ? "" : fmt::format("if (!v{}) break;", a);
      case TRINE_OP_end:
        return at(a).opcode == TRINE_OP_begin_loop && !is_brief(a) ? "COUNT_ITERATION() }" : "}";
      case TRINE_OP_require:
        return fmt::format("if (__builtin_expect(!v{}, 0)) {{ FAULT({}, v{}); return; }}", a, c, b);
      case TRINE_OP_scatter: return scatter(value);
      default: return fmt::format("const {} v{} = {};", type_info[type].name, value, expression(value));
    }
  }

  // NOLINTNEXTLINE(misc-no-recursion): a counted loop holds no other.
  std::string statements(std::uint32_t first, std::uint32_t end, std::size_t indent,
                         const CountedLoop* within = nullptr) const {
    std::string text;
    for (std::uint32_t value = first; value < end; ++value) {
      const unsigned opcode = at(value).opcode;
      if (within != nullptr &&
          std::ranges::count(within->checks, value, &CountedLoop::Check::instruction) > 0)
        continue;
      if (opcode == TRINE_OP_begin_loop && !is_brief(value)) text += short_version(value, indent);
      if (opcode == TRINE_OP_end) indent -= 2;
      text += fmt::format("{:{}}{}\n", "", indent, statement(value));
      if (support::begins_region(opcode)) indent += 2;
    }
    return text;
  }

  /// A copy of a counted loop, for when its whole range is in bounds and ends before the next look for
  /// Ctrl-C. It ends with an `else` for the loop itself. It is empty for other loops.
  std::string short_version(std::uint32_t loop, std::size_t indent) const {  // NOLINT(misc-no-recursion)
    const std::optional<CountedLoop> counted = counted_loop(program_, regions_, loop);
    if (!counted) return {};
    const std::string length = fmt::format("((u64)v{} - (u64)v{})", counted->end, counted->counter);
    std::string condition = length + " < (u64)iterations_left";
    condition += fmt::format(" && v{} >= 0 && v{} >= 0", counted->counter, counted->end);
    for (const CountedLoop::Check& check : counted->checks)
      condition += fmt::format(" && v{} <= v{}", counted->end, check.limit);
    return fmt::format("{0:{1}}if ({2}) for (iterations_left -= {3};;) {{\n{4}{0:{1}}}} else\n", "", indent,
                       condition, length, statements(loop + 1, regions_.end_of(loop), indent + 2, &*counted));
  }

  const trine_program& program_;
  const std::vector<Output>& outputs_;
  const CpuLevel& level_;
  const Regions regions_;
  const std::vector<std::uint32_t> stack_sizes_;
};

/// For each value, whether it moves by a fixed step in each iteration of a loop, as a counter does.
std::vector<bool> stepping_values(const trine_program& program) {
  const auto body = support::body_of(program);
  std::vector<bool> steps(body.size());
  const auto uncast = [&](std::uint32_t value) {
    while (body[value].opcode == TRINE_OP_cast) value = body[value].a;
    return body[value];
  };
  for (const trine_instruction& assignment : body) {
    if (assignment.opcode != TRINE_OP_assign || support::is_floating(assignment.type)) continue;
    const trine_instruction sum = uncast(assignment.b);
    if (sum.opcode == TRINE_OP_add && uncast(sum.a).opcode == TRINE_OP_read &&
        uncast(sum.a).a == assignment.a)
      steps[assignment.a] = true;
  }
  for (std::size_t value = 0; value < body.size(); ++value) {
    const unsigned opcode = body[value].opcode;
    if (opcode == TRINE_OP_read || opcode == TRINE_OP_cast || opcode == TRINE_OP_add ||
        opcode == TRINE_OP_subtract || opcode == TRINE_OP_multiply)
      support::for_each_input(body[value],
                              [&](std::uint32_t input) { steps[value] = steps[value] || steps[input]; });
  }
  return steps;
}

bool is_in_divergent_loop(const trine_program& program, const LaneAnalysis& lanes, std::uint32_t value) {
  while ((value = lanes.mask_at(value)) != Regions::none) {
    if (program.instructions[value].opcode == TRINE_OP_begin_loop) return true;
  }
  return false;
}

}  // namespace

// Where each point walks a run of memory of its own length, as through a row of a sparse matrix, vectors make
// gathers of what a plain loop streams. They still pay if there is much arithmetic for each gather. They also
// pay in a search, whose loads and branches a plain loop cannot overlap.
bool prefers_scalar_code(const trine_program& program) {
  if (support::has_groups(program)) return true;
  if (!support::body_has(program, TRINE_OP_begin_loop)) return false;
  const LaneAnalysis lanes(program);
  const std::vector<bool> steps = stepping_values(program);
  std::int64_t gathers = 0;
  std::int64_t arithmetic = 0;
  bool walks = false;
  for (std::uint32_t value = 0; value < program.combine_begin; ++value) {
    const auto [opcode, type, a, b, c] = program.instructions[value];
    if (lanes.is_uniform(value) || !is_in_divergent_loop(program, lanes, value)) continue;
    // One number costs the vector math as much as a whole vector does.
    if (support::is_transcendental(opcode) && support::is_floating(type)) return false;
    if (opcode == TRINE_OP_gather && lanes.address_spread(b, lanes.spread(a)) == Spread::varying) {
      ++gathers;
      walks = walks || steps[a];
    } else if (support::opcode_info[opcode].arithmetic &&
               (support::is_floating(type) || opcode == TRINE_OP_threefry)) {
      constexpr std::int64_t division = 8;
      arithmetic +=
          opcode == TRINE_OP_divide || opcode == TRINE_OP_sqrt ? division : support::instruction_cost(opcode);
    }
  }
  constexpr std::int64_t arithmetic_worth_a_gather = 10;
  return walks && arithmetic < arithmetic_worth_a_gather * gathers;
}

Emitted emit_scalar_body(const TileProgram& tiles) {
  return {ScalarEmitter(tiles).run(), {.is_quicker = true}, Effort::loops};
}

}  // namespace trine::openmp

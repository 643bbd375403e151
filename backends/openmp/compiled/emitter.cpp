// A program's body as C with explicit vectors, whose lanes are neighbouring points of a row.
#include "backends/openmp/compiled/emitter.hpp"

#include <algorithm>
#include <iterator>

#include <fmt/core.h>

#include "backends/openmp/compiled/formulas.hpp"
#include "backends/openmp/compiled/frame.hpp"
#include "backends/openmp/compiled/merging.hpp"
#include "backends/openmp/compiled/scalar_emitter.hpp"
#include "backends/openmp/compiled/values.hpp"
#include "backends/openmp/pointwise.hpp"
#include "backends/openmp/tallies.hpp"

namespace trine::openmp {
namespace {

using support::type_info;

constexpr const char* loops_template = R"(  for (int row = 0; row < rows; ++row) {{
{each_row}    for (i64 at = 0, count; at < length; at += count) {{
{whole_vectors}      count = at < head && head < length ? head - at : length - at;
      if (count > {masked_parts} * LANES) count = {masked_parts} * LANES;
{masked_vectors}    }}
{next_row}  }}
)";

constexpr const char* whole_vectors_template = R"(      if (at >= head) {{
        for (; at + PART_COUNT * LANES <= length; at += PART_COUNT * LANES) {{
{}        }}
        if (at == length) break;
      }}
)";

/// What one call of the function covers.
enum class Scope : std::uint8_t { tile, launch, point };

class Emitter {
 public:
  Emitter(const trine_program& program, const std::vector<Output>& outputs, Scope scope = Scope::tile)
      : program_(program),
        outputs_(outputs),
        scope_(scope),
        values_(program, CpuLevel::chosen()),
        lanes_(values_.lanes()),
        is_divergent_(is_divergent(program)),
        calls_math_(std::ranges::any_of(support::body_of(program),
                                        [](const trine_instruction& step) {
                                          return CpuLevel::chosen().vector_function(step.opcode, step.type) !=
                                                 nullptr;
                                        })),
        parts_(part_count()) {}

  Emitted run() {
    statements_.reserve(program_.combine_begin);
    for (std::uint32_t value = 0; value < program_.combine_begin; ++value)
      statements_.push_back(statement(value));
    // These follow every load, since a sink may be an input too.
    for (std::size_t output = 0; output < outputs_.size(); ++output) {
      const std::uint32_t value = outputs_[output].value;
      stores_.push_back(store(at(value).type, "bits_$, active_$",
                              fmt::format("output{} + at + $ * LANES", output), values_.vector(value)));
    }
    values_.complete();
    return {assemble(), {is_quicker(), shortest_row()}};
  }
  /// Call it after `run`.
  int lane_count() const { return CpuLevel::chosen().vector_bytes / static_cast<int>(values_.widest()); }

 private:
  const trine_instruction& at(std::uint32_t value) const { return program_.instructions[value]; }
  std::string_view type_of(std::uint32_t value) const { return type_info[at(value).type].name; }

  /// More parts hide more latency: a loop's while there are registers for them, and that of the vector math,
  /// whose calls leave nothing in a register anyway. A user's rows may be too short to fill them.
  int part_count() const {
    // The vector math takes whole registers, of which a part of floats may be half.
    const auto is_float_math = [](const trine_instruction& step) {
      return support::is_transcendental(step.opcode) && step.type == TRINE_TYPE_f32;
    };
    if (scope_ == Scope::point) return std::ranges::any_of(support::body_of(program_), is_float_math) ? 2 : 1;
    const bool has_32_registers = CpuLevel::chosen().vector_bytes == 64;
    if (calls_math_ && !is_divergent_) return 4;
    return has_32_registers && support::body_has(program_, TRINE_OP_begin_loop) ? 4 : 2;
  }

  /// Whether the body is written twice: for whole vectors, and for the ends of rows, a masked vector at a
  /// time. That would only lengthen the compile of one that has masks anyway, or that spends its time in
  /// calls.
  bool has_unmasked_loop() const { return (!is_divergent_ || is_straight_run()) && !calls_math_; }

  bool is_consecutive(std::uint32_t operand, std::uint32_t offset) const {
    return lanes_.address_spread(operand, lanes_.spread(offset)) == Spread::linear;
  }

  /// Whether a kernel is like an expression on slices: it has no branch and no check, and only whole vectors
  /// move.
  bool is_straight_run() const {
    return lanes_.regions().empty() &&
           std::ranges::all_of(support::body_of(program_), [&](const trine_instruction& step) {
             if (step.opcode == TRINE_OP_gather)
               return lanes_.address_spread(step.b, lanes_.spread(step.a)) != Spread::varying;
             if (step.opcode != TRINE_OP_scatter) return !support::has_effect(step.opcode);
             return TRINE_TARGET_UPDATE(step.c) == TRINE_UPDATE_STORE &&
                    is_consecutive(TRINE_TARGET_OPERAND(step.c), step.a);
           });
  }

  /// For a kernel's first and last reads of consecutive elements of an array. Those between are mostly a
  /// stencil's neighbours.
  Lines prefetch_gather(std::uint32_t value) {
    const auto [opcode, type, a, b, c] = at(value);
    const auto is_alike = [this, operand = b](const trine_instruction& step) {
      return step.opcode == TRINE_OP_gather && step.b == operand && is_consecutive(operand, step.a);
    };
    const auto body = support::body_of(program_);
    if (!is_divergent_ || lanes_.regions().around(value) != support::Regions::none || !is_alike(at(value)) ||
        (std::ranges::any_of(body.first(value), is_alike) &&
         std::ranges::any_of(body.subspan(value + 1), is_alike)))
      return {};
    return {fmt::format("if (prefetches) PREFETCH({} + $ * LANES, 4096);", values_.address(b, 0, a, "0"))};
  }

  /// Whether any part has a lane set in these bits.
  std::string any(const std::string& bits) const {
    std::string all = for_part(bits, 0);
    for (int part = 1; part < parts_; ++part) all += " | " + for_part(bits, part);
    return "(" + all + ") != 0";
  }

  /// Whether it is an element that a whole row shares. The compiler would fear that each store changes it,
  /// and so repeat the arithmetic on it too.
  bool is_loaded_once(std::uint32_t value) const {
    return scope_ != Scope::point && at(value).opcode == TRINE_OP_load && lanes_.is_uniform(value);
  }

  /// The body and the stores for some vectors, after `opening` has said which of their lanes are active.
  std::string vectors(const Lines& opening, int parts, std::size_t indent) const {
    std::string text = expand(opening, indent, parts);
    for (std::uint32_t value = 0; value < program_.combine_begin; ++value) {
      if (at(value).opcode == TRINE_OP_end) indent -= 2;
      text += expand(statements_[value], indent, parts);
      if (!is_loaded_once(value)) text += expand(values_.lines_at(value), indent, parts);
      if (support::begins_region(at(value).opcode)) indent += 2;
    }
    return text + expand(stores_, indent, parts);
  }

  Lines prefetches() const {
    Lines lines;
    for (const trine_instruction& step : support::body_of(program_)) {
      if (step.opcode != TRINE_OP_load && (step.opcode != TRINE_OP_gather || !is_pointwise(program_, step)))
        continue;
      const trine_operand& operand = program_.operands[step.b];
      if (operand.walk == TRINE_WALK_CONTIGUOUS && operand.components == 1)
        lines.push_back(fmt::format("PREFETCH(data{} + at + $ * LANES, {});", step.b,
                                    reduces_across(program_) ? "call->ahead" : "4096"));
    }
    // So many are mostly a stencil's neighbours, which share their cache lines, and one of whose ends leads
    // the way. Asking for the others would only take the places of loads.
    constexpr std::size_t most_streams = 12;
    if (lines.size() > most_streams) lines.erase(lines.begin() + 1, lines.end() - 1);
    return lines;
  }

  std::string whole_vectors() const {
    if (!has_unmasked_loop()) return "";
    Lines opening = prefetches();
    opening.insert(opening.begin(), "if (prefetches) {");
    opening.insert(opening.end(), {"}", "const u64 bits_$ = ALL_BITS; const mask active_$ = ~(mask){0};"});
    return fmt::format(fmt::runtime(whole_vectors_template), vectors(opening, parts_, 10));
  }

  std::string masked_vectors() const {
    if (has_unmasked_loop())
      return vectors({"const u64 bits_$ = FIRST_BITS(count); const mask active_$ = FIRST_LANES(count);"}, 1,
                     6);
    // Some processors do not prefetch for masked loads by themselves.
    Lines opening = is_divergent_ ? Lines{} : prefetches();
    opening.insert(
        opening.end(),
        {"u64 bits_$ = ALL_BITS; mask active_$ = ~(mask){0};",
         "if (__builtin_expect(count < PART_COUNT * LANES, 0)) {",
         "  bits_$ = FIRST_BITS(count - $ * LANES); active_$ = FIRST_LANES(count - $ * LANES);", "}"});
    return vectors(opening, parts_, 6);
  }

  std::string assemble() const {
    return frame_body(
        program_, outputs_, {lane_count(), values_.widest(), parts_},
        [&](const std::string& next_row) { return scope_ == Scope::point ? one_point() : loops(next_row); });
  }

  std::string loops(const std::string& next_row) const {
    Lines each_row = align_stores();
    each_row.insert(each_row.begin(), "i64 head = 0;");
    for (std::uint32_t value = 0; value < program_.combine_begin; ++value) {
      if (is_loaded_once(value)) std::ranges::copy(values_.lines_at(value), std::back_inserter(each_row));
    }
    return fmt::format(fmt::runtime(loops_template), fmt::arg("each_row", expand(each_row, 4)),
                       fmt::arg("whole_vectors", whole_vectors()),
                       fmt::arg("masked_parts", has_unmasked_loop() ? 1 : parts_),
                       fmt::arg("masked_vectors", masked_vectors()), fmt::arg("next_row", next_row));
  }

  std::string one_point() const {
    return vectors(
        {"const i64 at = 0;", "const u64 bits_$ = $ == 0; const mask active_$ = FIRST_LANES($ == 0);"},
        parts_, 2);
  }

  /// Makes a row's first vector end where a store reaches a cache line: that of a long row's first dense
  /// sink, since a store across two lines takes twice as long; or the streamed one, if its address is known
  /// by then.
  Lines align_stores() const {
    if (!streamed_ && has_unmasked_loop() && !outputs_.empty() && outputs_[0].dense_sink)
      return {"if (length >= 12 * LANES) head = LANES_TO_CACHE_LINE(output0);"};
    if (!streamed_) return {};
    const auto& [store, address] = *streamed_;
    std::vector<bool> needed(store + 1);
    needed[at(store).a] = true;
    Lines lines{fmt::format("head = LANES_TO_CACHE_LINE({});", address), "}"};
    for (std::uint32_t value = store; value-- > 0;) {
      if (!needed[value]) continue;
      const unsigned opcode = at(value).opcode;
      const bool is_input =
          opcode == TRINE_OP_position || opcode == TRINE_OP_scalar || opcode == TRINE_OP_constant;
      if (!is_input && scalar_formula(program_, at(value)).empty()) return {};
      support::for_each_input(at(value), [&](std::uint32_t input) { needed[input] = true; });
      lines.insert(lines.begin(), values_.lines_at(value).front());
    }
    lines.insert(lines.begin(), "if (streams) { const i64 at = 0;");
    return lines;
  }

  bool is_read(std::uint32_t operand) const {
    return std::ranges::any_of(support::body_of(program_), [&](const trine_instruction& step) {
      return (step.opcode == TRINE_OP_gather || step.opcode == TRINE_OP_load) && step.b == operand;
    });
  }

  /// `lanes` are the active ones, as bits and as a mask.
  static std::string store(unsigned type, const std::string& lanes, const std::string& place,
                           const std::string& vector) {
    return fmt::format("STORE_{0}({1}, {2}, {3}, {4});", 8 * type_info[type].size, type_info[type].name,
                       lanes, place, vector);
  }

  Lines store_contiguous(std::uint32_t value) {
    const auto [opcode, type, a, b, c] = at(value);
    const std::string address = values_.address(TRINE_TARGET_OPERAND(c), 0, a, "0");
    const std::string place = address + " + $ * LANES";
    const std::string bits = values_.active_bits(value);
    const std::string plain = store(type, bits + ", " + values_.active(value), place, values_.vector(b));
    const bool is_masked = !is_divergent_ && lanes_.mask_at(value) != support::Regions::none;
    if (type_info[type].size < 4 || is_masked || is_read(TRINE_TARGET_OPERAND(c))) return {plain};
    if (!streamed_) streamed_ = {value, address};
    return {values_.fill(value, "STREAM_OR({T}, {a}, {b}, {c}) ", bits, place, values_.vector(b)) + plain};
  }

  Lines store_strided(std::uint32_t value) {
    const auto [opcode, type, a, b, c] = at(value);
    const std::uint32_t number = TRINE_TARGET_OPERAND(c);
    const std::string stride = fmt::format("stride{} * {}", number, program_.operands[number].components);
    return {fmt::format("STORE_STRIDED({0}, {1}, {2} + $ * LANES * {3}, {3}, {4});", type_info[type].name,
                        values_.active_bits(value),
                        values_.address(number, TRINE_TARGET_COMPONENT(c), std::nullopt, "0"), stride,
                        values_.vector(b))};
  }

  bool is_quicker() const {
    if (is_divergent_) return true;
    // The interpreter fills whole vectors with the halves of random words.
    if (support::body_has(program_, TRINE_OP_threefry)) return false;
    // The interpreter makes a pass for each step, and may copy each further result.
    int passes = std::max(static_cast<int>(program_.sink_count) - 1, 0);
    // It also copies the rows of a map, unless they are long.
    if (program_.accumulator_count == 0 && program_.kept_rank > 1) ++passes;
    for (std::uint32_t value = 0; value < program_.combine_begin; ++value) {
      const trine_instruction& instruction = at(value);
      const unsigned opcode = instruction.opcode;
      if (lanes_.is_uniform(value) || opcode == TRINE_OP_begin_if || opcode == TRINE_OP_end) continue;
      // A narrow value fills little of a compiled vector, which costs as much as several passes gain.
      if (!lanes_.is_truth(value) && type_info[instruction.type].size * 2 < values_.widest())
        passes -= opcode == TRINE_OP_load ? 1 : 8;
      if (opcode == TRINE_OP_accumulator) continue;
      if (opcode == TRINE_OP_load || (opcode == TRINE_OP_gather && is_pointwise(program_, instruction))) {
        // It reads in place only what is real and contiguous.
        const trine_operand& operand = program_.operands[instruction.b];
        passes +=
            instruction.c == 0 && (operand.components == 2 || operand.walk == TRINE_WALK_STRIDED) ? 1 : 0;
        continue;
      }
      passes += support::is_transcendental(opcode) ? -1 : 1;
    }
    // A whole launch also saves the set-up of the tiles.
    return passes >= (scope_ == Scope::tile ? 3 : 0) && !values_.goes_by_lane();
  }

  int shortest_row() const {
    if (is_divergent_) return shortest_divergent_row;
    const int vector_bytes = CpuLevel::chosen().vector_bytes;
    const auto is_narrow = [](const trine_operand& operand) {
      return operand.components > 0 && type_info[operand.type].size < 4;
    };
    const bool has_masked_moves =
        vector_bytes == 64 ||
        (vector_bytes == 32 && std::ranges::none_of(support::operands_of(program_), is_narrow));
    return has_unmasked_loop() && has_masked_moves ? std::max(lane_count() / 2, 4) : chunk_lanes;
  }

  /// What must run whether or not a value is asked for.
  Lines statement(std::uint32_t value) {
    switch (at(value).opcode) {
      case TRINE_OP_begin_if: return begin_if(value);
      case TRINE_OP_begin_loop: return begin_loop(value);
      case TRINE_OP_loop_while: return loop_while(value);
      case TRINE_OP_end: return {at(at(value).a).opcode == TRINE_OP_begin_loop ? "COUNT_ITERATION() }" : "}"};
      case TRINE_OP_require: return require(value);
      case TRINE_OP_check_index: return check_index(value);
      case TRINE_OP_gather: return prefetch_gather(value);
      case TRINE_OP_scatter: return scatter(value);
      default: return {};
    }
  }

  /// Whether it is safe, and quicker than a test, to run a region with no lane active.
  bool may_run_idle(std::uint32_t region) const {
    std::int64_t cost = 0;
    for (std::uint32_t value = region + 1; value < lanes_.regions().end_of(region); ++value) {
      const unsigned opcode = at(value).opcode;
      if (support::has_effect(opcode) || opcode == TRINE_OP_gather || opcode == TRINE_OP_begin_loop)
        return false;
      cost += support::instruction_cost(opcode);
    }
    return cost <= 24;
  }

  Lines begin_if(std::uint32_t value) {
    if (lanes_.is_uniform(value)) return {fmt::format("if ({}) {{", values_.scalar(at(value).a))};
    const std::string active = ValueWriter::region_name("active", value);
    const std::string bits = ValueWriter::region_name("bits", value);
    return {fmt::format("const mask {} = {} & {};", active, values_.active(value), values_.mask(at(value).a)),
            fmt::format("const u64 {} = bits_of({});", bits, active),
            !is_divergent_ || may_run_idle(value) ? "{" : fmt::format("if ({}) {{", any(bits))};
  }

  Lines begin_loop(std::uint32_t value) const {
    if (lanes_.is_uniform(value)) return {"for (;;) {"};
    return {fmt::format("mask {} = {};", ValueWriter::region_name("active", value), values_.active(value)),
            fmt::format("u64 {} = {};", ValueWriter::region_name("bits", value), values_.active_bits(value)),
            "for (;;) {"};
  }

  Lines loop_while(std::uint32_t value) {
    const std::uint32_t condition = at(value).a;
    if (lanes_.is_uniform(condition)) return {fmt::format("if (!{}) break;", values_.scalar(condition))};
    return {fmt::format("{} &= {};", values_.active(value), values_.mask(condition)),
            fmt::format("{} = bits_of({});", values_.active_bits(value), values_.active(value)),
            fmt::format("if (!({})) break;", any(values_.active_bits(value)))};
  }

  Lines require(std::uint32_t value) {
    const auto [opcode, type, a, b, c] = at(value);
    const std::string given = lanes_.is_uniform(b) ? values_.scalar(b) : values_.vector(b) + "[k]";
    const std::string stop = fmt::format("{{ FAULT({}, {}); return; }}", c, given);
    if (lanes_.is_uniform(value))
      return {fmt::format("if (__builtin_expect(!{}, 0)) {}", values_.scalar(a), stop)};
    return {fmt::format("EACH_LANE(__builtin_expect({} & ~bits_of({}), 0)) {}", values_.active_bits(value),
                        values_.mask(a), stop)};
  }

  Lines check_index(std::uint32_t value) {
    const auto [opcode, type, a, b, c] = at(value);
    const std::string index = values_.vector(a);
    const std::string extent = values_.vector(b);
    return {
        fmt::format("const u64v wrapped{0}_$ = (u64v){1} + (u64v)({2} & ({1} < 0));", value, index, extent),
        fmt::format("const i64v inside{0}_$ = wrapped{0}_$ < (u64v){1};", value, extent),
        fmt::format("EACH_LANE({} & ~bits_of(inside{}_$)) FAULT({}, {}[k]);", values_.active_bits(value),
                    value, c, index),
        fmt::format("const i64v {1} = (i64v)wrapped{0}_$ & inside{0}_$;", value, values_.vector(value))};
  }

  Lines scatter(std::uint32_t value) {
    const auto [opcode, type, a, b, c] = at(value);
    const std::uint32_t number = TRINE_TARGET_OPERAND(c);
    const trine_operand& operand = program_.operands[number];
    const std::string bits = values_.active_bits(value);
    const bool stores = TRINE_TARGET_UPDATE(c) == TRINE_UPDATE_STORE;
    if (stores && operand.components == 1 && is_consecutive(number, a)) return store_contiguous(value);
    if (is_pointwise(program_, at(value))) return store_strided(value);
    const std::string address = values_.address(number, TRINE_TARGET_COMPONENT(c), a, "k");
    const std::string given = lanes_.is_uniform(b) ? values_.scalar(b) : values_.vector(b) + "[k]";
    if (stores) return {fmt::format("EACH_LANE({}) *{} = {};", bits, address, given)};

    const bool used = is_used(value);
    Lines lines;
    if (used) lines.push_back(fmt::format("{}v {} = {{0}};", type_of(value), values_.vector(value)));
    const std::string old = used ? values_.vector(value) + "[k] = " : "";
    std::string atomic = fmt::format(
        "EACH_LANE({0}) {1}FROM_BITS({2}, ((scatter_function)functions[{3}])({4}, TO_BITS({2}, {5})));", bits,
        old, type_of(value), value, address, given);
    if (TRINE_TARGET_UPDATE(c) == TRINE_UPDATE_ADD && !used) {
      atomic = fmt::format("if (call->privacy >= {}) {{ EACH_LANE({}) *{} += {}; }} else {}",
                           static_cast<int>(operand.tally != 0 ? Privacy::own_tallies : Privacy::alone), bits,
                           address, given, atomic);
    }
    lines.push_back(std::move(atomic));
    return lines;
  }

  bool is_used(std::uint32_t value) const {
    bool used = std::ranges::find(outputs_, value, &Output::value) != outputs_.end();
    for (const trine_instruction& instruction : support::body_of(program_))
      support::for_each_input(instruction, [&](std::uint32_t input) { used = used || input == value; });
    return used;
  }

  const trine_program& program_;
  const std::vector<Output>& outputs_;
  const Scope scope_;
  ValueWriter values_;
  const LaneAnalysis& lanes_;
  const bool is_divergent_;
  const bool calls_math_;
  const int parts_;
  std::vector<Lines> statements_;  ///< For each instruction.
  Lines stores_;                   ///< Of the outputs.
  /// The first store that may go past the cache, and its address in the first lane.
  std::optional<std::pair<std::uint32_t, std::string>> streamed_;
};

}  // namespace

Emitted emit_body(const TileProgram& tiles) {
  if (prefers_scalar_code(tiles.program)) return emit_scalar_body(tiles);
  Emitter plain(tiles.program, tiles.outputs);
  Emitted body = plain.run();
  if (!may_merge_in_body(tiles)) return body;
  const MergingProgram merging(tiles.program);
  Emitter whole(merging.program(), merging.outputs());
  Emitted merged = whole.run();
  // A wider state leaves the body fewer lanes, which one step for each member does not make up for.
  const bool narrows = tiles.combines_in_place && whole.lane_count() < plain.lane_count();
  if (body.traits.is_quicker && (narrows || !merged.traits.is_quicker)) return body;
  merged.traits.merges = true;
  merged.traits.is_quicker = merged.traits.is_quicker && !tiles.factors;
  return merged;
}

Emitted emit_direct_body(const trine_program& program, const std::vector<Output>& outputs,
                         bool single_point) {
  return Emitter(program, outputs, single_point ? Scope::point : Scope::launch).run();
}

}  // namespace trine::openmp

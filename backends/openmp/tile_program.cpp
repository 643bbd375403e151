#include "backends/openmp/tile_program.hpp"

#include <algorithm>
#include <utility>

#include "backends/common/registers.hpp"
#include "backends/openmp/cpu_level.hpp"
#include "backends/openmp/in_place.hpp"
#include "backends/openmp/pointwise.hpp"
#include "support/regions.hpp"

namespace trine::openmp {
namespace {

constexpr std::size_t widest_lane = 8;

bool is_uniform(unsigned opcode) { return opcode == TRINE_OP_constant || opcode == TRINE_OP_scalar; }
bool reads_state(unsigned opcode) { return opcode == TRINE_OP_accumulator || opcode == TRINE_OP_incoming; }

/// In additions, with the store. An element of a strided operand is moved by itself, and may miss the cache.
std::int64_t cost_of_point(const trine_program& program) {
  constexpr std::int64_t stride_cost = 4;
  std::int64_t cost = 1;
  for (const trine_instruction& step : support::body_of(program))
    cost += is_pointwise(program, step) ? 1 : support::instruction_cost(step.opcode);
  for (const trine_operand& operand : support::operands_of(program))
    cost += operand.walk == TRINE_WALK_STRIDED && operand.components > 0 ? stride_cost : 0;
  return cost;
}

std::int64_t least_points_to_stream(const trine_program& program) {
  if (program.accumulator_count > 0 || program.sink_count == 0) return INT64_MAX;
  const std::size_t size = support::element_size(program.operands[program.sinks[0].operand]);
  return least_streamed_bytes / static_cast<std::int64_t>(size);
}

class Assembler {
 public:
  explicit Assembler(TileProgram& tiles) : tiles_(tiles), program_(tiles.program), regions_(tiles.program) {}

  void run() {
    tiles_.combines_in_place = support::memberwise_opcode(program_).has_value();
    for (const trine_accumulator& accumulator : support::accumulators_of(program_)) {
      const std::uint32_t input = accumulator.input;
      tiles_.members.push_back(
          {size_of(input), 0, folded_cast(accumulator) != nullptr ? at(input).a : input});
    }
    allocate();
    for (const trine_operand& operand : support::operands_of(program_)) {
      tiles_.moves.push_back(tiles_.kernels.moves(operand.type, operand.components));
    }
    tiles_.body = steps(0, program_.combine_begin);
    link_regions();
    list_outputs();
    plan_in_place_access(tiles_);
    tiles_.combine = steps(program_.combine_begin, program_.finish_begin);
    tiles_.finish = steps(program_.finish_begin, program_.instruction_count);
    specialise_combining();
    tiles_.factors = find_factors();
    for (Step& step : tiles_.body)
      step.reader_prefetches = step.instruction.opcode == TRINE_OP_load && is_prefetched(step.value);
  }

 private:
  const trine_instruction& at(std::uint32_t value) const { return program_.instructions[value]; }
  std::size_t size_of(std::uint32_t value) const { return support::type_info[at(value).type].size; }

  /// The kernel that casts and adds at once, if the member sums a cast that nothing else uses.
  Compute folded_cast(const trine_accumulator& accumulator) const {
    const trine_instruction& input = at(accumulator.input);
    if (!tiles_.combines_in_place || at(accumulator.combined).opcode != TRINE_OP_add ||
        input.opcode != TRINE_OP_cast)
      return nullptr;
    int uses = 0;
    for (const trine_instruction& instruction : std::span(program_.instructions, program_.combine_begin)) {
      support::for_each_input(instruction,
                              [&](std::uint32_t value) { uses += value == accumulator.input ? 1 : 0; });
    }
    for (const trine_accumulator& other : support::accumulators_of(program_))
      uses += other.input == accumulator.input ? 1 : 0;
    return uses == 1 ? tiles_.kernels.add_cast(input.type, at(input.a).type) : nullptr;
  }

  std::size_t reserve(std::size_t bytes) {
    return std::exchange(tiles_.workspace_bytes, tiles_.workspace_bytes + bytes);
  }

  void allocate() {
    std::vector<trine_accumulator> accumulators(program_.accumulators,
                                                program_.accumulators + program_.accumulator_count);
    for (std::uint32_t value = 0; value < program_.instruction_count; ++value) {
      runs_.push_back(!is_uniform(at(value).opcode) && !reads_state(at(value).opcode));
    }
    for (std::size_t member = 0; member < accumulators.size(); ++member) {
      const std::uint32_t input = tiles_.members[member].input;
      if (input != accumulators[member].input)
        runs_[std::exchange(accumulators[member].input, input)] = false;
    }
    trine_program folded = program_;
    folded.accumulators = accumulators.data();
    registers_ = plugin::allocate_registers(folded, runs_);

    tiles_.lanes = choose_lanes();
    reserve(registers_.slot_count * slot_bytes());
    const std::size_t buffer_bytes = widest_lane * static_cast<std::size_t>(tiles_.lanes);
    for (Member& member : tiles_.members) member.place = reserve(buffer_bytes);
    for (std::size_t& place : tiles_.scratch) place = reserve(buffer_bytes);
  }

  /// Narrow values, and few of them, leave room in the cache for a longer tile.
  int choose_lanes() const {
    std::size_t widest = 1;
    for (std::uint32_t value = 0; value < program_.combine_begin; ++value) {
      if (runs_[value]) widest = std::max(widest, size_of(value));
    }
    const int longest = registers_.slot_count <= 8 ? 8 : 4;
    return standard_lanes * std::max(longest / static_cast<int>(widest), 1);
  }

  bool along_one_chunk() const {
    const auto has_kernel = [&](const trine_accumulator& member) {
      return tiles_.kernels.absorb(at(member.combined).opcode, at(member.input).type,
                                   at(member.input).type) != nullptr;
    };
    const auto members = support::accumulators_of(program_);
    return tiles_.combines_in_place && program_.reduces_innermost != 0 &&
           std::all_of(members.begin(), members.end(), has_kernel);
  }

  std::size_t slot_bytes() const { return 4 * static_cast<std::size_t>(tiles_.lanes); }
  std::size_t place_of(std::uint32_t value) const { return registers_.slots[value] * slot_bytes(); }

  void choose_kernel(Step& step) const {
    const trine_instruction& instruction = step.instruction;
    const unsigned type = support::input_type(program_, instruction);
    const support::OpcodeInfo& info = support::opcode_info[instruction.opcode];
    if (instruction.opcode == TRINE_OP_cast) step.compute = tiles_.kernels.cast(instruction.type, type);
    if (instruction.opcode == TRINE_OP_select) step.compute = tiles_.kernels.select(type);
    if (instruction.opcode == TRINE_OP_fma) step.compute = tiles_.kernels.fma(type);
    if (info.arithmetic) {
      step.function = CpuLevel::chosen().vector_function(instruction.opcode, type);
      step.compute = step.function != nullptr
                         ? tiles_.kernels.call(type, static_cast<unsigned>(info.inputs), step.function)
                         : tiles_.kernels.arithmetic(instruction.opcode, type);
    }
    if (step.compute != nullptr && info.inputs < 3) step.instruction.c = 0;
    if (step.compute != nullptr && info.inputs < 2) step.instruction.b = 0;
  }

  void simplify_if_pointwise(Step& step) const {
    if (!is_pointwise(program_, at(step.value))) return;
    if (step.instruction.opcode == TRINE_OP_scatter) {
      step.pointwise_moves = tiles_.kernels.moves(step.instruction.type, 1);
    } else if (regions_.around(step.value) == support::Regions::none) {
      step.instruction.opcode = TRINE_OP_load;
    }
  }

  bool next_is_imaginary_part(std::uint32_t value, std::uint32_t end) const {
    const auto [opcode, type, a, b, c] = at(value);
    if ((opcode != TRINE_OP_load && opcode != TRINE_OP_gather) || c != 0 || value + 1 == end) return false;
    const trine_instruction& next = at(value + 1);
    return next.opcode == opcode && next.a == a && next.b == b && next.c == 1 &&
           place_of(value + 1) != place_of(value);
  }

  std::vector<Step> steps(std::uint32_t begin, std::uint32_t end) {
    std::vector<Step> list;
    for (std::uint32_t value = begin; value < end; ++value) {
      const unsigned opcode = at(value).opcode;
      const std::size_t size = size_of(value);
      if (is_uniform(opcode)) {
        tiles_.uniforms.push_back({value, size, reserve(size * chunk_lanes),
                                   support::constant_bits(at(value)),
                                   opcode == TRINE_OP_scalar ? std::optional(at(value).a) : std::nullopt});
      }
      if (opcode == TRINE_OP_accumulator) tiles_.state_readers.push_back(value);
      if (opcode == TRINE_OP_incoming) tiles_.incoming_readers.push_back(value);
      if (!runs_[value]) continue;
      Step& step = list.emplace_back(Step{at(value), value, size, place_of(value)});
      choose_kernel(step);
      simplify_if_pointwise(step);
      if (step.instruction.opcode == TRINE_OP_load) step.chunk_place = reserve(size * chunk_lanes);
      step.takes_next = next_is_imaginary_part(value, end);
      if (step.takes_next) step.next_place = place_of(++value);
    }
    return list;
  }

  /// A region's value is its mask, so that all its instructions but the jumps are plain computations.
  void link_regions() {
    std::vector<Step>& body = tiles_.body;
    const auto step_of = [&](std::uint32_t value) {
      return static_cast<std::size_t>(std::ranges::lower_bound(body, value, {}, &Step::value) - body.begin());
    };
    for (Step& step : body) {
      const auto [opcode, type, a, b, c] = step.instruction;
      const std::uint32_t region = regions_.around(step.value);
      step.mask = region == support::Regions::none ? tiles_.everywhere : region;
      const auto compute = [&](Compute kernel, std::uint32_t result, std::array<std::uint32_t, 3> inputs) {
        step.compute = kernel;
        step.place = place_of(result);
        step.instruction = {step.instruction.opcode, step.instruction.type, inputs[0], inputs[1], inputs[2]};
      };
      const Compute both = tiles_.kernels.arithmetic(TRINE_OP_bit_and, TRINE_TYPE_u8);
      switch (opcode) {
        case TRINE_OP_variable: compute(tiles_.kernels.cast(type, type), step.value, {tiles_.zero}); break;
        case TRINE_OP_read: compute(tiles_.kernels.cast(type, type), step.value, {a}); break;
        case TRINE_OP_assign: compute(tiles_.kernels.select(type), a, {step.mask, b, a}); break;
        case TRINE_OP_begin_loop: compute(both, step.value, {step.mask, step.mask}); break;
        case TRINE_OP_begin_if:
        case TRINE_OP_loop_while: {
          const std::uint32_t steered = opcode == TRINE_OP_begin_if ? step.value : region;
          compute(both, steered, {step.mask, a});
          step.jump = step_of(regions_.end_of(steered));
          break;
        }
        case TRINE_OP_end:
          if (at(a).opcode == TRINE_OP_begin_loop) step.jump = step_of(a);
          break;
        default: break;
      }
    }
  }

  void list_outputs() {
    for (const Member& member : tiles_.members) tiles_.outputs.push_back({member.input, std::nullopt});
    if (!tiles_.members.empty()) return;
    for (std::uint32_t number = 0; number < program_.sink_count; ++number) {
      const trine_sink& sink = program_.sinks[number];
      const trine_operand& operand = program_.operands[sink.operand];
      const bool is_dense = operand.components == 1 && operand.walk == TRINE_WALK_CONTIGUOUS;
      support::for_each_input(operand, sink, [&](std::uint32_t value) {
        tiles_.outputs.push_back({value, is_dense ? std::optional(number) : std::nullopt});
      });
    }
    tiles_.sinks_are_dense = std::ranges::all_of(
        tiles_.outputs, [](const Output& output) { return output.dense_sink.has_value(); });
  }

  void specialise_combining() {
    if (!tiles_.combines_in_place) {
      tiles_.accumulate = tiles_.combine;
      return;
    }
    for (Step& step : tiles_.combine) {
      const std::uint32_t member = at(step.instruction.a).a;
      step.place = tiles_.members[member].place;
      const Compute folded = folded_cast(program_.accumulators[member]);
      tiles_.accumulate.push_back(step);
      if (folded != nullptr) tiles_.accumulate.back().compute = folded;
      if (!along_one_chunk()) continue;
      tiles_.members[member].absorb = tiles_.kernels.absorb(step.instruction.opcode, step.instruction.type,
                                                            at(tiles_.members[member].input).type);
      tiles_.members[member].fold = tiles_.kernels.fold(step.instruction.opcode, step.instruction.type);
    }
  }

  std::optional<Factors> find_factors() const {
    if (tiles_.members.size() != 1 || !tiles_.combines_in_place || tiles_.body.empty()) return std::nullopt;
    const trine_instruction& merge = at(program_.accumulators[0].combined);
    const Step& term = tiles_.body.back();
    if (merge.opcode != TRINE_OP_add || merge.type != TRINE_TYPE_f64 || term.value != tiles_.members[0].input)
      return std::nullopt;
    const auto loads = [&](const Step& step) {
      return step.instruction.opcode == TRINE_OP_load &&
             program_.operands[step.instruction.b].components == 1;
    };
    if (!std::all_of(tiles_.body.begin(), tiles_.body.end() - 1, loads)) return std::nullopt;
    const auto [opcode, type, a, b, c] = term.instruction;
    const ProductKernels kernels = tiles_.kernels.products(type);
    if (loads(term)) return Factors{b, std::nullopt, term.size, kernels};
    if (opcode != TRINE_OP_multiply || !runs_[a] || !runs_[b]) return std::nullopt;
    return Factors{at(a).b, at(b).b, term.size, kernels};
  }

  bool is_prefetched(std::uint32_t value) const {
    bool found = false;
    for (const Member& member : tiles_.members)
      found = found || (member.absorb != nullptr && member.input == value);
    for (const Step& step : tiles_.body) {
      if (step.function != nullptr)
        support::for_each_input(at(step.value),
                                [&](std::uint32_t input) { found = found || input == value; });
    }
    return found;
  }

  TileProgram& tiles_;
  const trine_program& program_;
  const support::Regions regions_;
  std::vector<bool> runs_;  ///< For each value, whether a step computes it.
  plugin::Registers registers_;
};

}  // namespace

TileProgram::TileProgram(const trine_program& source)
    : program(source),
      kernels(CpuLevel::chosen().kernels),
      has_loop(support::body_has(source, TRINE_OP_begin_loop)),
      has_tally(std::ranges::any_of(support::operands_of(source),
                                    [](const trine_operand& operand) { return operand.tally != 0; })),
      is_divergent(openmp::is_divergent(source)),
      point_cost(cost_of_point(source)),
      least_threaded_points(support::divide_up(least_threaded_work, point_cost)),
      least_streamed_points(least_points_to_stream(source)) {
  Assembler(*this).run();
}

}  // namespace trine::openmp

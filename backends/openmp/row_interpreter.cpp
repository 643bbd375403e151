#include "backends/openmp/row_interpreter.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "support/program_info.hpp"

namespace trine::openmp {
namespace {

/// With a constant size, each copy is one instruction.
void copy_item(void* to, const void* from, std::size_t size) {
  switch (size) {
    case 8: std::memmove(to, from, 8); break;
    case 4: std::memmove(to, from, 4); break;
    case 2: std::memmove(to, from, 2); break;
    default: std::memmove(to, from, 1);
  }
}

class RowInterpreter {
 public:
  RowInterpreter(const TileProgram& tiles, const trine_arguments& arguments, Arena arena)
      : tiles_(tiles),
        program_(tiles.program),
        arguments_(arguments),
        count_(static_cast<int>(arguments.extents[0])),
        sources_(arena.take<Source>(program_.instruction_count)),
        workspace_(arena.take<char>(tiles.workspace_bytes)) {}

  char* workspace() const { return workspace_; }

  void map() {
    fill_uniforms();
    // Nothing is read after the last step, so that may write an only sink in place.
    const bool ends_in_sink = program_.sink_count == 1 && !tiles_.body.empty() && tiles_.body.back().sink &&
                              is_dense(program_.sinks[0].operand);
    run_body(tiles_.body.size() - (ends_in_sink ? 1 : 0));
    if (!ends_in_sink) return store(count_);
    const Step& last = tiles_.body.back();
    char* out = static_cast<char*>(arguments_.data[program_.sinks[0].operand]);
    last.compute != nullptr ? compute(last, count_, out) : copy_row(last.instruction.b, out);
  }

  void absorb() {
    fill_uniforms();
    const trine_accumulator* accumulator = program_.accumulators;
    for (const Member& member : tiles_.members)
      tiles_.kernels.fill(at(member.place), &accumulator++->identity, member.size,
                          std::min(count_, chunk_lanes));
    run_body(tiles_.body.size());
    const int chunks = count_ / chunk_lanes;
    for (const Step& merge : tiles_.accumulate) {
      const Member& member = tiles_.members[program_.instructions[merge.instruction.a].a];
      const Source& values = sources_[member.input];
      if (chunks > 0) member.absorb(at(member.place), values, chunks);
      const Source rest{values.data + chunks * values.chunk_step, 0};
      merge.compute(at(member.place), {at(member.place), 0}, rest, rest, count_ % chunk_lanes, nullptr);
    }
  }

  void finish() {
    for (const Member& member : tiles_.members) member.fold(at(member.place), std::min(count_, chunk_lanes));
    for (const Uniform& uniform : tiles_.uniforms) sources_[uniform.value] = {bits_of(uniform), 0};
    for (const std::uint32_t value : tiles_.state_readers)
      sources_[value] = {at(tiles_.members[program_.instructions[value].a].place), 0};
    for (const Step& step : tiles_.finish) compute(step, 1, at(step.place));
    store(1);
  }

 private:
  char* at(std::size_t place) const { return workspace_ + place; }
  bool is_dense(std::uint32_t operand) const { return count_ == 1 || arguments_.strides[operand] == 1; }
  Block row_of(std::uint32_t operand, int count) const {
    return {0, 1, count, 0, 0, arguments_.strides[operand]};
  }
  static Source dense(const char* lanes, std::size_t size) {
    return {lanes, static_cast<std::ptrdiff_t>(size) * chunk_lanes};
  }
  const char* bits_of(const Uniform& uniform) const {
    return reinterpret_cast<const char*>(uniform.scalar ? &arguments_.scalars[*uniform.scalar]
                                                        : &uniform.bits);
  }

  Source repeated(const char* item, std::size_t size, std::size_t place) const {
    tiles_.kernels.fill(at(place), item, size, std::min(count_, chunk_lanes));
    return {at(place), 0};
  }

  void fill_uniforms() {
    for (const Uniform& uniform : tiles_.uniforms) {
      const char* bits = bits_of(uniform);
      sources_[uniform.value] = count_ == 1 ? Source{bits, 0} : repeated(bits, uniform.size, uniform.place);
    }
  }

  void copy_row(std::uint32_t operand, char* lanes) const {
    tiles_.moves[operand].load({lanes, nullptr}, arguments_.data[operand], row_of(operand, count_));
  }

  Source load(const Step& step) const {
    const std::uint32_t operand = step.instruction.b;
    const auto* first = static_cast<const char*>(arguments_.data[operand]);
    if (is_dense(operand) && step.reads_in_place) return dense(first, step.size);
    if (arguments_.strides[operand] == 0) return repeated(first, step.size, step.chunk_place);
    copy_row(operand, at(step.place));
    return dense(at(step.place), step.size);
  }

  void compute(const Step& step, int count, char* out) {
    const trine_instruction& inputs = step.instruction;
    step.compute(out, sources_[inputs.a], sources_[inputs.b], sources_[inputs.c], count, step.function);
    sources_[step.value] = dense(out, step.size);
  }

  void run_body(std::size_t steps) {
    for (const Step& step : std::span(tiles_.body).first(steps)) {
      if (step.compute != nullptr) {
        compute(step, count_, at(step.place));
      } else {
        sources_[step.value] = load(step);
      }
    }
  }

  void store(int count) const {
    for (const trine_sink& sink : support::sinks_of(program_)) {
      const trine_operand& operand = program_.operands[sink.operand];
      const std::size_t size = support::type_info[operand.type].size;
      char* target = static_cast<char*>(arguments_.data[sink.operand]);
      if (count == 1) {
        for (std::size_t part = 0; part < operand.components; ++part)
          copy_item(target + part * size, sources_[sink.values[part]].data, size);
        continue;
      }
      const auto lanes = [&](std::size_t part) {
        const Source& source = sources_[sink.values[part]];
        if (source.chunk_step != 0 || count <= chunk_lanes) return const_cast<char*>(source.data);
        tiles_.kernels.fill(at(tiles_.scratch[part]), source.data, size, count);
        return at(tiles_.scratch[part]);
      };
      tiles_.moves[sink.operand].store({lanes(0), operand.components == 2 ? lanes(1) : nullptr}, target,
                                       row_of(sink.operand, count));
    }
  }

  const TileProgram& tiles_;
  const trine_program& program_;
  const trine_arguments& arguments_;
  const int count_;
  Source* const sources_;  ///< For each value.
  char* const workspace_;
};

}  // namespace

bool suits_row_interpreter(const TileProgram& tiles) {
  const trine_program& program = tiles.program;
  if (tiles.members.empty() ? support::rank_of(program) != 1 : !tiles.absorbs_one_row()) return false;
  return !support::is_irregular(program) && std::ranges::all_of(tiles.body, [&](const Step& step) {
    if (step.instruction.opcode == TRINE_OP_variable) return false;
    return step.compute != nullptr ||
           (step.instruction.opcode == TRINE_OP_load && program.operands[step.instruction.b].components == 1);
  });
}

void interpret_row(const TileProgram& tiles, const trine_arguments& arguments, Arena arena) {
  RowInterpreter interpreter(tiles, arguments, arena);
  if (tiles.members.empty()) return interpreter.map();
  interpreter.absorb();
  interpreter.finish();
}

void reduce_row(const TileProgram& tiles, DirectFunction& direct, const trine_arguments& arguments,
                Arena arena) {
  RowInterpreter interpreter(tiles, arguments, arena);
  direct.run(arguments, interpreter.workspace());
  interpreter.finish();
}

}  // namespace trine::openmp

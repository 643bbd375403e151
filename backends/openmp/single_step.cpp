#include "backends/openmp/single_step.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "backends/openmp/arena.hpp"

namespace trine::openmp {
namespace {

/// Three inputs and a result.
constexpr std::uint32_t most_values = 4;

}  // namespace

bool is_single_step(const TileProgram& tiles) {
  const trine_program& program = tiles.program;
  if (program.kept_rank != 1 || program.reduced_rank != 0 || program.sink_count != 1 ||
      program.instruction_count > most_values || tiles.body.empty() || !tiles.body.back().sink)
    return false;
  return std::all_of(tiles.body.begin(), tiles.body.end() - 1, [&](const Step& step) {
    return step.instruction.opcode == TRINE_OP_load && program.operands[step.instruction.b].components == 1;
  });
}

void run_single_step(const Launch& launch) {
  const TileProgram& tiles = launch.tiles;
  const trine_arguments& arguments = launch.arguments;
  const auto count = static_cast<int>(launch.points);
  Arena arena(launch.arena_bytes);
  char* workspace = arena.take<char>(tiles.workspace_bytes);
  const auto is_dense = [&](std::uint32_t operand) { return arguments.strides[operand] == 1 || count == 1; };
  const auto row_of = [&](std::uint32_t operand) {
    return Block{0, 1, count, 0, 0, arguments.strides[operand]};
  };
  const auto repeated = [&](const void* item, std::size_t size, std::size_t place) {
    tiles.kernels.fill(workspace + place, item, size, std::min(count, chunk_lanes));
    return Source{workspace + place, 0};
  };

  std::array<Source, most_values> sources{};
  for (const Uniform& uniform : tiles.uniforms) {
    const std::uint64_t* bits = uniform.scalar ? &arguments.scalars[*uniform.scalar] : &uniform.bits;
    sources[uniform.value] = repeated(bits, uniform.size, uniform.place);
  }
  const Step& last = tiles.body.back();
  for (const Step* step = tiles.body.data(); step != &last; ++step) {
    const std::uint32_t operand = step->instruction.b;
    Source& source = sources[step->value];
    source = {static_cast<const char*>(arguments.data[operand]),
              static_cast<std::ptrdiff_t>(step->size) * chunk_lanes};
    if (is_dense(operand)) continue;
    if (arguments.strides[operand] == 0) {
      source = repeated(source.data, step->size, step->chunk_place);
    } else {
      tiles.moves[operand].load({workspace + step->place, nullptr}, source.data, row_of(operand));
      source.data = workspace + step->place;
    }
  }

  const std::uint32_t sink = tiles.program.sinks[0].operand;
  char* out = is_dense(sink) ? static_cast<char*>(arguments.data[sink]) : workspace + last.place;
  const auto [opcode, type, a, b, c] = last.instruction;
  if (last.compute != nullptr) {
    last.compute(out, sources[a], sources[b], sources[c], count, last.function);
  } else {
    tiles.moves[b].load({out, nullptr}, arguments.data[b], row_of(b));
  }
  if (!is_dense(sink)) tiles.moves[sink].store({out, nullptr}, arguments.data[sink], row_of(sink));
}

}  // namespace trine::openmp

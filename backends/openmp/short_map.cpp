#include "backends/openmp/short_map.hpp"

#include <algorithm>
#include <cstring>

#include "support/program_info.hpp"

namespace trine::openmp {
namespace {

// Past this, the set-up no longer shows.
constexpr std::int64_t longest_row = 8192;

bool is_dense_map(const TileProgram& tiles) {
  const trine_program& program = tiles.program;
  const auto is_plain = [&](const Step& step) {
    if (step.instruction.opcode != TRINE_OP_load) return step.compute != nullptr;
    const trine_operand& operand = program.operands[step.instruction.b];
    return operand.components == 1 && operand.walk != TRINE_WALK_STRIDED;
  };
  return tiles.ends_in_sink && support::rank_of(program) == 1 &&
         program.operands[program.sinks[0].operand].walk == TRINE_WALK_CONTIGUOUS &&
         std::ranges::all_of(tiles.body, is_plain);
}

char* element(void* data, std::int64_t index, std::size_t size) {
  return static_cast<char*>(data) + static_cast<std::size_t>(index) * size;
}

}  // namespace

ShortMap::ShortMap(const TileProgram& tiles) : kernels_(tiles.kernels) {
  if (!is_dense_map(tiles)) return;
  const trine_program& program = tiles.program;
  std::vector<Home> homes(program.instruction_count);
  std::size_t taken = 0;
  const auto repeat = [&](std::uint32_t value, std::size_t size) {
    homes[value] = {taken, size};
    repeated_.push_back({program.instructions[value], homes[value]});
    taken += size * chunk_lanes;
  };
  const auto is_repeated = [&](const Step& step) {
    return step.compute == nullptr && program.operands[step.instruction.b].walk == TRINE_WALK_REPEATED;
  };
  for (const Uniform& uniform : tiles.uniforms) repeat(uniform.value, uniform.size);
  // The other values keep their order in a Machine's workspace, with fewer lanes.
  const auto start_of = [&](const Step& step) { return step.place / static_cast<std::size_t>(tiles.lanes); };
  std::size_t lane_bytes = 1;
  for (const Step& step : tiles.body) {
    if (is_repeated(step)) repeat(step.value, step.size);
    lane_bytes = std::max(lane_bytes, start_of(step) + step.size);
  }
  if (taken + lane_bytes * chunk_lanes > room_bytes) return;
  const std::size_t lanes = std::min<std::size_t>((room_bytes - taken) / lane_bytes, most_tile_lanes);
  strip_lanes_ = static_cast<int>(lanes) / chunk_lanes * chunk_lanes;

  for (const Step& step : tiles.body) {
    if (is_repeated(step)) continue;
    const auto [opcode, type, a, b, c] = step.instruction;
    Home& home = homes[step.value];
    home = {taken + start_of(step) * static_cast<std::size_t>(strip_lanes_), step.size,
            static_cast<std::ptrdiff_t>(step.size) * chunk_lanes, step.compute == nullptr ? b : no_operand};
    Action& action = actions_.emplace_back(Action{step.compute, step.function, home, {}});
    if (step.compute != nullptr) action.inputs = {homes[a], homes[b], homes[c]};
  }
  actions_.back().result.operand = program.sinks[0].operand;
  most_points_ = std::min(longest_row, tiles.least_threaded_points - 1);
}

void ShortMap::run(const trine_arguments& arguments) const {
  alignas(cache_line) std::array<char, room_bytes> room;
  for (const auto& [instruction, home] : repeated_) {
    const std::uint64_t constant = support::constant_bits(instruction);
    const void* bits = &constant;
    if (instruction.opcode == TRINE_OP_scalar) bits = &arguments.scalars[instruction.a];
    if (instruction.opcode == TRINE_OP_load) bits = arguments.data[instruction.b];
    kernels_.fill(&room[home.place], bits, home.size, chunk_lanes);
  }
  const auto points = static_cast<int>(arguments.extents[0]);
  const int whole = points / chunk_lanes * chunk_lanes;
  for (int first = 0; first < whole; first += strip_lanes_)
    run_chunks(room.data(), arguments.data, first, std::min(strip_lanes_, whole - first));
  if (whole < points) run_tail(room.data(), arguments.data, whole, points - whole);
}

void ShortMap::run_chunks(char* room, void* const* data, std::int64_t first, int count) const {
  const auto lanes_of = [&](const Home& home) {
    return home.operand == no_operand ? room + home.place : element(data[home.operand], first, home.size);
  };
  const auto source = [&](const Home& home) { return Source{lanes_of(home), home.chunk_step}; };
  for (const auto& [compute, function, result, inputs] : actions_) {
    if (compute != nullptr)
      compute(lanes_of(result), source(inputs[0]), source(inputs[1]), source(inputs[2]), count, function);
  }
}

void ShortMap::run_tail(char* room, void* const* data, std::int64_t first, int count) const {
  const auto source = [&](const Home& home) { return Source{room + home.place, 0}; };
  const auto bytes_of = [&](const Home& home) { return static_cast<std::size_t>(count) * home.size; };
  for (const auto& [compute, function, result, inputs] : actions_) {
    char* lanes = room + result.place;
    if (compute != nullptr) {
      compute(lanes, source(inputs[0]), source(inputs[1]), source(inputs[2]), count, function);
      continue;
    }
    // Arithmetic can be very slow on what the spare lanes would otherwise hold.
    const char* given = element(data[result.operand], first, result.size);
    kernels_.fill(lanes, given, result.size, chunk_lanes);
    std::memcpy(lanes, given, bytes_of(result));
  }
  const Home& result = actions_.back().result;
  std::memcpy(element(data[result.operand], first, result.size), room + result.place, bytes_of(result));
}

}  // namespace trine::openmp

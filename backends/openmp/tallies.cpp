#include "backends/openmp/tallies.hpp"

#include <cstring>

#include "backends/common/host_ops.hpp"
#include "support/program_info.hpp"

namespace trine::openmp {
namespace {

/// What adding leaves without effect: for a float, -0.
std::uint64_t nothing_in(unsigned type) {
  return support::is_floating(type) ? std::uint64_t{1} << (8 * support::type_info[type].size - 1) : 0;
}

}  // namespace

Tallies::Tallies(const trine_program& program, const trine_arguments& arguments, std::int64_t points,
                 int threads)
    : program_(program), shared_(arguments), own_{arguments, threads == 1 ? Privacy::alone : Privacy::none} {
  std::uint64_t cells = 0;
  for (const trine_operand& operand : support::operands_of(program))
    cells += operand.tally != 0 ? arguments.scalars[operand.tally - 1] : 0;
  constexpr std::uint64_t always_worth_it = 4096;
  constexpr std::uint64_t most_cells = std::uint64_t{1} << 21;
  const auto worth_it = std::max(static_cast<std::uint64_t>(points / threads / 2), always_worth_it);
  if (threads == 1 || cells == 0 || cells > std::min(worth_it, most_cells)) return;

  data_.assign(arguments.data, arguments.data + program.operand_count);
  copies_.resize(program.operand_count);
  for (std::size_t number = 0; number < program.operand_count; ++number) {
    const trine_operand& operand = program.operands[number];
    if (operand.tally == 0) continue;
    const std::size_t size = support::element_size(operand);
    const std::uint64_t nothing = nothing_in(operand.type);
    std::vector<char>& copy = copies_[number];
    copy.resize(arguments.scalars[operand.tally - 1] * size);
    for (std::size_t place = 0; nothing != 0 && place < copy.size(); place += size)
      std::memcpy(&copy[place], &nothing, size);
    data_[number] = copy.data();
  }
  own_.data = data_.data();
  own_.privacy = Privacy::own_tallies;
}

void Tallies::finish() const {
  for (std::size_t number = 0; number < copies_.size(); ++number) {
    const trine_operand& operand = program_.operands[number];
    const std::size_t size = support::element_size(operand);
    const plugin::HostScatter add = plugin::find_host_scatter(TRINE_UPDATE_ADD, operand.type, true);
    for (std::size_t place = 0; place < copies_[number].size(); place += size) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, &copies_[number][place], size);
      if (bits != nothing_in(operand.type)) add(static_cast<char*>(shared_.data[number]) + place, bits);
    }
  }
}

}  // namespace trine::openmp

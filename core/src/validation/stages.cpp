// Stages are judged one by one, as any launch is. Run together, on copies, they must give the same bits.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/fail.hpp"
#include "validation/judge.hpp"
#include "validation/validate.hpp"

namespace trine::validation {
namespace {

/// A stage's results are dense, and have a block to themselves.
void require_same_results(Judge& judge, const trine_operand& form, const void* address, Snapshot& together,
                          Snapshot& apart) {
  const auto region = std::ranges::find_if(apart.regions(), [&](auto& each) { return each.holds(address); });
  const Elements actual{together.at(address), form.type};
  const Elements expected{apart.at(address), form.type};
  const std::int64_t item = expected.item_bytes();
  for (std::int64_t i = 0; i < (std::ssize(region->bytes) - 2 * region->guard) / item; ++i) {
    if (std::memcmp(actual.data + i * item, expected.data + i * item, item) == 0) continue;
    if (std::isnan(actual[i].real()) && std::isnan(expected[i].real())) continue;
    if (form.type == TRINE_TYPE_u16 && is_half_nan(actual[i]) && is_half_nan(expected[i])) continue;
    judge.object(
        fmt::format("element {} is {} from launch_rows and {} from launch, on {}; they must be equal",
                    i / form.components, actual[i].real(), expected[i].real(), judge.tested.name()));
  }
}

}  // namespace

void launch_rows(detail::DeviceState& device, std::span<const detail::Stage> stages,
                 const std::vector<Block>& blocks, const std::string& operation) {
  detail::DeviceState* reference = reference_for(device);
  if (reference == nullptr) return device.launch_rows(stages, operation);
  Snapshot before(device, blocks);
  std::vector<void*> addresses;
  std::vector<void*> written;
  for (const auto& [program, arguments] : stages) {
    launch(device, program, arguments, blocks, operation);
    addresses.insert(addresses.end(), arguments.data, arguments.data + program.operands.size());
    written.push_back(arguments.data[0]);
  }

  bool accepted = false;
  Snapshot together = replay(device, before, addresses, [&](std::vector<void*>& moved) {
    std::vector<detail::Stage> copies(stages.begin(), stages.end());
    for (std::size_t first = 0; detail::Stage & stage : copies) {
      stage.arguments.data = &moved[first];
      first += stage.program.operands.size();
    }
    accepted = device.offer_rows(copies, "TRINE_VALIDATE");
  });
  if (!accepted) return;
  Judge judge(device, *reference, operation);
  judge.require_no_stray_writes(before, together, written);
  Snapshot apart(device, blocks);
  for (const auto& [program, arguments] : stages)
    require_same_results(judge, program.operands[0], arguments.data[0], together, apart);
  judge.pass();
}

}  // namespace trine::validation

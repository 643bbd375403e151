#include "kernels/launcher.hpp"

#include "validation/validate.hpp"

namespace trine::detail {

ir::Layout Geometry::lay_out(const ir::Program& program, std::span<const ir::Placement> placed,
                             std::optional<ir::Program>& laid_out) const {
  if (merges_axes) return ir::lay_out(laid_out.emplace(program), domain, placed);
  ir::Layout layout{domain.extents, {}, {}};
  layout.data.reserve(placed.size());
  layout.strides.reserve(placed.size() * domain.extents.size());
  for (const ir::Placement& placement : placed) {
    layout.data.push_back(placement.address);
    layout.strides.insert(layout.strides.end(), placement.strides.begin(), placement.strides.end());
  }
  return layout;
}

void Launcher::operator()(const Job::Arguments& given) const {
  RecycledVector<ir::Placement> placed = geometry.placements;
  for (std::size_t operand = 0; operand < placed.size(); ++operand) {
    if (const std::optional<std::size_t> array = geometry.arrays[operand])
      placed[operand].address = given.address(*array);
  }
  std::optional<ir::Program> laid_out;
  const ir::Layout layout = geometry.lay_out(*chosen, placed, laid_out);
  std::optional<FaultRecord> record;
  if (!sites.empty()) record.emplace(given.device, sites);
  const ir::Program& program = laid_out ? *laid_out : *chosen;
  const trine_arguments arguments =
      layout.arguments(given.scalars.data(), record ? record->address() : nullptr);
  const Printing& printing = trace->printing;
  if (!printing.statements.empty()) Printing::clear(given.device, placed[printing.operand].address);
  if (given.blocks.empty()) {
    given.device.launch(program, arguments, trace->name);
  } else {
    validation::require_no_race(given.device, program, arguments, given.blocks, watched, trace->name);
    validation::launch(given.device, program, arguments, {given.blocks.begin(), given.blocks.end()},
                       trace->name);
  }
  if (!printing.statements.empty()) printing.write(given.device, placed[printing.operand].address);
  if (record) record->raise_if_failed();
}

}  // namespace trine::detail

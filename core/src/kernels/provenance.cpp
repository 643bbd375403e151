#include "kernels/provenance.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <utility>

#include "support/program_info.hpp"

namespace trine::detail {
namespace {

using ir::Expr;
using Read = Tracer::Read;

/// The offset of a watch that holds nothing.
constexpr double nowhere = -0x1p63;

/// For each instruction, whether the value is computed from it, also by way of variables.
std::vector<bool> ancestors_of(const ir::Program& program, const ir::Value& value) {
  std::vector<bool> found(program.instructions.size());
  found[value.re.id] = true;
  if (value.is_complex()) found[value.im.id] = true;
  // An assignment comes after its variable, and so is noticed only by the next sweep.
  for (bool again = true; std::exchange(again, false);) {
    for (std::size_t id = found.size(); id-- > 0;) {
      const trine_instruction& instruction = program.instructions[id];
      if (instruction.opcode == TRINE_OP_assign && found[instruction.a]) found[instruction.b] = true;
      if (!found[id]) continue;
      if (instruction.opcode == TRINE_OP_read && !found[instruction.a]) found[instruction.a] = again = true;
      support::for_each_input(instruction, [&](std::uint32_t input) { found[input] = true; });
    }
  }
  return found;
}

bool is_at(Tracer& tracer, const Read& read, const Symbol& element) {
  return tracer.numbering.number(read.offset) == tracer.numbering.number(element.offset);
}

Expr held_by(Expr variable) { return variable.builder->emit(TRINE_OP_read, variable.type, variable.id); }

void set(Expr variable, Expr value) {
  variable.builder->emit(TRINE_OP_assign, value.type, variable.id, value.id);
}

}  // namespace

void declare_watches(Tracer& tracer, std::size_t table) {
  const DType dtype = tracer.tables[table].form.dtype;
  for (const std::size_t read : tracer.hindsight.tables[table].watched) {
    const Expr offset = tracer.builder.emit(TRINE_OP_variable, TRINE_TYPE_i64);
    set(offset, constant_like(offset, nowhere));
    const ir::Value value = ir::by_component(
        dtype, [&](unsigned) { return tracer.builder.emit(TRINE_OP_variable, ir::type_of(dtype)); });
    tracer.tables[table].watches.emplace(read, Read{offset, value});
  }
}

void note_read(Tracer& tracer, const Symbol& element) {
  Tracer::Table& table = tracer.tables[element.place];
  if (const auto watch = table.watches.find(table.reads.size()); watch != table.watches.end()) {
    set(watch->second.offset, element.offset);
    set(watch->second.value.re, element.value.re);
    if (element.value.is_complex()) set(watch->second.value.im, element.value.im);
  }
  table.reads.push_back({element.offset, element.value});
}

void note_write(Tracer& tracer, const Symbol& element) {
  for (const auto& [read, watch] : tracer.tables[element.place].watches) {
    const Expr offset = held_by(watch.offset);
    set(watch.offset, select(equal(offset, element.offset), nowhere, offset));
  }
}

void forget_reads(Tracer& tracer) {
  for (const auto& [place, table] : tracer.tables) {
    if (!tracer.flow.is_open(table.region)) continue;
    for (const auto& [read, watch] : table.watches) set(watch.offset, constant_like(watch.offset, nowhere));
  }
}

std::vector<std::size_t> sources_of(Tracer& tracer, const Symbol& element, const Symbol& value) {
  const std::vector<Read>& reads = tracer.tables[element.place].reads;
  const auto is_own = [&](const Read& read) {
    return read.value.re.id <= std::max(value.value.re.id, value.value.im.id) && is_at(tracer, read, element);
  };
  if (value.constant || std::ranges::none_of(reads, is_own)) return {};
  const std::vector<bool> ancestors = ancestors_of(tracer.trace->program, value.value);
  std::vector<std::size_t> sources;
  for (std::size_t read = 0; read < reads.size(); ++read) {
    const ir::Value& found = reads[read].value;
    if (ancestors[found.re.id] || (found.is_complex() && ancestors[found.im.id])) sources.push_back(read);
  }
  if (std::ranges::none_of(sources, [&](std::size_t read) { return is_own(reads[read]); })) sources.clear();
  return sources;
}

bool is_paired(Tracer& tracer, const Symbol& element, std::span<const std::size_t> sources, bool is_update) {
  std::vector<Tracer::Store>& stores = tracer.tables[element.place].stores;
  std::set<std::size_t>& paired = tracer.hindsight.tables[element.place].paired;
  Tracer::Store store{tracer.numbering.number(element.offset), {}};
  for (const std::size_t read : sources)
    store.sources.insert(tracer.numbering.number(tracer.tables[element.place].reads[read].offset));
  for (std::size_t earlier = 0; earlier < stores.size() && !is_update && !sources.empty(); ++earlier) {
    const Tracer::Store& other = stores[earlier];
    if (other.offset == store.offset || !other.sources.contains(store.offset) ||
        !store.sources.contains(other.offset))
      continue;
    if (paired.insert(earlier).second) tracer.stale = true;
    paired.insert(stores.size());
  }
  stores.push_back(std::move(store));
  return paired.contains(stores.size() - 1);
}

ir::Value expected_in(Tracer& tracer, const Symbol& element, std::span<const std::size_t> sources) {
  const Tracer::Table& table = tracer.tables[element.place];
  ir::Value expected = ir::gather(table.operand, element.type.dtype, element.offset);
  // The earliest read comes last, and so wins.
  for (std::size_t place = sources.size(); place-- > 0;) {
    const std::size_t read = sources[place];
    if (!is_at(tracer, table.reads[read], element)) continue;
    if (tracer.hindsight.tables[element.place].watched.insert(read).second) tracer.stale = true;
    if (tracer.stale) continue;
    const Read& watch = table.watches.at(read);
    const ir::Value seen = ir::by_component(element.type.dtype, [&](unsigned part) {
      return held_by(part == 0 ? watch.value.re : watch.value.im);
    });
    expected = ir::choose(equal(held_by(watch.offset), element.offset), seen, expected);
  }
  return expected;
}

}  // namespace trine::detail

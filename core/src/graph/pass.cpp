#include "graph/pass.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "support/program_info.hpp"

namespace trine::detail {
namespace {

class Lowerer {
 public:
  explicit Lowerer(const Pass& pass) : pass_(pass), uses_(pass.operands.size()) {}

  Lowered run() && {
    study();
    for (std::size_t place = 0; place < pass_.recipe.size(); ++place) {
      const auto term = std::bit_cast<Term>(pass_.recipe[place]);
      if (term.kind == Term::Kind::step) {
        lower_step(term, pass_.recipe[++place]);
      } else if (term.kind != Term::Kind::store) {
        push(term);
      }
    }
    for (const Use& use : uses_) {
      if (use.sink) builder_.store(*use.sink, values_[*use.stored].re, values_[*use.stored].im);
    }
    result_.program.header.scalar_count = static_cast<std::uint32_t>(pass_.scalars.size());
    builder_.finish();
    return std::move(result_);
  }

 private:
  /// What the program does with an operand of the pass. A Program reads and writes through two operands,
  /// unless it scatters.
  struct Use {
    std::optional<std::uint16_t> stored;  ///< The last step that goes to it.
    std::optional<std::uint32_t> sink;
    std::optional<std::uint32_t> source;
    bool scattered = false;
    std::optional<ir::Value> loaded;
  };

  void study() {
    std::optional<std::uint16_t> reduction;
    for (std::size_t place = 0, step = 0; place < pass_.recipe.size(); ++place) {
      const auto term = std::bit_cast<Term>(pass_.recipe[place]);
      if (term.kind == Term::Kind::store) uses_[term.index].stored = term.other;
      if (term.kind == Term::Kind::table && (term.flags & Term::written) != 0)
        uses_[term.index].scattered = true;
      if (term.kind != Term::Kind::step) continue;
      if ((term.flags & Term::reduces) != 0) reduction = step;
      ++step;
      ++place;
    }
    for (std::size_t operand = 0; operand < uses_.size(); ++operand) {
      Use& use = uses_[operand];
      // The sinks of a reduction are written once for each result, so what else it stores is scattered.
      use.scattered = use.scattered || (use.stored && reduction && use.stored != reduction);
      if (use.scattered || use.stored) (use.scattered ? use.source : use.sink) = add_operand(operand);
    }
    result_.written = result_.operands.size();
  }

  std::uint32_t add_operand(std::size_t operand) {
    const auto& [storage, offset, strides, dtype, gathered] = pass_.operands[operand];
    const int components = storage == nullptr ? 0 : (is_complex(dtype) ? 2 : 1);
    result_.program.operands.push_back(
        {static_cast<std::uint8_t>(ir::type_of(dtype)), static_cast<std::uint8_t>(components), 0, 0, 0, 0});
    result_.operands.push_back(static_cast<std::uint16_t>(operand));
    return static_cast<std::uint32_t>(result_.operands.size() - 1);
  }

  std::uint32_t source_of(std::size_t operand) {
    Use& use = uses_[operand];
    return use.source ? *use.source : use.source.emplace(add_operand(operand));
  }

  ir::Expr own_place() { return builder_.constant(TRINE_TYPE_i64, 0); }

  /// The element as it was before the pass.
  const ir::Value& load(std::size_t operand) {
    Use& use = uses_[operand];
    if (use.loaded) return *use.loaded;
    const DType dtype = pass_.operands[operand].dtype;
    const std::uint32_t source = source_of(operand);
    if (use.scattered) return use.loaded.emplace(ir::gather(source, dtype, own_place()));
    const trine_opcode opcode =
        pass_.operands[operand].storage != nullptr ? TRINE_OP_load : TRINE_OP_position;
    return use.loaded.emplace(ir::by_component(dtype, [&](std::uint32_t part) {
      return builder_.emit(opcode, ir::type_of(dtype), 0, source, part);
    }));
  }

  ir::Value value_of(const Term& term) {
    if (term.kind == Term::Kind::scalar) {
      return ir::by_component(term.dtype, [&](std::uint32_t part) {
        return builder_.emit(TRINE_OP_scalar, ir::type_of(term.dtype), term.index + part);
      });
    }
    const ir::Value& whole = term.kind == Term::Kind::value ? values_[term.index] : load(term.index);
    if ((term.flags & Term::loose) != 0) return whole.re != 0;
    if ((term.flags & Term::shifted) != 0)
      return whole.re + builder_.emit(TRINE_OP_scalar, TRINE_TYPE_i64, term.other);
    if ((term.flags & Term::real_part) != 0) return whole.re;
    return (term.flags & Term::imaginary_part) != 0 ? whole.im : whole;
  }

  void push(const Term& term) {
    if (term.kind != Term::Kind::table)
      return inputs_.push_back(ir::convert(value_of(term), term.dtype, term.as));
    table_ = source_of(term.index);
    inputs_.emplace_back();
    // A later step may want the old element. If none does, the load is dropped.
    if (!pass_.operands[term.index].gathered) load(term.index);
  }

  void lower_step(const Term& term, std::uint64_t word) {
    const Subprogram* subprogram = (term.flags & Term::calls) != 0 ? pass_.subprograms[calls_++] : nullptr;
    const Lowering lowering = subprogram != nullptr ? lower_subprogram : std::bit_cast<Lowering>(word);
    for (const Use& use : uses_) {
      if ((term.flags & Term::reduces) != 0 && use.scattered && use.stored)
        ir::scatter(*use.source, own_place(), values_[*use.stored], TRINE_UPDATE_STORE);
    }
    values_.push_back(lowering({builder_, inputs_, term.dtype, term.as, table_, sites_, subprogram}));
    sites_ +=
        ((term.flags & Term::checks) != 0 ? 1 : 0) + (subprogram != nullptr ? subprogram->sites.size() : 0);
    inputs_.clear();
  }

  const Pass& pass_;
  Lowered result_;
  ir::Builder builder_{result_.program};
  std::vector<Use> uses_;
  std::vector<ir::Value> values_;  ///< Of the steps.
  std::vector<ir::Value> inputs_;  ///< Of the next step.
  std::uint32_t table_ = 0;
  std::uint32_t sites_ = 0;
  std::size_t calls_ = 0;
};

int measure_cost(const Node& node) {
  ir::Program program;
  ir::Builder builder(program);
  std::vector<ir::Value> inputs;
  inputs.reserve(node.inputs.size());
  for (const Input& input : node.inputs)
    inputs.push_back(
        ir::by_component(input.as, [&](unsigned) { return builder.bits(ir::type_of(input.as), 0); }));
  node.lower({builder, inputs, node.dtype, node.result, 0, 0, nullptr});
  std::int64_t cost = 0;
  for (const trine_instruction& instruction : program.instructions)
    cost += support::instruction_cost(instruction.opcode);
  return static_cast<int>(cost);
}

}  // namespace

void Pass::clear() {
  recipe.clear();
  operands.clear();
  scalars.clear();
  parameters.clear();
  sites.clear();
  subprograms.clear();
  steps = 0;
}

std::uint16_t Pass::operand_for(Storage* storage, std::int64_t offset, const Shape& strides, DType dtype,
                                bool gathered) {
  const auto found = std::ranges::find_if(operands, [&](const Operand& other) {
    return other.storage == storage && other.offset == offset && other.dtype == dtype &&
           other.gathered == gathered && same_mapping(domain.extents, other.strides, strides);
  });
  const auto number = static_cast<std::uint16_t>(found - operands.begin());
  if (found == operands.end()) operands.emplace_back(storage, offset, strides, dtype, gathered);
  return number;
}

Term Pass::read(const Input& input, std::int64_t offset, const Shape& strides) {
  Term term{Term::Kind::load, input.dtype, input.as};
  switch (input.source) {
    case Input::Source::scalar:
      term.kind = Term::Kind::scalar;
      term.index = add_scalar(input.bits[0]);
      if (is_complex(input.dtype)) add_scalar(input.bits[1]);
      for (std::size_t part = 0; input.parameter != 0 && term.index + part < scalars.size(); ++part)
        parameters.emplace_back(term.index + part, input.parameter + part);
      break;
    case Input::Source::position:
      term.kind = Term::Kind::position;
      term.index = operand_for(nullptr, 0, strides, input.dtype, false);
      if (offset == 0) break;
      term.flags = Term::shifted;
      term.other = add_scalar(static_cast<std::uint64_t>(offset / std::int64_t{sizeof offset}));
      break;
    case Input::Source::table:
      term.kind = Term::Kind::table;
      term.index = operand_for(input.storage, offset, strides, input.dtype, true);
      break;
    case Input::Source::array:
      term.index = operand_for(input.storage, offset, strides, input.dtype, false);
      if (has_loose_bools(input.storage, input.dtype)) term.flags = Term::loose;
      break;
  }
  return term;
}

std::uint16_t Pass::add_step(const Node& node, std::size_t inputs) {
  Term term{Term::Kind::step, node.dtype, node.result, 0, static_cast<std::uint16_t>(inputs)};
  if (node.reduces) term.flags |= Term::reduces;
  if (node.site.raise != nullptr) {
    term.flags |= Term::checks;
    sites.push_back(node.site);
  }
  if (node.subprogram) {
    term.flags |= Term::calls;
    sites.insert(sites.end(), node.subprogram->sites.begin(), node.subprogram->sites.end());
    subprograms.push_back(node.subprogram.get());
  }
  add(term);
  recipe.push_back(node.subprogram ? node.subprogram->number : std::bit_cast<std::uint64_t>(node.lower));
  return steps++;
}

Lowered lower(const Pass& pass) { return Lowerer(pass).run(); }

int cost_of(const Node& node) {
  if (node.reduces || node.lower == pass_through) return 0;
  if (node.subprogram)
    return static_cast<int>(
        std::min<std::int64_t>(support::body_cost(node.subprogram->program.view()) - 1, expensive));
  struct Known {
    Lowering lower;
    DType dtype;
    int cost;
  };
  static constinit std::array<Known, 251> known{};
  Known& entry =
      known[(std::bit_cast<std::uintptr_t>(node.lower) + static_cast<unsigned>(node.dtype)) % known.size()];
  if (entry.lower != node.lower || entry.dtype != node.dtype)
    entry = {node.lower, node.dtype, measure_cost(node)};
  return entry.cost;
}

}  // namespace trine::detail

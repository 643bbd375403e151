#include "graph/fuser.hpp"

#include <algorithm>
#include <cstdlib>
#include <ranges>

#include "support/program_info.hpp"

namespace trine::detail {
namespace {

using std::int64_t, std::uint32_t;

// More streams than this gain nothing from sharing a pass.
constexpr std::size_t most_operands = 80;
// Longer programs take long to compile. A further member, which saves less, joins only a short one.
constexpr std::size_t most_steps = 640;
constexpr std::size_t most_steps_for_members = 320;
constexpr std::size_t most_pieces = 64;

int pending_size(const Input& input) {
  return input.storage != nullptr && input.storage->producer != nullptr ? input.storage->producer->size : 0;
}

}  // namespace

Statement* Fuser::fuse(std::vector<Statement*>& members) {
  stages_ = {};
  is_aligned_ = false;
  for (bool again = true; std::exchange(again, false) && !members.empty();) {
    const Statement& first = *members[0];
    pass_count_ = 0;
    fused_.clear();
    is_split_ = false;
    boxes_.clear();
    boxes_.emplace_back(Shape::filled(first.node.domain.extents.size(), 0), first.node.domain.extents);
    while (!boxes_.empty() && !again) {
      box_ = std::move(boxes_.back());
      boxes_.pop_back();
      begin_pass(first, box_);
      Verdict verdict = Verdict::done;
      std::size_t taken = 0;
      while (taken < members.size() && (verdict = try_member(*members[taken])) == Verdict::done) ++taken;
      if (verdict == Verdict::store) return obstacle_;
      if (verdict == Verdict::split) continue;
      ++pass_count_;
      again = taken < members.size() && is_split_;
      members.resize(taken);
    }
  }
  return nullptr;
}

Statement* Fuser::fuse_stages(std::vector<Statement*>& members) {
  stages_ = members;
  fused_.clear();
  is_split_ = is_aligned_ = false;
  last_reader_ = members.size();
  for (pass_count_ = 0; pass_count_ < members.size(); ++pass_count_) {
    Statement& member = *members[pass_count_];
    box_ = {Shape::filled(member.node.domain.extents.size(), 0), member.node.domain.extents};
    begin_pass(member, box_);
    const Verdict verdict = try_member(member);
    if (verdict == Verdict::store) return obstacle_;
    if (verdict == Verdict::conflict) break;
  }
  members.resize(pass_count_);
  return nullptr;
}

bool Fuser::fuse_cells(std::span<const Cell> cells, Statement*& obstacle) {
  stages_ = {};
  pass_count_ = 0;
  fused_.clear();
  is_split_ = is_aligned_ = true;
  for (const auto& [extents, parts] : cells) {
    boxes_.assign(1, {Shape::filled(extents.size(), 0), extents});
    while (!boxes_.empty()) {
      box_ = std::move(boxes_.back());
      boxes_.pop_back();
      begin_pass(*parts[0].member, box_);
      Verdict verdict = Verdict::done;
      for (auto part = parts.begin(); part != parts.end() && verdict == Verdict::done; ++part)
        verdict = add_part(*part);
      if (verdict == Verdict::store) obstacle = obstacle_;
      if (verdict == Verdict::store || verdict == Verdict::conflict) return false;
      pass_count_ += verdict == Verdict::done ? 1 : 0;
    }
  }
  return true;
}

Fuser::Verdict Fuser::add_part(const Cell::Part& part) {
  Mapping mapping = mappings_[0];
  for (std::size_t axis = 0; axis < part.start.size(); ++axis) {
    mapping.start[axis] += part.start[axis];
    // `map` spells it so, and a value is shared only under equal mappings.
    if (box_.extents[axis] == 1) mapping.axes[axis] = mapping.steps[axis] = 0;
  }
  member_mapping_ = number_of(std::move(mapping));
  return try_member(*part.member);
}

void Fuser::begin_pass(const Statement& first, const Box& box) {
  if (passes_.size() == pass_count_) passes_.emplace_back();
  pass().clear();
  pass().domain = {box.extents, first.node.domain.order};
  steps_.clear();
  outputs_.clear();
  writes_ = 0;
  rank_ = 1 + static_cast<std::size_t>(
                  std::ranges::count_if(box.extents, [](int64_t extent) { return extent > 1; }));
  mappings_.resize(1);
  member_mapping_ = 0;
  const std::size_t rank = box.extents.size();
  mappings_[0] = {row_major_order(rank), Shape::filled(rank, 1), box.start};
}

Fuser::Verdict Fuser::try_member(Statement& member) {
  Pass& own = pass();
  const std::array sizes{own.recipe.size(),      own.operands.size(), own.scalars.size(), own.sites.size(),
                         own.subprograms.size(), steps_.size(),       outputs_.size(),    fused_.size()};
  const Verdict verdict = add_member(member);
  if (verdict == Verdict::done) own.domain.reduced = member.node.domain.reduced;
  if (verdict != Verdict::conflict) return verdict;
  own.recipe.resize(sizes[0]);
  own.operands.resize(sizes[1]);
  own.scalars.resize(sizes[2]);
  while (!own.parameters.empty() && own.parameters.back().first >= sizes[2]) own.parameters.pop_back();
  own.sites.resize(sizes[3]);
  own.subprograms.resize(sizes[4]);
  steps_.resize(own.steps = static_cast<std::uint16_t>(sizes[5]));
  outputs_.resize(sizes[6]);
  fused_.resize(sizes[7]);
  return verdict;
}

Fuser::Verdict Fuser::add_member(Statement& member) {
  // Pieces would change the order of a reduction, and would each number their checks in their own way.
  may_split_ = !member.node.reduces && !member.may_fail && stages_.empty();
  if (is_split_ && !may_split_) return Verdict::conflict;
  stack_.clear();
  terms_.clear();
  Verdict verdict = enter(member, member_mapping_, 0);
  while (verdict == Verdict::done) {
    const Frame& frame = stack_.back();
    if (frame.resolved == frame.inputs && stack_.size() == 1) break;
    verdict = frame.resolved < frame.inputs ? resolve_next() : finish_step();
  }
  std::uint16_t operand = 0;
  if (verdict == Verdict::done) verdict = add_output(member, operand);
  if (verdict != Verdict::done) return verdict;
  const bool scatters = member.destination.store >= Store::masked;
  if (scatters)
    terms_.push_back({Term::Kind::table, member.node.result, member.node.result, Term::written, operand});
  if (verdict = finish_step(); verdict != Verdict::done) return verdict;
  const auto step = static_cast<std::uint16_t>(steps_.size() - 1);
  if (!scatters) pass().add({Term::Kind::store, member.node.result, member.node.result, 0, operand, step});
  writes_ += member.is_write() && std::ranges::count(outputs_, operand, &Output::operand) == 0 ? 1 : 0;
  outputs_.push_back({&member, operand, step});
  return verdict;
}

bool Fuser::changes(const Statement& member, const Pass::Operand& operand) {
  if (operand.storage == nullptr || !member.may_change(*operand.storage)) return false;
  if (!member.is_write()) return &member.storage() == operand.storage;
  if (operand.gathered) return member.may_change(whole_of(*operand.storage));
  return member.may_change(
      {*operand.storage, operand.offset, pass().domain.extents, operand.strides, operand.dtype});
}

Fuser::Verdict Fuser::add_output(const Statement& member, std::uint16_t& operand) {
  const auto& [storage, start, given_strides, store] = member.destination;
  if (Statement* producer = storage->producer; member.is_write() && producer != nullptr &&
                                               !producer->notes.stored && !member.replaces() &&
                                               !is_overwritten(*storage, member))
    return this->store(*producer);
  std::int64_t offset = start;
  const Shape& strides = place(member_mapping_, given_strides, member.node.result, offset);
  const std::size_t known = pass().operands.size();
  operand = pass().operand_for(storage, offset, strides, member.node.result, store == Store::scattered);
  // Other points would gather from, or scatter to, the elements that it stores.
  if (store == Store::scattered && operand < known) return Verdict::conflict;
  const std::span<const Pass::Operand> operands = pass().operands;
  for (std::size_t other = 0; other < operands.size(); ++other) {
    if (other != operand && changes(member, operands[other])) return Verdict::conflict;
  }
  for (const Output& output : outputs_) {
    // Only a plain store can take the place of another.
    const bool replaces = output.operand == operand && store <= Store::assigns &&
                          output.member->destination.store <= Store::assigns;
    if (!replaces && changes(*output.member, operands[operand])) return Verdict::conflict;
  }
  return Verdict::done;
}

Fuser::Verdict Fuser::enter(Statement& statement, uint32_t mapping, uint32_t result_term) {
  const Inputs& inputs = statement.node.inputs;
  Frame frame{&statement,
              mapping,
              0,
              static_cast<uint32_t>(inputs.size()),
              0,
              0,
              static_cast<uint32_t>(terms_.size()),
              result_term,
              static_cast<uint32_t>(steps_.size()),
              false};
  if (statement.node.join) {
    if (const Verdict verdict = choose_part(frame); verdict != Verdict::done) return verdict;
  } else {
    // Taking the largest input first keeps few values live, and cuts a long chain into full programs.
    frame.largest =
        static_cast<uint32_t>(std::ranges::max_element(inputs, {}, pending_size) - inputs.begin());
  }
  terms_.resize(terms_.size() + frame.inputs);
  stack_.push_back(frame);
  return Verdict::done;
}

Fuser::Verdict Fuser::choose_part(Frame& frame) {
  const Join& join = *frame.statement->node.join;
  const auto& [axes, steps, start] = mappings_[frame.mapping];
  const Shape& extents = box_.extents;
  const int64_t first = start[join.axis];
  const auto part = static_cast<uint32_t>(std::ranges::upper_bound(join.ends, first) - join.ends.begin());
  frame.first_input = part;
  frame.inputs = 1;
  Reach reach{first, first};
  std::size_t along = 0;
  int moving = 0;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (steps[axis] == 0 || extents[axis] == 1 || std::cmp_not_equal(axes[axis], join.axis)) continue;
    (steps[axis] < 0 ? reach.lowest : reach.highest) += steps[axis] * (extents[axis] - 1);
    along = axis;
    ++moving;
  }
  if (reach.lowest >= join.start_of(part) && reach.highest < join.ends[part]) return Verdict::done;
  const bool is_first_member = stack_.empty() && outputs_.empty();
  if (!is_first_member && (!may_split_ || moving > 1 || pass_count_ + boxes_.size() >= most_pieces))
    return outputs_.empty() || (!may_split_ && !stack_.empty()) ? store(*frame.statement) : Verdict::conflict;

  const int64_t room = steps[along] > 0 ? join.ends[part] - 1 - first : first - join.start_of(part);
  const int64_t inside = room / std::abs(steps[along]) + 1;
  Box& rest = boxes_.emplace_back(box_);
  rest.start[along] += inside;
  rest.extents[along] -= inside;
  boxes_.emplace_back(box_).extents[along] = inside;
  is_split_ = true;
  return Verdict::split;
}

const Shape& Fuser::place(uint32_t mapping, const Shape& strides, DType dtype, int64_t& offset) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the strides are those of a queued statement
  if (mapping == 0 && !is_split_) return strides;
  const auto& [axes, steps, start] = mappings_[mapping];
  int64_t elements = 0;
  for (std::size_t axis = 0; axis < start.size(); ++axis) elements += start[axis] * strides[axis];
  offset += elements * itemsize(dtype);
  placed_ = steps;
  for (std::size_t axis = 0; axis < steps.size(); ++axis) {
    if (steps[axis] != 0) placed_[axis] *= strides[axes[axis]];
  }
  return placed_;
}

bool Fuser::is_overwritten(const Storage& storage, const Statement& reader) const {
  return storage.writers > 0 && std::ranges::any_of(outputs_, [&](const Output& output) {
           return &output.member->storage() == &storage && output.member->number < reader.number;
         });
}

Fuser::Verdict Fuser::resolve_next() {
  Frame& frame = stack_.back();
  const uint32_t turn = frame.resolved++;
  const uint32_t number = turn == 0 ? frame.largest : (turn <= frame.largest ? turn - 1 : turn);
  const uint32_t slot = frame.first_term + number;
  const Node& node = frame.statement->node;
  const Input& input = node.inputs[frame.first_input + number];
  if (input.source == Input::Source::scalar) {
    terms_[slot] = pass().read(input, 0, input.strides);
    return Verdict::done;
  }
  Statement* producer = input.storage != nullptr ? input.storage->producer : nullptr;
  const bool fuses =
      producer != nullptr && !producer->notes.stored && !is_overwritten(*input.storage, *frame.statement);
  if (fuses) {
    if (input.source == Input::Source::table || producer->node.reduces) return store(*producer);
    // A failed check gives a stand-in value, on which a user's loop might never end.
    if (producer->may_fail && node.subprogram && frame.statement->loops) return store(*producer);
    terms_[slot] = {Term::Kind::value, input.dtype, input.as};
    if (reads_whole(node, input, *producer)) return read_definition(*producer, frame.mapping, slot);
  }
  int64_t offset = input.offset;
  if (node.join)
    offset -= node.join->start_of(frame.first_input) * input.strides[node.join->axis] * itemsize(input.dtype);
  const Shape& strides = place(frame.mapping, input.strides, input.dtype, offset);
  if (!fuses) return read_memory(input, offset, strides, terms_[slot]);

  if (input.dtype != producer->node.result)
    terms_[slot].flags =
        offset % itemsize(producer->node.result) == 0 ? Term::real_part : Term::imaginary_part;
  const std::optional<uint32_t> mapping = map(*producer, input, offset, strides);
  // The error of a check is that of the whole result, whichever part is read.
  if (!mapping || (producer->may_fail && !covers(*mapping, *producer))) return store(*producer);
  return read_definition(*producer, *mapping, slot);
}

Fuser::Verdict Fuser::read_memory(const Input& input, int64_t offset, const Shape& strides, Term& term) {
  term = pass().read(input, offset, strides);
  if (input.storage == nullptr) return Verdict::done;
  Frame& frame = stack_.back();
  const Pass::Operand& operand = pass().operands[term.index];
  for (const Output& output : std::views::reverse(outputs_)) {
    const Statement& member = *output.member;
    if (output.operand != term.index) {
      if (changes(member, operand)) return Verdict::conflict;
    } else if (operand.gathered || member.number < frame.statement->number) {
      if (member.destination.store > Store::assigns) return Verdict::conflict;
      term = {Term::Kind::value, input.dtype, input.as, 0, output.step};
      return Verdict::done;
    }
  }
  const Statement* producer = input.storage->producer;
  if (producer == nullptr) return Verdict::done;
  const std::span earlier = stages_.first(std::min(pass_count_, stages_.size()));
  if (std::ranges::find(earlier, producer) == earlier.end() || operand.gathered || offset != 0 ||
      input.dtype != producer->node.result ||
      !same_mapping(box_.extents, strides, producer->destination.strides))
    return Verdict::conflict;
  frame.follows_stage = true;
  return Verdict::done;
}

Fuser::Verdict Fuser::read_definition(Statement& producer, uint32_t mapping, uint32_t slot) {
  const bool is_expensive = producer.notes.cost >= expensive;
  uint32_t step = producer.notes.step;
  if (step < steps_.size() && steps_[step].statement == &producer) {
    while (steps_[step].mapping != mapping && steps_[step].earlier != step) step = steps_[step].earlier;
    if (steps_[step].mapping == mapping) {
      terms_[slot].index = static_cast<std::uint16_t>(step);
      stack_.back().follows_stage = stack_.back().follows_stage || steps_[step].follows_stage;
      return Verdict::done;
    }
    if (is_expensive) return store(producer);
  }
  const Storage& storage = producer.storage();
  if (is_expensive && producer.fused_before && (storage.is_held() || storage.readers > 1))
    return store(producer);
  return enter(producer, mapping, slot);
}

Fuser::Verdict Fuser::finish_step() {
  const Frame frame = stack_.back();
  stack_.pop_back();
  Statement& statement = *frame.statement;
  if (!stack_.empty() && frame.mapping != 0 && statement.notes.cost >= expensive && !frame.follows_stage &&
      repeats(frame.mapping, statement))
    return store(statement);
  if (is_full()) {
    if (!outputs_.empty()) return Verdict::conflict;
    if (!steps_.empty()) return store(*std::ranges::max_element(steps_, {}, &Step::weight)->statement);
  }
  for (const Term& term : std::span(terms_).subspan(frame.first_term)) pass().add(term);
  const uint32_t step = pass().add_step(statement.node, terms_.size() - frame.first_term);
  terms_.resize(frame.first_term);

  uint32_t& latest = statement.notes.step;
  const bool is_again = latest < steps_.size() && steps_[latest].statement == &statement;
  steps_.push_back(
      {&statement, frame.mapping, is_again ? latest : step, step - frame.first_step, frame.follows_stage});
  latest = step;
  if (stack_.empty()) {
    if (frame.follows_stage) last_reader_ = pass_count_;
    return Verdict::done;
  }
  terms_[frame.result_term].index = static_cast<std::uint16_t>(step);
  stack_.back().follows_stage = stack_.back().follows_stage || frame.follows_stage;
  if (uint32_t& place = statement.notes.fused_place; place >= fused_.size() || fused_[place] != &statement) {
    place = static_cast<uint32_t>(fused_.size());
    fused_.push_back(&statement);
  }
  return Verdict::done;
}

bool Fuser::is_full() {
  // The sink of a write is an operand of its own, even if its elements are read too.
  const std::size_t operands = pass().operands.size() + writes_ + 2;
  return operands > most_operands ||
         steps_.size() >= (outputs_.empty() || is_aligned_ ? most_steps : most_steps_for_members) ||
         support::argument_words(rank_, operands, pass().scalars.size()) > TRINE_MAX_ARGUMENT_WORDS;
}

Fuser::Verdict Fuser::store(Statement& statement) {
  obstacle_ = &statement;
  return Verdict::store;
}

std::optional<uint32_t> Fuser::map(const Statement& producer, const Input& input, int64_t offset,
                                   const Shape& strides) {
  const auto& [extents, order, reduced] = producer.node.domain;
  const Shape& dense = producer.destination.strides;
  const int64_t parts = itemsize(producer.node.result) / itemsize(input.dtype);
  const std::size_t rank = strides.size();
  Mapping mapping{Shape::filled(rank, 0), Shape::filled(rank, 0),
                  coordinates_in(producer, offset == 0 ? 0 : offset / itemsize(producer.node.result))};
  Shape lowest = mapping.start;
  Shape highest = mapping.start;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (strides[axis] == 0 || box_.extents[axis] == 1) continue;
    const int64_t* along = std::ranges::find_if(order, [&](int64_t own) {
      return extents[own] > 1 && dense[own] * parts <= std::abs(strides[axis]);
    });
    if (along == order.end() || strides[axis] % (dense[*along] * parts) != 0) return std::nullopt;
    const int64_t step = mapping.steps[axis] = strides[axis] / (dense[*along] * parts);
    mapping.axes[axis] = *along;
    (step < 0 ? lowest : highest)[*along] += step * (box_.extents[axis] - 1);
    // The view would run on into another row.
    if (lowest[*along] < 0 || highest[*along] >= extents[*along]) return std::nullopt;
  }
  return number_of(std::move(mapping));
}

uint32_t Fuser::number_of(Mapping&& mapping) {
  const auto found = std::ranges::find(mappings_, mapping);
  const auto number = static_cast<uint32_t>(found - mappings_.begin());
  if (found == mappings_.end()) mappings_.push_back(std::move(mapping));
  return number;
}

bool Fuser::covers(uint32_t mapping, const Statement& producer) {
  const auto& [axes, steps, start] = mappings_[mapping];
  AxisSet covered = 0;
  for (std::size_t axis = 0; axis < steps.size(); ++axis) {
    if (steps[axis] != 0 && box_.extents[axis] == producer.node.domain.extents[axes[axis]])
      covered |= AxisSet{1} << axes[axis];
  }
  return element_count(reduced_list(producer.node.domain.extents, covered, false)) == 1;
}

bool Fuser::repeats(uint32_t mapping, const Statement& producer) {
  const int64_t points = element_count(box_.extents);
  if (points <= ir::few_points) return false;
  const Shape& steps = mappings_[mapping].steps;
  for (std::size_t axis = 0; axis < steps.size(); ++axis) {
    if (steps[axis] == 0 && box_.extents[axis] > 1) return true;
  }
  return points > producer.points;
}

}  // namespace trine::detail

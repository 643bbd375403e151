#include "backends/cuda/sequence.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "backends/cuda/embedded.hpp"
#include "backends/cuda/schedule.hpp"
#include "support/program_info.hpp"

namespace trine::cuda {
namespace {

/// Costs are estimates in nanoseconds, for an H200. This is what a sequence takes besides its commands.
constexpr std::int64_t start_cost = 1500;

/// What a block may have on every GPU.
constexpr unsigned most_shared_words = (48U << 10U) / sizeof(u64);
/// A row of this many points is merged by one warp of one block.
constexpr unsigned most_state_words = warp_threads * standard_width * steps_in_a_row;
constexpr unsigned most_slots =
    ((most_shared_words - most_sequence_words - most_state_words) / block_threads - 1) | 1U;

/// The time that a command gains by joining a sequence, against a compiled kernel of its own in a graph.
std::int64_t saving_of(const PointProgram& assembled, const Geometry& geometry) {
  const std::int64_t points = geometry.kept * geometry.reduced;
  // A thread merges its share of a row point by point, and then takes part in a tree.
  const std::int64_t merges = support::divide_up(geometry.reduced, geometry.team) +
                              std::countr_zero(static_cast<unsigned>(geometry.team));
  const std::int64_t merging_rounds = support::divide_up(geometry.kept * geometry.team, block_threads);
  const std::int64_t alone = 1800 + 60 * merges;
  return alone - assembled.point_cost * (most_sequence_threads + points) / most_sequence_threads -
         assembled.combine_cost * merges * merging_rounds;
}

void set_domain(CommandHeader& header, const trine_program& program, const std::int64_t* extents,
                const Geometry& geometry) {
  const auto missing_axes = static_cast<int>(sequence_rank - support::rank_of(program));
  for (int axis = 1; axis < sequence_rank; ++axis) {
    const auto extent = static_cast<unsigned>(axis < missing_axes ? 1 : extents[axis - missing_axes]);
    header.extents[axis - 1] = extent;
    header.reciprocals[axis - 1] = ((1U << 31U) + extent - 1) / extent;
  }
  header.kept = geometry.kept;
  header.reduced = geometry.reduced;
  header.team = program.accumulator_count > 0 ? geometry.team : 0;
}

}  // namespace

CUfunction SequenceKernels::holding(unsigned words) {
  const std::lock_guard lock(mutex_);
  if (long_ == nullptr) {
    if (!module_) module_.emplace(context_, sequence_image());
    short_ = module_->function("trine_short_sequence");
    long_ = module_->function("trine_sequence");
  }
  return words <= short_sequence_words ? short_ : long_;
}

template <class Record>
void Sequence::write(unsigned first_word, const Record& record) {
  std::memcpy(&words_[first_word], &record, sizeof record);
}

const Sequence::Code* Sequence::find_code(const PointProgram& assembled) const {
  const auto codes = std::span(codes_).first(code_count_);
  const auto found = std::ranges::find(codes, &assembled, &Code::program);
  return found != codes.end() ? &*found : nullptr;
}

void Sequence::append_accesses(const trine_program& program, const PointProgram& assembled,
                               const trine_arguments& arguments) {
  const std::size_t rank = support::rank_of(program);
  for (auto [operand, record] : assembled.accesses) {
    record.address += reinterpret_cast<std::uintptr_t>(arguments.data[operand]);
    for (std::size_t axis = 0; axis < rank; ++axis)
      record.strides[sequence_rank - rank + axis] =
          static_cast<int>(arguments.strides[operand * rank + axis]);
    write(word_count_, record);
    word_count_ += words_of<PointAccess>;
  }
}

bool Sequence::add(const trine_program& program, const PointProgram& assembled,
                   const trine_arguments& arguments, bool is_piece) {
  const Geometry geometry = plan_geometry(program, arguments.extents, standard_width);
  const std::int64_t points = geometry.kept * geometry.reduced;
  const std::int64_t state_words = points * program.accumulator_count;
  if (points > UINT16_MAX || state_words > most_state_words || assembled.slot_count > most_slots)
    return false;
  const std::int64_t saving = saving_of(assembled, geometry);
  if (saving < 0) return false;
  const Code* code = find_code(assembled);
  const std::size_t words = words_of<CommandHeader> + assembled.accesses.size() * words_of<PointAccess> +
                            program.scalar_count + assembled.constants.size() +
                            (code == nullptr ? assembled.code.size() : 0);
  if (word_count_ + words > most_sequence_words) return false;

  last_.next = word_count_;
  if (command_count_++ > 0) write(last_word_, last_);
  last_ = assembled.header;
  last_word_ = word_count_;
  word_count_ += words_of<CommandHeader>;
  set_domain(last_, program, arguments.extents, geometry);
  append_accesses(program, assembled, arguments);
  const auto append = [&](const auto& list) {
    for (const u64 word : list) words_[word_count_++] = word;
  };
  last_.uniforms = word_count_;
  append(std::span(arguments.scalars, program.scalar_count));
  append(assembled.constants);
  if (code == nullptr) {
    code = &(codes_[code_count_++] = {&assembled, word_count_});
    append(assembled.code);
  }
  last_.steps = code->first_word + (state_words > 0 ? words_of<PointReduction> : 0);

  // All reductions keep their states in one place, so even a piece must wait if it is one.
  last_.waits = !is_piece || state_words > 0;
  if (last_.waits) warps_side_by_side_ = 0;
  last_.first_warp = warps_side_by_side_ % (most_sequence_threads / warp_threads);
  warps_side_by_side_ += support::divide_up(points, warp_threads);
  most_warps_ = std::max(most_warps_, warps_side_by_side_);
  slot_count_ = std::max(slot_count_, assembled.slot_count);
  state_words_ = std::max(state_words_, static_cast<unsigned>(state_words));
  // A piece that runs beside another takes hardly any further time.
  saving_ += last_.first_warp > 0 ? std::max(saving, start_cost) : saving;
  return true;
}

bool Sequence::is_worth_launching() const { return command_count_ > 1 && saving_ > start_cost; }

KernelLaunch Sequence::finish(SequenceKernels& kernels) {
  const SequenceHeader header{most_sequence_words + state_words_, slot_count_ | 1U};
  write(0, header);
  write(last_word_, last_);
  const auto shared_words = [&](unsigned threads) {
    return header.first_slot + threads * header.slots_per_thread;
  };
  const bool is_wide =
      most_warps_ * warp_threads > block_threads && shared_words(most_sequence_threads) <= most_shared_words;
  const unsigned threads = is_wide ? most_sequence_threads : block_threads;
  // A graph's node is slower to update if this size changes, so it moves in large steps.
  const unsigned shared = std::min(std::bit_ceil(shared_words(threads)), most_shared_words);
  return {kernels.holding(word_count_),
          {1, 1, 1},
          {threads, 1, 1},
          static_cast<unsigned>(shared * sizeof(u64)),
          std::as_bytes(std::span(words_).first(word_count_))};
}

}  // namespace trine::cuda

#include "backends/cuda/bundle_writer.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <utility>

#include "backends/cuda/prepared.hpp"
#include "backends/cuda/schedule.hpp"
#include "support/program_info.hpp"

namespace trine::cuda {
namespace {

constexpr std::size_t most_parameters = table_entries - first_parameter_entry;

static_assert(1 + step_words + words_of<TaskHeader> + TRINE_MAX_ARGUMENT_WORDS <= most_page_words);

}  // namespace

void RelativeWords::resize(std::size_t size) {
  constants.resize(size);
  entries.resize(size);
}

void RelativeWords::append(const RelativeWords& other, std::size_t begin, std::size_t end) {
  constants.insert(constants.end(), other.constants.data() + begin, other.constants.data() + end);
  entries.insert(entries.end(), other.entries.data() + begin, other.entries.data() + end);
}

std::size_t BundleWriter::count_parameters(const trine_script_command& command, bool only_new) {
  std::size_t count = 0;
  ++counts_;
  for_each_word(command, [&](trine_word word) {
    Parameter& parameter = parameters_[word.parameter];
    const bool is_first = std::exchange(parameter.last_count, counts_) != counts_;
    if (is_first && word.parameter != 0 && (!only_new || parameter.entry == 0)) ++count;
  });
  return count;
}

bool BundleWriter::can_bundle(const trine_script_command& command) {
  return parameters_.size() <= most_parameters || count_parameters(command, false) <= most_parameters;
}

void BundleWriter::make_room(const trine_script_command& command, std::uint32_t kernel) {
  const bool fits = parameters_.size() <= most_parameters ||
                    bundle_.parameter_count + count_parameters(command, true) <= most_parameters;
  if (!fits || kernel != bundle_.kernel) end_bundle();
}

bool BundleWriter::is_wasteful(int blocks) const {
  constexpr std::int64_t idle_blocks_worth_a_launch = 512;
  const std::int64_t grid = (std::ssize(page_ends_) + 1) * std::max(bundle_.height, blocks);
  return grid > 2 * (bundle_.busy_blocks + blocks) + idle_blocks_worth_a_launch;
}

void BundleWriter::count_blocks(int blocks) {
  bundle_.busy_blocks += std::max(blocks - page_blocks_, 0);
  page_blocks_ = std::max(page_blocks_, blocks);
  bundle_.height = std::max(bundle_.height, blocks);
}

template <class Record>
std::size_t BundleWriter::append_record(const Record& record) {
  const std::size_t first = commands_.size();
  commands_.resize(first + words_of<Record>);
  std::memcpy(&commands_.constants[first], &record, sizeof record);
  return first;
}

void BundleWriter::append_words(const trine_script_command& command) {
  static constexpr std::array<void*, TRINE_MAX_ARGUMENT_WORDS> no_data{};
  static constexpr std::array<std::uint64_t, TRINE_MAX_ARGUMENT_WORDS> no_scalars{};
  const trine_program& program = program_of(command);
  const std::size_t first = commands_.size();
  commands_.resize(first + word_count(program));
  pack_words(program, {command.extents, no_data.data(), command.strides, no_scalars.data(), nullptr},
             &commands_.constants[first]);
  const auto set = [&](std::size_t operands, std::size_t scalars, trine_word word) {
    unsigned char& entry = parameters_[word.parameter].entry;
    if (word.parameter != 0 && entry == 0) {
      script_.tables.push_back(static_cast<std::uint32_t>(word.parameter));
      entry = first_parameter_entry + bundle_.parameter_count++;
    }
    const std::size_t place = first + support::argument_words(support::rank_of(program), operands, scalars);
    commands_.constants[place] = word.constant;
    commands_.entries[place] = entry;
  };
  for (std::size_t operand = 0; operand < program.operand_count; ++operand)
    set(operand, 0, command.data[operand]);
  for (std::size_t scalar = 0; scalar < program.scalar_count; ++scalar)
    set(program.operand_count, scalar, command.scalars[scalar]);
}

void BundleWriter::begin_chain() {
  begin_level();
  is_chain_ = true;
}

void BundleWriter::begin_level(int warps_of_a_block) {
  end_bundle();
  is_chain_ = false;
  warps_of_a_block_ = warps_of_a_block;
}

void BundleWriter::add_task(const trine_script_command& command, CodePlace code, const TaskHeader& header,
                            int blocks) {
  const trine_program& program = program_of(command);
  const int warps = header.threads / warp_threads;
  make_room(command, code.kernel);
  if (step_warps_ + warps > warps_of_a_block_) end_step();
  const std::size_t steps = assignments_.size() / most_step_warps + (step_warps_ == 0 ? 1 : 0);
  if (1 + steps * step_words + commands_.size() + words_of<TaskHeader> + word_count(program) >
      most_page_words)
    end_page();
  if (!is_chain_ && step_warps_ == 0 && is_wasteful(blocks)) end_bundle();

  if (step_warps_ == 0) assignments_.resize(assignments_.size() + most_step_warps, {0, no_machine, 0});
  const auto task = static_cast<unsigned short>(append_record(header));
  append_words(command);
  const std::span step = std::span(assignments_).last(most_step_warps);
  for (int warp = 0; warp < warps; ++warp)
    step[step_warps_++] = {task, code.machine, static_cast<unsigned char>(warp)};
  count_blocks(blocks);
  bundle_.kernel = code.kernel;
  bundle_.threads = std::max<unsigned>(bundle_.threads, step_warps_ * warp_threads);
  bundle_.has_states = bundle_.has_states || program.accumulator_count > 0;
}

void BundleWriter::end_step() {
  step_warps_ = 0;
  if (!is_chain_) end_page();
}

void BundleWriter::add_arguments(const trine_script_command& command, CodePlace code,
                                 const Geometry& geometry) {
  // Commands that run at once each need their own part of the queue's scratch memory.
  const bool splits = geometry.splits > 1;
  const std::int64_t partial_words =
      splits ? geometry.splits * geometry.kept * program_of(command).accumulator_count : 0;
  const std::int64_t tickets = splits ? geometry.tiles : 0;
  const auto blocks = static_cast<int>(geometry.tiles * geometry.splits);
  make_room(command, code.kernel);
  if (is_wasteful(blocks) || bundle_.partial_words + partial_words > most_partials * most_accumulators ||
      bundle_.tickets + tickets > most_split_blocks)
    end_bundle();

  append_record(geometry);
  const auto lend = [&](std::size_t field_offset, unsigned entry, std::size_t bytes_taken) {
    commands_.constants[field_offset / sizeof(u64)] = bytes_taken;
    commands_.entries[field_offset / sizeof(u64)] = entry;
  };
  lend(offsetof(Geometry, partials), partials_entry, bundle_.partial_words * sizeof(u64));
  lend(offsetof(Geometry, tickets), tickets_entry, bundle_.tickets * sizeof(unsigned));
  append_words(command);
  count_blocks(blocks);
  bundle_.kernel = code.kernel;
  bundle_.threads = block_threads;
  bundle_.partial_words += partial_words;
  bundle_.tickets += tickets;
  end_page();
}

void BundleWriter::add_alone(const trine_script_command& command) {
  end_bundle();
  script_.launches.push_back({&command});
}

void BundleWriter::end_page() {
  if (commands_.size() == 0) return;
  if (const std::size_t steps = assignments_.size() / most_step_warps) {
    const std::size_t first = pages_.size();
    const std::size_t head_words = 1 + steps * step_words;
    for (Assignment& assignment : assignments_) assignment.task += head_words;
    pages_.resize(first + head_words);
    pages_.constants[first] = steps;
    std::memcpy(&pages_.constants[first + 1], assignments_.data(), std::span(assignments_).size_bytes());
  }
  pages_.append(commands_, 0, commands_.size());
  page_ends_.push_back(pages_.size());
  assignments_.clear();
  commands_.resize(0);
  page_blocks_ = step_warps_ = 0;
}

void BundleWriter::end_bundle() {
  end_page();
  if (page_ends_.empty()) return;
  ScriptLaunch& launch = script_.launches.emplace_back();
  launch.first_word = script_.pages.size();
  for (std::size_t begin = 0; const std::size_t end : page_ends_)
    launch.page_words = std::max<unsigned>(launch.page_words, end - std::exchange(begin, end));
  for (std::size_t begin = 0; const std::size_t end : page_ends_) {
    const std::size_t first = script_.pages.size();
    script_.pages.append(pages_, std::exchange(begin, end), end);
    script_.pages.resize(first + launch.page_words);
  }
  const auto page_count = static_cast<unsigned>(page_ends_.size());
  launch.kernel = bundle_.kernel;
  launch.pages_of_a_block = is_chain_ ? page_count : 1;
  launch.grid = {is_chain_ ? 1 : page_count, static_cast<unsigned>(bundle_.height)};
  // Warps that have no task still help to copy the page, whose words each thread fetches four at a time.
  launch.threads = std::max<unsigned>(bundle_.threads,
                                      support::divide_up(launch.page_words, 4 * warp_threads) * warp_threads);
  if (bundle_.has_states)
    launch.shared_bytes = bundle_.threads / warp_threads * padded_words_of_a_warp * sizeof(u64);
  launch.first_parameter = script_.tables.size() - bundle_.parameter_count;
  launch.parameter_count = bundle_.parameter_count;

  for (const std::uint32_t number : std::span(script_.tables).last(bundle_.parameter_count))
    parameters_[number].entry = 0;
  bundle_ = {};
  pages_.resize(0);
  page_ends_.clear();
}

EncodedScript BundleWriter::finish() && {
  end_bundle();
  return std::move(script_);
}

}  // namespace trine::cuda

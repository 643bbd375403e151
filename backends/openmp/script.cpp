#include "backends/openmp/script.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <map>
#include <utility>

#include "backends/common/plugin_support.hpp"
#include "backends/common/tiers.hpp"
#include "backends/openmp/commands.hpp"
#include "backends/openmp/schedule.hpp"
#include "support/program_info.hpp"
#include "support/scripts.hpp"

namespace trine::openmp {
namespace {

using std::int64_t;
using std::uint32_t;
using std::uint64_t;

// A program with this much work in one run is compiled at once, and any other after a few runs.
constexpr int64_t work_worth_compiling_early = least_threaded_work;
constexpr int runs_worth_compiling = 8;

const trine_program& program_of(const trine_script_command& command) {
  return Prepared::of(command.prepared).tiles.program;
}

/// Writes down all that commands of one form have in common.
void describe_form(const trine_script_command& command, std::vector<uint64_t>& words) {
  const trine_program& program = program_of(command);
  words.assign(command.strides, command.strides + program.operand_count * support::rank_of(program));
  for (const trine_word& word : std::span(command.data, program.operand_count))
    words.push_back(word.parameter);
  for (const trine_word& word : std::span(command.scalars, program.scalar_count))
    words.push_back(word.parameter);
  words.push_back(reinterpret_cast<std::uintptr_t>(command.prepared));
}

/// Remembers the latest forms. One that has been forgotten is only kept twice.
class FormCache {
 public:
  explicit FormCache(std::size_t commands) : entries_(std::bit_ceil(std::min(commands, most_entries))) {}

  /// The number of the command's form, which is `next` if it is new.
  uint32_t number_of(const trine_script_command& command, uint32_t next) {
    describe_form(command, words_);
    uint64_t hash = 0;
    for (const uint64_t word : words_) hash = hash * 33 + word;
    Entry& entry = entries_[(hash * 0x9E3779B97F4A7C15U >> 48U) & (entries_.size() - 1)];
    if (entry.words != words_) {
      entry.words.swap(words_);
      entry.number = next;
    }
    return entry.number;
  }

 private:
  static constexpr std::size_t most_entries = 1024;
  struct Entry {
    std::vector<uint64_t> words;
    uint32_t number = 0;
  };

  std::vector<Entry> entries_;
  std::vector<uint64_t> words_;
};

/// Parameters for planning, which put their blocks far from each other and from any constant address. Two
/// that are given the same block only seem to depend on each other.
std::vector<uint64_t> distant_blocks(uint32_t parameter_count) {
  constexpr uint64_t blocks = 1U << 14U;
  std::vector<uint64_t> parameters(std::max<uint32_t>(parameter_count, 1));
  for (uint64_t number = 1; number < parameter_count; ++number)
    parameters[number] = (1 + number % blocks) << 48U;
  return parameters;
}

}  // namespace

class Script::Run final : public Commands {
 public:
  Run(const Script& script, const uint64_t* parameters) : script_(script), parameters_(parameters) {}

  int64_t size() const override { return std::ssize(script_.commands_); }
  bool joins_level(int64_t command) const override { return script_.commands_[command].joins_level != 0; }

  Launch launch(int64_t command, Scratch& scratch) const override {
    const uint64_t* record = record_of(command);
    const Form& form = form_of(record);
    decode(form, record, scratch);
    return {*form.prepared, scratch.arguments};
  }

  void run_alone(Range commands, Arena arena) const override {
    Scratch scratch;
    const uint64_t* record = record_of(commands.first);
    for (int64_t left = commands.end - commands.first; left > 0; --left) {
      const Form& form = form_of(record);
      const auto points = static_cast<int64_t>(*record >> 32U);
      record = decode(form, record, scratch);
      openmp::run_alone(*form.prepared, scratch.arguments, points, arena);
    }
  }

  void prefetch(int64_t command) const override { __builtin_prefetch(record_of(command)); }

 private:
  const uint64_t* record_of(int64_t command) const {
    return script_.records_.data() + script_.starts_[command];
  }
  const Form& form_of(const uint64_t* record) const { return script_.forms_[static_cast<uint32_t>(*record)]; }

  /// Returns the next record.
  const uint64_t* decode(const Form& form, const uint64_t* record, Scratch& scratch) const {
    const auto [prepared, strides, data, scalars, rank, operand_count, scalar_count] = form;
    const uint64_t* const parameters = parameters_;
    const uint64_t* constant = record + 1 + rank;
    for (uint32_t place = 0; place < operand_count; ++place)
      scratch.data[place] = support::address_of({*constant++, data[place].parameter}, parameters);
    for (uint32_t place = 0; place < scalar_count; ++place)
      scratch.scalars[place] = support::value_of({*constant++, scalars[place].parameter}, parameters);
    scratch.arguments = {reinterpret_cast<const int64_t*>(record + 1), scratch.data.data(), strides,
                         scratch.scalars.data(), nullptr};
    return constant;
  }

  const Script& script_;
  const uint64_t* const parameters_;
};

Script::Script(std::span<const trine_script_command> commands, uint32_t parameter_count)
    : commands_(commands), runs_until_compiling_(runs_worth_compiling) {
  encode();
  const std::vector<uint64_t> parameters = distant_blocks(parameter_count);
  const Run outline(*this, parameters.data());
  sequence_ = plan_sequence(outline);
  list_wishes(outline);
  request_code(plugin::jit_mode() == plugin::JitMode::always ? 0 : work_worth_compiling_early);
}

void Script::encode() {
  std::size_t words = 0;
  starts_.reserve(commands_.size());
  for (const trine_script_command& command : commands_) {
    const trine_program& program = program_of(command);
    starts_.push_back(words);
    words += 1 + support::rank_of(program) + program.operand_count + program.scalar_count;
  }
  records_.reserve(words);
  FormCache cache(commands_.size());
  for (const trine_script_command& command : commands_) {
    const trine_program& program = program_of(command);
    const auto rank = static_cast<uint32_t>(support::rank_of(program));
    const uint32_t form = cache.number_of(command, forms_.size());
    if (form == forms_.size()) {
      forms_.push_back({&Prepared::of(command.prepared), command.strides, command.data, command.scalars, rank,
                        program.operand_count, program.scalar_count});
    }
    const support::DomainSize size = support::domain_size(program, command.extents);
    // The number only has to show whether the launch is small.
    records_.push_back(std::min<uint64_t>(size.kept * size.reduced, UINT32_MAX) << 32U | form);
    for (const int64_t extent : std::span(command.extents, rank)) records_.push_back(extent);
    for (const trine_word& word : std::span(command.data, program.operand_count))
      records_.push_back(word.constant);
    for (const trine_word& word : std::span(command.scalars, program.scalar_count))
      records_.push_back(word.constant);
  }
}

void Script::list_wishes(const Commands& commands) {
  std::map<std::pair<Prepared*, bool>, int64_t> works;
  Commands::Scratch scratch;
  for (int64_t command = 0; command < commands.size(); ++command) {
    const Launch launch = commands.launch(command, scratch);
    works[{&launch.prepared, launch.is_small()}] += launch.work();
  }
  for (const auto& [code, work] : works) wishes_.push_back({code.first, code.second, work});
  std::ranges::sort(wishes_, std::greater(), &Wish::work);
}

void Script::request_code(int64_t least_work) const {
  for (const auto& [prepared, is_direct, work] : wishes_) {
    if (work >= least_work) is_direct ? prepared->direct.request() : prepared->body.request();
  }
}

std::size_t Script::bytes() const {
  return sizeof *this + capacity_bytes(forms_, records_, starts_, wishes_) + sequence_.bytes();
}

void Script::run(const uint64_t* parameters) {
  if (runs_until_compiling_ > 0 && (--runs_until_compiling_ <= 0 || plugin::host().warming_up() != 0))
    request_code(0);
  std::uint32_t finished = 0;
  run_sequence(sequence_, Run(*this, parameters), finished);
}

}  // namespace trine::openmp

// Only a few math functions may differ between backends. So the reference runs the program with the tested
// backend's own results for those, each of which is judged by itself, and must then give the same bits. What
// depends on the order of the points gets a bound, which the reference works out from variants of the
// program.
#include <algorithm>
#include <bit>
#include <cfloat>
#include <charconv>
#include <cmath>
#include <cstring>

#include "base/fail.hpp"
#include "support/groups.hpp"
#include "support/regions.hpp"
#include "support/text.hpp"
#include "validation/judge.hpp"
#include "validation/rewriting.hpp"
#include "validation/validate.hpp"

namespace trine::validation {
namespace {

using detail::DeviceState;
using std::int64_t, std::uint32_t;

/// No float32 widens to this NaN, and no arithmetic makes it.
constexpr std::uint64_t unvisited = 0x7FF8'0000'0BAD'0001U;

std::optional<double> users_tolerance() {
  const std::string text = support::setting("TRINE_VALIDATE_TOLERANCE");
  if (text.empty()) return std::nullopt;
  double value = -1;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ptr != text.data() + text.size() ||
      !(value >= 0))
    detail::fail<ValueError>("TRINE_VALIDATE_TOLERANCE: '{}' is not a number of 0 or more", text);
  return value;
}

/// Each backend is within 4 ULP of the truth, or for erfc 5.
long double math_bound(const trine_instruction& instruction, double a, double b) {
  const bool single = instruction.type == TRINE_TYPE_f32;
  const double size = std::clamp<double>(std::fmax(std::abs(a), std::abs(b)), single ? FLT_MIN : DBL_MIN,
                                         single ? FLT_MAX : DBL_MAX);
  if (std::isnan(size)) return 0;
  return (instruction.opcode == TRINE_OP_erfc ? 10 : 8) *
         std::ldexp(single ? 0x1p-23L : 0x1p-52L, std::ilogb(size));
}

template <class T>
std::span<char> bytes_of(std::vector<T>& values) {
  return {reinterpret_cast<char*>(values.data()), values.size() * sizeof(T)};
}

class Launch {
 public:
  Launch(Judge& judge, const ir::Program& program, const trine_arguments& arguments, Snapshot before)
      : judge_(judge),
        original_(program),
        view_(program.view()),
        arguments_(arguments),
        size_(support::domain_size(view_, arguments.extents)),
        before_(std::move(before)),
        addresses_(arguments.data, arguments.data + program.operands.size()),
        program_(program) {
    addresses_.push_back(arguments.fault);
    study();
  }

  void check(Snapshot& actual) {
    std::vector<void*> written{arguments_.fault};
    for (const uint32_t operand : written_) written.push_back(addresses_[operand]);
    judge_.require_no_stray_writes(before_, actual, written);
    const std::optional<double> tolerance = untraced_math_ ? users_tolerance() : 0;
    if (depends_on_order_ || !tolerance || has_fault(actual)) return;

    if (!traced_.empty()) {
      table_.assign(size_.kept * size_.reduced * traced_.size() * slot_count,
                    std::bit_cast<double>(unvisited));
      run(judge_.tested, recording(original_, traced_), before_);
      program_ = substituting(original_, traced_);
    }
    Snapshot expected = run(judge_.reference, program_, before_);
    for (std::size_t place = 0; place < traced_.size(); ++place) check_math(place);
    if (has_fault(expected))
      judge_.object(judge_.tested.name() + " missed a failed check, such as an index out of range");
    for (std::size_t region = 0; region < actual.regions().size(); ++region)
      compare_region(region, actual, expected, *tolerance);
    judge_.pass();
  }

 private:
  void study() {
    const support::Regions regions(view_);
    const auto is_in_loop = [&](uint32_t value) {
      while ((value = regions.around(value)) != support::Regions::none) {
        if (view_.instructions[value].opcode == TRINE_OP_begin_loop) return true;
      }
      return false;
    };
    const bool has_room = support::argument_words(support::rank_of(view_), view_.operand_count + 1,
                                                  view_.scalar_count + 1) <= TRINE_MAX_ARGUMENT_WORDS;
    depends_on_order_ = !has_room && view_.order_matters != 0;
    program_.for_each_use(
        [&](uint32_t value) { depends_on_order_ |= view_.instructions[value].opcode == TRINE_OP_scatter; });
    for (const trine_sink& sink : original_.sinks) written_.push_back(sink.operand);
    for (uint32_t value = 0; value < view_.instruction_count; ++value) {
      const trine_instruction& instruction = view_.instructions[value];
      if (instruction.opcode == TRINE_OP_scatter) {
        written_.push_back(TRINE_TARGET_OPERAND(instruction.c));
        if (adds_floats(instruction)) added_to_.push_back(written_.back());
        depends_on_order_ |= TRINE_TARGET_UPDATE(instruction.c) == TRINE_UPDATE_EXCHANGE;
      }
      if (!support::is_transcendental(instruction.opcode) || !support::is_floating(instruction.type))
        continue;
      if (has_room && value < view_.combine_begin && !is_in_loop(value)) {
        traced_.push_back(value);
      } else {
        untraced_math_ = true;
      }
    }
  }

  bool has_fault(Snapshot& snapshot) const {
    return arguments_.fault != nullptr &&
           Elements{snapshot.at(arguments_.fault), TRINE_TYPE_u64}[0].real() != 0;
  }

  /// A variant of the program, on copies.
  Snapshot run(DeviceState& device, ir::Program variant, const Snapshot& start, double extra_scalar = 0) {
    const std::size_t rank = support::rank_of(view_);
    std::vector<std::uint64_t> scalars(arguments_.scalars, arguments_.scalars + view_.scalar_count);
    scalars.push_back(std::bit_cast<std::uint64_t>(extra_scalar));
    std::vector<int64_t> strides(arguments_.strides, arguments_.strides + view_.operand_count * rank);
    strides.resize(strides.size() + rank, std::ssize(traced_) * slot_count);
    for (std::size_t back = 1; back < rank; ++back)
      strides[strides.size() - 1 - back] = strides[strides.size() - back] * arguments_.extents[rank - back];
    if (table_.size() >= 1U << 30U) variant.header.wide_index = 1;
    return replay(device, start, addresses_, [&](std::vector<void*>& data) {
      auto* fault = static_cast<trine_fault*>(data.back());
      std::optional<Scratch> table;
      if (!table_.empty()) data.back() = table.emplace(device, bytes_of(table_)).address();
      device.launch_uncounted(variant,
                              {arguments_.extents, data.data(), strides.data(), scalars.data(), fault},
                              "TRINE_VALIDATE");
      if (table) table->read(bytes_of(table_));
    });
  }

  void check_math(std::size_t place) {
    const trine_instruction& instruction = view_.instructions[traced_[place]];
    const int64_t points = size_.kept * size_.reduced;
    const int64_t strides[] = {std::ssize(traced_) * slot_count, 1};
    std::vector<double> unfused(points);
    const Scratch inputs(judge_.tested, bytes_of(table_).subspan(place * slot_count * sizeof(double)));
    const Scratch results(judge_.tested, bytes_of(unfused));
    void* const data[] = {inputs.address(), results.address()};
    judge_.tested.launch_uncounted(alone(instruction), {&points, data, strides, nullptr, nullptr},
                                   "TRINE_VALIDATE");
    results.read(bytes_of(unfused));

    const std::string_view name = support::opcode_info[instruction.opcode].name;
    const std::string what = fmt::format("{} at point", name);
    for (int64_t point = 0; point < points; ++point) {
      const double* slots = &table_[point * strides[0] + place * slot_count];
      if (std::bit_cast<std::uint64_t>(slots[first_input]) == unvisited) continue;
      const double fused = slots[tested_result];
      judge_.compare(what, point, fused, slots[reference_result],
                     math_bound(instruction, fused, slots[reference_result]));
      if (fused != unfused[point] && !(std::isnan(fused) && std::isnan(unfused[point]))) {
        judge_.object(fmt::format("{} {} is {} when fused and {} by itself, on {}; they must be equal", what,
                                  point, fused, unfused[point], judge_.tested.name()));
      }
    }
  }

  long double component(Snapshot& snapshot, uint32_t operand, int64_t index) const {
    return Elements{snapshot.at(addresses_[operand]), view_.operands[operand].type}[index].real();
  }

  /// How far the order of the points can move a component of the operand. The variants run only if it is
  /// asked.
  long double order_bound(uint32_t operand, int64_t index, long double expected) {
    const auto value_in = [&](Snapshot& snapshot) { return component(snapshot, operand, index); };
    if (std::ranges::count(added_to_, operand) > 0) {
      if (!sizes_ || !counts_) {
        Snapshot cleared = before_;
        for (Snapshot::Region& region : cleared.regions()) {
          if (std::ranges::any_of(added_to_, [&](uint32_t table) { return region.holds(addresses_[table]); }))
            std::ranges::fill(region.bytes, 0);
        }
        sizes_ = run(judge_.reference, adding_sizes(program_, false), cleared);
        counts_ = run(judge_.reference, adding_sizes(program_, true), cleared);
      }
      // A table that starts at 0 may be added up in a copy, so that even one addend can flip a zero's sign.
      return Elements{nullptr, view_.operands[operand].type}.epsilon() * value_in(*counts_) *
                 (value_in(*sizes_) + std::abs(value_in(before_))) +
             LDBL_MIN;
    }
    if (view_.order_matters == 0) return 0;
    if (!above_ || !below_) {
      const double share = 4 * DBL_EPSILON * static_cast<double>(size_.reduced);
      above_ = run(judge_.reference, pushed(program_), before_, share);
      below_ = run(judge_.reference, pushed(program_), before_, -share);
    }
    return std::fmax(
        std::fmax(std::abs(value_in(*above_) - expected), std::abs(value_in(*below_) - expected)), LDBL_MIN);
  }

  /// Whether a reduction may overflow on its way, in one order and not in another. A product cannot.
  bool may_leave_the_range(uint32_t operand, int64_t index) {
    if (view_.order_matters == 0 || is_float_product(original_)) return false;
    if (!least_ || !largest_) {
      // Pushed by its whole size, a sum is twice that of its terms of one sign.
      least_ = run(judge_.reference, pushed(program_), before_, -1);
      largest_ = run(judge_.reference, pushed(program_), before_, 1);
    }
    return !std::isfinite(component(*largest_, operand, index)) ||
           std::isinf(component(*least_, operand, index));
  }

  void compare_region(std::size_t number, Snapshot& actual, Snapshot& expected, double tolerance) {
    const Snapshot::Region& region = actual.regions()[number];
    const auto operand =
        std::ranges::find_if(written_, [&](uint32_t each) { return region.holds(addresses_[each]); });
    if (operand == written_.end() || region.bytes == expected.regions()[number].bytes) return;
    // A backend may keep a group's arrays elsewhere.
    if (support::shared_sizes(view_)[*operand] != 0) return;
    const trine_operand& form = view_.operands[*operand];
    const Elements own{actual.at(addresses_[*operand]), form.type};
    const Elements other{expected.at(addresses_[*operand]), form.type};
    const int64_t item = own.item_bytes();
    const int64_t begin = (region.bytes.data() + region.guard - own.data) / item;
    const int64_t end = (region.bytes.data() + region.bytes.size() - region.guard - own.data) / item;
    long double scale = 0;
    for (int64_t i = begin; tolerance > 0 && i < end; ++i)
      scale = std::isfinite(other[i].real()) ? std::max(scale, std::abs(other[i].real())) : scale;
    const bool may_hold_halves =
        form.type == TRINE_TYPE_u16 && support::body_has(view_, TRINE_OP_encode_half);

    for (int64_t i = begin; i < end; ++i) {
      if (std::memcmp(own.data + i * item, other.data + i * item, item) == 0) continue;
      if (std::isnan(own[i].real()) && std::isnan(other[i].real())) continue;
      if (may_hold_halves && is_half_nan(own[i]) && is_half_nan(other[i])) continue;
      const long double bound = order_bound(*operand, i, other[i].real()) + tolerance * scale;
      if (!(std::abs(own[i] - other[i]) <= bound) && may_leave_the_range(*operand, i)) {
        judge_.leave_open();
        continue;
      }
      const char* what = form.components == 1
                             ? "element"
                             : (i % 2 == 0 ? "the real part of element" : "the imaginary part of element");
      judge_.compare(what, i / form.components, own[i], other[i], bound);
    }
  }

  Judge& judge_;
  const ir::Program& original_;
  const trine_program view_;
  const trine_arguments& arguments_;
  const support::DomainSize size_;
  Snapshot before_;
  std::vector<void*> addresses_;  ///< The operands', and then the fault record's.
  ir::Program program_;           ///< What the reference runs.

  std::vector<uint32_t> written_, added_to_;  ///< Operands.
  std::vector<uint32_t> traced_;              ///< The math functions that are judged by themselves.
  bool untraced_math_ = false;
  bool depends_on_order_ = false;  ///< In a way that has no bound, as when an atomic's old value is used.

  std::vector<double> table_;  ///< (points, traced, slots)
  std::optional<Snapshot> sizes_, counts_, above_, below_, least_, largest_;
};

}  // namespace

void launch(DeviceState& device, const ir::Program& program, const trine_arguments& arguments,
            std::vector<Block> blocks, const std::string& operation) {
  DeviceState* reference = reference_for(device);
  if (reference == nullptr) return device.launch(program, arguments, operation);
  Judge judge(device, *reference, operation);
  blocks.push_back({arguments.fault, sizeof(trine_fault), false});
  Launch replayed(judge, program, arguments, Snapshot(device, blocks));
  device.launch(program, arguments, operation);
  Snapshot actual(device, blocks);
  replayed.check(actual);
}

}  // namespace trine::validation

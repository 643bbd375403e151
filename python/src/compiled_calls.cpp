#include "python/src/compiled_calls.hpp"

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include "core/src/replay/notices.hpp"
#include "python/src/array_object.hpp"
#include "python/src/guards.hpp"
#include "python/src/results.hpp"
#include "python/src/variables.hpp"
#include "support/text.hpp"

namespace trine::python {

struct Plan {
  Plan(nb::object given, const Invocation& call, std::uint64_t number)
      : source(std::move(given)),
        guards(nb::borrow<nb::tuple>(source.attr("steps"))),
        keywords(nb::borrow(call.keywords)),
        count(call.arguments.size()),
        serial(number) {}

  nb::object source;  ///< The package's Plan.
  Guards guards;
  nb::object keywords;
  std::size_t count;
  std::uint64_t serial;
  /// What the forms of its recordings borrow from.
  std::vector<std::pair<std::weak_ptr<const ResultForm>, nb::object>> instructions;
};

namespace {

constexpr std::size_t most_plans = 16;
/// A plan costs far more than a call. After this many with no replay, they are made ever more rarely.
constexpr std::uint64_t eager_plans = 32;

std::uint64_t last_serial = 0;

nb::object from_package(const char* name) { return nb::module_::import_("trine._compile").attr(name); }

void give_up(std::string_view reason) {
  without_gil([&] { recording::give_up(reason); });
}

template <class Objects>
nb::list list_of(const Objects& objects) {
  nb::list items;
  for (const auto& object : objects) items.append(nb::handle(object));
  return items;
}

/// Lends readings whose vectors have their capacity already, since a replay should allocate little.
class ScratchReadings {
 public:
  ScratchReadings() {
    if (idle.empty()) return;
    readings = std::move(idle.back());
    idle.pop_back();
  }
  ScratchReadings(const ScratchReadings&) = delete;
  ScratchReadings& operator=(const ScratchReadings&) = delete;
  ~ScratchReadings() {
    readings.clear();
    if (idle.size() < idle.capacity()) idle.push_back(std::move(readings));
  }

  Readings readings;

 private:
  static inline std::vector<Readings>& idle = *[] {
    auto* const made = new std::vector<Readings>;
    made->reserve(4);
    return made;
  }();
};

/// The right to record. While a recording has stand-ins where other threads can see them, those may not
/// record.
class RecordingPermit {
 public:
  explicit RecordingPermit(bool is_exclusive)
      : is_exclusive_(is_exclusive), is_granted_(!is_barred() && (!is_exclusive || everyone.all == own.all)) {
    count(1);
  }
  RecordingPermit(const RecordingPermit&) = delete;
  RecordingPermit& operator=(const RecordingPermit&) = delete;
  ~RecordingPermit() { count(-1); }

  explicit operator bool() const { return is_granted_; }
  static bool is_held() { return everyone.all > 0; }
  /// Whether another thread has an exclusive one.
  static bool is_barred() { return everyone.exclusive > own.exclusive; }

 private:
  struct Counts {
    int all;
    int exclusive;
  };

  void count(int change) const {
    if (!is_granted_) return;
    for (Counts* counts : {&everyone, &own}) {
      counts->all += change;
      counts->exclusive += is_exclusive_ ? change : 0;
    }
  }

  static inline Counts everyone{};
  static inline thread_local Counts own{};
  bool is_exclusive_;
  bool is_granted_;
};

/// While it lives, these scalars have no immediates, whose values would enter a recording as constants.
class HiddenValues {
 public:
  explicit HiddenValues(std::vector<nb::handle> arrays) : arrays_(std::move(arrays)) {
    for (const nb::handle array : arrays_) {
      ++array_object(array)->recordings;
      array_object(array)->immediate.reset();
    }
  }
  HiddenValues(const HiddenValues&) = delete;
  HiddenValues& operator=(const HiddenValues&) = delete;
  ~HiddenValues() {
    for (const nb::handle array : arrays_) --array_object(array)->recordings;
  }

  /// Whether each object still has the handle that it gave to the call.
  bool are_still(const std::vector<Array>& handles) const {
    return std::ranges::equal(arrays_, handles, [](nb::handle array, const Array& handle) {
      return &array_in(array)->shape() == &handle.shape();
    });
  }

 private:
  std::vector<nb::handle> arrays_;
};

bool read(const Plan& plan, const Invocation& given, Readings& readings) {
  const bool has_same_keywords =
      plan.keywords.ptr() == given.keywords || (plan.keywords.is_valid() && given.keywords != nullptr &&
                                                plan.keywords.equal(nb::handle(given.keywords)));
  if (plan.count != given.arguments.size() || !has_same_keywords) return false;
  readings.clear();
  readings.words.push_back(plan.serial);
  const std::optional<Device> device = chosen_device();
  readings.words.push_back(device ? std::bit_cast<std::uintptr_t>(*device) : 0);
  return plan.guards.read(given.arguments, readings);
}

/// From the package's description of a recorded call.
recording::Outcome outcome_of(nb::handle made, Plan& plan) {
  recording::Outcome outcome;
  for (const nb::handle array : made.attr("arrays")) outcome.arrays.push_back(*array_in(array));
  for (const nb::handle number : made.attr("numbers"))
    outcome.numbers.push_back(Arguments("compile", {}).as<Scalar>(number));
  const nb::tuple instructions(made.attr("instructions"));
  const auto form =
      std::make_shared<const ResultForm>(instructions, nb::cast<std::size_t>(made.attr("place")));
  std::erase_if(plan.instructions, [](const auto& each) { return each.first.expired(); });
  plan.instructions.emplace_back(form, instructions);
  outcome.form = form;
  return outcome;
}

/// Runs the function with stand-ins, and describes what it returned and stored. `has_strays` says whether
/// some of those may have outlived it, even if it throws.
recording::Outcome run_body(Plan& plan, const Invocation& given, const Readings& readings,
                            std::span<const Scalar> numbers, nb::object& result, bool& has_strays) {
  const nb::object refusal = plan.source.attr("refusal");
  if (!refusal.is_none()) give_up(nb::str(refusal).c_str());
  // A validation compares the outcome with a replay's.
  static const bool validates = support::parse_switch(support::setting("TRINE_VALIDATE")).value_or(true);
  if (!refusal.is_none() || (!recording::is_on() && !validates)) {
    result = given.run();
    return {};
  }
  const VariableScope variables;
  const HiddenValues arrays(plan.guards.values_with(Check::array, readings));
  recording::Outcome outcome;
  {
    nb::list stand_ins;
    std::size_t next = 0;
    for (const nb::handle value : plan.guards.values_with(Check::variable, readings))
      stand_ins.append(variables.stand_in(value, numbers[next++]));
    has_strays = next > 0;
    const nb::object made =
        from_package("record")(plan.source, given.function, list_of(readings.values), stand_ins,
                               given.keywords != nullptr ? nb::borrow(given.keywords) : nb::tuple());
    result = made.attr("result");
    if (recording::is_on() || validates) outcome = outcome_of(made, plan);
  }
  if (!arrays.are_still(readings.arrays))
    give_up("assigns to the shape of an array from outside, or to such a scalar; use reshape, or a new name");
  if (variables.has_stand_ins()) PyGC_Collect();
  has_strays = variables.has_stand_ins();
  if (has_strays) give_up("keeps a float that came from its arguments; return that instead");
  if (variables.was_read_elsewhere()) std::ranges::for_each(numbers, recording::pin);
  return outcome;
}

}  // namespace

nb::object Invocation::run() const {
  const std::size_t by_position = arguments.size() - (keywords != nullptr ? Py_SIZE(keywords) : 0);
  return checked(unless_exiting(
      [&] { return PyObject_Vectorcall(function.ptr(), arguments.data(), by_position, keywords); }));
}

nb::object CompiledCalls::call(const Invocation& given) {
  if (recording::is_on()) return given.run();
  ScratchReadings scratch;
  Readings& readings = scratch.readings;
  std::shared_ptr<Plan> plan = find_plan(given, readings);
  while (plan) {
    recording::Outcome outcome;
    const recording::Verdict verdict =
        without_gil<WithoutGilIfWorking>([&] { return recordings_.replay(readings.call(), outcome); });
    if (verdict == recording::Verdict::as_usual) break;
    if (verdict == recording::Verdict::replayed) {
      calls_without_plan_ = 0;
      return static_cast<const ResultForm*>(outcome.form.get())->build(outcome, readings.values);
    }
    const nb::object revised = plan->source.attr("revised")(list_of(readings.values));
    if (!revised.is_none()) {
      std::erase(plans_, plan);
      plan = add_plan(revised, given, readings);
    } else if (const RecordingPermit permit{nb::cast<bool>(plan->source.attr("shares_variables"))}) {
      return record(*plan, given, readings);
    } else {
      break;
    }
  }
  // The function may drop the last other reference to an array.
  readings.clear();
  return given.run();
}

std::shared_ptr<Plan> CompiledCalls::find_plan(const Invocation& given, Readings& readings) {
  for (std::size_t place = 0; place < plans_.size(); ++place) {
    std::shared_ptr<Plan> plan = plans_[place];
    if (!read(*plan, given, readings)) continue;
    if (place < plans_.size())
      std::rotate(plans_.begin(), plans_.begin() + place, plans_.begin() + place + 1);
    return plan;
  }
  if (RecordingPermit::is_barred()) return nullptr;
  if (++calls_without_plan_ > eager_plans && !std::has_single_bit(calls_without_plan_)) return nullptr;
  return add_plan(from_package("plan_for")(given.function, list_of(given.arguments)), given, readings);
}

std::shared_ptr<Plan> CompiledCalls::add_plan(const nb::object& source, const Invocation& given,
                                              Readings& readings) {
  auto plan = std::make_shared<Plan>(source, given, ++last_serial);
  // Another thread may have changed something meanwhile.
  if (!read(*plan, given, readings)) return nullptr;
  plans_.insert(plans_.begin(), plan);
  if (plans_.size() > most_plans) {
    const std::shared_ptr<Plan> oldest = std::move(plans_.back());
    plans_.pop_back();
  }
  return plan;
}

nb::object CompiledCalls::record(Plan& plan, const Invocation& given, const Readings& readings) {
  std::vector<const random::Generator*> generators;
  for (const nb::handle value : readings.values) {
    if (nb::isinstance<random::Generator>(value)) generators.push_back(nb::cast<random::Generator*>(value));
  }
  nb::object result;
  nb::object warning;
  bool has_strays = false;
  const nb::object note = from_package("warning_for");
  const recording::Body body{
      .run =
          [&](std::span<const Scalar> numbers) {
            return with_gil([&] { return run_body(plan, given, readings, numbers, result, has_strays); });
          },
      .warn =
          [&](std::string_view reason) {
            with_gil([&] {
              const nb::error_scope pending;
              warning = nb::steal(
                  PyObject_CallFunction(note.ptr(), "ss", name_.c_str(), std::string(reason).c_str()));
            });
          },
      .generators = generators,
      .may_catch = nb::cast<bool>(plan.source.attr("may_catch"))};
  // A filter may turn the warning into an error, which must not come in the middle of an operation.
  const auto finish = [&] {
    if (has_strays) {
      // The result may be one itself.
      nb::list holder;
      if (result.is_valid()) holder.append(result);
      from_package("replace_strays")();
      if (result.is_valid()) result = holder[0];
    }
    if (warning.is_valid()) warning();
  };
  try {
    without_gil([&] { return recordings_.record(readings.call(), body); });
  } catch (const std::exception&) {
    finish();
    throw;
  }
  finish();
  return result;
}

// NOLINTNEXTLINE(readability-identifier-naming): Py_VISIT needs these names.
int CompiledCalls::traverse(visitproc visit, void* arg) const {
  for (const std::shared_ptr<Plan>& plan : plans_) {
    Py_VISIT(plan->source.ptr());
    for (const auto& [form, instructions] : plan->instructions) Py_VISIT(instructions.ptr());
  }
  return 0;
}

void CompiledCalls::clear() { const auto dropped = std::exchange(plans_, {}); }

void define_recording(nb::module_& module) {
  module.def("is_recording_anywhere", RecordingPermit::is_held);
  module.def("postpone_recording", [] { without_gil(detail::postpone_recording); });
  module.def("note_assignments", detail::note_assignments);
  module.def("give_up", [](const nb::str& reason) { give_up(reason.c_str()); });
}

}  // namespace trine::python

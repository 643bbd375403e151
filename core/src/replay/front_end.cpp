// The parts of `trine::compile` that do not depend on the function's type.
#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/core.h>
#include <trine/compile.hpp>

#include "array/state.hpp"
#include "runtime/warnings.hpp"

namespace trine::compiling {

using detail::Access;

namespace {

using Words = std::vector<std::uint64_t>;

std::size_t words_for(std::size_t bytes) {
  return (bytes + sizeof(std::uint64_t) - 1) / sizeof(std::uint64_t);
}

std::string name_of(tracing::Place place) {
  const std::string_view path = place.file;
  return fmt::format("{}:{}", path.substr(path.rfind('/') + 1), place.line);
}

/// An assignment through one reference shows through another to the same object, so the class of a call says
/// which parts of its arguments are one object.
void note_repeated_addresses(Leaves& leaves) {
  constexpr std::size_t few = 16;
  const std::vector<const void*>& addresses = leaves.addresses;
  std::map<const void*, std::size_t> places;
  for (std::size_t place = 0; place < addresses.size(); ++place) {
    const std::size_t first = addresses.size() <= few
                                  ? std::ranges::find(addresses, addresses[place]) - addresses.begin()
                                  : places.try_emplace(addresses[place], place).first->second;
    if (first != place) leaves.words.insert(leaves.words.end(), {first, place});
  }
}

recording::Call call_of(const Leaves& leaves) { return {leaves.arrays, leaves.numbers, leaves.words}; }

}  // namespace

void Leaves::add(const Array& array) {
  const bool exists = Access::state(array) != nullptr;
  words.push_back(exists ? 1 : 0);
  if (exists) arrays.push_back(array);
}

void Leaves::add(std::string_view text) {
  words.push_back(text.size());
  const std::size_t start = words.size();
  words.resize(start + words_for(text.size()));
  text.copy(reinterpret_cast<char*>(words.data() + start), text.size());
}

bool Leaves::is_same_as(const Leaves& other) const {
  return words == other.words && std::ranges::equal(arrays, other.arrays, [](const Array& a, const Array& b) {
           return Access::state(a) == Access::state(b);
         });
}

std::string Unread::text() {
  const std::size_t size = word();
  return {reinterpret_cast<const char*>(std::exchange(words, words + words_for(size))), size};
}

Recordings::Recordings(tracing::Place place) : place_(place), function_(name_of(place)) {}

Recordings::~Recordings() { delete spare_.load(); }

FrozenCall::FrozenCall(Recordings& recordings, const void* signature)
    : recordings_(recordings), frame_(recordings.spare_.exchange(nullptr, std::memory_order_acquire)) {
  if (!frame_) frame_ = std::make_unique<Frame>();
  Words& words = frame_->arguments.words;
  words.push_back(reinterpret_cast<std::uintptr_t>(signature));
  words.push_back(reinterpret_cast<std::uintptr_t>(&Access::state(default_device())));
}

FrozenCall::~FrozenCall() {
  auto& [arguments, outcome] = *frame_;
  arguments.arrays.clear();
  arguments.numbers.clear();
  arguments.words.clear();
  arguments.generators.clear();
  arguments.addresses.clear();
  outcome.arrays.clear();
  outcome.numbers.clear();
  frame_.reset(recordings_.spare_.exchange(frame_.release(), std::memory_order_acq_rel));
}

bool FrozenCall::replay() {
  note_repeated_addresses(frame_->arguments);
  verdict_ = recordings_.function_.replay(call_of(frame_->arguments), frame_->outcome);
  return verdict_ == recording::Verdict::replayed;
}

void FrozenCall::run(const Body& body) {
  const Leaves& arguments = frame_->arguments;
  const auto run_body = [&](std::span<const Scalar> numbers) {
    Leaves results;
    body(numbers.data(), results);
    return recording::Outcome{std::move(results.arrays), std::move(results.numbers),
                              std::make_shared<Words>(std::move(results.words))};
  };
  const auto warn = [place = recordings_.place_](std::string_view reason) {
    detail::warn(fmt::format("{}:{}: the function that is compiled here runs as usual, because it {}",
                             place.file, place.line, reason));
  };
  frame_->outcome =
      verdict_ == recording::Verdict::as_usual
          ? run_body(arguments.numbers)
          : recordings_.function_.record(call_of(arguments), {.run = run_body,
                                                              .warn = warn,
                                                              .generators = arguments.generators,
                                                              .has_fixed_captures = true});
}

Unread FrozenCall::results() {
  recording::Outcome& outcome = frame_->outcome;
  return {outcome.arrays.data(), outcome.numbers.data(),
          static_cast<const Words*>(outcome.form.get())->data()};
}

}  // namespace trine::compiling

#include "kernels/journal.hpp"

#include <utility>

#include <trine/error.hpp>

#include "kernels/trace.hpp"

namespace trine::detail {
namespace {

thread_local const Listener* current_listener = nullptr;

}  // namespace

Listener::Listener(Tracer* to_tracer, Rereading* to_replay)
    : tracer(to_tracer), replay(to_replay), outer_(std::exchange(current_listener, this)) {}

Listener::~Listener() { current_listener = outer_; }

const Listener& Listener::current() {
  if (current_listener == nullptr)
    throw TypeError("this can be used only inside a kernel or a vectorized function");
  return *current_listener;
}

bool Rereading::run(tracing::Body body) {
  const Listener listener(nullptr, this);
  literals_.reserve(journal_.literals.size());
  try {
    expect(body.run(body.context, journal_.parameters));
  } catch (...) {
    // It may have been caused by a stand-in. If not, tracing meets it again.
    if (!diverged_) throw;
  }
  return !diverged_ && !outdated_ && cursor_ == journal_.steps.size();
}

Outline Rereading::outline_of(tracing::Value value) const {
  return value.trace != 0 && value.number < journal_.outlines.size() ? journal_.outlines[value.number]
                                                                     : Outline{};
}

void Rereading::leave_region() {
  if (outer_regions_.empty()) return;
  region_ = outer_regions_.back();
  outer_regions_.pop_back();
}

void Rereading::meet(const Scalar& number) {
  Literal& literal = literals_.emplace_back(journal_.literals[literals_.size()]);
  if (identical(literal.value, number)) return;
  if (literal.pinned || size_class(literal.value) != size_class(number)) {
    literal.claim = Literal::Claim::changed;
    outdated_ = true;
  }
  literal.value = number;
}

}  // namespace trine::detail

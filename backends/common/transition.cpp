#include "backends/common/transition.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace trine::plugin {
namespace {

// Squaring loses the square of the entries' size, which past this is more than the second double holds.
constexpr double largest_growth = 1e8;

Precise normalised(Precise x) { return add_product({x.high}, {x.low}, 1); }

}  // namespace

// For filter_sample, which would not find them in the unnamed namespace.
static Precise operator*(Precise x, double factor) { return normalised(add_product({}, x, factor)); }
static Precise operator+(Precise x, Precise y) { return normalised(add_product(x, y, 1)); }
static Precise operator-(Precise x, Precise y) { return normalised(add_product(x, y, -1)); }

Transition::Transition(const trine_iir_sizes& filter)
    : order_(filter.order), states_(filter.sections * filter.order), entries_(states_ * states_) {
  for (int column = 0; column < states_; ++column) {
    std::array<Precise, TRINE_FEW_IIR_STATES> state{};
    state[column] = {1};
    filter_sample(Precise{}, state.data(), filter.coefficients, filter.sections, order_);
    for (int row = 0; row < states_; ++row) entries_[row * states_ + column] = state[row];
  }
}

bool Transition::lengthen(std::int64_t factor) {
  std::vector<Precise> square(entries_.size());
  for (; factor > 1; factor /= 2) {
    for (int row = 0; row < states_; ++row) {
      for (int column = 0; column < states_; ++column) {
        Precise sum;
        // A section does not depend on later ones.
        for (int k = column / order_ * order_; k < (row / order_ + 1) * order_; ++k) {
          const Precise left = entries_[row * states_ + k];
          const Precise right = entries_[k * states_ + column];
          sum = add_product(sum, left, right.high);
          sum.low += left.high * right.low;
        }
        square[row * states_ + column] = normalised(sum);
      }
    }
    entries_.swap(square);
    if (!is_trustworthy()) return false;
  }
  return true;
}

bool Transition::is_trustworthy() const {
  for (int row = 0; row < states_; ++row) {
    for (int column = 0; column < states_; ++column) {
      // Between sections, a large entry only says that their gains differ.
      const double limit = row / order_ == column / order_ ? largest_growth : HUGE_VAL;
      if (!(std::abs(entries_[row * states_ + column].high) < limit)) return false;
    }
  }
  return true;
}

void Transition::carry(double* state, double* chunk_states, std::int64_t chunks) const {
  for (double* own = chunk_states; own < chunk_states + chunks * states_; own += states_) {
    std::swap_ranges(state, state + states_, own);
    for (int row = 0; row < states_; ++row) {
      Precise sum{state[row]};
      for (int k = 0; k < (row / order_ + 1) * order_; ++k)
        sum = add_product(sum, entries_[row * states_ + k], own[k]);
      state[row] = sum.high + sum.low;
    }
  }
}

}  // namespace trine::plugin

// Einstein's summation. Each operand becomes a term whose axes have distinct labels, and pairs of terms are
// contracted until one is left. For "ij,jk,k->i", that is first "jk,k->j" and then "ij,j->i".
#include <algorithm>
#include <array>
#include <bitset>
#include <tuple>

#include <trine/creation.hpp>
#include <trine/elementwise.hpp>
#include <trine/reduction.hpp>
#include <trine/tensors.hpp>

#include "array/state.hpp"
#include "base/fail.hpp"

namespace trine {

using namespace detail;

namespace {

/// A letter is labelled by its code. The axes of an ellipsis follow the letters, from the last axis on.
using Labels = std::vector<std::size_t>;
constexpr std::size_t first_unnamed = 128;
constexpr std::size_t label_count = first_unnamed + 64;
using LabelSet = std::bitset<label_count>;
using Extents = std::array<std::int64_t, label_count>;

struct Term {
  Array array;
  Labels labels;
};

LabelSet set_of(const Labels& labels) {
  LabelSet set;
  for (const std::size_t label : labels) set.set(label);
  return set;
}

Labels among(Labels labels, const LabelSet& set) {
  std::erase_if(labels, [&](std::size_t label) { return !set[label]; });
  return labels;
}

Labels chained(Labels first, const Labels& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::size_t place_of(std::size_t label, const Labels& labels) {
  return static_cast<std::size_t>(std::ranges::find(labels, label) - labels.begin());
}

std::string describe(std::size_t label) {
  return label < first_unnamed ? fmt::format("'{}'", static_cast<char>(label)) : "an axis of the ellipsis";
}

/// The subscripts of one operand, or of the result.
struct Subscripts {
  explicit Subscripts(std::string_view text) {
    for (std::size_t place = 0; place < text.size(); ++place) {
      const char letter = text[place];
      if ((letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z')) {
        letters.push_back(static_cast<std::size_t>(letter));
      } else if (!has_ellipsis && text.substr(place, 3) == "...") {
        has_ellipsis = true;
        ellipsis_at = std::ssize(letters);
        place += 2;
      } else if (letter != ' ') {
        fail<ValueError>("einsum: the subscripts '{}' may have only letters and one ellipsis", text);
      }
    }
  }

  Labels expanded(std::size_t unnamed) const {
    Labels labels = letters;
    for (std::size_t axis = 0; axis < unnamed; ++axis)
      labels.insert(labels.begin() + ellipsis_at, first_unnamed + axis);
    return labels;
  }

  Labels letters;
  bool has_ellipsis = false;
  std::ptrdiff_t ellipsis_at = 0;
};

std::vector<Term> labelled(std::string_view text, std::vector<Array> operands) {
  const auto count = static_cast<std::size_t>(std::ranges::count(text, ',')) + 1;
  if (count != operands.size())
    fail<ValueError>("einsum: '{}' is for {} operands, and there are {}", text, count, operands.size());
  std::vector<Term> terms;
  for (Array& operand : operands) {
    const std::string_view own = text.substr(0, text.find(','));
    text.remove_prefix(std::min(own.size() + 1, text.size()));
    const Subscripts subscripts(own);
    const std::size_t rank = operand.shape().size();
    const std::size_t named = subscripts.letters.size();
    if (subscripts.has_ellipsis ? named > rank : named != rank)
      fail<ShapeError>("einsum: the subscripts '{}' do not fit shape {}", own, to_string(operand.shape()));
    terms.push_back({std::move(operand), subscripts.expanded(rank - named)});
  }
  return terms;
}

/// Without subscripts of its own, the result has the ellipsis, and then the letters that occur once, sorted.
Labels result_labels(std::optional<std::string_view> text, const std::vector<Term>& terms) {
  std::array<int, label_count> uses{};
  for (const Term& term : terms) {
    for (const std::size_t label : term.labels) ++uses[label];
  }
  const auto unnamed = static_cast<std::size_t>(
      std::count_if(uses.begin() + first_unnamed, uses.end(), [](int count) { return count > 0; }));
  Subscripts subscripts(text.value_or("..."));
  for (std::size_t label = 0; !text && label < first_unnamed; ++label) {
    if (uses[label] == 1) subscripts.letters.push_back(label);
  }
  if (unnamed > 0 && !subscripts.has_ellipsis)
    fail<ValueError>("einsum: the result needs an ellipsis, for {} axes of the operands", unnamed);
  for (const std::size_t label : subscripts.letters) {
    if (uses[label] == 0) fail<ValueError>("einsum: {} is in the result, but in no operand", describe(label));
    if (std::ranges::count(subscripts.letters, label) > 1)
      fail<ValueError>("einsum: {} is in the result more than once", describe(label));
  }
  return subscripts.expanded(unnamed);
}

Extents extents_of(const std::vector<Term>& terms) {
  Extents extents;
  extents.fill(1);
  for (const Term& term : terms) {
    const Shape& shape = term.array.shape();
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const std::size_t label = term.labels[axis];
      // Operands broadcast against each other, but the axes of a diagonal do not.
      const std::int64_t first = shape[place_of(label, term.labels)];
      const std::int64_t wanted =
          first != shape[axis] || first == 1 || extents[label] == 1 ? first : extents[label];
      if (shape[axis] != wanted)
        fail<ShapeError>("einsum: {} has the extents {} and {}", describe(label), wanted, shape[axis]);
      if (wanted != 1) extents[label] = wanted;
    }
  }
  return extents;
}

/// A view with one axis for each label, along the diagonal if that is repeated, and none that is broadcast.
Term with_distinct_labels(Term term, const Extents& extents) {
  const View& old = state_of(term.array);
  Labels labels;
  Shape shape;
  Shape strides;
  for (std::size_t axis = 0; axis < term.labels.size(); ++axis) {
    const std::size_t label = term.labels[axis];
    if (old.shape[axis] != extents[label]) continue;
    if (const std::size_t place = place_of(label, labels); place < labels.size()) {
      strides[place] += old.strides[axis];
    } else {
      labels.push_back(label);
      shape.push_back(old.shape[axis]);
      strides.push_back(old.strides[axis]);
    }
  }
  if (labels == term.labels) return term;
  View view = old;
  view.shape = std::move(shape);
  view.strides = std::move(strides);
  return {make_view(term.array, std::move(view), term.array.writable()), std::move(labels)};
}

/// A view with these axes, which include all of the term's. The others have extent 1.
Array arranged(Term term, const Labels& labels) {
  if (labels == term.labels) return std::move(term.array);
  Shape order;
  Shape added;
  for (std::size_t axis = 0; axis < labels.size(); ++axis) {
    const std::size_t place = place_of(labels[axis], term.labels);
    const bool has_it = place < term.labels.size();
    (has_it ? order : added).push_back(static_cast<std::int64_t>(has_it ? place : axis));
  }
  return expand_dims(permute_dims(std::move(term.array), order), added);
}

Term summed_to(Term term, const LabelSet& kept) {
  Shape axes;
  for (std::size_t axis = 0; axis < term.labels.size(); ++axis) {
    if (!kept[term.labels[axis]]) axes.push_back(static_cast<std::int64_t>(axis));
  }
  if (axes.empty()) return term;
  const DType dtype = term.array.dtype();
  return {
      dtype == bool_ ? any(std::move(term.array), axes) : sum(std::move(term.array), axes, {.dtype = dtype}),
      among(std::move(term.labels), kept)};
}

Shape shape_of(const Labels& labels, const Extents& extents) {
  Shape shape;
  for (const std::size_t label : labels) shape.push_back(extents[label]);
  return shape;
}

Term contracted(Term first, Term second, const LabelSet& kept, const Extents& extents) {
  const LabelSet shared = set_of(first.labels) & set_of(second.labels);
  Term a = summed_to(std::move(first), kept | shared);
  Term b = summed_to(std::move(second), kept | shared);
  const Labels batch = among(a.labels, shared & kept);
  const Labels summed = among(a.labels, shared & ~kept);
  const Labels rows = among(a.labels, ~shared);
  const Labels columns = among(b.labels, ~shared);
  if (summed.empty() || (rows.empty() && columns.empty())) {
    // No element is used twice in a sum, so a matrix product would gain nothing for its copies.
    const Labels all =
        a.labels.size() < b.labels.size() ? chained(rows, b.labels) : chained(a.labels, columns);
    Array products = arranged(std::move(a), all) * arranged(std::move(b), all);
    return summed_to({std::move(products), all}, kept);
  }
  const auto as_matrices = [&](Term& term, const Labels& down, const Labels& across) {
    const Shape sides{element_count(shape_of(down, extents)), element_count(shape_of(across, extents))};
    return reshape(arranged(std::move(term), chained(chained(batch, down), across)),
                   joined(shape_of(batch, extents), sides));
  };
  const Labels labels = chained(chained(batch, rows), columns);
  Array products = matmul(as_matrices(a, rows, summed), as_matrices(b, summed, columns));
  return {reshape(std::move(products), shape_of(labels, extents)), labels};
}

struct Step {
  std::size_t first = 0;
  std::size_t second = 1;
  LabelSet kept;  ///< The labels that the result or another term still needs.
};

/// The greedy choice: of the pairs that share a label, the one that frees the most memory, and then the one
/// with the fewest multiplications.
Step best_step(const std::vector<Term>& terms, const LabelSet& wanted, const Extents& extents) {
  const auto size_of = [&](const LabelSet& set) {
    double size = 1;
    for (std::size_t label = 0; label < label_count; ++label) {
      if (set[label]) size *= static_cast<double>(extents[label]);
    }
    return size;
  };
  std::vector<LabelSet> sets(terms.size());
  std::ranges::transform(terms, sets.begin(), [](const Term& term) { return set_of(term.labels); });
  Step best;
  std::tuple<bool, double, double> least;
  for (std::size_t second = 1; second < sets.size(); ++second) {
    for (std::size_t first = 0; first < second; ++first) {
      LabelSet kept = wanted;
      for (std::size_t other = 0; other < sets.size(); ++other) {
        if (other != first && other != second) kept |= sets[other];
      }
      const LabelSet both = sets[first] | sets[second];
      const std::tuple cost((sets[first] & sets[second]).none(),
                            size_of(both & kept) - size_of(sets[first]) - size_of(sets[second]),
                            size_of(both));
      if (second == 1 || cost < least) {
        least = cost;
        best = {first, second, kept};
      }
    }
  }
  return best;
}

}  // namespace

Array einsum(std::string_view subscripts, std::vector<Array> operands, std::optional<DType> dtype) {
  const std::size_t arrow = subscripts.find("->");
  std::vector<Term> terms = labelled(subscripts.substr(0, arrow), std::move(operands));
  const Labels result = result_labels(
      arrow == std::string_view::npos ? std::nullopt : std::optional(subscripts.substr(arrow + 2)), terms);
  const LabelSet wanted = set_of(result);
  const Extents extents = extents_of(terms);

  std::vector<DType> dtypes;
  for (const Term& term : terms) {
    require_same_device(terms[0].array, term.array, "einsum");
    dtypes.push_back(term.array.dtype());
  }
  const DType common = dtype.value_or(common_dtype(dtypes));
  const DType working = terms.size() == 1 ? common : computed_in(common);
  for (Term& term : terms) {
    term = with_distinct_labels(std::move(term), extents);
    term.array = in_dtype(in_dtype(std::move(term.array), common), working);
  }
  // A sum of no terms is 0, even beside an infinite factor.
  const auto is_empty = [](const Term& term) { return term.array.size() == 0; };
  if (terms.size() > 1 && std::ranges::any_of(terms, is_empty))
    return zeros(shape_of(result, extents), common, terms[0].array.device());
  while (terms.size() > 1) {
    const auto [first, second, kept] = best_step(terms, wanted, extents);
    terms[first] = contracted(std::move(terms[first]), std::move(terms[second]), kept, extents);
    terms.erase(terms.begin() + static_cast<std::ptrdiff_t>(second));
  }
  return in_dtype(arranged(summed_to(std::move(terms[0]), wanted), result), common);
}

}  // namespace trine

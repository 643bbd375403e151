// Takes the arguments and results of a frozen function apart, and puts them together again.
//
// Two values of one type have equal words only if they differ in nothing but their arrays and varying
// numbers. `unflatten` reads exactly what `flatten` wrote for that type, or for one that has `Varying<T>` in
// place of T.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <trine/array.hpp>
#include <trine/random.hpp>
#include <trine/varying.hpp>

namespace trine::compiling {

struct TRINE_API Leaves {
  void add(const Array& array);
  void add(std::string_view text);
  /// Whether the words are equal, and the arrays are copies of the same handles.
  bool is_same_as(const Leaves& other) const;

  std::vector<Array> arrays;
  std::vector<Scalar> numbers;
  std::vector<std::uint64_t> words;
  std::vector<const random::Generator*> generators;
  std::vector<const void*> addresses;  ///< Of each part that is not a varying number.
};

/// The leaves that have not been read yet. Arrays are moved out.
struct TRINE_API Unread {
  std::uint64_t word() { return *words++; }
  std::string text();

  Array* arrays;
  const Scalar* numbers;
  const std::uint64_t* words;
};

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... T>
inline constexpr bool is_a<Template<T...>, Template> = true;

/// A tuple, pair or array. A generator is the only thing that it may refer to.
template <class T>
inline constexpr bool is_tuple = false;
template <class... T>
inline constexpr bool is_tuple<std::tuple<T...>> = ((!std::is_reference_v<T> ||
                                                     std::same_as<T, random::Generator&>)&&...);
template <class A, class B>
inline constexpr bool is_tuple<std::pair<A, B>> = is_tuple<std::tuple<A, B>>;
template <class T, std::size_t count>
inline constexpr bool is_tuple<std::array<T, count>> = true;

template <class T>
concept Real = varying::Float<varying::Plain<T>>;
template <class T>
concept Word = sizeof(T) <= sizeof(std::uint64_t) && (std::integral<T> || std::is_enum_v<T> || Real<T>);
template <class T>
concept BorrowedText = std::same_as<T, std::string_view> || std::same_as < std::decay_t<T>,
const char* > || std::same_as<std::decay_t<T>, char*>;

/// The type with `Leaf<U>` in the place of each U that is neither a container nor a map's key.
template <class T, template <class> class Leaf>
struct MappedOf {
  using type = Leaf<T>;
};
template <class T, template <class> class Leaf>
using Mapped = typename MappedOf<std::remove_cvref_t<T>, Leaf>::type;
template <template <class> class Leaf, class... T>
struct MappedOf<std::tuple<T...>, Leaf> {
  using type = std::tuple<Mapped<T, Leaf>...>;
};
template <template <class> class Leaf, class A, class B>
struct MappedOf<std::pair<A, B>, Leaf> {
  using type = std::pair<Mapped<A, Leaf>, Mapped<B, Leaf>>;
};
template <template <class> class Leaf, class T, std::size_t count>
struct MappedOf<std::array<T, count>, Leaf> {
  using type = std::array<Mapped<T, Leaf>, count>;
};
template <template <class> class Leaf, class T>
struct MappedOf<std::vector<T>, Leaf> {
  using type = std::vector<Mapped<T, Leaf>>;
};
template <template <class> class Leaf, class T>
struct MappedOf<std::optional<T>, Leaf> {
  using type = std::optional<Mapped<T, Leaf>>;
};
template <template <class> class Leaf, class Key, class T, class Order>
struct MappedOf<std::map<Key, T, Order>, Leaf> {
  using type = std::map<Key, Mapped<T, Leaf>, Order>;
};

/// Whether the mapping changes any leaf.
template <class T, template <class> class Leaf>
inline constexpr bool changes = !std::same_as<Mapped<T, Leaf>, Mapped<T, std::type_identity_t>>;

template <class T>
struct VariedOf {
  using type = T;
};
template <varying::Float T>
struct VariedOf<T> {
  using type = Varying<T>;
};
template <class T>
using Varied = typename VariedOf<T>::type;

template <class T>
using UnlessBorrowed = std::conditional_t<std::same_as<T, random::Generator> || BorrowedText<T>, int, T>;
/// Whether `unflatten` can make it.
template <class T>
concept Owned = !changes<T, UnlessBorrowed>;

/// Unless they `vary`, floating-point numbers become words.
template <bool vary, class T>
void flatten(Leaves& leaves, const T& value) {
  if constexpr (!vary) leaves.addresses.push_back(&value);
  if constexpr (std::same_as<T, Array>) {
    leaves.add(value);
  } else if constexpr (vary && Real<T>) {
    leaves.numbers.push_back(value);
  } else if constexpr (Word<T> || Real<T>) {
    const varying::Plain<T> plain = value;
    std::memcpy(&leaves.words.emplace_back(), &plain, sizeof(plain));
  } else if constexpr (std::same_as<T, std::string> || BorrowedText<T>) {
    if constexpr (std::is_pointer_v<T>) {
      // No text has this length.
      if (value == nullptr) return leaves.words.push_back(UINT64_MAX);
    }
    leaves.add(std::string_view(value));
  } else if constexpr (std::same_as<T, random::Generator>) {
    leaves.generators.push_back(&value);
    leaves.words.push_back(reinterpret_cast<std::uintptr_t>(&value));
  } else if constexpr (std::same_as<T, Shape>) {
    leaves.words.push_back(value.size());
    leaves.words.insert(leaves.words.end(), value.begin(), value.end());
  } else if constexpr (is_tuple<T>) {
    std::apply([&](const auto&... parts) { (flatten<vary>(leaves, parts), ...); }, value);
  } else if constexpr (is_a<T, std::optional>) {
    leaves.words.push_back(value.has_value());
    if (value.has_value()) flatten<vary>(leaves, *value);
  } else if constexpr (is_a<T, std::vector>) {
    leaves.words.push_back(value.size());
    for (const auto& part : value) flatten<vary>(leaves, part);
  } else if constexpr (is_a<T, std::map>) {
    leaves.words.push_back(value.size());
    for (const auto& [key, part] : value) {
      flatten<false>(leaves, key);
      flatten<vary>(leaves, part);
    }
  } else {
    static_assert(
        std::same_as<T, std::nullopt_t>,
        "a frozen function takes and returns arrays, floats, doubles, integers, bools, enums, strings "
        "and shapes, and std::tuple, pair, array, vector, optional and map of these; it also takes "
        "generators. Capture anything else, or compile it without trine::frozen");
  }
}

/// Parts that the value has already stay where they are, so references to them remain valid.
template <bool vary, class T>
void unflatten(Unread& unread, T& value) {
  if constexpr (std::same_as<T, Array>) {
    value = unread.word() != 0 ? std::move(*unread.arrays++) : Array();
  } else if constexpr (vary && Real<T>) {
    value = Varying<varying::Plain<T>>(*unread.numbers++);
  } else if constexpr (Word<T> || Real<T>) {
    varying::Plain<T> plain;
    std::memcpy(&plain, unread.words++, sizeof(plain));
    value = plain;
  } else if constexpr (std::same_as<T, std::string>) {
    value = unread.text();
  } else if constexpr (std::same_as<T, Shape>) {
    value = Shape::filled(unread.word(), 0);
    std::generate(value.begin(), value.end(), [&] { return static_cast<std::int64_t>(unread.word()); });
  } else if constexpr (is_tuple<T>) {
    std::apply([&](auto&... parts) { (unflatten<vary>(unread, parts), ...); }, value);
  } else if constexpr (is_a<T, std::optional>) {
    if (unread.word() == 0) return value.reset();
    unflatten<vary>(unread, value.has_value() ? *value : value.emplace());
  } else if constexpr (std::same_as<T, std::vector<bool>>) {
    value.resize(unread.word());
    std::generate(value.begin(), value.end(), [&] { return unread.word() != 0; });
  } else if constexpr (is_a<T, std::vector>) {
    value.resize(unread.word());
    for (auto& part : value) unflatten<vary>(unread, part);
  } else if constexpr (is_a<T, std::map>) {
    T old(value.key_comp());
    old.swap(value);
    for (std::uint64_t left = unread.word(); left > 0; --left) {
      typename T::key_type key{};
      unflatten<false>(unread, key);
      value.insert(old.extract(key));
      unflatten<vary>(unread, value[key]);
    }
  }
}

}  // namespace trine::compiling

// The C interface's random numbers.
#include "c/boundary.hpp"

using namespace trine;
using namespace trine::c;
using trine::random::Generator;

namespace {

/// The counter moves only once the result has been handed over.
template <class Draw>
trine_code drawing(uint64_t seed, uint64_t* counter, trine_array** result, const Draw& draw) {
  return guarded([&] {
    require(counter, "the counter");
    Generator generator(seed, *counter);
    std::array<trine_array, 1> made{draw(generator)};
    const uint64_t next = generator.counter();
    hand_over(made, std::array{result});
    *counter = next;
  });
}

random::DrawOptions options_from(int32_t dtype, const char* device) {
  return {.dtype = dtype_from(dtype),
          .device = device == nullptr ? std::nullopt : std::optional<Device>(device)};
}

}  // namespace

#define TRINE_DEFINE(name)                                                                      \
  trine_code trine_##name(uint64_t seed, uint64_t* counter, int32_t ndim, const int64_t* shape, \
                          int32_t dtype, const char* device, trine_array** result) {            \
    return drawing(seed, counter, result, [&](Generator& generator) {                           \
      return generator.name(list_from(ndim, shape), options_from(dtype, device));               \
    });                                                                                         \
  }
TRINE_STANDARD_DRAWS(TRINE_DEFINE)
#undef TRINE_DEFINE

#define TRINE_DEFINE(name)                                                                             \
  trine_code trine_random_##name(uint64_t seed, uint64_t* counter, const trine_array* a, int32_t ndim, \
                                 const int64_t* shape, int32_t dtype, const char* device,              \
                                 trine_array** result) {                                               \
    return drawing(seed, counter, result, [&](Generator& generator) {                                  \
      return generator.name(operand_of(a), list_from(ndim, shape), options_from(dtype, device));       \
    });                                                                                                \
  }
TRINE_DRAWS_OF_ONE_PARAMETER(TRINE_DEFINE)
#undef TRINE_DEFINE

#define TRINE_DEFINE(name)                                                                                \
  trine_code trine_random_##name(uint64_t seed, uint64_t* counter, const trine_array* a,                  \
                                 const trine_array* b, int32_t ndim, const int64_t* shape, int32_t dtype, \
                                 const char* device, trine_array** result) {                              \
    return drawing(seed, counter, result, [&](Generator& generator) {                                     \
      return generator.name(operand_of(a), operand_of(b), list_from(ndim, shape),                         \
                            options_from(dtype, device));                                                 \
    });                                                                                                   \
  }
TRINE_DRAWS_OF_TWO_PARAMETERS(TRINE_DEFINE)
#undef TRINE_DEFINE

trine_code trine_random_triangular(uint64_t seed, uint64_t* counter, const trine_array* left,
                                   const trine_array* mode, const trine_array* right, int32_t ndim,
                                   const int64_t* shape, int32_t dtype, const char* device,
                                   trine_array** result) {
  return drawing(seed, counter, result, [&](Generator& generator) {
    return generator.triangular(operand_of(left), operand_of(mode), operand_of(right), list_from(ndim, shape),
                                options_from(dtype, device));
  });
}

trine_code trine_random_integers(uint64_t seed, uint64_t* counter, int64_t low, int64_t high, int32_t ndim,
                                 const int64_t* shape, int32_t dtype, const char* device,
                                 trine_array** result) {
  return drawing(seed, counter, result, [&](Generator& generator) {
    return generator.integers(low, high, list_from(ndim, shape), options_from(dtype, device));
  });
}

trine_code trine_random_permutation(uint64_t seed, uint64_t* counter, const trine_array* x, int32_t axis,
                                    trine_array** result) {
  return drawing(seed, counter, result,
                 [&](Generator& generator) { return generator.permutation(array_of(x), axis); });
}

trine_code trine_random_choice(uint64_t seed, uint64_t* counter, const trine_array* x,
                               const trine_array* probabilities, int32_t replace, int32_t ndim,
                               const int64_t* shape, trine_array** result) {
  return drawing(seed, counter, result, [&](Generator& generator) {
    return generator.choice(array_of(x), list_from(ndim, shape),
                            {.replace = replace != 0, .p = optional_array(probabilities)});
  });
}

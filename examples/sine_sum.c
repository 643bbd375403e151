/* The README's sample, through the C interface. */
#include <stdio.h>
#include <stdlib.h>

#include <trine/trine.h>

static void check(trine_code code) {
  if (code == TRINE_SUCCESS) return;
  fprintf(stderr, "%s\n", trine_last_error());
  exit(EXIT_FAILURE);
}

int main(void) {
  trine_array *x, *one, *sines, *products, *terms, *total;
  check(trine_linspace(0, 1, 1000000, TRINE_FLOAT32, NULL, &x));
  check(trine_integer(1, &one));
  check(trine_sin(x, &sines));
  check(trine_multiply(sines, x, &products));
  check(trine_add(products, one, &terms));
  check(trine_sum(terms, 0, NULL, 0, &total));

  float value;
  check(trine_to_host(total, &value, TRINE_FLOAT32, 0, NULL, NULL));
  printf("%s %g\n", trine_device(total), value);

  trine_array* all[] = {x, one, sines, products, terms, total};
  for (size_t i = 0; i < sizeof all / sizeof *all; ++i) trine_release(all[i]);
  return 0;
}

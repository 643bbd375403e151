/* The table of the elementwise functions of `trine::special`. An entry declares its function in C++, and
   gives it to both kernel languages and to Python's extension; the formula is in core/src/special. */
#ifndef TRINE_SPECIAL_TABLE_H
#define TRINE_SPECIAL_TABLE_H

/* clang-format off */

/* Array name(Array x) */
#define TRINE_UNARY_SPECIAL_FUNCTIONS(X) \
  /* The error function. `erfcx` is exp(x^2) erfc(x). */ \
  X(erf) X(erfc) X(erfcx) X(erfinv) \
  /* The normal distribution function, its inverse and its logarithm. */ \
  X(ndtr) X(ndtri) X(log_ndtr) \
  /* `gammaln` is the logarithm of the size of `gamma`, and `digamma` the derivative of that. */ \
  X(gamma) X(gammaln) X(digamma) \
  /* The logistic function, its inverse and its logarithm. `entr` is -x log(x). */ \
  X(expit) X(logit) X(log_expit) X(entr) \
  /* Bessel functions. Those that end in `e` are scaled by exp(-|x|). */ \
  X(j0) X(j1) X(y0) X(y1) X(i0) X(i1) X(i0e) X(i1e) X(k0) X(k1) \
  /* The complete elliptic integral of the first kind, of the parameter m, and the exponential integral. */ \
  X(ellipk) X(exp1)

/* Array name(Operand a, Operand b) */
#define TRINE_BINARY_SPECIAL_FUNCTIONS(X) \
  /* The beta function, and the logarithm of its size. */ \
  X(beta) X(betaln) \
  /* The regularised incomplete gamma functions of shape `a`: from 0 to `b`, and from there on. */ \
  X(gammainc) X(gammaincc) \
  /* a log(b), a log(1 + b) and a log(a / b). They are 0 where `a` is. */ \
  X(xlogy) X(xlog1py) X(rel_entr)

/* Array name(Operand a, Operand b, Operand x) */
#define TRINE_TERNARY_SPECIAL_FUNCTIONS(X) \
  /* The regularised incomplete beta function. */ \
  X(betainc)

/* clang-format on */

#endif

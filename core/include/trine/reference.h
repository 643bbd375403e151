/* The reference interpreter, for the authors of backends. Link it with `pkg-config trine-reference`. */
#ifndef TRINE_REFERENCE_H
#define TRINE_REFERENCE_H

#include <trine/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Runs a program as the serial backend does, on the calling thread. The addresses in `arguments`, that of the
   fault record too, must be of host memory. It fails only for lack of memory. */
__attribute__((visibility("default"))) trine_status trine_reference_run(const trine_program* program,
                                                                        const trine_arguments* arguments);

#ifdef __cplusplus
}
#endif

#endif

/* The C API of libpolyhex.so. It extends MLIR's: build and inspect ops with <mlir-c/IR.h>. */
#ifndef POLYHEX_H
#define POLYHEX_H

#include <mlir-c/IR.h>
#include <mlir-c/Support.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Such as "0.1.0". */
const char *polyhexVersion(void);

/* Adds poly, ctl and hvx to a registry, and all upstream dialects, which the pipeline needs. */
void polyhexRegisterDialects(MlirDialectRegistry registry);

/* Adds polyhex's passes and upstream's to MLIR's process-wide registry. It may be called again. */
void polyhexRegisterPasses(void);

/* Runs passes, written as for --pass-pipeline without the builtin.module(...) around them.
 *
 * `report` gets each error, warning and remark as text that ends in a newline. If it is NULL,
 * they go to standard error. */
MlirLogicalResult polyhexRunPipeline(MlirModule module, MlirStringRef passes,
                                     MlirStringCallback report, void *reportData);

typedef enum PolyhexEmit {
  PolyhexEmitObject,
  PolyhexEmitAssembly,
  PolyhexEmitLlvm,
  PolyhexEmitMlir,
  PolyhexEmitSharedLibrary /* runs a linker */
} PolyhexEmit;

/* The flags of `polyhex compile`. Start from polyhexDefaultOptions(). */
typedef struct PolyhexOptions {
  const char *target; /* "host", "x86-64-v3", "hexagon-v66", ... */
  uint32_t hvxLength; /* 64 or 128 */
  uint32_t threads;   /* 1 needs no OpenMP, or hook on Hexagon; 0 means all cores */
  bool fastMath;
  bool optimize; /* false is -O0 */
  bool scratch;  /* adds NAME_scratch_size and NAME_with_scratch */
  PolyhexEmit emit;
} PolyhexOptions;

/* An optimized object for the host, on one thread, with the same bits as the source. */
PolyhexOptions polyhexDefaultOptions(void);

/* Compiles a module, which stays as it is. On success `output` is called once, with bytes that
 * live until it returns. `report` is as for polyhexRunPipeline.
 *
 * The work is done by the `polyhex` command that is installed with this library, so a crash or a
 * fatal error of LLVM comes back as a failure. */
MlirLogicalResult polyhexCompile(MlirModule module, PolyhexOptions options,
                                 MlirStringCallback output, void *outputData,
                                 MlirStringCallback report, void *reportData);

#ifdef __cplusplus
}
#endif

#endif

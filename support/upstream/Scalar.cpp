// Upstream's rewrites of scalar ops.
#include "Rewrite.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"

using namespace mlir;
using namespace polyhex;

namespace {

const Rewrite::Recipe recipes[] = {
    {"math-to-libm-calls", "Call libm for the math ops that LLVM lacks or only approximates",
     [](Operation *op) {
       return llvm::is_contained<StringRef>({"math.acosh", "math.asinh", "math.atanh", "math.cbrt", "math.erf",
                                             "math.erfc", "math.expm1", "math.log1p"},
                                            op->getName().getStringRef());
     },
     [](RewritePatternSet &patterns) { populateMathToLibmConversionPatterns(patterns); }},
};

} // namespace

extern "C" void polyhexRegisterScalarPasses() {
  registerRewrites(recipes);
}

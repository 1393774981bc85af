// Upstream's rewrites of scalar ops.
#include "Rewrite.h"
#include "mlir/Analysis/DataLayoutAnalysis.h"
#include "mlir/Conversion/ConvertToLLVM/ToLLVMInterface.h"
#include "mlir/Conversion/ConvertToLLVM/ToLLVMPass.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Transforms/DialectConversion.h"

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

// Upstream's convert-to-llvm, which cannot be told to fold nothing or how to allocate.
struct LowerToLlvm : PassWrapper<LowerToLlvm, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowerToLlvm)
  StringRef getName() const override { return getArgument(); }
  StringRef getArgument() const override { return "lower-to-llvm"; }
  StringRef getDescription() const override { return "Convert to the LLVM dialect, and fold nothing"; }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<LLVM::LLVMDialect>();
    registerConvertToLLVMDependentDialectLoading(registry);
  }
  void runOnOperation() override {
    auto &layouts = getAnalysis<DataLayoutAnalysis>();
    LowerToLLVMOptions options(&getContext(), layouts.getAtOrAbove(getOperation()));
    // A buffer then starts where its allocation does, so C may free it, and a function that gets one pointer may too.
    options.allocLowering = LowerToLLVMOptions::AllocLowering::AlignedAlloc;
    LLVMTypeConverter types(&getContext(), options, &layouts);
    RewritePatternSet patterns(&getContext());
    ConversionTarget target(getContext());
    target.addLegalDialect<LLVM::LLVMDialect>();
    for (auto *dialect : getContext().getLoadedDialects())
      if (auto *conversion = dyn_cast<ConvertToLLVMPatternInterface>(dialect))
        conversion->populateConvertToLLVMConversionPatterns(target, types, patterns);
    ConversionConfig config;
    config.foldingMode = DialectConversionFoldingMode::Never;
    if (failed(applyPartialConversion(getOperation(), target, std::move(patterns), config)))
      signalPassFailure();
  }
};

} // namespace

extern "C" void polyhexRegisterScalarPasses() {
  registerRewrites(recipes);
  PassRegistration<LowerToLlvm>();
}

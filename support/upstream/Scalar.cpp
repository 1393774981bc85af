// Upstream's conversions, without the folding that its own passes do.
#include "Conversion.h"
#include "mlir/Analysis/DataLayoutAnalysis.h"
#include "mlir/Conversion/ComplexToStandard/ComplexToStandard.h"
#include "mlir/Conversion/ConvertToLLVM/ToLLVMInterface.h"
#include "mlir/Conversion/ConvertToLLVM/ToLLVMPass.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/Pass.h"

using namespace mlir;

namespace {

struct MathToLibmCalls : PassWrapper<MathToLibmCalls, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(MathToLibmCalls)
  StringRef getName() const override { return getArgument(); }
  StringRef getArgument() const override { return "math-to-libm-calls"; }
  StringRef getDescription() const override {
    return "Call libm for the math ops that LLVM lacks or only approximates";
  }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect, func::FuncDialect, LLVM::LLVMDialect, vector::VectorDialect>();
  }
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateMathToLibmConversionPatterns(patterns);
    ConversionTarget target(getContext());
    target.markUnknownOpDynamicallyLegal([](Operation *op) {
      using namespace math;
      return !isa<AcoshOp, AsinhOp, AtanhOp, CbrtOp, ErfOp, ErfcOp, ExpM1Op, Log1pOp>(op);
    });
    if (failed(convert(getOperation(), target, std::move(patterns))))
      signalPassFailure();
  }
};

struct ExpandComplex : PassWrapper<ExpandComplex, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ExpandComplex)
  StringRef getName() const override { return getArgument(); }
  StringRef getArgument() const override { return "expand-complex"; }
  StringRef getDescription() const override { return "Compute each complex op from the real and imaginary parts"; }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect, math::MathDialect>();
  }
  void runOnOperation() override {
    RewritePatternSet patterns(&getContext());
    populateComplexToStandardConversionPatterns(patterns, complex::ComplexRangeFlags::improved);
    ConversionTarget target(getContext());
    target.addLegalDialect<arith::ArithDialect, math::MathDialect>();
    target.addLegalOp<complex::CreateOp, complex::ImOp, complex::ReOp>();
    if (failed(convert(getOperation(), target, std::move(patterns))))
      signalPassFailure();
  }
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
    if (failed(convert(getOperation(), target, std::move(patterns))))
      return signalPassFailure();
    // The two sides of a memref.copy may overlap. LLVM goes back to memcpy where it proves that they do not.
    IRRewriter rewriter(&getContext());
    getOperation()->walk([&](LLVM::MemcpyOp copy) {
      rewriter.setInsertionPoint(copy);
      rewriter.replaceOpWithNewOp<LLVM::MemmoveOp>(copy, copy.getDst(), copy.getSrc(), copy.getLen(),
                                                   copy.getIsVolatile());
    });
  }
};

} // namespace

extern "C" void polyhexRegisterScalarPasses() {
  PassRegistration<MathToLibmCalls>();
  PassRegistration<ExpandComplex>();
  PassRegistration<LowerToLlvm>();
}

#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace mlir::vector;

namespace {

// Rewrites the chosen ops, and what they turn into, with upstream's patterns.
struct Rewrite : Pass {
  struct alignas(8) Recipe {
    StringRef name, summary;
    bool (*chooses)(Operation *);
    void (*populate)(RewritePatternSet &);
  };
  explicit Rewrite(const Recipe *recipe) : Pass(TypeID::getFromOpaquePointer(recipe)), recipe(recipe) {}
  StringRef getName() const override { return recipe->name; }
  StringRef getArgument() const override { return recipe->name; }
  StringRef getDescription() const override { return recipe->summary; }
  bool canScheduleOn(RegisteredOperationName) const override { return true; }
  std::unique_ptr<Pass> clonePass() const override { return std::make_unique<Rewrite>(recipe); }
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<arith::ArithDialect, func::FuncDialect, memref::MemRefDialect, scf::SCFDialect,
                    ub::UBDialect, VectorDialect>();
  }
  void runOnOperation() override {
    SmallVector<Operation *> chosen;
    getOperation()->walk([&](Operation *op) { recipe->chooses(op) ? chosen.push_back(op) : void(); });
    RewritePatternSet patterns(&getContext());
    recipe->populate(patterns);
    auto config = GreedyRewriteConfig().setStrictness(GreedyRewriteStrictness::ExistingAndNewOps);
    // What is left unconverted is reported by the pass that ends the pipeline.
    (void)applyOpPatternsGreedily(chosen, std::move(patterns), config);
  }
  const Recipe *recipe;
};

struct Decompose : OpInterfaceRewritePattern<linalg::AggregatedOpInterface> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;
  LogicalResult matchAndRewrite(linalg::AggregatedOpInterface op, PatternRewriter &rewriter) const override {
    auto results = op.decomposeOperation(rewriter);
    if (succeeded(results))
      rewriter.replaceOp(op, *results);
    return LogicalResult(results);
  }
};

const Rewrite::Recipe recipes[] = {
    {"decompose-softmax", "Lower linalg.softmax on tensors to linalg.generic",
     [](Operation *op) { return isa<linalg::AggregatedOpInterface>(op) && op->getNumResults() > 0; },
     [](RewritePatternSet &patterns) { patterns.add<Decompose>(patterns.getContext()); }},
    {"decompose-packing", "Lower linalg.pack and linalg.unpack to padding, reshapes and transpositions",
     [](Operation *op) { return isa<linalg::PackOp, linalg::UnPackOp>(op); },
     [](RewritePatternSet &patterns) {
       patterns.add(+[](linalg::PackOp op, PatternRewriter &at) -> LogicalResult { return linalg::lowerPack(at, op); });
       patterns.add(
           +[](linalg::UnPackOp op, PatternRewriter &at) -> LogicalResult { return linalg::lowerUnPack(at, op); });
     }},
    {"lower-vector-contractions", "Lower vector contractions, scans, multi-reductions and vector.mask",
     [](Operation *op) { return isa<ContractionOp, OuterProductOp, MultiDimReductionOp, ScanOp, MaskOp>(op); },
     [](RewritePatternSet &patterns) {
       populateVectorMaskLoweringPatternsForSideEffectingOps(patterns);
       populateVectorContractLoweringPatterns(patterns, VectorContractLowering::Dot);
       populateVectorMultiReductionLoweringPatterns(patterns, VectorMultiReductionLowering::InnerParallel);
       populateVectorScanLoweringPatterns(patterns);
     }},
    // The first half of convert-vector-to-llvm, whose second half knows only a 64-bit index.
    {"prepare-vectors-for-llvm", "Lower vector ops to those that convert-to-llvm knows",
     [](Operation *op) { // A vector.mask must keep holding just one op.
       return isa_and_present<VectorDialect>(op->getDialect()) && !isa_and_present<MaskOp>(op->getParentOp());
     },
     [](RewritePatternSet &patterns) {
       populateVectorBitCastLoweringPatterns(patterns);
       populateVectorBroadcastLoweringPatterns(patterns);
       populateVectorMaskOpLoweringPatterns(patterns);
       populateVectorShapeCastLoweringPatterns(patterns);
       populateVectorInterleaveLoweringPatterns(patterns);
       populateVectorTransposeLoweringPatterns(patterns, VectorTransposeLowering::Shuffle1D);
       populateVectorTransferLoweringPatterns(patterns, /*maxTransferRank=*/1);
       populateVectorMaskMaterializationPatterns(patterns, /*force32BitVectorIndices=*/false);
       populateVectorInsertExtractStridedSliceTransforms(patterns);
       populateVectorStepLoweringPatterns(patterns);
       populateVectorRankReducingFMAPattern(patterns);
       populateVectorGatherLoweringPatterns(patterns);
       populateVectorFromElementsUnrollPatterns(patterns);
       populateVectorToElementsUnrollPatterns(patterns);
     }},
    {"math-to-libm-calls", "Call libm for the math ops that LLVM lacks or only approximates",
     [](Operation *op) {
       return llvm::is_contained<StringRef>({"math.acosh", "math.asinh", "math.atanh", "math.cbrt", "math.erf",
                                             "math.erfc", "math.expm1", "math.log1p"},
                                            op->getName().getStringRef());
     },
     [](RewritePatternSet &patterns) { populateMathToLibmConversionPatterns(patterns); }},
};

// Bufferization refuses some programs that have no tensor at all, so they must not meet it.
struct WithTensors : PassWrapper<WithTensors, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(WithTensors)
  WithTensors() = default;
  WithTensors(const WithTensors &other) : PassWrapper(), passes(other.passes) {}
  StringRef getArgument() const override { return "with-tensors"; }
  StringRef getDescription() const override { return "Run passes only on a module that has tensors"; }
  void getDependentDialects(DialectRegistry &registry) const override { passes.getDependentDialects(registry); }
  void runOnOperation() override {
    auto any = [](TypeRange types) { return llvm::any_of(types, llvm::IsaPred<TensorType>); };
    auto found = getOperation()->walk([&](Operation *op) {
      auto function = dyn_cast<func::FuncOp>(op);
      bool has = function ? any(function.getArgumentTypes()) || any(function.getResultTypes())
                          : any(op->getResultTypes());
      return has ? WalkResult::interrupt() : WalkResult::advance();
    });
    if (found.wasInterrupted() && failed(runPipeline(passes, getOperation())))
      signalPassFailure();
  }
  LogicalResult initializeOptions(StringRef options, function_ref<LogicalResult(const Twine &)> fail) override {
    return failure(failed(Pass::initializeOptions(options, fail)) || failed(parsePassPipeline(text, passes)));
  }
  Option<std::string> text{*this, "run", llvm::cl::desc("The passes")};
  OpPassManager passes;
};

} // namespace

extern "C" void polyhexRegisterUpstreamPasses() {
  for (auto &recipe : recipes)
    registerPass([&recipe] { return std::make_unique<Rewrite>(&recipe); });
  PassRegistration<WithTensors>();
}

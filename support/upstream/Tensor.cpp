// Upstream's rewrites of tensor and linalg ops.
#include "Rewrite.h"
#include "mlir/Dialect/Linalg/IR/LinalgInterfaces.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"

using namespace mlir;
using namespace polyhex;

namespace {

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

extern "C" void polyhexRegisterTensorPasses() {
  registerRewrites(recipes);
  PassRegistration<WithTensors>();
}

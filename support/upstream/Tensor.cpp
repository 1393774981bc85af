// The maps of a named linalg op, which only C++ can reach.
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Pass/Pass.h"

using namespace mlir;

namespace {

// Upstream's pass of this kind also folds every op of the module.
struct GeneralizeLinalg : PassWrapper<GeneralizeLinalg, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(GeneralizeLinalg)
  StringRef getArgument() const override { return "generalize-linalg"; }
  StringRef getDescription() const override { return "Write each structured linalg op as a linalg.generic"; }
  void getDependentDialects(DialectRegistry &registry) const override { registry.insert<linalg::LinalgDialect>(); }
  void runOnOperation() override {
    getOperation()->walk([](linalg::LinalgOp op) {
      if (isa<linalg::GenericOp>(op))
        return;
      OpBuilder at(op);
      SmallVector<Value> outputs = op.getDpsInits();
      auto generic = linalg::GenericOp::create(at, op.getLoc(), op->getResultTypes(), op.getDpsInputs(), outputs,
                                               op.getIndexingMapsArray(), op.getIteratorTypesArray());
      generic.getRegion().takeBody(op->getRegion(0));
      generic.walk([&](Operation *inner) { isa<UnknownLoc>(inner->getLoc()) ? inner->setLoc(op.getLoc()) : void(); });
      op->replaceAllUsesWith(generic);
      op->erase();
    });
  }
};

} // namespace

extern "C" void polyhexRegisterTensorPasses() { PassRegistration<GeneralizeLinalg>(); }

// Upstream's lowerings of vector ops.
#include "Rewrite.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"

using namespace mlir::vector;
using namespace mlir;
using namespace polyhex;

namespace {

const Rewrite::Recipe recipes[] = {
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
};

} // namespace

extern "C" void polyhexRegisterVectorPasses() {
  registerRewrites(recipes);
}

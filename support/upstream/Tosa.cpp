// Upstream's lowerings of `quant` and `tosa`, without the folding and canonicalizing of its pipelines.
#include "Conversion.h"
#include "mlir/Conversion/TosaToArith/TosaToArith.h"
#include "mlir/Conversion/TosaToLinalg/TosaToLinalg.h"
#include "mlir/Conversion/TosaToMLProgram/TosaToMLProgram.h"
#include "mlir/Conversion/TosaToSCF/TosaToSCF.h"
#include "mlir/Conversion/TosaToTensor/TosaToTensor.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/Dialect/Quant/Transforms/Passes.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;

namespace {

bool isTosa(Operation *op) { return isa_and_present<tosa::TosaDialect>(op->getDialect()); }

bool holds(Operation *root, function_ref<bool(Operation *)> is) {
  return root->walk([&](Operation *op) { return is(op) ? WalkResult::interrupt() : WalkResult::advance(); })
      .wasInterrupted();
}

// Converts the chosen ops where a pattern can. The others stay, for `finish-tosa` to name.
// `repair` is given each `arith` op that the patterns have made.
LogicalResult convertWhere(Operation *root, function_ref<bool(Operation *)> isChosen,
                           function_ref<void(RewritePatternSet &)> populate, void (*repair)(Operation *) = nullptr) {
  if (!holds(root, isChosen))
    return success();
  auto toRepair = [&] {
    SetVector<Operation *> all;
    if (repair)
      root->walk([&](Operation *op) { isa_and_present<arith::ArithDialect>(op->getDialect()) && all.insert(op); });
    return all;
  };
  auto written = toRepair();
  RewritePatternSet patterns(root->getContext());
  populate(patterns);
  ConversionTarget target(*root->getContext());
  target.markUnknownOpDynamicallyLegal(
      [&](Operation *op) { return isChosen(op) ? std::nullopt : std::optional(true); });
  if (failed(convert(root, target, std::move(patterns))))
    return failure();
  for (Operation *op : toRepair())
    if (!written.contains(op))
      repair(op);
  return success();
}

template <typename... Ops> bool isOneOf(Operation *op) { return isa<Ops...>(op); }

void loadDialects(DialectRegistry &registry) {
  for (auto &pass : {createTosaToMLProgram(), tosa::createTosaToLinalg(), quant::createLowerQuantOps()})
    pass->getDependentDialects(registry);
  registry.insert<tosa::TosaDialect>();
}

// The same bytes as elements of another type. A resource is not copied.
ElementsAttr retyped(ElementsAttr values, Type element) {
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(values))
    return DenseResourceElementsAttr::get(resource.getType().clone(element), resource.getRawHandle());
  auto dense = dyn_cast<DenseElementsAttr>(values);
  return dense ? cast<ElementsAttr>(dense.bitcast(element)) : values;
}

// Upstream converts before it clamps, so a number past the stored type's range would be poison.
void saturate(Operation *conversion) {
  if (!isa<arith::FPToSIOp, arith::FPToUIOp>(conversion))
    return;
  OpBuilder at(conversion);
  Location where = conversion->getLoc();
  Value number = conversion->getOperand(0);
  auto real = cast<FloatType>(getElementTypeOrSelf(number));
  unsigned bits = getElementTypeOrSelf(conversion->getResult(0)).getIntOrFloatBitWidth();
  bool isSigned = isa<arith::FPToSIOp>(conversion);
  auto bound = [&](APInt integer) {
    APFloat value(real.getFloatSemantics());
    value.convertFromAPInt(integer, isSigned, APFloat::rmTowardZero);
    return FloatAttr::get(real, value);
  };
  auto low = bound(isSigned ? APInt::getSignedMinValue(bits) : APInt::getMinValue(bits));
  auto high = bound(isSigned ? APInt::getSignedMaxValue(bits) : APInt::getMaxValue(bits));
  if (isa<TensorType>(number.getType())) {
    number = tosa::ClampOp::create(at, where, number.getType(), number, low, high, tosa::NanPropagationMode::IGNORE);
  } else {
    number = arith::MaxNumFOp::create(at, where, number, arith::ConstantOp::create(at, where, low));
    number = arith::MinNumFOp::create(at, where, number, arith::ConstantOp::create(at, where, high));
  }
  conversion->setOperand(0, number);
}

// Upstream starts a maximum or a minimum at the last finite float, which then hides the infinity beyond it.
void startAtInfinity(Operation *op) {
  auto start = isa<arith::ConstantOp>(op) ? op->getAttrOfType<FloatAttr>("value") : nullptr;
  if (start && start.getValue().isLargest() && APFloat::semanticsHasInf(start.getValue().getSemantics())) {
    APFloat infinity = APFloat::getInf(start.getValue().getSemantics(), start.getValue().isNegative());
    op->setAttr("value", FloatAttr::get(start.getType(), infinity));
  }
}

// Upstream rounds a resize's position towards zero, and so extrapolates before the first pixel.
void roundDown(Operation *op) {
  IRRewriter rewriter(op);
  if (isa<arith::DivSIOp>(op))
    rewriter.replaceOpWithNewOp<arith::FloorDivSIOp>(op, op->getOperand(0), op->getOperand(1));
}

struct LowerQuant : PassWrapper<LowerQuant, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowerQuant)
  StringRef getName() const override { return getArgument(); }
  StringRef getArgument() const override { return "lower-quant"; }
  StringRef getDescription() const override { return "Compute quant's casts, and store quantized numbers as integers"; }
  void getDependentDialects(DialectRegistry &registry) const override { loadDialects(registry); }
  void runOnOperation() override {
    auto isCast = isOneOf<quant::QuantizeCastOp, quant::DequantizeCastOp>;
    if (failed(convertWhere(getOperation(), isCast, quant::populateLowerQuantOpsPatterns, saturate)))
      return signalPassFailure();
    stripTypes(getOperation());
  }

  void stripTypes(Operation *root) {
    bool found = false;
    AttrTypeReplacer replacer;
    replacer.addReplacement([&](quant::QuantizedType type) -> Type {
      found = true;
      auto sign = type.isSigned() ? IntegerType::Signless : IntegerType::Unsigned;
      return IntegerType::get(&getContext(), type.getStorageTypeIntegralWidth(), sign);
    });
    replacer.recursivelyReplaceElementsIn(root, /*replaceAttrs=*/true, /*replaceLocs=*/false, /*replaceTypes=*/true);
    if (!found)
      return;
    IRRewriter rewriter(&getContext());
    root->walk([&](Operation *op) {
      rewriter.setInsertionPoint(op);
      if (auto constant = dyn_cast<tosa::ConstOp>(op))
        constant.setValuesAttr(retyped(constant.getValues(), getElementTypeOrSelf(op->getResult(0))));
      else if (isa<quant::StorageCastOp>(op) && op->getOperand(0).getType() == op->getResult(0).getType())
        rewriter.replaceOp(op, op->getOperands());
      else if (isa<quant::StorageCastOp>(op))
        rewriter.replaceOpWithNewOp<UnrealizedConversionCastOp>(op, op->getResultTypes(), op->getOperands());
    });
  }
};

// A pass that does nothing to a module without `tosa`.
template <typename Self> struct TosaPass : PassWrapper<Self, OperationPass<>> {
  StringRef getName() const override { return this->getArgument(); }
  void getDependentDialects(DialectRegistry &registry) const override { loadDialects(registry); }
  void runOnOperation() override {
    Operation *root = this->getOperation();
    if (holds(root, isTosa) && failed(static_cast<Self *>(this)->lower(root)))
      this->signalPassFailure();
  }
};

struct InferTosaShapes : TosaPass<InferTosaShapes> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(InferTosaShapes)
  StringRef getArgument() const override { return "infer-tosa-shapes"; }
  StringRef getDescription() const override { return "Give the results of tosa ops the sizes that are known"; }
  LogicalResult lower(Operation *root) {
    OpPassManager passes(root->getName());
    passes.nest("func.func").addPass(tosa::createTosaInferShapesPass());
    return runPipeline(passes, root);
  }
};

struct LowerTosa : TosaPass<LowerTosa> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(LowerTosa)
  StringRef getArgument() const override { return "lower-tosa"; }
  StringRef getDescription() const override { return "Write tosa ops in linalg, tensor and scf, but for apply_scale"; }
  LogicalResult lower(Operation *root) {
    using namespace tosa;
    RewritePatternSet transposed(&getContext());
    populateTosaDecomposeTransposeConv(&getContext(), transposed);
    walkAndApplyPatterns(root, std::move(transposed));

    TypeConverter types;
    populateTosaTypeConversion(types);
    auto toGlobals = [](RewritePatternSet &all) { populateTosaToMLProgramConversionPatterns(&all); };
    auto toScf = [](RewritePatternSet &all) { populateTosaToSCFConversionPatterns(&all); };
    auto toNamed = [&](RewritePatternSet &all) { populateTosaToLinalgNamedConversionPatterns(types, &all, {}); };
    auto toGeneric = [&](RewritePatternSet &all) { populateTosaToLinalgConversionPatterns(types, &all); };
    auto toTensor = [&](RewritePatternSet &all) { populateTosaToTensorConversionPatterns(types, &all); };
    auto isNamed = isOneOf<Conv2DOp, Conv3DOp, DepthwiseConv2DOp, AvgPool2dOp, MatMulOp, TransposeOp>;
    auto isMove = isOneOf<ConcatOp, ReshapeOp, SliceOp, PadOp>;
    auto isGeneric = [&](Operation *op) {
      return isTosa(op) && !isMove(op) && !isa<ApplyScaleOp, ConstOp, ConstShapeOp>(op);
    };
    auto step = [&](auto... how) { return succeeded(convertWhere(root, how...)); };
    bool done = step(isOneOf<VariableOp, VariableReadOp, VariableWriteOp>, toGlobals) &&
                step(isOneOf<IfOp, WhileOp, ScatterOp>, toScf) && step(isNamed, toNamed) &&
                step(isOneOf<MaxPool2dOp>, toNamed, startAtInfinity) &&
                step(isOneOf<ReduceMaxOp, ReduceMinOp, ArgMaxOp>, toGeneric, startAtInfinity) &&
                step(isOneOf<ResizeOp>, toGeneric, roundDown) && step(isGeneric, toGeneric) && step(isMove, toTensor);
    root->walk(lowerConstant);
    return success(done);
  }

  // Upstream would make an arith.constant of unsigned elements, which is invalid.
  static void lowerConstant(tosa::ConstOp op) {
    OpBuilder at(op);
    ElementsAttr values = op.getValues();
    if (auto integer = dyn_cast<IntegerType>(values.getElementType()); integer && !integer.isSignless())
      values = retyped(values, at.getIntegerType(integer.getWidth()));
    Value made = arith::ConstantOp::create(at, op.getLoc(), cast<TypedAttr>(values));
    if (made.getType() != op.getType())
      made = UnrealizedConversionCastOp::create(at, op.getLoc(), op.getType(), made).getResult(0);
    op.replaceAllUsesWith(made);
    op.erase();
  }
};

struct ExpandApplyScale : TosaPass<ExpandApplyScale> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ExpandApplyScale)
  StringRef getArgument() const override { return "expand-apply-scale"; }
  StringRef getDescription() const override { return "Compute tosa.apply_scale in 64 bits"; }
  LogicalResult lower(Operation *root) {
    return convertWhere(root, isOneOf<tosa::ApplyScaleOp>,
                        [](RewritePatternSet &all) { tosa::populateTosaRescaleToArithConversionPatterns(&all); });
  }
};

} // namespace

extern "C" void polyhexRegisterTosaPasses() {
  PassRegistration<LowerQuant>();
  PassRegistration<InferTosaShapes>();
  PassRegistration<LowerTosa>();
  PassRegistration<ExpandApplyScale>();
}

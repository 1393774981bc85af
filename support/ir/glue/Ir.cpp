// The parts of MLIR's IR that its C API lacks. Declared in src/sys.rs.
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/Remarks.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;

extern "C" {

bool polyhexIsPure(MlirOperation op) { return isPure(unwrap(op)); }
bool polyhexIsEffectFree(MlirOperation op) { return isMemoryEffectFree(unwrap(op)); }
bool polyhexIsDead(MlirOperation op) { return isOpTriviallyDead(unwrap(op)); }
bool polyhexIsTerminator(MlirOperation op) { return unwrap(op)->hasTrait<OpTrait::IsTerminator>(); }
bool polyhexIsElementwise(MlirOperation op) { return unwrap(op)->hasTrait<OpTrait::Elementwise>(); }
bool polyhexIsIsolated(MlirOperation op) { return unwrap(op)->hasTrait<OpTrait::IsIsolatedFromAbove>(); }
bool polyhexRequiresSingleBlock(MlirOperation op) { return unwrap(op)->hasTrait<OpTrait::SingleBlock>(); }

bool polyhexEffects(MlirOperation op, void (*report)(void *, int, MlirValue), void *list) {
  auto effects = getEffectsRecursively(unwrap(op));
  if (!effects)
    return false;
  for (auto &instance : *effects) {
    auto *effect = instance.getEffect();
    int kind = isa<MemoryEffects::Read>(effect)       ? 0
               : isa<MemoryEffects::Write>(effect)    ? 1
               : isa<MemoryEffects::Allocate>(effect) ? 2
                                                      : 3;
    report(list, kind, wrap(instance.getValue()));
  }
  return true;
}

MlirAttribute polyhexFoldToConstant(MlirOperation op) {
  SmallVector<OpFoldResult, 1> results;
  Attribute value;
  if (succeeded(unwrap(op)->fold(results)) && results.size() == 1 && !(value = dyn_cast<Attribute>(results[0])))
    matchPattern(cast<Value>(results[0]), m_Constant(&value));
  return wrap(isa_and_present<IntegerAttr, FloatAttr>(value) ? value : Attribute());
}

bool polyhexVerifies(MlirOperation op) {
  ScopedDiagnosticHandler silence(unwrap(op)->getContext(), [](Diagnostic &) {});
  return succeeded(unwrap(op)->getName().verifyInvariants(unwrap(op)));
}

MlirOperation polyhexLookUpSymbol(MlirOperation from, MlirStringRef name) {
  auto symbol = StringAttr::get(unwrap(from)->getContext(), unwrap(name));
  return wrap(SymbolTable::lookupNearestSymbolFrom(unwrap(from), symbol));
}

MlirOperation polyhexPreviousOp(MlirOperation op) { return wrap(unwrap(op)->getPrevNode()); }
MlirOperation polyhexLastOp(MlirBlock block) {
  return wrap(unwrap(block)->empty() ? nullptr : &unwrap(block)->back());
}
MlirBlock polyhexSplitBlock(MlirOperation first) {
  return wrap(unwrap(first)->getBlock()->splitBlock(unwrap(first)));
}
void polyhexDropReferences(MlirOperation op) { unwrap(op)->dropAllReferences(); }

void polyhexDiagnose(bool error, MlirLocation at, MlirStringRef message, intptr_t notes,
                     const MlirLocation *noteAt, const MlirStringRef *noteMessage) {
  auto diagnostic = error ? emitError(unwrap(at)) : emitRemark(unwrap(at));
  diagnostic << unwrap(message).str();
  for (intptr_t note = 0; note < notes; ++note)
    diagnostic.attachNote(unwrap(noteAt[note])) << unwrap(noteMessage[note]).str();
}

void polyhexOptimizationRemark(bool done, MlirLocation at, MlirStringRef message) {
  auto options = remark::RemarkOpts::name("loop").category("polyhex");
  (done ? remark::passed : remark::missed)(unwrap(at), options) << unwrap(message);
}
}

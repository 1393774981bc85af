// Rewrites intrinsics as plain instructions. Declared in `src/llvm/glue.rs`.
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace {
// Each number's offset and type.
using Fields = SmallVector<std::pair<uint64_t, Type *>>;

// Appends the numbers in `type`, unless it has anything else, or a gap before one.
bool flatten(Type *type, uint64_t offset, const DataLayout &layout, Fields &fields) {
  if (auto *record = dyn_cast<StructType>(type))
    return all_of(seq(record->getNumElements()), [&](unsigned at) {
      uint64_t own = layout.getStructLayout(record)->getElementOffset(at);
      return flatten(record->getElementType(at), offset + own, layout, fields);
    });
  if (auto *array = dyn_cast<ArrayType>(type))
    return all_of(seq(array->getNumElements()), [&](uint64_t at) {
      return flatten(array->getElementType(), offset + at * layout.getTypeAllocSize(array->getElementType()), layout, fields);
    });
  bool follows = offset == (fields.empty() ? 0 : fields.back().first + layout.getTypeStoreSize(fields.back().second));
  fields.push_back({offset, type});
  return follows && (type->isIntegerTy() || type->isFloatTy() || type->isDoubleTy());
}

// The type of what `pointer` points to, if the IR says it.
Type *pointee(Value *pointer) {
  if (auto *local = dyn_cast<AllocaInst>(pointer))
    return local->getAllocatedType();
  auto *element = dyn_cast<GEPOperator>(pointer);
  return element ? element->getResultElementType() : nullptr;
}
} // namespace

// Makes an access to each field out of a small `memcpy`, or a `memset` to zero.
extern "C" void polyhexSplitIntoFields(LLVMValueRef value, uint64_t mostBytes) {
  auto *call = dyn_cast<MemIntrinsic>(unwrap(value));
  auto *length = call ? dyn_cast<ConstantInt>(call->getLength()) : nullptr;
  if (!length || call->isVolatile() || length->isZero() || length->getValue().ugt(mostBytes))
    return;
  auto *copy = dyn_cast<MemTransferInst>(call);
  auto *filler = copy ? nullptr : dyn_cast<Constant>(call->getArgOperand(1));
  if (copy ? isa<Constant>(copy->getRawSource()) : !filler || !filler->isNullValue())
    return;
  const DataLayout &layout = call->getDataLayout();
  IRBuilder<> b(call);
  uint64_t bytes = length->getZExtValue();
  Align to = call->getDestAlign().valueOrOne(), from = copy ? copy->getSourceAlign().valueOrOne() : to;
  // Without a type, the alignment is the best guess at the size of a field.
  Type *unit = b.getIntNTy(8 * std::min<uint64_t>(std::min(to, from).value(), 8));
  for (Type *type : {pointee(call->getRawDest()), copy ? pointee(copy->getRawSource()) : nullptr, unit}) {
    uint64_t size = type ? layout.getTypeAllocSize(type).getFixedValue() : 0;
    Fields fields;
    if (!size || !flatten(ArrayType::get(type, bytes / size), 0, layout, fields) || fields.empty() ||
        fields.back().first + layout.getTypeStoreSize(fields.back().second) != bytes)
      continue;
    auto at = [&](Value *start, uint64_t offset) { return b.CreateConstInBoundsGEP1_64(b.getInt8Ty(), start, offset); };
    // All is read before anything is written, since the two sides may overlap.
    SmallVector<Value *> values;
    for (auto [offset, field] : fields)
      values.push_back(copy ? b.CreateAlignedLoad(field, at(copy->getRawSource(), offset), commonAlignment(from, offset))
                            : static_cast<Value *>(Constant::getNullValue(field)));
    for (auto [field, value] : zip(fields, values))
      b.CreateAlignedStore(value, at(call->getRawDest(), field.first), commonAlignment(to, field.first));
    call->eraseFromParent();
    return;
  }
}

// Makes a product and a sum out of `llvm.fmuladd`.
extern "C" void polyhexUnfuse(LLVMValueRef value) {
  auto *call = unwrap<CallInst>(value);
  IRBuilder<> b(call);
  b.setFastMathFlags(call->getFastMathFlags());
  call->replaceAllUsesWith(b.CreateFAdd(b.CreateFMul(call->getArgOperand(0), call->getArgOperand(1)), call->getArgOperand(2)));
  call->eraseFromParent();
}

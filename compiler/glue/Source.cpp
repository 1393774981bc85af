// Parses a module whose large data lies apart from its text. Declared in src/source/mod.rs.
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"
#include <cstring>

using namespace mlir;

namespace {

// `PREFIX` of src/source/literals.rs.
constexpr StringLiteral literalPrefix = "polyhex_literal_";
// In bytes. A smaller constant becomes an ordinary attribute, which every pass can read.
constexpr size_t smallestResource = 1 << 15;
// Bytecode is read in place if its buffer is as aligned as its resources.
constexpr llvm::Align pageAlignment = llvm::Align::Constant<4096>();

// Keeps the caller's data alive for as long as a resource needs it.
using Owner = std::shared_ptr<void>;

struct OwnedBuffer : llvm::MemoryBuffer {
  OwnedBuffer(StringRef bytes, StringRef name, Owner owner) : name(name), owner(std::move(owner)) {
    init(bytes.begin(), bytes.end(), /*RequiresNullTerminator=*/false);
  }
  StringRef getBufferIdentifier() const override { return name; }
  BufferKind getBufferKind() const override { return MemoryBuffer_MMap; }
  std::string name;
  Owner owner;
};

std::unique_ptr<llvm::MemoryBuffer> alignedCopy(StringRef bytes, StringRef name) {
  auto copy = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(bytes.size(), name, pageAlignment);
  if (!copy)
    llvm::report_bad_alloc_error("the input does not fit in memory");
  if (!bytes.empty())
    std::memcpy(copy->getBufferStart(), bytes.data(), bytes.size());
  return copy;
}

// What `dense<"0x...">` with this data means, or null. Booleans may have a byte each.
Attribute denseAttribute(ShapedType type, ArrayRef<char> data) {
  Type element = type.getElementType();
  if (!type.hasStaticShape() || !(element.isIntOrIndexOrFloat() || isa<ComplexType>(element)))
    return {};
  std::vector<char> bits;
  if (element.isInteger(1) && data.size() > 1 && int64_t(data.size()) == type.getNumElements()) {
    bits.resize((data.size() + 7) / 8);
    for (size_t at = 0; at < data.size(); at++)
      bits[at / 8] |= (data[at] & 1) << at % 8;
    data = bits;
  }
  bool isSplat;
  if (!DenseElementsAttr::isValidRawBuffer(type, data, isSplat))
    return {};
  return DenseElementsAttr::getFromRawBuffer(type, data);
}

// Whether the passes take this constant of `op` as a resource.
bool mayStayResource(Operation *op, ShapedType type, ArrayRef<char> data) {
  if (!isa<RankedTensorType>(type) || !type.hasStaticShape() || !type.getElementType().isIntOrFloat())
    return false;
  const StringRef holders[] = {"arith.constant", "memref.global", "ml_program.global", "tosa.const"};
  size_t bits = type.getElementTypeBitWidth(), width = bits / 8;
  return llvm::is_contained(holders, op->getName().getStringRef()) && llvm::is_contained({8, 16, 32, 64}, bits) &&
         data.size() >= smallestResource && data.size() == width * type.getNumElements() &&
         // Only an ordinary attribute can be a splat.
         std::memcmp(data.data(), data.data() + width, data.size() - width) != 0;
}

struct Literals {
  ArrayRef<MlirStringRef> all;
  Owner owner;

  std::optional<ArrayRef<char>> find(StringRef name) const {
    size_t number;
    if (!name.consume_front(literalPrefix) || name.consumeInteger(10, number) || number >= all.size())
      return std::nullopt;
    return ArrayRef<char>(all[number].data, all[number].length);
  }

  void attach(DenseResourceElementsHandle handle, ArrayRef<char> data) const {
    auto release = [owner = owner](void *, size_t, size_t) {};
    handle.getResource()->setBlob(UnmanagedAsmResourceBlob::allocateWithAlign(data, 8, release));
  }

  // The attribute that the source's own text stood for, or null.
  Attribute restore(Operation *op, DenseResourceElementsAttr resource) const {
    auto handle = resource.getRawHandle();
    if (auto *blob = handle.getBlob())
      if (auto data = find({blob->getData().data(), blob->getData().size()}))
        attach(handle, *data);
    auto data = find(handle.getKey());
    if (!data)
      return resource;
    if (!mayStayResource(op, resource.getType(), *data))
      return denseAttribute(resource.getType(), *data);
    attach(handle, *data);
    return resource;
  }

  LogicalResult restoreAll(Operation *root) const {
    auto visit = [&](Operation *op) {
      bool isValid = true;
      AttrTypeReplacer replacer;
      replacer.addReplacement([&](DenseResourceElementsAttr resource) {
        Attribute restored = restore(op, resource);
        if (!restored)
          op->emitError("the size of this hexadecimal constant does not fit its type ") << resource.getType();
        isValid &= bool(restored);
        return restored ? restored : resource;
      });
      for (NamedAttribute named : op->getAttrDictionary())
        if (Attribute restored = replacer.replace(named.getValue()); restored != named.getValue())
          op->setAttr(named.getName(), restored);
      return isValid ? WalkResult::advance() : WalkResult::interrupt();
    };
    return failure(!all.empty() && root->walk(visit).wasInterrupted());
  }
};

} // namespace

// Text or bytecode, with `name` in its locations. With `isMapped`, `source` starts on a page and is not copied.
// It and the `literals` must live until `release` is called with `owner`.
extern "C" MlirModule polyhexParseModule(MlirContext context, MlirStringRef source, bool isMapped, MlirStringRef name,
                                         const MlirStringRef *literals, size_t literalCount, void *owner,
                                         void (*release)(void *)) {
  Literals data{{literals, literalCount}, Owner(owner, release)};
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(isMapped ? std::make_unique<OwnedBuffer>(unwrap(source), unwrap(name), data.owner)
                                       : alignedCopy(unwrap(source), unwrap(name)),
                              {});
  auto module = parseSourceFile<ModuleOp>(sources, ParserConfig(unwrap(context), /*verifyAfterParse=*/literalCount == 0));
  if (!module || failed(data.restoreAll(*module)) || (literalCount > 0 && failed(verify(*module))))
    return {nullptr};
  return wrap(module.release());
}

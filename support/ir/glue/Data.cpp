// The data of constants, and the maps of structured ops. Declared in src/data.rs.
#include "mlir/CAPI/IR.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Interfaces/IndexingMapOpInterface.h"

using namespace mlir;

extern "C" {

bool polyhexConstantBytes(MlirAttribute constant, MlirStringCallback append, void *bytes) {
  auto raw = [&](ArrayRef<char> data) { append({data.data(), data.size()}, bytes); return true; };
  auto number = [&](const APInt &bits) {
    return raw({reinterpret_cast<const char *>(bits.getRawData()), (bits.getBitWidth() + 7) / 8});
  };
  auto all = [&](auto parts) {
    return llvm::all_of(parts, [&](Attribute part) { return polyhexConstantBytes(wrap(part), append, bytes); });
  };
  Attribute attribute = unwrap(constant);
  if (auto integer = dyn_cast<IntegerAttr>(attribute))
    return number(integer.getValue());
  if (auto real = dyn_cast<FloatAttr>(attribute))
    return number(real.getValue().bitcastToAPInt());
  if (auto list = dyn_cast<ArrayAttr>(attribute))
    return all(list);
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(attribute)) {
    auto *blob = resource.getRawHandle().getBlob();
    return blob && raw(blob->getData());
  }
  // Dense booleans are packed, so they go one by one.
  if (auto dense = dyn_cast<DenseIntOrFPElementsAttr>(attribute); dense && !dense.getElementType().isInteger(1))
    return raw(dense.getRawData());
  if (auto elements = dyn_cast<ElementsAttr>(attribute))
    if (auto values = elements.tryGetValues<Attribute>())
      return all(*values);
  return false;
}

MlirStringRef polyhexStoredBytes(MlirAttribute constant) {
  ArrayRef<char> data;
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(unwrap(constant))) {
    if (auto *blob = resource.getRawHandle().getBlob())
      data = blob->getData();
  } else if (auto dense = dyn_cast<DenseIntOrFPElementsAttr>(unwrap(constant))) {
    if (!dense.getElementType().isInteger(1))
      data = dense.getRawData();
  }
  return {data.data(), data.size()};
}

MlirAttribute polyhexIndexingMaps(MlirOperation op) {
  auto indexed = dyn_cast<IndexingMapOpInterface>(unwrap(op));
  return wrap(indexed ? Attribute(indexed.getIndexingMaps()) : Attribute());
}
}

#pragma once
#include "mlir/Transforms/DialectConversion.h"

// By default a conversion folds every op that it meets, and some of upstream's folders change results.
inline mlir::LogicalResult convert(mlir::Operation *root, mlir::ConversionTarget &target,
                                   mlir::RewritePatternSet patterns) {
  mlir::ConversionConfig config;
  config.foldingMode = mlir::DialectConversionFoldingMode::Never;
  return applyPartialConversion(root, target, std::move(patterns), config);
}

// A pass made of upstream's rewrite patterns.
#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace polyhex {

using namespace mlir;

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
                    ub::UBDialect, vector::VectorDialect>();
  }
  void runOnOperation() override {
    SmallVector<Operation *> chosen;
    getOperation()->walk([&](Operation *op) { recipe->chooses(op) ? chosen.push_back(op) : void(); });
    RewritePatternSet patterns(&getContext());
    recipe->populate(patterns);
    // Some of upstream's folders change results.
    auto config = GreedyRewriteConfig().setStrictness(GreedyRewriteStrictness::ExistingAndNewOps).enableFolding(false);
    // What is left unconverted is reported by the pass that ends the pipeline.
    (void)applyOpPatternsGreedily(chosen, std::move(patterns), config);
  }
  const Recipe *recipe;
};

inline void registerRewrites(ArrayRef<Rewrite::Recipe> recipes) {
  for (auto &recipe : recipes)
    registerPass([&recipe] { return std::make_unique<Rewrite>(&recipe); });
}

} // namespace polyhex

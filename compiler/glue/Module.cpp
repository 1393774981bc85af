// What compiling a module needs beyond MLIR's and LLVM's C APIs. Declared where it is used.
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/Remarks.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/RuntimeLibcalls.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace mlir;

using RemarkCallback = void (*)(void *, bool done, MlirLocation, MlirStringRef);

// Sends the context's optimization remarks to `report`; to nowhere, if that is null.
extern "C" void polyhexStreamRemarks(MlirContext context, RemarkCallback report, void *to) {
  struct Streamer : remark::detail::MLIRRemarkStreamerBase {
    Streamer(RemarkCallback report, void *to) : report(report), to(to) {}
    void streamOptimizationRemark(const remark::detail::Remark &remark) override {
      std::string text;
      for (auto &part : remark.getArgs())
        text += part.val;
      report(to, remark.getRemarkTypeString() == "Passed", wrap(remark.getLocation()), wrap(StringRef(text)));
    }
    RemarkCallback report;
    void *to;
  };
  unwrap(context)->setRemarkEngine(nullptr);
  if (report)
    (void)remark::enableOptimizationRemarks(*unwrap(context), std::make_unique<Streamer>(report, to),
                                            std::make_unique<remark::RemarkEmittingPolicyAll>(),
                                            {.passed = "polyhex", .missed = "polyhex"});
}

// Sets one of LLVM's process-wide options, and leaves the others as an embedding tool set them.
extern "C" bool polyhexSetLlvmOption(MlirStringRef name, MlirStringRef value) {
  auto *option = llvm::cl::getRegisteredOptions().lookup(unwrap(name));
  // Some passes take an option at position 0 for one that is not given.
  return option && !option->addOccurrence(1, unwrap(name), unwrap(value));
}

// Keeps a global that nothing uses.
extern "C" void polyhexKeepGlobal(LLVMValueRef global) {
  auto *value = llvm::unwrap<llvm::GlobalValue>(global);
  llvm::appendToCompilerUsed(*value->getParent(), {value});
}

// Makes code reach a global at any distance.
extern "C" void polyhexSetLargeCodeModel(LLVMValueRef global) {
  llvm::unwrap<llvm::GlobalVariable>(global)->setCodeModel(llvm::CodeModel::Large);
}

// Whether LLVM's optimizer or a code generator knows a function by the name of `symbol`.
extern "C" bool polyhexHasLibraryName(LLVMValueRef symbol) {
  static const llvm::TargetLibraryInfoImpl library{llvm::Triple()};
  llvm::LibFunc known;
  auto name = llvm::unwrap(symbol)->getName();
  return library.getLibFunc(name, known) || !llvm::RTLIB::RuntimeLibcallsInfo::lookupLibcallImplName(name).empty();
}

// Whether `symbol` is a function with the name and the type of one of the C library's.
extern "C" bool polyhexHasLibraryPrototype(LLVMValueRef symbol) {
  auto *function = dyn_cast<llvm::Function>(llvm::unwrap(symbol));
  llvm::LibFunc known;
  return function && llvm::TargetLibraryInfoImpl(function->getParent()->getTargetTriple()).getLibFunc(*function, known);
}

// What the front end needs of LLVM beyond its C API. Declared in `src/llvm/glue.rs`.
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/UnrollLoop.h"

using namespace llvm;

namespace {
// ScalarEvolution, with what it rests on.
struct LoopAnalyses {
  TargetLibraryInfoImpl known;
  TargetLibraryInfo library;
  AssumptionCache assumptions;
  DominatorTree dominators;
  LoopInfo loops;
  ScalarEvolution evolution;

  explicit LoopAnalyses(Function &function)
      : known(function.getParent()->getTargetTriple()), library(known), assumptions(function), dominators(function),
        loops(dominators), evolution(function, library, assumptions, dominators, loops) {}
};
} // namespace

// Whether a copy of the function can stand in for it, and runs its code only by branches.
extern "C" bool polyhexIsCopyable(LLVMValueRef value) {
  auto *function = unwrap<Function>(value);
  return !function->callsFunctionThatReturnsTwice() && !function->hasComdat() &&
         none_of(*function, [](BasicBlock &block) { return block.hasAddressTaken(); });
}

// The two share their debug information, to which static locals refer. So the module is valid again
// only once one of them is erased.
extern "C" LLVMValueRef polyhexCopyFunction(LLVMValueRef value) {
  auto *function = unwrap<Function>(value);
  DISubprogram *description = function->getSubprogram();
  function->setSubprogram(nullptr);
  ValueToValueMapTy copies;
  Function *copy = CloneFunction(function, copies);
  function->setSubprogram(description);
  copy->setSubprogram(description);
  return wrap(copy);
}

// Erases `original`. `copy` gets its name, its uses and its place.
extern "C" void polyhexReplaceFunction(LLVMValueRef original, LLVMValueRef copy) {
  auto *old = unwrap<Function>(original), *fresh = unwrap<Function>(copy);
  fresh->removeFromParent();
  old->getParent()->getFunctionList().insert(old->getIterator(), fresh);
  fresh->takeName(old);
  old->replaceAllUsesWith(fresh);
  old->eraseFromParent();
}

// Inlines a direct call, if LLVM's inliner would be allowed to.
extern "C" bool polyhexInlineCall(LLVMValueRef value) {
  auto *call = unwrap<CallBase>(value);
  Function *callee = call->getCalledFunction(), *caller = call->getFunction();
  if (!callee || callee->isDeclaration() || callee->isInterposable() || call->isNoInline() ||
      callee->getFnAttribute("target-features") != caller->getFnAttribute("target-features") ||
      !AttributeFuncs::areInlineCompatible(*caller, *callee) || !isInlineViable(*callee).isSuccess())
    return false;
  InlineFunctionInfo info;
  return InlineFunction(*call, info, /*MergeAttributes=*/true).isSuccess();
}

struct BlockFacts {
  LLVMBasicBlockRef block, dominator, postDominator, header, outerHeader;
};

// Reports the reachable blocks in reverse post-order, unless a cycle is no natural loop.
extern "C" bool polyhexDescribeBlocks(LLVMValueRef value, void (*report)(void *, BlockFacts *), void *to) {
  auto *function = unwrap<Function>(value);
  DominatorTree dominators(*function);
  PostDominatorTree postDominators(*function);
  LoopInfo loops(dominators);
  ReversePostOrderTraversal<Function *> order(function);
  if (containsIrreducibleCFG<BasicBlock *>(order, loops))
    return false;
  auto parent = [](DomTreeNode *node) { return wrap(node && node->getIDom() ? node->getIDom()->getBlock() : nullptr); };
  auto header = [](Loop *loop) { return wrap(loop ? loop->getHeader() : nullptr); };
  for (BasicBlock *block : order) {
    Loop *loop = loops.getLoopFor(block);
    BlockFacts facts{wrap(block), parent(dominators[block]), parent(postDominators[block]), header(loop),
                     header(loop ? loop->getParentLoop() : nullptr)};
    report(to, &facts);
  }
  return true;
}

extern "C" bool polyhexUnrollLoop(LLVMBasicBlockRef header, unsigned mostTrips, size_t mostInstructions) {
  Function *function = unwrap(header)->getParent();
  LoopAnalyses all(*function);
  Loop *loop = all.loops.getLoopFor(unwrap(header));
  UnrollLoopOptions options{};
  options.Count = all.evolution.getSmallConstantTripCount(loop);
  size_t size = 0;
  for (BasicBlock *block : loop->blocks())
    size += block->size();
  if (!options.Count || options.Count > mostTrips || options.Count * size > mostInstructions)
    return false;
  TargetTransformInfo costs(function->getDataLayout());
  OptimizationRemarkEmitter remarks(function);
  return UnrollLoop(loop, options, &all.loops, &all.evolution, &all.dominators, &all.assumptions, &costs, &remarks,
                    /*PreserveLCSSA=*/true) != LoopUnrollResult::Unmodified;
}

// Marks each loop as vectorized in which a subscript wraps round in a narrow type, unless that is the
// counter which ends the loop.
extern "C" bool polyhexSpareWrappingLoops(LLVMValueRef value) {
  auto *function = unwrap<Function>(value);
  LoopAnalyses all(*function);
  auto endsLoop = [&](const SCEVAddRecExpr *counter) {
    SmallVector<BasicBlock *> exits;
    counter->getLoop()->getExitingBlocks(exits);
    return any_of(exits, [&](BasicBlock *block) {
      auto *branch = dyn_cast<BranchInst>(block->getTerminator());
      auto *test = branch && branch->isConditional() ? dyn_cast<ICmpInst>(branch->getCondition()) : nullptr;
      return test && any_of(test->operands(), [&](Value *side) {
        return all.evolution.isSCEVable(side->getType()) &&
               SCEVExprContains(all.evolution.getSCEV(side), [&](const SCEV *part) { return part == counter; });
      });
    });
  };
  SmallSetVector<Loop *, 4> found;
  for (BasicBlock &block : *function)
    for (Instruction &access : block)
      if (Value *pointer = all.loops.getLoopFor(&block) ? getLoadStorePointerOperand(&access) : nullptr)
        SCEVExprContains(all.evolution.getSCEV(pointer), [&](const SCEV *part) {
          auto *counter = dyn_cast<SCEVAddRecExpr>(part);
          if (counter && all.evolution.getTypeSizeInBits(part->getType()) < 32 && !endsLoop(counter))
            found.insert(all.loops.getLoopFor(counter->getLoop()->getHeader()));
          return false;
        });
  for (Loop *loop : found)
    addStringMetadataToLoop(loop, "llvm.loop.isvectorized", 1);
  return !found.empty();
}

// Moves `instruction` and what follows it into a new block, to which the old one then jumps.
extern "C" LLVMBasicBlockRef polyhexSplitBefore(LLVMValueRef instruction) {
  auto *first = unwrap<Instruction>(instruction);
  return wrap(first->getParent()->splitBasicBlock(first));
}

// The place of an instruction in the source. For a loop's back edge, it is that of the loop's keyword.
extern "C" LLVMMetadataRef polyhexLocation(LLVMValueRef value) {
  auto *instruction = unwrap<Instruction>(value);
  if (auto *loop = instruction->getMetadata(LLVMContext::MD_loop))
    for (const MDOperand &entry : loop->operands())
      if (isa<DILocation>(entry))
        return wrap(entry.get());
  return wrap(instruction->getDebugLoc().get());
}

// Whether a back edge tells LLVM's loop passes something under a name that starts with `prefix`.
extern "C" bool polyhexHasLoopProperty(LLVMValueRef value, const char *prefix) {
  auto *loop = unwrap<Instruction>(value)->getMetadata(LLVMContext::MD_loop);
  return loop && any_of(drop_begin(loop->operands()), [&](const MDOperand &entry) {
    auto *property = dyn_cast<MDTuple>(entry);
    auto *name = property && property->getNumOperands() ? dyn_cast<MDString>(property->getOperand(0)) : nullptr;
    return name && name->getString().starts_with(prefix);
  });
}

extern "C" bool polyhexTouchesNothing(LLVMValueRef value) {
  auto *instruction = unwrap<Instruction>(value);
  return !instruction->mayHaveSideEffects() && !instruction->mayReadFromMemory();
}

// Moves an instruction before `place`, if it touches no memory and cannot trap.
extern "C" bool polyhexHoist(LLVMValueRef value, LLVMValueRef place) {
  auto *instruction = unwrap<Instruction>(value);
  if (isa<PHINode>(instruction) || instruction->mayReadOrWriteMemory() || !isSafeToSpeculativelyExecute(instruction))
    return false;
  instruction->moveBefore(unwrap<Instruction>(place)->getIterator());
  instruction->dropUBImplyingAttrsAndMetadata();
  return true;
}

// Whether a call is known to reach the C library's function of its name.
extern "C" bool polyhexCallsLibrary(LLVMValueRef value) {
  auto *call = unwrap<CallBase>(value);
  TargetLibraryInfoImpl known(call->getModule()->getTargetTriple());
  TargetLibraryInfo library(known, call->getFunction());
  LibFunc function;
  return library.getLibFunc(*call, function) && library.has(function) && call->getCalledFunction()->isDeclaration();
}

// Whether a float is known not to be less than zero.
extern "C" bool polyhexIsNeverNegative(LLVMValueRef value, LLVMValueRef place) {
  auto *instruction = unwrap<Instruction>(place);
  return cannotBeOrderedLessThanZero(unwrap(value), SimplifyQuery(instruction->getDataLayout(), instruction));
}

// The size of a variable that is defined here and of a constant size, or else 0.
extern "C" uint64_t polyhexVariableBytes(LLVMValueRef value) {
  if (auto *global = dyn_cast<GlobalVariable>(unwrap(value)))
    return global->hasInitializer() && !global->isInterposable()
               ? global->getDataLayout().getTypeAllocSize(global->getValueType())
               : 0;
  auto *local = dyn_cast<AllocaInst>(unwrap(value));
  auto size = local ? local->getAllocationSize(local->getDataLayout()) : std::nullopt;
  return size && size->isFixed() ? size->getFixedValue() : 0;
}

// What `T name[static N]` promises of a parameter.
extern "C" uint64_t polyhexDereferenceableBytes(LLVMValueRef value) {
  auto *argument = dyn_cast<Argument>(unwrap(value));
  return argument ? argument->getDereferenceableBytes() : 0;
}

extern "C" uint64_t polyhexKnownAlignment(LLVMValueRef pointer, LLVMValueRef place) {
  auto *instruction = unwrap<Instruction>(place);
  AssumptionCache assumptions(*instruction->getFunction());
  DominatorTree dominators(*instruction->getFunction());
  return getKnownAlignment(unwrap(pointer), instruction->getDataLayout(), instruction, &assumptions, &dominators).value();
}

// The integer of `bytes` bytes at `offset` in a constant global, or null.
extern "C" LLVMValueRef polyhexLoadConstant(LLVMValueRef value, uint64_t offset, unsigned bytes) {
  auto *global = dyn_cast<GlobalVariable>(unwrap(value));
  if (!global || !global->isConstant() || !global->hasDefinitiveInitializer())
    return nullptr;
  auto *type = IntegerType::get(global->getContext(), 8 * bytes);
  auto *loaded = ConstantFoldLoadFromConst(global->getInitializer(), type, APInt(64, offset), global->getDataLayout());
  return wrap(dyn_cast_or_null<ConstantInt>(loaded));
}

// Reports each load and store through an argument, with the greatest byte offset that it may have.
extern "C" void polyhexDescribeAccesses(LLVMValueRef value,
                                        void (*report)(void *, unsigned argument, LLVMValueRef access, int64_t offset),
                                        void *to) {
  auto *function = unwrap<Function>(value);
  LoopAnalyses analyses(*function);
  ScalarEvolution &evolution = analyses.evolution;
  for (BasicBlock &block : *function)
    for (Instruction &access : block)
      if (Value *pointer = getLoadStorePointerOperand(&access)) {
        const SCEV *address = evolution.getSCEV(pointer);
        auto *base = dyn_cast<SCEVUnknown>(evolution.getPointerBase(address));
        if (auto *argument = base ? dyn_cast<Argument>(base->getValue()) : nullptr)
          report(to, argument->getArgNo(), wrap(&access),
                 evolution.getSignedRangeMax(evolution.removePointerBase(address)).getSExtValue());
      }
}

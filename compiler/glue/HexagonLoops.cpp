// Keeps LLVM's Hexagon loop optimizations away from the loops that they miscompile.

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;

// Whether the loop loads from, or walks down through, an object that it also stores to.
//
// When the software pipeliner moves an access to another iteration, it adds the pointer's step to
// the access's alias information as an unsigned number. After a negative step the access seems
// gigabytes away, and the scheduler then moves it past stores to the same address. It also lets a
// load pass the previous iteration's store to its address, if their offsets from the pointer differ.
static bool revisitsStores(Loop &loop, ScalarEvolution &evolution) {
  SmallPtrSet<const Value *, 8> revisited, stored;
  for (BasicBlock *block : loop.blocks())
    for (Instruction &access : *block) {
      Value *pointer = getLoadStorePointerOperand(&access);
      if (!pointer)
        continue;
      const Value *object = getUnderlyingObject(pointer);
      auto *walk = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(pointer));
      if (isa<LoadInst>(access) || (walk && evolution.isKnownNegative(walk->getStepRecurrence(evolution))))
        revisited.insert(object);
      if (isa<StoreInst>(access))
        stored.insert(object);
    }
  for (const Value *walked : revisited)
    for (const Value *written : stored)
      if (walked == written || !isIdentifiedObject(walked) || !isIdentifiedObject(written))
        return true;
  return false;
}

// Whether code after the loop may read a phi of it. After few iterations the software pipeliner
// gives that a later value. Strength reduction can turn the use of any scalar into such a read.
static bool leaksPhi(Loop &loop) {
  auto isOutside = [&](User *user) { return !loop.contains(cast<Instruction>(user)); };
  for (BasicBlock *block : loop.blocks())
    for (Instruction &value : *block)
      if ((isa<PHINode>(value) || !value.getType()->isVectorTy()) && any_of(value.users(), isOutside))
        return true;
  return false;
}

static bool isCounter(Value *value, ScalarEvolution &evolution) {
  return value->getType()->isIntegerTy(32) && isa<SCEVAddRecExpr>(evolution.getSCEV(value));
}

// Whether a counter may reach its start again in fewer than 2^32 steps.
static bool mayComeRound(Value *counter, ScalarEvolution &evolution) {
  auto *walk = cast<SCEVAddRecExpr>(evolution.getSCEV(counter));
  auto *step = dyn_cast<SCEVConstant>(walk->getStepRecurrence(evolution));
  return step && !step->getAPInt()[0] && !walk->getNoWrapFlags(SCEV::NoWrapFlags(SCEV::FlagNSW | SCEV::FlagNUW));
}

// Puts an empty assembly statement between `user` and the counters that its condition tests.
static void hideCounters(Instruction &user, Loop &loop, ScalarEvolution &evolution) {
  SmallSetVector<Instruction *, 8> tests;
  tests.insert(&user);
  for (size_t next = 0; next < tests.size(); ++next)
    for (Use &operand : tests[next]->operands()) {
      auto *part = dyn_cast<Instruction>(operand);
      if (!part || !loop.contains(part))
        continue;
      if (isCounter(part, evolution)) {
        auto *type = FunctionType::get(part->getType(), part->getType(), false);
        operand.set(CallInst::Create(InlineAsm::get(type, "", "=r,0", false), {part}, "", tests[next]->getIterator()));
      } else if (part->getType()->isIntegerTy(1) && !isa<PHINode>(part)) {
        tests.insert(part);
      }
    }
}

// Makes the latch leave when a new counter, which starts at `repeats + 1`, has run down to zero.
static bool countDown(Loop &loop, const SCEV *repeats, ScalarEvolution &evolution) {
  auto *branch = cast<BranchInst>(loop.getLoopLatch()->getTerminator());
  Instruction *entry = loop.getLoopPreheader()->getTerminator();
  SCEVExpander expander(evolution, "trips");
  if (isa<SCEVCouldNotCompute>(repeats) || !expander.isSafeToExpandAt(repeats, entry))
    return false;
  Type *word = repeats->getType();
  Value *trips = expander.expandCodeFor(evolution.getAddExpr(repeats, evolution.getOne(word)), word, entry);
  PHINode *left = PHINode::Create(word, 2, "left", loop.getHeader()->begin());
  IRBuilder<> builder(branch);
  Value *next = builder.CreateAdd(left, Constant::getAllOnesValue(word)), *old = branch->getCondition();
  left->addIncoming(trips, entry->getParent());
  left->addIncoming(next, branch->getParent());
  branch->setCondition(loop.contains(branch->getSuccessor(0)) ? builder.CreateIsNotNull(next) : builder.CreateIsNull(next));
  RecursivelyDeleteTriviallyDeadInstructions(old);
  return true;
}

// The hardware-loop pass finds a trip count from `<` or `>` in signed 32-bit sums, which may wrap.
// For a counter that comes round to its start it finds zero. It also counts up to a `!=` that another
// exit makes unreachable, and QEMU takes a count of 2^31 or more for a negative one. So it sees only
// a `!=` with a true count, or no counter.
static void pinTripCount(Loop &loop, ScalarEvolution &evolution) {
  SmallVector<BasicBlock *> exits;
  loop.getExitingBlocks(exits);
  for (BasicBlock *exit : exits) {
    auto *branch = dyn_cast<BranchInst>(exit->getTerminator());
    auto *test = branch ? dyn_cast<ICmpInst>(branch->getCondition()) : nullptr;
    auto *most = dyn_cast<SCEVConstant>(evolution.getExitCount(&loop, exit, ScalarEvolution::ConstantMaximum));
    if (test && (exits.size() == 1 || (most && most->getAPInt().ult(INT32_MAX)))) {
      bool counts = any_of(test->operands(), [&](Value *side) { return isCounter(side, evolution); });
      auto mayTurnFully = [&](Value *side) { return isCounter(side, evolution) && mayComeRound(side, evolution); };
      if (!counts || (test->isEquality() && none_of(test->operands(), mayTurnFully)))
        continue;
      if (exit == loop.getLoopLatch() && loop.getLoopPreheader() &&
          countDown(loop, evolution.getExitCount(&loop, exit), evolution))
        continue;
    }
    hideCounters(*exit->getTerminator(), loop, evolution);
  }
}

extern "C" void polyhexGuardHexagonLoops(LLVMModuleRef module) {
  TargetLibraryInfoImpl known(unwrap(module)->getTargetTriple());
  TargetLibraryInfo library(known);
  for (Function &function : *unwrap(module)) {
    if (function.isDeclaration())
      continue;
    DominatorTree dominators(function);
    LoopInfo loops(dominators);
    for (Loop *loop : loops.getLoopsInPreorder())
      if (!loop->getLoopPreheader())
        InsertPreheaderForLoop(loop, &dominators, &loops, nullptr, false);
    AssumptionCache assumptions(function);
    ScalarEvolution evolution(function, library, assumptions, dominators, loops);
    for (Loop *loop : loops.getLoopsInPreorder()) {
      if (loop->isInnermost() && (leaksPhi(*loop) || revisitsStores(*loop, evolution)))
        addStringMetadataToLoop(loop, "llvm.loop.pipeline.disable", 1);
      pinTripCount(*loop, evolution);
    }
  }
}

//! With AVX-512, LLVM's back end never finishes lowering some shuffles of 64 bytes. So it gets
//! them in halves, as with AVX2.

use crate::llvm::{Module, instruction::*};
use llvm_sys::{LLVMOpcode, core::*, prelude::*};

const HALF: usize = 32;

/// A lane of one of the two sources, or `None` for any value.
type Pick = Option<usize>;

pub unsafe fn split(
    module: &Module,
    builder: LLVMBuilderRef,
    shuffle: LLVMValueRef,
) -> Option<LLVMValueRef> {
    unsafe {
        let (LLVMOpcode::LLVMShuffleVector, (count, 8)) =
            (LLVMGetInstructionOpcode(shuffle), lanes(shuffle)?)
        else {
            return None;
        };
        let pick = |lane| usize::try_from(LLVMGetMaskValue(shuffle, lane)).ok();
        let picks: Vec<_> = (0..count).map(pick).collect();
        let halves = Halves { builder, word: module.word() };
        is_intricate(&picks).then(|| halves.rebuild(operands(shuffle), &picks))
    }
}

/// Wider than a half, and neither a splat nor one run of lanes.
fn is_intricate(picks: &[Pick]) -> bool {
    let used = || picks.iter().enumerate().filter_map(|(lane, pick)| Some((lane, (*pick)?)));
    let Some((first_lane, first)) = used().next() else { return false };
    picks.len() > HALF
        && used().any(|(_, pick)| pick != first)
        && used().any(|(lane, pick)| pick + first_lane != first + lane)
}

struct Halves {
    builder: LLVMBuilderRef,
    word: LLVMTypeRef,
}

impl Halves {
    unsafe fn rebuild(&self, sources: [LLVMValueRef; 2], picks: &[Pick]) -> LLVMValueRef {
        unsafe {
            let length = LLVMGetVectorSize(LLVMTypeOf(sources[0])) as usize;
            let cut = |source, start| {
                let lanes = (start..start + HALF).map(|lane| (lane < length).then_some(lane));
                self.hidden(self.shuffle(source, source, lanes))
            };
            let starts = || (0..length).step_by(HALF);
            let inputs = sources.map(|source| starts().map(|start| cut(source, start)).collect());
            let inputs = <[Vec<_>]>::concat(&inputs);
            let locate = |pick: usize| {
                let (source, lane) = (pick / length, pick % length);
                (source * starts().len() + lane / HALF, lane % HALF)
            };
            let nothing = LLVMGetPoison(LLVMTypeOf(inputs[0]));
            let half = |picks: &[Pick]| {
                let (mut built, mut kept) = (nothing, [None; HALF]);
                for (number, &input) in inputs.iter().enumerate() {
                    let mut lanes = kept;
                    for (lane, pick) in picks.iter().enumerate() {
                        if let Some((_, from)) = pick.map(locate).filter(|at| at.0 == number) {
                            (lanes[lane], kept[lane]) = (Some(HALF + from), Some(lane));
                        }
                    }
                    if lanes != kept {
                        built = self.shuffle(built, input, lanes.into_iter());
                    }
                }
                self.hidden(built)
            };
            let mut parts: Vec<_> = picks.chunks(HALF).map(half).collect();
            parts.resize(parts.len().next_power_of_two(), nothing);
            let mut lanes = HALF;
            while parts.len() > 1 {
                lanes *= 2;
                let join = |pair: &[_]| self.shuffle(pair[0], pair[1], (0..lanes).map(Some));
                parts = parts.chunks(2).map(join).collect();
            }
            self.shuffle(parts[0], parts[0], (0..picks.len()).map(Some))
        }
    }

    unsafe fn shuffle(
        &self,
        left: LLVMValueRef,
        right: LLVMValueRef,
        picks: impl Iterator<Item = Pick>,
    ) -> LLVMValueRef {
        unsafe {
            let constant = |pick: Pick| {
                pick.map_or(LLVMGetPoison(self.word), |at| LLVMConstInt(self.word, at as u64, 0))
            };
            let mut picks: Vec<_> = picks.map(constant).collect();
            let mask = LLVMConstVector(picks.as_mut_ptr(), picks.len() as u32);
            LLVMBuildShuffleVector(self.builder, left, right, mask, UNNAMED)
        }
    }

    unsafe fn hidden(&self, half: LLVMValueRef) -> LLVMValueRef {
        unsafe { if LLVMIsConstant(half) != 0 { half } else { hidden(self.builder, half) } }
    }
}

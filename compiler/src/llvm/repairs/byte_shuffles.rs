//! With AVX-512, LLVM's back end never finishes lowering some shuffles of 64 bytes. So it gets
//! them in halves, as with AVX2, or as VBMI's permutes of whole registers.

use super::byte_permutes;
use crate::llvm::{Module, instruction::*};
use llvm_sys::{LLVMOpcode, core::*, prelude::*};

const HALF: usize = 32;

/// A lane of one of the two sources, or `None` for any value.
type Pick = Option<usize>;

pub unsafe fn split(
    module: &Module,
    builder: LLVMBuilderRef,
    shuffle: LLVMValueRef,
    has_permutes: bool,
) -> Option<LLVMValueRef> {
    unsafe {
        let (LLVMOpcode::LLVMShuffleVector, (count, 8)) =
            (LLVMGetInstructionOpcode(shuffle), lanes(shuffle)?)
        else {
            return None;
        };
        let pick = |lane| usize::try_from(LLVMGetMaskValue(shuffle, lane)).ok();
        let picks: Vec<_> = (0..count).map(pick).collect();
        let pieces = Pieces { module, builder, width: if has_permutes { 2 * HALF } else { HALF } };
        is_intricate(&picks).then(|| pieces.rebuild(operands(shuffle), &picks))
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

struct Pieces<'a> {
    module: &'a Module,
    builder: LLVMBuilderRef,
    /// The bytes of each.
    width: usize,
}

impl Pieces<'_> {
    unsafe fn rebuild(&self, sources: [LLVMValueRef; 2], picks: &[Pick]) -> LLVMValueRef {
        unsafe {
            let width = self.width;
            let length = LLVMGetVectorSize(LLVMTypeOf(sources[0])) as usize;
            let cut = |source, start| {
                let lanes = (start..start + width).map(|lane| (lane < length).then_some(lane));
                self.hidden(self.shuffle(source, source, lanes))
            };
            let starts = || (0..length).step_by(width);
            let inputs = sources.map(|source| starts().map(|start| cut(source, start)).collect());
            let inputs = <[Vec<_>]>::concat(&inputs);
            let locate = |pick: usize| {
                let (source, lane) = (pick / length, pick % length);
                (source * starts().len() + lane / width, lane % width)
            };
            let nothing = LLVMGetPoison(LLVMTypeOf(inputs[0]));
            let piece = |picks: &[Pick]| {
                let (mut built, mut kept) = (nothing, vec![None; width]);
                for (number, &input) in inputs.iter().enumerate() {
                    let mut lanes = kept.clone();
                    for (lane, pick) in picks.iter().enumerate() {
                        if let Some((_, from)) = pick.map(locate).filter(|at| at.0 == number) {
                            (lanes[lane], kept[lane]) = (Some(width + from), Some(lane));
                        }
                    }
                    if lanes != kept {
                        built = self.merge(built, input, lanes);
                    }
                }
                self.hidden(built)
            };
            let mut parts: Vec<_> = picks.chunks(width).map(piece).collect();
            parts.resize(parts.len().next_power_of_two(), nothing);
            let mut lanes = width;
            while parts.len() > 1 {
                lanes *= 2;
                let join = |pair: &[_]| self.shuffle(pair[0], pair[1], (0..lanes).map(Some));
                parts = parts.chunks(2).map(join).collect();
            }
            self.shuffle(parts[0], parts[0], (0..picks.len()).map(Some))
        }
    }

    /// The lanes of two pieces that `picks` name.
    unsafe fn merge(
        &self,
        built: LLVMValueRef,
        input: LLVMValueRef,
        picks: Vec<Pick>,
    ) -> LLVMValueRef {
        unsafe {
            if self.width == HALF || LLVMIsConstant(built) != 0 && LLVMIsConstant(input) != 0 {
                return self.shuffle(built, input, picks.into_iter());
            }
            let byte = LLVMGetElementType(LLVMTypeOf(input));
            let mut picks: Vec<_> =
                picks.iter().map(|pick| LLVMConstInt(byte, pick.unwrap_or(0) as u64, 0)).collect();
            let picks = LLVMConstVector(picks.as_mut_ptr(), picks.len() as u32);
            // A piece that is empty so far gives its place to the first input.
            let built = if LLVMIsPoison(built) != 0 { input } else { built };
            call(self.module, self.builder, byte_permutes::INTRINSIC, &[], [built, picks, input])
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
                pick.map_or(LLVMGetPoison(self.module.word()), |at| {
                    LLVMConstInt(self.module.word(), at as u64, 0)
                })
            };
            let mut picks: Vec<_> = picks.map(constant).collect();
            let mask = LLVMConstVector(picks.as_mut_ptr(), picks.len() as u32);
            LLVMBuildShuffleVector(self.builder, left, right, mask, UNNAMED)
        }
    }

    unsafe fn hidden(&self, piece: LLVMValueRef) -> LLVMValueRef {
        unsafe { if LLVMIsConstant(piece) != 0 { piece } else { hidden(self.builder, piece) } }
    }
}

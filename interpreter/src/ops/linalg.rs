use crate::{code::Instruction, translate::Translator};
pub fn translate(_: &mut Translator, _: polyhex_ir::Op, _: &str) -> Option<Instruction> {
    None
}

use crate::{code::Instruction, translate::Translator};
pub fn translate(_: &mut Translator, _: polyhex_ir::Op) -> Option<Instruction> {
    None
}

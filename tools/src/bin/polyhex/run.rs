use crate::input::Input;
use polyhex::Result;
use std::process::ExitCode;

/// Compile a module and run its @main, on another target under QEMU
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// Compile nothing: execute the source as written, and report undefined behaviour
    #[arg(long)]
    interpret: bool,
}

pub fn main(arguments: &Arguments) -> Result<ExitCode> {
    let options = arguments.input.options()?;
    let source = arguments.input.read()?;
    if source.c_file.is_some() && !arguments.interpret {
        return Ok(polyhex::c::build_program(source, &options)?.run()?.into());
    }
    let context = polyhex::context();
    let mut module = source.parse(&context)?;
    let status = match arguments.interpret {
        true => polyhex::interpret_main(&mut module, &options)?,
        false => polyhex::build_program(&mut module, &options)?.run()?,
    };
    Ok(status.into())
}

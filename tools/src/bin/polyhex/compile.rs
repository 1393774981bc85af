use crate::input::{Input, report};
use clap::ValueEnum;
use polyhex::{Emit, Error, Options, Result, Source, write_output, write_pieces};
use std::{
    io::{self, IsTerminal},
    path::{Path, PathBuf},
    process::ExitCode,
};

/// Compile a module to an object file or a shared library
#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,
    /// The output file, or - for standard output
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// What to write [default: so if OUT ends in .so, else obj]
    #[arg(long, value_enum)]
    emit: Option<Form>,
    /// Also write a C and C++ header for the public functions
    #[arg(long, value_name = "OUT.h")]
    header: Option<PathBuf>,
    /// For C: also write a Makefile rule with the headers that OUT depends on
    #[arg(long, value_name = "OUT.d")]
    depfile: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Form {
    /// An ELF object
    Obj,
    /// A shared library
    So,
    /// Assembly
    Asm,
    /// Optimized LLVM IR
    Llvm,
    /// MLIR in the LLVM dialect; for C, its loop nests as they are raised
    Mlir,
}

pub fn main(arguments: &Arguments) -> Result<ExitCode> {
    let options = arguments.input.options()?;
    let is_library = arguments.output.extension().is_some_and(|extension| extension == "so");
    let emit = match arguments.emit.unwrap_or(if is_library { Form::So } else { Form::Obj }) {
        Form::Obj => Emit::Object,
        Form::So => Emit::SharedLibrary,
        Form::Asm => Emit::Assembly,
        Form::Llvm => Emit::Llvm,
        Form::Mlir => Emit::Mlir,
    };
    let is_binary = matches!(emit, Emit::Object | Emit::SharedLibrary);
    if is_binary && arguments.output == Path::new("-") && io::stdout().is_terminal() {
        return Err(Error::new(
            "an object file is not for a terminal: name a file with -o, or use --emit asm",
        ));
    }
    let source = arguments.input.read()?;
    if source.c_file.is_some() {
        return compile_c(arguments, source.clone(), &options, emit);
    } else if arguments.depfile.is_some() {
        return Err(Error::new("--depfile is for C: MLIR includes no files"));
    }
    let context = polyhex::context();
    let mut module = source.parse(&context)?;
    let header = arguments.header.as_ref().map(|_| polyhex::header_for(&mut module, &options));
    let header = header.transpose()?;
    let compiled = polyhex::compile_in_pieces(&mut module, &options, emit)?;
    report(&compiled.diagnostics);
    let mut outputs = vec![(arguments.output.as_path(), compiled.pieces)];
    outputs.extend(arguments.header.as_deref().zip(header.map(|it| vec![it.into_bytes().into()])));
    arguments.input.refuse_as_output(outputs.iter().map(|&(path, _)| path))?;
    write_pieces(&outputs)?;
    Ok(ExitCode::SUCCESS)
}

fn compile_c(
    arguments: &Arguments,
    mut source: Source,
    options: &Options,
    emit: Emit,
) -> Result<ExitCode> {
    let Arguments { input, output, header, depfile, .. } = arguments;
    if header.is_some() {
        return Err(Error::new("--header is for MLIR: a C file has its own declarations"));
    }
    input.refuse_as_output(depfile.iter().chain([output]).map(PathBuf::as_path))?;
    if let (Some(file), Some(depfile)) = (&mut source.c_file, depfile) {
        file.flags.extend([
            "-MD".into(),
            "-MF".into(),
            depfile.into(),
            "-MQ".into(),
            output.into(),
        ]);
    }
    let compiled = polyhex::c::compile(&source, options, emit)?;
    report(&compiled.diagnostics);
    write_output(output, &compiled.bytes)?;
    Ok(ExitCode::SUCCESS)
}

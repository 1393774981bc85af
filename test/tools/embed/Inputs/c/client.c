#include <llvm-c/TargetMachine.h>
#include <polyhex.h>
#include <stdio.h>

static MlirContext context;

static void print(MlirStringRef text, void *to) { fwrite(text.data, 1, text.length, to); }

static MlirModule parse(void) {
  return mlirModuleCreateParse(context, mlirStringRefCreateFromCString(
      "func.func @same(%x: i32) -> i32 {\n"
      "  %r = ctl.scope -> (i32) as %return { ctl.break %return, %x : i32 }\n"
      "  return %r : i32\n"
      "}"));
}

static void say(MlirLogicalResult result) { puts(mlirLogicalResultIsSuccess(result) ? "done" : "failed"); }

static void compile(PolyhexOptions options) {
  MlirModule module = parse();
  say(polyhexCompile(module, options, print, stdout, print, stdout));
  mlirModuleDestroy(module);
}

int main(int count, char **words) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  polyhexRegisterDialects(registry);
  polyhexRegisterPasses();
  polyhexRegisterPasses();
  context = mlirContextCreateWithRegistry(registry, true);
  printf("version %s\n", polyhexVersion());

  PolyhexOptions options = polyhexDefaultOptions();
  options.target = "hexagon-v66";
  options.emit = PolyhexEmitAssembly;
  compile(options);
  printf("our LLVM is %s\n", LLVMGetTargetFromName("hexagon") ? "set up" : "untouched");
  for (int at = 1; at < count; at++) {
    MlirModule given = mlirModuleCreateParseFromFile(context, mlirStringRefCreateFromCString(words[at]));
    say(polyhexCompile(given, options, print, stdout, print, stdout));
    mlirModuleDestroy(given);
  }
  options.threads = 5000;
  compile(options);
  options.emit = (PolyhexEmit)9;
  compile(options);
  options.target = "hexagon-66";
  compile(options);
  options.target = NULL;
  compile(options);

  MlirStringRef unknown = mlirStringRefCreateFromCString("no-such-pass");
  say(polyhexRunPipeline(parse(), unknown, print, stdout));
  say(polyhexRunPipeline((MlirModule){NULL}, unknown, print, stdout));
  mlirContextDestroy(context);
}

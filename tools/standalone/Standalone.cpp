// lld's main, and stand-ins for the parts of LLVM that the standalone executable leaves out.
#include "lld/Common/Driver.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/raw_ostream.h"
#include <sys/random.h>

LLD_HAS_DRIVER(elf)

extern "C" {
#include "Unused.inc"

// LLVM names temporary files with it, and it alone would ask for glibc 2.36.
uint32_t arc4random() noexcept {
  uint32_t number = 0;
  getrandom(&number, sizeof number, 0);
  return number;
}

int polyhexLldMain(int argc, const char **argv) {
  return lld::lldMain({argv, argv + argc}, llvm::outs(), llvm::errs(), {{lld::Gnu, &lld::elf::link}}).retCode;
}
}

// Only link-time optimization asks for it, and Polly would bring a second isl.
llvm::PassPluginLibraryInfo getPollyPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Polly", "", [](llvm::PassBuilder &) {}};
}

#include "sim/analyzer/clang/frontend.hpp"

#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Tooling/JSONCompilationDatabase.h>
#include <clang/Tooling/Tooling.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <string_view>

#include "models/core/error.hpp"
#include "models/core/file.hpp"
#include "sim/analyzer/clang/lowering.hpp"

namespace egret::analyzer {
namespace {

/// A folder that exists only in memory. It is searched last, so an installed header always wins.
constexpr std::string_view kFallbackFolder = "/egret-fallback-headers";

/// The core of CUDA's runtime interface, for a machine without the toolkit.
constexpr std::string_view kCudaDeclarations = R"(
#pragma once
#pragma clang system_header
#include <math.h>
#include <stdlib.h>
#define __global__ __attribute__((global))
#define __device__ __attribute__((device))
#define __host__ __attribute__((host))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline
struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
extern const __device__ dim3 threadIdx, blockIdx, blockDim, gridDim;
enum cudaError_t { cudaSuccess };
enum cudaMemcpyKind { cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice };
typedef struct CUstream_st* cudaStream_t;
extern "C" {
cudaError_t cudaConfigureCall(dim3, dim3, size_t = 0, cudaStream_t = 0);
unsigned __cudaPushCallConfiguration(dim3, dim3, size_t = 0, cudaStream_t = 0);
cudaError_t cudaMemcpy(void*, const void*, size_t, cudaMemcpyKind);
cudaError_t cudaMemset(void*, int, size_t);
cudaError_t cudaFree(void*);
cudaError_t cudaSetDevice(int);
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaGetLastError();
const char* cudaGetErrorString(cudaError_t);
}
template <class T> cudaError_t cudaMalloc(T**, size_t);
template <class T> cudaError_t cudaMallocManaged(T**, size_t);
template <class T, class U> __device__ T atomicAdd(T*, U);
)";

/// Each name with its text.
constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kFallbackHeaders{{
    // GCC's header names a deallocator in an attribute, which Clang refuses.
    {"omp.h", "#define __malloc__(...)\n#include \"" EGRET_GCC_INCLUDE "/omp.h\"\n#undef __malloc__\n"},
    {"openacc.h", "#include \"" EGRET_GCC_INCLUDE "/openacc.h\"\n"},
    {"mpi.h", "#include <smpi/smpi.h>\n"},
    {"cuda_runtime.h", kCudaDeclarations},
    {"cuda.h", "#include <cuda_runtime.h>\n"},
}};

namespace tooling = clang::tooling;

/// Directives tell which technologies a program uses. They never reach the syntax tree, so no verdict rests on one.
class DirectiveWatcher : public clang::PPCallbacks {
 public:
  DirectiveWatcher(const clang::SourceManager& files, Module& module, std::vector<clang::SourceLocation>& offloads)
      : files_(files), module_(module), offloads_(offloads) {}

  void PragmaDirective(clang::SourceLocation where, clang::PragmaIntroducerKind /*introducer*/) override {
    if (files_.isInSystemHeader(where)) return;
    const char* start = files_.getCharacterData(where);
    llvm::SmallVector<llvm::StringRef> words;
    llvm::SplitString({start, std::strcspn(start, "\r\n")}, words, " \t#(\"");
    if (words.size() < 3 || (words[1] != "omp" && words[1] != "acc")) return;
    module_.technologies.insert(words[1] == "omp" ? "openmp" : "openacc");
    const bool moves_data_only = llvm::is_contained(words, "data") || llvm::is_contained(words, "update");
    if ((words[1] == "acc" || words[2] == "target") && !moves_data_only) offloads_.push_back(where);
  }

 private:
  const clang::SourceManager& files_;
  Module& module_;
  std::vector<clang::SourceLocation>& offloads_;
};

/// Lowers each unit that compiles.
class LoweringCallbacks : public tooling::SourceFileCallbacks {
 public:
  explicit LoweringCallbacks(Linker& linker) : linker_(linker) {}

  static std::unique_ptr<clang::ASTConsumer> newASTConsumer() { return std::make_unique<clang::ASTConsumer>(); }

  bool handleBeginSource(clang::CompilerInstance& compiler) override {
    compiler_ = &compiler;
    offloads_.clear();
    compiler.getPreprocessor().addPPCallbacks(
        std::make_unique<DirectiveWatcher>(compiler.getSourceManager(), linker_.module, offloads_));
    return true;
  }

  void handleEndSource() override {
    if (compiler_->getDiagnostics().hasErrorOccurred()) return;
    Lowering(compiler_->getASTContext(), linker_).translation_unit(offloads_);
  }

 private:
  Linker& linker_;
  clang::CompilerInstance* compiler_ = nullptr;
  std::vector<clang::SourceLocation> offloads_;
};

/// Puts our defaults before the user's flags, which override them, and what the analysis depends on after.
std::vector<std::string> complete_command(std::vector<std::string> command, llvm::StringRef file,
                                          const std::vector<std::string>& flags) {
  command.insert(command.end(), flags.begin(), flags.end());
  const auto has_flag = [&](std::string_view start) {
    return std::ranges::any_of(command, [&](const std::string& flag) { return flag.starts_with(start); });
  };
  // The named warnings are errors to Clang but not to GCC, and old programs are full of them.
  std::vector<std::string> defaults{"-resource-dir=" + std::string(EGRET_CLANG_RESOURCES),
                                    "-idirafter" + std::string(kFallbackFolder),
                                    "-D_OPENMP=201511",
                                    "-w",
                                    "-Wno-return-type",
                                    "-Wno-return-mismatch",
                                    "-Wno-register",
                                    "-Wno-c++11-narrowing",
                                    "-Wno-implicit-function-declaration",
                                    "-Wno-implicit-int",
                                    "-Wno-int-conversion",
                                    "-Wno-incompatible-function-pointer-types"};
  if (!file.ends_with(".c") && !file.ends_with(".h") && !has_flag("-x")) defaults.emplace_back("-std=gnu++20");

  if (file.ends_with(".cu")) {
    defaults.insert(defaults.end(), {"--cuda-host-only", "-nocudalib"});
    if (!has_flag("--cuda-path")) defaults.insert(defaults.end(), {"-nocudainc", "-includecuda_runtime.h"});
  }
  command.insert(command.begin() + 1, defaults.begin(), defaults.end());
  std::erase_if(command,
                [](const std::string& flag) { return flag.starts_with("-fopenmp") || flag.starts_with("-fopenacc"); });
  return command;
}

std::unique_ptr<tooling::CompilationDatabase> open_database(const Sources& sources) {
  if (!sources.database) return std::make_unique<tooling::FixedCompilationDatabase>(".", std::vector<std::string>{});
  constexpr std::size_t kMaxDatabaseBytes = std::size_t{1} << 28;
  std::string problem;
  auto database = tooling::JSONCompilationDatabase::loadFromBuffer(read_file(*sources.database, kMaxDatabaseBytes),
                                                                   problem, tooling::JSONCommandLineSyntax::Gnu);
  if (!database) throw InputError("{}: not a compilation database: {}", *sources.database, problem);
  return database;
}

void compile(const std::string& file, const tooling::CompilationDatabase& database, const Sources& sources,
             Linker& linker) {
  open_input(file);
  if (database.getCompileCommands(tooling::getAbsolutePath(file)).empty()) {
    throw InputError("{}: not listed in {}; give its flags after --", file, sources.database.value_or(""));
  }
  tooling::ClangTool tool(database, {file});
  tool.setPrintErrorMessage(false);
  // With a printer of our own, an unknown flag fails the run. A database may hold GCC's flags, so there it does not.
  clang::TextDiagnosticPrinter printer(llvm::errs(), new clang::DiagnosticOptions);
  if (!sources.database) tool.setDiagnosticConsumer(&printer);
  std::deque<std::string> paths;  // The tool keeps views of them.
  for (const auto& [name, text] : kFallbackHeaders) {
    tool.mapVirtualFile(paths.emplace_back(fmt::format("{}/{}", kFallbackFolder, name)), text);
  }
  tool.appendArgumentsAdjuster([&](const std::vector<std::string>& command, llvm::StringRef name) {
    return complete_command(command, name, sources.flags);
  });
  linker.source = file;
  LoweringCallbacks callbacks(linker);
  if (tool.run(tooling::newFrontendActionFactory(&callbacks, &callbacks).get()) != 0) {
    throw InputError("{}: does not compile as C or C++; if it needs flags, give them after --", file);
  }
  if (linker.clash) throw InputError("{}; analyze one program at a time", *linker.clash);
}

}  // namespace

Module read_sources(const Sources& sources) {
  const auto database = open_database(sources);
  std::vector<std::string> files = sources.files;
  if (files.empty()) {
    files = database->getAllFiles();
    std::ranges::sort(files);
  }
  if (files.empty()) throw InputError("{}: lists no sources", sources.database.value_or(""));
  Linker linker;
  std::set<std::filesystem::path> seen;
  for (const std::string& file : files) {
    if (seen.insert(std::filesystem::absolute(file).lexically_normal()).second)
      compile(file, *database, sources, linker);
  }
  classify_uses(linker.module);
  return std::move(linker.module);
}

}  // namespace egret::analyzer

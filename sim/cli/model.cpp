#include "models/core/file.hpp"
#include "sim/cli/command.hpp"
#include "sim/run/result_folder.hpp"
#include "sim/study/train/model_document.hpp"
#include "sim/study/train/train.hpp"
#include "sim/system/installation.hpp"

namespace egret {
namespace {

struct ModelFlags {
  std::string file;
  std::vector<std::string> inputs;
  std::string structure_picture;
  std::string terms_picture;
  std::string copy;
  bool shows_grid = false;
  bool estimate_coherence = false;
  RunOptions log;
  std::string out;
};

int export_model(const std::string& file, const std::string& copy) {
  ModelDocument::load(file);
  if (std::error_code ignored; std::filesystem::is_regular_file(copy, ignored))
    throw InputError("{}: it exists, and may hold your edits; choose another name", copy);
  SingleFile destination(copy, FileKind::kModel);
  write_file(destination.path(), read_file(file, kMaxJsonBytes));
  destination.commit();
  fmt::print(stderr, "egret: edit {0}, and check it with: egret model {0}\n", copy);
  return kExitDone;
}

int show_model(const ModelFlags& flags) {
  const std::string file = find_input(flags.file);
  if (!flags.copy.empty()) return export_model(file, flags.copy);
  if (flags.estimate_coherence) {
    for (const std::string& picture : {flags.structure_picture, flags.terms_picture}) {
      if (!picture.empty()) SingleFile::claim(picture, FileKind::kPicture);
    }
    RunSpec spec = flags.log.spec();
    fmt::print("{}", estimate_log_coherence(file, spec, flags.out));
    report_unread(spec.settings);
  }
  ModelDocument model = ModelDocument::load(flags.estimate_coherence ? flags.out : file);
  if (flags.shows_grid) model.written_rules.clear();
  if (!model.draw(flags.structure_picture, flags.terms_picture)) return kExitBadInput;
  if (!flags.inputs.empty()) {
    fmt::print("{}", model.evaluate(flags.inputs));
  } else if (!flags.estimate_coherence) {
    fmt::print("{}", model.describe());
  }
  return kExitDone;
}

void define_model(CLI::App& command, ModelFlags& flags) {
  add_option(command, "FILE", "", flags.file, "An evaluation model or a classifier, or the name of a bundled one")
      ->required();
  add_repeated(command, "--input", "NAME=VALUE", flags.inputs,
               "Evaluate it: 0.3, an interval 0.2:0.5, or a fuzzy number 0.1:0.3:0.5; the rest are unknown");
  add_option(command, "--draw", "FILE", flags.structure_picture, "Draw the convolution structure (.png, .svg or .pdf)");
  add_option(command, "--draw-terms", "FILE", flags.terms_picture, "Draw the membership functions");
  auto* const estimate = command.add_flag("--estimate-coherence", flags.estimate_coherence,
                                          "Measure each coherence on --workload, and write the new model to --out");
  flags.log.add_to(command);
  estimate->needs(add_option(command, "--out", "FILE", flags.out, "File for the new model"));
  for (const char* name : {"--workload", "--platform", "--placement", "--set", "--seed", "--out"}) {
    command.get_option(name)->needs(estimate);
  }
  command.add_flag("--grid", flags.shows_grid, "Print every rule of the grid, by the numbers that explain gives");
  auto* const copy = add_option(command, "--export", "FILE", flags.copy, "Copy it to a new file, for editing");
  for (const char* name : {"--input", "--draw", "--draw-terms", "--estimate-coherence", "--grid"}) copy->excludes(name);
}

const bool kModelRegistered = register_command(
    {.name = "model",
     .summary = "Print, export, draw or try a fuzzy model, or measure its coherence on a log",
     .examples = {"egret model job-classifier --draw structure.png --draw-terms terms.png",
                  "egret model job-classifier --export mine.json",
                  "egret model job-classifier --input request=0.8 --input user_last=0.1:0.3",
                  "egret model job-evaluation --estimate-coherence --workload demo.swf --out estimated.json"},
     .define = with_flags(define_model, show_model)});

}  // namespace
}  // namespace egret

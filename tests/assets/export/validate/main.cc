// export-models FOLDER writes every built-in, awkward and corpus model there as a GLB.

#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>

#include "assets/bundle/format.h"
#include "assets/export/glb.h"
#include "assets/import/pipeline/pipeline.h"
#include "server/demo/builtin_models.h"
#include "tests/assets/export/awkward/awkward.h"
#include "tests/support/files.h"

namespace orrery::assets {
namespace {

namespace fs = std::filesystem;
using Models = std::map<std::string, std::shared_ptr<const Model>>;

// Whether a file should import is for the conformance tests to say.
void AddCorpus(Models& models) {
  if (!fs::exists(CorpusFolder())) {
    std::cout << "no corpus at " << CorpusFolder() << "; set ORRERY_CORPUS\n";
    return;
  }
  for (const fs::path& path : fs::recursive_directory_iterator(CorpusFolder())) {
    if (!FormatByName(path.string())) continue;
    const std::string name = path.parent_path().filename().string() + "_" + path.stem().string();
    if (const auto model = ImportModelFile(path); model.ok()) {
      models[name] = *model;
    } else {
      std::cout << name << " does not import: " << model.status().message() << "\n";
    }
  }
}

bool Export(const fs::path& folder) {
  Models models = AwkwardModels();
  for (const auto& [name, model] : server::BuiltinModels()) models["builtin_" + name] = model;
  AddCorpus(models);
  for (const auto& [name, model] : models) {
    const absl::StatusOr<std::string> glb = ExportGlb(*model);
    if (!glb.ok() || !(std::ofstream(folder / (name + ".glb"), std::ios::binary) << *glb)) {
      std::cerr << name << " was not written: " << glb.status() << "\n";
      return false;
    }
  }
  return true;
}

}  // namespace
}  // namespace orrery::assets

int main(int argc, char** argv) { return argc == 2 && orrery::assets::Export(argv[1]) ? 0 : 1; }

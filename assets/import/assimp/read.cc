#include "assets/import/assimp/read.h"

#include <absl/strings/str_cat.h>
#include <assimp/MemoryIOWrapper.h>
#include <assimp/config.h>
#include <assimp/scene.h>

#include <assimp/IOSystem.hpp>
#include <assimp/Importer.hpp>
#include <deque>

#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::assets::assimp {
namespace {

// The file system that Assimp sees, which holds only the upload's files.
class Files final : public Assimp::IOSystem {
 public:
  Files(std::string main_name, std::string_view main, Companions companions)
      : main_name_(std::move(main_name)), main_(main), companions_(companions) {}

  // Assimp tries many spellings of a name that does not exist. Companions knows better ones.
  bool Exists(const char* /*name*/) const override { return true; }
  char getOsSeparator() const override { return '/'; }
  void Close(Assimp::IOStream* stream) override { delete stream; }

  Assimp::IOStream* Open(const char* name, const char* /*mode*/) override {
    std::string_view bytes = main_;
    if (name != main_name_) {
      std::optional<std::string> companion = companions_(name);
      if (!companion) return nullptr;
      bytes = opened_.emplace_back(*std::move(companion));
    }
    return new Assimp::MemoryIOStream(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  }

  // Assimp's default versions of these would make, change and delete real files and folders.
  bool CreateDirectory(const std::string& /*path*/) override { return false; }
  bool ChangeDirectory(const std::string& /*path*/) override { return false; }
  bool DeleteFile(const std::string& /*path*/) override { return false; }

 private:
  std::string main_name_;
  std::string_view main_;
  Companions companions_;
  std::deque<std::string> opened_;
};

}  // namespace

std::optional<std::string> NoCompanions(std::string_view /*name*/) { return std::nullopt; }

absl::StatusOr<std::shared_ptr<const aiScene>> ReadScene(std::string_view bytes,
                                                         std::string_view extension,
                                                         Companions companions) {
  const std::string name = absl::StrCat("model.", ToAbsl(extension));
  const auto importer = std::make_shared<Assimp::Importer>();
  importer->SetIOHandler(new Files(name, bytes, companions));
  importer->SetPropertyBool(AI_CONFIG_IMPORT_NO_SKELETON_MESHES, true);
  importer->SetPropertyBool(AI_CONFIG_IMPORT_COLLADA_USE_COLLADA_NAMES, true);

  const aiScene* scene = importer->ReadFile(name, 0);
  if (!scene || !scene->mRootNode) {
    // Quoted also shortens it: Assimp may quote a whole line, and a line may be the whole file.
    return InvalidArgument("INVALID_MODEL", "it cannot be read: %s",
                           Quoted(importer->GetErrorString()));
  }
  return std::shared_ptr<const aiScene>(importer, scene);
}

}  // namespace orrery::assets::assimp

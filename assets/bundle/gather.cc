#include "assets/bundle/gather.h"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "assets/bundle/paths.h"
#include "assets/bundle/references.h"
#include "assets/bundle/zip.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::assets {
namespace {

namespace fs = std::filesystem;

// How many folders a reference may climb by "..".
constexpr int kMaxClimb = 2;

absl::StatusOr<std::string> ReadFile(const fs::path& path) {
  std::error_code error;
  const uintmax_t size = fs::file_size(path, error);
  std::string bytes;
  if (!error) {
    bytes.resize(size);
    std::ifstream file(path, std::ios::binary);
    if (!file.read(bytes.data(), std::ssize(bytes))) error.assign(errno, std::generic_category());
    if (file) return bytes;
  }
  const bool missing = error == std::errc::no_such_file_or_directory;
  return (missing ? NotFound : InvalidArgument)(missing ? "FILE_NOT_FOUND" : "FILE_UNREADABLE",
                                                "cannot read %s: %s", Quoted(path.string()),
                                                error.message());
}

// The folders around a model, each listed at most once.
class Surroundings {
 public:
  explicit Surroundings(const fs::path& model) {
    const fs::path home = model.parent_path();
    usual_folders_ = {home};
    const std::string unpacked_by_fbx_tools = model.stem().string() + ".fbm";
    for (const char* name : {"textures", "texture", "tex", "images", "sourceimages", "maps",
                             "materials", unpacked_by_fbx_tools.c_str()}) {
      for (const fs::path& parent : {home, home.parent_path()}) {
        if (const auto folder = Descend(parent, {{name}})) usual_folders_.push_back(*folder);
      }
    }
  }

  // The companion that the file at `from` means by `reference`.
  std::optional<fs::path> Find(const std::string& reference, const fs::path& from) {
    std::vector<std::string> candidates;
    for (const fs::path& folder : FoldersFor(reference, from)) {
      const std::vector<std::string>& companions = List(folder).companions;
      candidates.insert(candidates.end(), companions.begin(), companions.end());
    }
    const std::optional<size_t> found = ResolveReference(reference, from.string(), candidates);
    if (!found) return std::nullopt;
    return candidates[*found];
  }

 private:
  struct Listing {
    std::vector<std::string> companions;
    std::set<fs::path> folders;
  };

  // An absolute path is never followed: "C:\art\wood\oak.png" is looked for in "art/wood" and in
  // "wood", beside the file that names it.
  std::set<fs::path> FoldersFor(const std::string& reference, const fs::path& from) {
    std::set<fs::path> folders(usual_folders_.begin(), usual_folders_.end());
    for (const std::string& spelling : Spellings(reference)) {
      const std::vector<std::string> parts = SplitPath(spelling);
      for (std::span rest(parts); !rest.empty(); rest = rest.subspan(1)) {
        if (std::ranges::count(rest, "..") > kMaxClimb) continue;
        const auto folder = Descend(from.parent_path(), rest.first(rest.size() - 1));
        if (folder) folders.insert(*folder);
      }
    }
    return folders;
  }

  std::optional<fs::path> Descend(fs::path folder, std::span<const std::string> names) {
    for (const std::string& name : names) {
      if (name == "..") {
        folder = folder.parent_path();
        continue;
      }
      const std::set<fs::path>& children = List(folder).folders;
      auto child = children.find(folder / name);
      if (child == children.end()) {
        child = std::ranges::find(children, Folded(name), [](const fs::path& path) {
          return Folded(path.filename().string());
        });
      }
      if (child == children.end()) return std::nullopt;
      folder = *child;
    }
    return folder;
  }

  const Listing& List(const fs::path& folder) {
    const auto [place, is_new] = listings_.try_emplace(folder);
    Listing& listing = place->second;
    if (!is_new) return listing;

    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
      if (entry->is_directory(error)) {
        listing.folders.insert(entry->path());
      } else if (HasCompanionExtension(entry->path().native()) && entry->is_regular_file(error) &&
                 // A link named like an image may lead to anything.
                 (!entry->is_symlink(error) ||
                  HasCompanionExtension(fs::canonical(entry->path(), error).native()))) {
        listing.companions.push_back(entry->path().string());
      }
    }
    std::ranges::sort(listing.companions);
    return listing;
  }

  std::vector<fs::path> usual_folders_;
  std::map<fs::path, Listing> listings_;
};

using Files = std::map<fs::path, std::string>;

absl::Status AddCompanions(const std::vector<std::string>& references, const fs::path& from,
                           Surroundings& surroundings, Files& files) {
  for (const std::string& reference : references) {
    const std::optional<fs::path> path = surroundings.Find(reference, from);
    if (!path || files.contains(*path)) continue;
    ORRERY_ASSIGN_OR_RETURN(files[*path], ReadFile(*path));
    if (ExtensionOf(path->string()) == "mtl" && ExtensionOf(from.string()) != "mtl") {
      ORRERY_RETURN_IF_ERROR(
          AddCompanions(ReferencesInMtl(files[*path]), *path, surroundings, files));
    }
  }
  return absl::OkStatus();
}

fs::path CommonFolder(const Files& files) {
  fs::path folder = files.begin()->first.parent_path();
  for (const auto& [path, bytes] : files) {
    while (*path.lexically_relative(folder).begin() == "..") folder = folder.parent_path();
  }
  return folder;
}

}  // namespace

absl::StatusOr<GatheredModel> GatherModel(const fs::path& path) {
  ORRERY_ASSIGN_OR_RETURN(std::string bytes, ReadFile(path));
  const std::string filename = ValidUtf8(path.filename().string());
  if (IsZip(bytes)) return GatheredModel{filename, std::move(bytes)};

  std::error_code error;
  const fs::path model = fs::canonical(path, error);
  if (error) return GatheredModel{filename, std::move(bytes)};
  Files files;
  Surroundings surroundings(model);
  ORRERY_RETURN_IF_ERROR(
      AddCompanions(ReferencesInModel(filename, bytes), model, surroundings, files));
  if (files.empty()) return GatheredModel{filename, std::move(bytes)};

  files[model] = std::move(bytes);
  const fs::path root = CommonFolder(files);
  const auto path_in_zip = [&](const fs::path& file) {
    return ValidUtf8(file.lexically_relative(root).string());
  };
  std::vector<ZipEntry> entries;
  for (auto& [file, contents] : files) entries.push_back({path_in_zip(file), std::move(contents)});
  ORRERY_ASSIGN_OR_RETURN(std::string zip, WriteZip(entries));
  return GatheredModel{path_in_zip(model), std::move(zip)};
}

}  // namespace orrery::assets

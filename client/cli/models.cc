#include <absl/strings/str_join.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "client/cli/command.h"
#include "client/cli/output.h"
#include "proto/scene/scene.h"
#include "sim/base/sizes.h"

namespace orrery::client::cli {
namespace {

// A model outside these sizes was most likely not made in metres. The viewer uses the same ones.
void NoticeUnusualSize(const v1::ModelInfo& model) {
  constexpr double kLeastMetres = 0.1;
  constexpr double kMostMetres = 40;
  const v1::Vec3& low = model.bounds().min();
  const v1::Vec3& high = model.bounds().max();
  const double size = std::max({high.x() - low.x(), high.y() - low.y(), high.z() - low.z()});
  if (size <= 0 || (size >= kLeastMetres && size <= kMostMetres)) return;
  PrintNotice(
      absl::StrFormat("%s measures %.3g m; if it was made in other units, spawn it with --scale",
                      model.name(), size));
}

absl::Status AddOne(const Invocation& call, const std::string& name, const std::string& file) {
  ORRERY_ASSIGN_OR_RETURN(auto header, call.Filled<v1::UploadModelHeader>());
  v1::UploadModelHeader addition;
  addition.set_add_clips(true);
  auto& joint_map = *(call.Has("--clips") ? addition : header).mutable_joint_map();
  for (const std::string& pair : call.All("--joint")) {
    const size_t equals = pair.find('=');
    if (equals == std::string::npos) return UsageError("--joint: expected FROM=TO, not " + pair);
    joint_map[pair.substr(0, equals)] = pair.substr(equals + 1);
  }
  ORRERY_ASSIGN_OR_RETURN(v1::ModelInfo model, call.Upload(name, file, header));
  for (const std::string& clips : call.All("--clips")) {
    absl::StatusOr<v1::ModelInfo> extended = call.Upload(name, clips, addition);
    ORRERY_RETURN_IF_ERROR(Within(
        absl::StrFormat("%s is added, but not the clips of %s", name, clips), extended.status()));
    model = *std::move(extended);
  }
  call.Report(model, absl::StrFormat("%s: revision %d, %s, %s, %s", name, model.revision(),
                                     CountText(model.triangles(), "triangle"),
                                     CountText(model.node_count(), "node"),
                                     CountText(model.clips_size(), "clip")));
  PrintWarnings(name, model);
  NoticeUnusualSize(model);
  return absl::OkStatus();
}

absl::Status Add(const Invocation& call) {
  std::vector<std::string> files = call.All("FILE");
  std::string name = call.Get("--name");
  std::error_code ignored;
  if (name.empty() && files.size() > 1 && files[0].find_first_of("./") == std::string::npos &&
      !std::filesystem::is_regular_file(files[0], ignored)) {
    name = files[0];
    files.erase(files.begin());
  }
  if (call.Has("--add-clips") && name.empty()) {
    return UsageError("--add-clips needs the name of the model to add them to");
  }
  const auto name_of = [&](const std::string& file) {
    return name.empty() ? NameAfterFile(file) : name;
  };

  std::map<std::string, std::string> file_of_name;
  for (const std::string& file : files) {
    const auto [first, fresh] = file_of_name.emplace(name_of(file), file);
    if (first->first.empty()) return UsageError(file + " gives no URL-safe name; use --name");
    if (!fresh && !call.Has("--add-clips")) {
      return UsageError(absl::StrFormat("%s and %s would both be named %s; add them one by one",
                                        first->second, file, first->first));
    }
  }
  return ForEachFile(files,
                     [&](const std::string& file) { return AddOne(call, name_of(file), file); });
}

std::string SpeedText(const v1::ModelInfo::Clip& clip) {
  if (clip.speed() == 0) return "";
  return absl::StrFormat("%.3g m/s, %s", clip.speed(), clip.travels() ? "travels" : "in place");
}

std::string KindText(const v1::ModelInfo::Node& node) {
  if (node.hidden()) return "hidden";
  if (!node.humanoid_role().empty()) return node.humanoid_role();
  return node.mesh() ? "mesh" : "";
}

void PrintClips(const v1::ModelInfo& model) {
  Table table = {{}, {"CLIP", "SECONDS", "MARKERS", "SPEED"}};
  for (const auto& clip : model.clips()) {
    const auto marker_text = [](std::string* out, const auto& marker) {
      absl::StrAppendFormat(out, "%s at %s", marker.name(), NumberText(marker.time()));
    };
    table.push_back({clip.name(), NumberText(clip.duration()),
                     absl::StrJoin(clip.markers(), ", ", marker_text), SpeedText(clip)});
  }
  if (!model.clips().empty()) PrintTable(table);
}

// As a tree. The model's own order has parents first, but not each subtree together.
void PrintNodes(const v1::ModelInfo& model) {
  constexpr size_t kMaxIndent = 32;
  std::vector<std::vector<int>> children(model.nodes_size());
  std::vector<std::pair<int, size_t>> pending;  // Nodes and their depths; the next is last.
  for (int i = model.nodes_size() - 1; i >= 0; --i) {
    if (model.nodes(i).has_parent()) {
      children.at(model.nodes(i).parent()).push_back(i);
    } else {
      pending.emplace_back(i, 0);
    }
  }
  Table table = {{}, {"NODE", "MORPH TARGETS", "KIND"}};
  while (!pending.empty()) {
    const auto [index, depth] = pending.back();
    pending.pop_back();
    const auto& node = model.nodes(index);
    table.push_back({std::string(2 * std::min(depth, kMaxIndent), ' ') + node.name(),
                     absl::StrJoin(node.morph_targets(), ", "), KindText(node)});
    for (const int child : children[index]) pending.emplace_back(child, depth + 1);
  }
  PrintTable(table);
}

absl::Status ShowModel(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(const v1::ModelInfo model, call.client.GetModel(call.Get("NAME")));
  if (call.json) {
    PrintLine(fields::ToJson(model));
    return absl::OkStatus();
  }
  Table facts = {
      {"name", model.name()},
      {"revision", std::to_string(model.revision())},
      {"hash", model.hash()},
      {"triangles", std::to_string(model.triangles())},
      {"nodes", std::to_string(model.node_count())},
      {"clips", std::to_string(model.clips_size())},
      {"bounds", VectorText(model.bounds().min()) + " to " + VectorText(model.bounds().max())},
      {"size", SizeText(model.size_bytes())},
  };
  if (!model.variants().empty())
    facts.push_back({"variants", absl::StrJoin(model.variants(), ", ")});
  if (model.builtin()) facts.push_back({"source", "built in"});
  for (const auto& source : model.sources()) {
    const std::string name = source.filename().empty() ? "an unnamed file" : source.filename();
    facts.push_back({"source", name + ", " + SizeText(source.size_bytes())});
  }
  for (const std::string& warning : model.warnings()) facts.push_back({"warning", warning});
  PrintTable(facts);
  PrintClips(model);
  PrintNodes(model);
  return absl::OkStatus();
}

absl::Status ListModels(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(const auto list, call.client.ListModels());
  Table table = {{"NAME", "REVISION", "TRIANGLES", "NODES", "CLIPS", "SIZE", "WARNINGS"}};
  for (const v1::ModelInfo& model : list.models()) {
    table.push_back({model.name(), std::to_string(model.revision()),
                     std::to_string(model.triangles()), std::to_string(model.node_count()),
                     std::to_string(model.clips_size()), SizeText(model.size_bytes()),
                     std::to_string(model.warnings_size())});
  }
  call.Report(list, table);
  return absl::OkStatus();
}

absl::Status Remove(const Invocation& call) {
  ORRERY_RETURN_IF_ERROR(call.client.DeleteModel(call.Get("NAME")));
  call.Report(v1::DeleteModelResponse(), call.Get("NAME") + ": removed");
  return absl::OkStatus();
}

absl::Status Export(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(const auto request, call.Filled<v1::DownloadModelRequest>());
  ORRERY_ASSIGN_OR_RETURN(const ModelFile file,
                          call.client.DownloadModel(request.name(), request.format()));
  // The server chooses only the extension, so it cannot say where the file goes.
  const std::string usual =
      request.name() + std::filesystem::path(file.filename).extension().string();
  if (std::error_code ignored; !call.Has("--output") && std::filesystem::exists(usual, ignored)) {
    return AlreadyExists("FILE_EXISTS", "%s exists, and may be the original; name a file with -o",
                         Quoted(usual));
  }
  return call.Save(call.Has("--output") ? call.Get("--output") : usual, file.bytes);
}

}  // namespace

std::vector<Command> ModelCommands() {
  const Parameter name = Positional("NAME", "The model", "name");
  return {
      {"model",
       "add",
       "Upload model files, with the buffers and textures that they name",
       {Many(Positional("FILE",
                        "glTF, GLB, FBX, DirectX, Collada, OBJ, STL, PLY, 3MF, BVH or zip; a word "
                        "before the files is the name")),
        Flag("--name", "NAME", "What to call it; by default, as its file"),
        Many(Flag("--clips", "FILE", "Also add the clips of this file")),
        Switch("--add-clips", "Add FILE's clips to the existing model instead", "add_clips"),
        Flag("--clip-name", "NAME", "With --add-clips, what to call the clip", "clip_name"),
        Many(Flag("--joint", "FROM=TO",
                  "For added clips, the model's joint that follows the file's")),
        Flag("--skinning", "METHOD", "linear or dual-quaternion", "skinning"),
        SetAnyField("UploadModelHeader")},
       Add},
      {"model",
       "show",
       "Describe a model: triangles, size, warnings, clips and nodes",
       {name},
       ShowModel},
      {"model", "list", "List the models", {}, ListModels},
      {"model", "remove", "Remove a model that no entity uses", {name}, Remove},
      {"model",
       "export",
       "Save a model as a file",
       {name, Flag("-o,--output", "FILE", "By default NAME.glb; - is standard output"),
        Flag("--format", "FORMAT", "glb, source (as uploaded) or rig", "format")},
       Export},
  };
}

}  // namespace orrery::client::cli

#include "proto/scene/load.h"

#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <utility>

#include "assets/bundle/gather.h"
#include "proto/rpc/caller.h"
#include "proto/scene/scene.h"
#include "sim/base/error.h"

namespace orrery {
namespace {

constexpr int kBatchCommands = 1000;
constexpr size_t kBatchBytes = 512 << 10;

// The outcome of a batch, with the "commands[N]" that it blames counted as in the whole scene.
absl::Status CountedFrom(int first, const absl::Status& outcome) {
  absl::string_view rest = outcome.message();
  int index = 0;
  if (!absl::ConsumePrefix(&rest, "commands[") ||
      !absl::SimpleAtoi(rest.substr(0, rest.find(']')), &index)) {
    return outcome;
  }
  return MakeError(
      outcome.code(), ReasonOf(outcome),
      absl::StrFormat("commands[%d]%s", first + index, rest.substr(rest.find(']') + 1)));
}

// One load, which remembers what it has added so as to take it back.
class Load {
 public:
  Load(const rpc::Caller& caller, Scene scene) : caller_(caller), scene_(std::move(scene)) {
    loaded_.world = scene_.world.name();
  }

  absl::StatusOr<LoadedScene> Run() {
    const absl::Status created = CreateWorld();
    if (!absl::IsAlreadyExists(created)) {
      ORRERY_RETURN_IF_ERROR(AboutWorld(created));
    } else if (scene_.world.if_exists() <= v1::IF_EXISTS_FAIL) {
      return AboutWorld(AlreadyExists(ReasonOf(created),
                                      "%s exists already; delete it, load the scene under another "
                                      "name, or give the world `ifExists: keep`",
                                      Quoted(loaded_.world)));
    }

    for (const Scene::Model& model : scene_.models) {
      ORRERY_RETURN_IF_ERROR(Within(model.place, Upload(model)));
    }
    ORRERY_RETURN_IF_ERROR(scene_.Located(ApplyCommands()));
    ORRERY_RETURN_IF_ERROR(AboutWorld(SetClock()));
    return Summary();
  }

  // The first error is the one to report, so these are ignored.
  void Undo() const {
    if (added_world_) {
      Call<v1::DeleteWorldResponse>("DeleteWorld", Named<v1::DeleteWorldRequest>(loaded_.world))
          .IgnoreError();
    }
    for (const std::string& name : added_models_) {
      Call<v1::DeleteModelResponse>("DeleteModel", Named<v1::DeleteModelRequest>(name))
          .IgnoreError();
    }
  }

 private:
  template <typename Request>
  static Request Named(const std::string& name) {
    Request request;
    request.set_name(name);
    return request;
  }

  template <typename Response>
  absl::Status Call(std::string_view method, const rpc::Message& request) const {
    return caller_.Unary<Response>(method, request).status();
  }

  absl::Status AboutWorld(const absl::Status& status) const {
    return absl::IsUnavailable(status) ? status : scene_.Located(Within("world", status));
  }

  // It starts paused, so that the commands act at time zero however long the uploads take.
  absl::Status CreateWorld() {
    v1::CreateWorldRequest request = scene_.world;
    request.set_paused(true);
    request.set_if_exists(v1::IF_EXISTS_FAIL);
    ORRERY_RETURN_IF_ERROR(Call<v1::World>("CreateWorld", request));
    added_world_ = true;
    return absl::OkStatus();
  }

  absl::Status Upload(const Scene::Model& model) {
    ORRERY_ASSIGN_OR_RETURN(const assets::GatheredModel file, assets::GatherModel(model.path));
    v1::UploadModelHeader header = model.header;
    if (header.filename().empty()) header.set_filename(file.filename);
    const std::string& name = header.name();

    const bool fresh =
        absl::IsNotFound(Call<v1::ModelInfo>("GetModel", Named<v1::GetModelRequest>(name)));
    ORRERY_ASSIGN_OR_RETURN(const v1::ModelInfo info, caller_.Upload(header, file.bytes));
    if (fresh) added_models_.push_back(name);

    AddOnce(name, loaded_.models);
    for (const std::string& warning : info.warnings()) {
      AddOnce(absl::StrFormat("%s: %s", name, warning), loaded_.warnings);
    }
    return absl::OkStatus();
  }

  static void AddOnce(const std::string& text, std::vector<std::string>& texts) {
    if (std::ranges::find(texts, text) == texts.end()) texts.push_back(text);
  }

  // A new world can be deleted again, so it takes any number of commands, in batches. One that was
  // there gets all or nothing.
  absl::Status ApplyCommands() {
    auto& commands = *scene_.apply.mutable_commands();
    for (int next = 0; next < commands.size();) {
      const int first = next;
      v1::ApplyRequest batch;
      batch.set_world(loaded_.world);
      for (size_t bytes = 0; next < commands.size(); ++next) {
        if (added_world_ && (bytes >= kBatchBytes || next - first == kBatchCommands)) break;
        bytes += commands[next].ByteSizeLong();
        *batch.add_commands() = std::move(commands[next]);
      }
      ORRERY_RETURN_IF_ERROR(CountedFrom(first, Call<v1::ApplyResponse>("Apply", batch)));
    }
    return absl::OkStatus();
  }

  absl::Status SetClock() const {
    if (!added_world_) return Call<v1::World>("CreateWorld", scene_.world);
    v1::SetClockRequest request;
    request.set_world(loaded_.world);
    request.set_paused(scene_.world.paused());
    return Call<v1::World>("SetClock", request);
  }

  absl::StatusOr<LoadedScene> Summary() {
    ORRERY_ASSIGN_OR_RETURN(
        const auto world,
        caller_.Unary<v1::World>("GetWorld", Named<v1::GetWorldRequest>(loaded_.world)));
    loaded_.entity_count = world.entity_count();
    return loaded_;
  }

  const rpc::Caller& caller_;
  Scene scene_;
  LoadedScene loaded_;
  bool added_world_ = false;
  std::vector<std::string> added_models_;
};

}  // namespace

absl::StatusOr<LoadedScene> LoadScene(const rpc::Caller& caller, const std::filesystem::path& file,
                                      const SceneOptions& options) {
  ORRERY_ASSIGN_OR_RETURN(Scene scene, ReadScene(file));
  if (!options.world.empty()) scene.world.set_name(options.world);
  if (options.wanted && !options.wanted(scene.world.name())) return LoadedScene();
  Load load(caller, std::move(scene));
  absl::StatusOr<LoadedScene> loaded = load.Run();
  if (!loaded.ok()) load.Undo();
  return loaded;
}

absl::StatusOr<LoadedScene> LoadScene(const std::shared_ptr<grpc::Channel>& channel,
                                      const std::filesystem::path& file,
                                      const SceneOptions& options) {
  return LoadScene(rpc::Caller(channel), file, options);
}

}  // namespace orrery

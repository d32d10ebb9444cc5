// Client's typed functions for the API's methods. client.cc connects, calls and tries again.

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "assets/bundle/gather.h"
#include "client/cpp/client.h"
#include "client/cpp/reopening_stream.h"

namespace orrery::client {
namespace {

// The most that one protobuf message can hold, less some room for its other fields.
constexpr uint64_t kMaxPictureBytes = 2'000'000'000;

template <typename Request>
Request Named(const std::string& name) {
  Request request;
  request.set_name(name);
  return request;
}

template <typename Request>
Request InWorld(const std::string& world) {
  Request request;
  request.set_world(world);
  return request;
}

template <typename Request>
Request OfAnySize(Request request) {
  if (request.max_bytes() == 0) request.set_max_bytes(kMaxPictureBytes);
  return request;
}

template <typename Response, typename Request>
absl::StatusOr<Response> AllPages(const Client& client, std::string_view method, Request request) {
  Response all;
  do {
    ORRERY_ASSIGN_OR_RETURN(const Response page, client.Call<Response>(method, request));
    all.MergeFrom(page);
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  all.clear_next_page_token();
  return all;
}

}  // namespace

absl::StatusOr<v1::ModelInfo> Client::AddModel(const std::string& name,
                                               const std::filesystem::path& path,
                                               const ModelOptions& options) const {
  ORRERY_ASSIGN_OR_RETURN(const assets::GatheredModel file, assets::GatherModel(path));
  v1::UploadModelHeader header = options.header;
  header.set_name(name);
  if (header.filename().empty()) header.set_filename(file.filename);
  return caller_.Upload(header, file.bytes, [&](size_t sent) {
    if (options.progress) options.progress(sent, file.bytes.size());
  });
}

absl::StatusOr<v1::ModelInfo> Client::UploadModel(const v1::UploadModelHeader& header,
                                                  std::string_view bytes) const {
  return caller_.Upload(header, bytes);
}

absl::StatusOr<ModelFile> Client::DownloadModel(const std::string& name,
                                                v1::ModelFormat format) const {
  auto request = Named<v1::DownloadModelRequest>(name);
  request.set_format(format);
  ModelFile file;
  ORRERY_RETURN_IF_ERROR(WithRetries([&](const rpc::Caller& caller) {
    auto chunks = caller.Watch<v1::DownloadModelResponse>("DownloadModel", request);
    file = {};
    while (const auto chunk = chunks.Next()) {
      file.filename += chunk->filename();
      file.bytes += chunk->data();
    }
    return chunks.Finish();
  }));
  return file;
}

absl::StatusOr<v1::ModelInfo> Client::GetModel(const std::string& name) const {
  return Call<v1::ModelInfo>("GetModel", Named<v1::GetModelRequest>(name));
}

absl::StatusOr<v1::ListModelsResponse> Client::ListModels() const {
  return AllPages<v1::ListModelsResponse>(*this, "ListModels", v1::ListModelsRequest());
}

absl::Status Client::DeleteModel(const std::string& name) const {
  return Call<v1::DeleteModelResponse>("DeleteModel", Named<v1::DeleteModelRequest>(name)).status();
}

absl::StatusOr<v1::EnvironmentInfo> Client::UploadEnvironment(const std::string& name,
                                                              std::string_view hdr) const {
  return caller_.Upload(Named<v1::UploadEnvironmentHeader>(name), hdr);
}

absl::StatusOr<std::string> Client::DownloadEnvironment(const std::string& name) const {
  ORRERY_ASSIGN_OR_RETURN(auto file,
                          Call<v1::DownloadEnvironmentResponse>(
                              "DownloadEnvironment", Named<v1::DownloadEnvironmentRequest>(name)));
  return std::move(*file.mutable_data());
}

absl::StatusOr<v1::EnvironmentInfo> Client::GetEnvironment(const std::string& name) const {
  return Call<v1::EnvironmentInfo>("GetEnvironment", Named<v1::GetEnvironmentRequest>(name));
}

absl::StatusOr<v1::ListEnvironmentsResponse> Client::ListEnvironments() const {
  return AllPages<v1::ListEnvironmentsResponse>(*this, "ListEnvironments",
                                                v1::ListEnvironmentsRequest());
}

absl::Status Client::DeleteEnvironment(const std::string& name) const {
  return Call<v1::DeleteEnvironmentResponse>("DeleteEnvironment",
                                             Named<v1::DeleteEnvironmentRequest>(name))
      .status();
}

absl::StatusOr<v1::World> Client::CreateWorld(const std::string& name,
                                              v1::CreateWorldRequest settings) const {
  settings.set_name(name);
  return Call<v1::World>("CreateWorld", settings);
}

absl::StatusOr<v1::World> Client::GetWorld(const std::string& name) const {
  return Call<v1::World>("GetWorld", Named<v1::GetWorldRequest>(name));
}

absl::StatusOr<v1::Clock> Client::GetClock(const std::string& world) const {
  return Call<v1::Clock>("GetClock", InWorld<v1::GetClockRequest>(world));
}

absl::StatusOr<v1::ListWorldsResponse> Client::ListWorlds() const {
  return AllPages<v1::ListWorldsResponse>(*this, "ListWorlds", v1::ListWorldsRequest());
}

absl::Status Client::DeleteWorld(const std::string& name) const {
  return Call<v1::DeleteWorldResponse>("DeleteWorld", Named<v1::DeleteWorldRequest>(name)).status();
}

absl::StatusOr<v1::World> Client::SetPaused(const std::string& world, bool paused) const {
  auto request = InWorld<v1::SetClockRequest>(world);
  request.set_paused(paused);
  return SetClock(request);
}

absl::StatusOr<v1::World> Client::SetClock(const v1::SetClockRequest& request) const {
  return Call<v1::World>("SetClock", request);
}

absl::StatusOr<v1::World> Client::Step(const std::string& world, uint32_t ticks) const {
  auto request = InWorld<v1::StepRequest>(world);
  request.set_ticks(ticks);
  return Call<v1::World>("Step", request);
}

absl::StatusOr<SceneFile> Client::ExportWorld(const std::string& world) const {
  return ExportWorld(InWorld<v1::ExportWorldRequest>(world));
}

absl::StatusOr<SceneFile> Client::ExportWorld(const v1::ExportWorldRequest& request) const {
  SceneFile file;
  ORRERY_RETURN_IF_ERROR(WithRetries([&](const rpc::Caller& caller) {
    auto pieces = caller.Watch<v1::ExportWorldResponse>("ExportWorld", request);
    file = {};
    while (const auto piece = pieces.Next()) {
      file.json += piece->text();
      file.models.insert(file.models.end(), piece->models().begin(), piece->models().end());
    }
    return pieces.Finish();
  }));
  return file;
}

absl::StatusOr<LoadedScene> Client::LoadScene(const std::filesystem::path& file,
                                              const SceneOptions& options) const {
  return orrery::LoadScene(caller_, file, options);
}

absl::StatusOr<v1::ApplyResponse> Client::Apply(const v1::ApplyRequest& request) const {
  return Call<v1::ApplyResponse>("Apply", request);
}

absl::StatusOr<v1::ApplyResponse> Client::Apply(const std::string& world,
                                                v1::Command command) const {
  auto request = InWorld<v1::ApplyRequest>(world);
  *request.add_commands() = std::move(command);
  return Apply(request);
}

absl::StatusOr<uint64_t> Client::Spawn(const std::string& world, v1::Spawn spawn) const {
  v1::Command command;
  *command.mutable_spawn() = std::move(spawn);
  ORRERY_ASSIGN_OR_RETURN(const v1::ApplyResponse applied, Apply(world, std::move(command)));
  if (applied.ids().empty()) return Internal("BAD_ANSWER", "the server's answer has no id");
  return applied.ids(0);
}

std::unique_ptr<Feeder> Client::Feed(const std::string& world, Feeder::OnAnswer on_answer) const {
  return std::make_unique<Feeder>(caller_.WithTimeout(0), retries_, world, std::move(on_answer));
}

absl::StatusOr<v1::Entity> Client::GetEntity(const std::string& world,
                                             const std::string& entity) const {
  auto request = InWorld<v1::GetEntityRequest>(world);
  request.set_entity(entity);
  return Call<v1::Entity>("GetEntity", request);
}

absl::StatusOr<v1::ListEntitiesResponse> Client::ListEntities(const std::string& world,
                                                              const v1::TagFilter& tags) const {
  auto request = InWorld<v1::ListEntitiesRequest>(world);
  *request.mutable_tags() = tags;
  return ListEntities(request);
}

absl::StatusOr<v1::ListEntitiesResponse> Client::ListEntities(
    const v1::ListEntitiesRequest& request) const {
  return AllPages<v1::ListEntitiesResponse>(*this, "ListEntities", request);
}

absl::StatusOr<v1::QueryResponse> Client::Query(const v1::QueryRequest& request) const {
  return AllPages<v1::QueryResponse>(*this, "Query", request);
}

absl::StatusOr<v1::Entity> Client::GetEntity(const v1::GetEntityRequest& request) const {
  return Call<v1::Entity>("GetEntity", request);
}

absl::StatusOr<v1::Pose> Client::GetPose(const v1::GetPoseRequest& request) const {
  return Call<v1::Pose>("GetPose", request);
}

absl::StatusOr<v1::RaycastResponse> Client::Raycast(const v1::RaycastRequest& request) const {
  return Call<v1::RaycastResponse>("Raycast", request);
}

absl::StatusOr<v1::OverlapResponse> Client::Overlap(const v1::OverlapRequest& request) const {
  return Call<v1::OverlapResponse>("Overlap", request);
}

absl::StatusOr<v1::FindPathResponse> Client::FindPath(const v1::FindPathRequest& request) const {
  return Call<v1::FindPathResponse>("FindPath", request);
}

absl::StatusOr<v1::ListEventsResponse> Client::ListEvents(
    const v1::ListEventsRequest& request) const {
  return AllPages<v1::ListEventsResponse>(*this, "ListEvents", request);
}

absl::StatusOr<v1::Picture> Client::Thumbnail(v1::ThumbnailRequest request) const {
  return Call<v1::Picture>("Thumbnail", OfAnySize(std::move(request)));
}

absl::StatusOr<v1::Picture> Client::Snapshot(v1::SnapshotRequest request) const {
  return Call<v1::Picture>("Snapshot", OfAnySize(std::move(request)));
}

absl::StatusOr<v1::CaptureResponse> Client::Capture(v1::CaptureRequest request) const {
  return Call<v1::CaptureResponse>("Capture", OfAnySize(std::move(request)));
}

absl::StatusOr<v1::Picture> Client::RecordClip(const v1::SnapshotRequest& request,
                                               const FrameProgress& progress) const {
  return Record("RecordClip", request, progress);
}

absl::StatusOr<v1::Picture> Client::RecordPreview(const v1::ThumbnailRequest& request,
                                                  const FrameProgress& progress) const {
  return Record("RecordPreview", request, progress);
}

absl::StatusOr<v1::Picture> Client::Record(std::string_view method, const rpc::Message& request,
                                           const FrameProgress& progress) const {
  v1::Picture picture;
  ORRERY_RETURN_IF_ERROR(WithRetries([&](const rpc::Caller& caller) {
    auto updates = caller.WithTimeout(0).Watch<v1::RecordingUpdate>(method, request);
    std::string file;
    while (const std::optional<v1::RecordingUpdate> update = updates.Next()) {
      if (progress) progress(update->frames_drawn(), update->frames());
      file += update->data();
      picture = update->picture();
    }
    picture.set_data(std::move(file));
    return updates.Finish();
  }));
  return picture;
}

rpc::Answers<v1::Picture> Client::StreamFrames(v1::SnapshotRequest request) const {
  const auto resume = [](const rpc::Message& response, rpc::Message& next) {
    auto& frames = static_cast<v1::SnapshotRequest&>(next);
    if (!frames.has_at()) return;
    frames.clear_at();
    frames.mutable_at()->set_time(static_cast<const v1::Picture&>(response).time());
  };
  return rpc::Answers<v1::Picture>(std::make_unique<ReopeningStream>(
      caller_.WithTimeout(0), retries_, "StreamFrames", OfAnySize(std::move(request)), resume));
}

rpc::Answers<v1::EventBatch> Client::WatchEvents(const v1::WatchEventsRequest& request) const {
  const auto resume = [](const rpc::Message& response, rpc::Message& next) {
    const auto& batch = static_cast<const v1::EventBatch&>(response);
    auto& watch = static_cast<v1::WatchEventsRequest&>(next);
    watch.set_after(batch.last_number());
    watch.set_incarnation(batch.incarnation());
  };
  return rpc::Answers<v1::EventBatch>(std::make_unique<ReopeningStream>(
      caller_.WithTimeout(0), retries_, "WatchEvents", request, resume));
}

rpc::Answers<v1::SessionUpdate> Client::Subscribe(const v1::SubscribeRequest& request) const {
  return caller_.WithTimeout(0).Watch<v1::SessionUpdate>("Subscribe", request);
}

absl::StatusOr<v1::ListSessionsResponse> Client::ListSessions(const std::string& world) const {
  return AllPages<v1::ListSessionsResponse>(*this, "ListSessions",
                                            InWorld<v1::ListSessionsRequest>(world));
}

absl::Status Client::CloseSession(const v1::CloseSessionRequest& request) const {
  return Call<v1::CloseSessionResponse>("CloseSession", request).status();
}

absl::StatusOr<v1::DescribeTokenResponse> Client::DescribeToken() const {
  return Call<v1::DescribeTokenResponse>("DescribeToken", v1::DescribeTokenRequest());
}

absl::StatusOr<v1::MintTokenResponse> Client::MintToken(const v1::MintTokenRequest& request) const {
  return Call<v1::MintTokenResponse>("MintToken", request);
}

absl::StatusOr<v1::SignUrlResponse> Client::SignUrl(const v1::SignUrlRequest& request) const {
  return Call<v1::SignUrlResponse>("SignUrl", request);
}

}  // namespace orrery::client

// The C++ SDK. docs/cpp-sdk.md is its manual; client/cpp/replica keeps a live copy of a view.
//
//   const Client client("127.0.0.1:50051");
//   ORRERY_RETURN_IF_ERROR(client.AddModel("fox", "Fox.glb").status());
//   ORRERY_RETURN_IF_ERROR(client.CreateWorld("wood").status());
//   ORRERY_RETURN_IF_ERROR(client.Spawn("wood", spawn).status());

#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "client/cpp/feeder.h"
#include "client/cpp/retries.h"
#include "orrery/v1/access.pb.h"
#include "orrery/v1/environment.pb.h"
#include "orrery/v1/model.pb.h"
#include "orrery/v1/render.pb.h"
#include "orrery/v1/session.pb.h"
#include "orrery/v1/world.pb.h"
#include "proto/fields/json.h"
#include "proto/rpc/caller.h"
#include "proto/scene/load.h"

namespace orrery::client {

inline constexpr char kDefaultAddress[] = "127.0.0.1:50051";

// Any message from JSON, with the short forms of scene files.
template <typename Message>
absl::StatusOr<Message> Parse(std::string_view json) {
  Message message;
  ORRERY_RETURN_IF_ERROR(fields::FromJson(json, message));
  return message;
}

struct ClientOptions {
  std::string token;           // Sent with every call, as a bearer token.
  double timeout_seconds = 0;  // For each call but those that stay open. 0 is none.
  bool tls = false;
  // The certificates to trust instead of the system's. Giving them turns TLS on.
  std::string ca_pem;
  // For how long a feeder, a stream, or a call that is safe to repeat tries again on UNAVAILABLE. A
  // call's timeout covers all of its attempts.
  double retry_seconds = 30;
};

struct ModelOptions {
  v1::UploadModelHeader header;  // Its other fields than the name. `filename` picks from a zip.
  std::function<void(size_t sent, size_t total)> progress;
};

struct ModelFile {
  std::string filename;
  std::string bytes;
};

struct SceneFile {
  std::string json;
  std::vector<std::string> models;  // Those that it names. It does not hold their files.
};

// Calls block, and any thread may make them. ReasonOf gives an error's stable reason, which is
// SERVER_UNREACHABLE if the server is not there. Copies share a connection.
class Client {
 public:
  // `address` is HOST:PORT, or HOST for port 50051; grpcs:// or https:// before it asks for TLS. It
  // connects on first use, and again whenever it has to.
  explicit Client(const std::string& address = kDefaultAddress, const ClientOptions& options = {});

  // Uploads a file from disk, with the buffers and textures that it names.
  absl::StatusOr<v1::ModelInfo> AddModel(const std::string& name, const std::filesystem::path& path,
                                         const ModelOptions& options = {}) const;
  absl::StatusOr<v1::ModelInfo> UploadModel(const v1::UploadModelHeader& header,
                                            std::string_view bytes) const;
  absl::StatusOr<ModelFile> DownloadModel(const std::string& name,
                                          v1::ModelFormat format = v1::MODEL_FORMAT_GLB) const;
  absl::StatusOr<v1::ModelInfo> GetModel(const std::string& name) const;
  // Lists gather every page.
  absl::StatusOr<v1::ListModelsResponse> ListModels() const;
  absl::Status DeleteModel(const std::string& name) const;

  // `hdr` is the content of a Radiance .hdr file.
  absl::StatusOr<v1::EnvironmentInfo> UploadEnvironment(const std::string& name,
                                                        std::string_view hdr) const;
  absl::StatusOr<std::string> DownloadEnvironment(const std::string& name) const;
  absl::StatusOr<v1::EnvironmentInfo> GetEnvironment(const std::string& name) const;
  absl::StatusOr<v1::ListEnvironmentsResponse> ListEnvironments() const;
  absl::Status DeleteEnvironment(const std::string& name) const;

  absl::StatusOr<v1::World> CreateWorld(const std::string& name,
                                        v1::CreateWorldRequest settings = {}) const;
  absl::StatusOr<v1::World> GetWorld(const std::string& name) const;
  absl::StatusOr<v1::ListWorldsResponse> ListWorlds() const;
  absl::Status DeleteWorld(const std::string& name) const;
  absl::StatusOr<v1::World> SetPaused(const std::string& world, bool paused) const;
  absl::StatusOr<v1::World> SetClock(const v1::SetClockRequest& request) const;
  absl::StatusOr<v1::World> Step(const std::string& world, uint32_t ticks = 1) const;
  absl::StatusOr<v1::Clock> GetClock(const std::string& world) const;
  absl::StatusOr<SceneFile> ExportWorld(const std::string& world) const;
  absl::StatusOr<SceneFile> ExportWorld(const v1::ExportWorldRequest& request) const;
  absl::StatusOr<LoadedScene> LoadScene(const std::filesystem::path& file,
                                        const SceneOptions& options = {}) const;

  // A batch without a `request_id` gets one, so that it applies once however often it is sent.
  absl::StatusOr<v1::ApplyResponse> Apply(const v1::ApplyRequest& request) const;
  absl::StatusOr<v1::ApplyResponse> Apply(const std::string& world, v1::Command command) const;
  // Gives the entity's id.
  absl::StatusOr<uint64_t> Spawn(const std::string& world, v1::Spawn spawn) const;
  // Opens an ApplyStream, for a steady flow of changes.
  std::unique_ptr<Feeder> Feed(const std::string& world, Feeder::OnAnswer on_answer = {}) const;

  absl::StatusOr<v1::Entity> GetEntity(const std::string& world, const std::string& entity) const;
  absl::StatusOr<v1::ListEntitiesResponse> ListEntities(const std::string& world,
                                                        const v1::TagFilter& tags = {}) const;
  absl::StatusOr<v1::ListEntitiesResponse> ListEntities(
      const v1::ListEntitiesRequest& request) const;
  absl::StatusOr<v1::QueryResponse> Query(const v1::QueryRequest& request) const;
  absl::StatusOr<v1::Entity> GetEntity(const v1::GetEntityRequest& request) const;
  absl::StatusOr<v1::Pose> GetPose(const v1::GetPoseRequest& request) const;
  absl::StatusOr<v1::RaycastResponse> Raycast(const v1::RaycastRequest& request) const;
  absl::StatusOr<v1::OverlapResponse> Overlap(const v1::OverlapRequest& request) const;
  absl::StatusOr<v1::FindPathResponse> FindPath(const v1::FindPathRequest& request) const;
  absl::StatusOr<v1::ListEventsResponse> ListEvents(const v1::ListEventsRequest& request) const;

  // Pictures may be of any size, unless `max_bytes` says otherwise.
  absl::StatusOr<v1::Picture> Thumbnail(v1::ThumbnailRequest request) const;
  absl::StatusOr<v1::Picture> Snapshot(v1::SnapshotRequest request) const;
  absl::StatusOr<v1::CaptureResponse> Capture(v1::CaptureRequest request) const;

  // MP4 files of a world and of a model. They take as long as they need, whatever the timeout, and
  // start again after an outage. `progress` is called on this thread.
  using FrameProgress = std::function<void(int frames_drawn, int frames)>;
  absl::StatusOr<v1::Picture> RecordClip(const v1::SnapshotRequest& request,
                                         const FrameProgress& progress = {}) const;
  absl::StatusOr<v1::Picture> RecordPreview(const v1::ThumbnailRequest& request,
                                            const FrameProgress& progress = {}) const;

  // These two open their stream again after an outage. Events, and the frames of a replay, go on
  // from the last one read.
  rpc::Answers<v1::Picture> StreamFrames(v1::SnapshotRequest request) const;
  rpc::Answers<v1::EventBatch> WatchEvents(const v1::WatchEventsRequest& request) const;
  // This is one stream, and ends when that breaks. A Replica subscribes again.
  rpc::Answers<v1::SessionUpdate> Subscribe(const v1::SubscribeRequest& request) const;
  absl::StatusOr<v1::ListSessionsResponse> ListSessions(const std::string& world) const;
  absl::Status CloseSession(const v1::CloseSessionRequest& request) const;

  absl::StatusOr<v1::MintTokenResponse> MintToken(const v1::MintTokenRequest& request) const;
  absl::StatusOr<v1::SignUrlResponse> SignUrl(const v1::SignUrlRequest& request) const;
  absl::StatusOr<v1::DescribeTokenResponse> DescribeToken() const;

  // Any unary method, by its name: Call<v1::Pose>("GetPose", request).
  template <typename Response>
  absl::StatusOr<Response> Call(std::string_view method, const rpc::Message& request) const {
    Response response;
    ORRERY_RETURN_IF_ERROR(Unary(method, request, response));
    return response;
  }

  // HOST:PORT.
  const std::string& address() const { return address_; }
  // For a Replica.
  const rpc::Caller& caller() const { return caller_; }
  // For generated stubs, which have to add the token themselves.
  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }

 private:
  absl::Status Unary(std::string_view method, const rpc::Message& request,
                     rpc::Message& response) const;
  absl::StatusOr<v1::Picture> Record(std::string_view method, const rpc::Message& request,
                                     const FrameProgress& progress) const;
  absl::Status WithRetries(absl::FunctionRef<absl::Status(const rpc::Caller&)> attempt) const;

  std::string address_;
  std::shared_ptr<grpc::Channel> channel_;
  rpc::Caller caller_;
  double timeout_seconds_;
  Retries retries_;
};

}  // namespace orrery::client

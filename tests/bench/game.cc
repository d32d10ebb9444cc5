// A whole game in a real server that has a store, TLS and tokens. Agents with locomotion wander
// among walls, players steer among them under rules, a backend hears the contacts, and one viewer
// watches the video. All the clients are in this process.

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <thread>
#include <utility>

#include "orrery/v1/access.pb.h"
#include "orrery/v1/render.pb.h"
#include "orrery/v1/world.pb.h"
#include "proto/wire/geometry/geometry.h"
#include "tests/bench/audience.h"
#include "tests/bench/benchmark.h"
#include "tests/bench/served_world.h"
#include "tests/bench/walkers.h"
#include "tests/e2e/harness/certificate.h"

namespace orrery::bench {
namespace {

using absl::StrFormat;

constexpr char kAdminToken[] = "the-backend-of-the-game";
constexpr char kSigningKey[] = "a signing key that is for this benchmark alone";
constexpr char kLocomotion[] = R"({"locomotion": {"clips": ["Idle", "Walking_A", "Running_A"]}})";
constexpr char kVideo[] = R"({"world": "game", "format": "h264", "quality": "fast",
                              "eye": "0,9,32", "target": "0,0,0"})";
constexpr int kHistorySeconds = 60;
constexpr double kSteerHz = 20;
constexpr double kPlayerSpeed = 4;

// Each player runs round a wide circle, so that no steer repeats the one before.
glm::dvec3 PlayerVelocity(size_t player, double seconds) {
  const double heading = static_cast<double>(player) + seconds * (player % 2 == 0 ? 0.2 : -0.2);
  return kPlayerSpeed * glm::dvec3(std::cos(heading), 0, std::sin(heading));
}

// Reads a stream of the server on a thread of its own.
template <typename Response>
class Listener {
 public:
  Listener(const TestClient& server, std::string_view method, const rpc::Message& request,
           std::function<void(const Response&)> take)
      : answers_(server.caller().WithTimeout(0).Watch<Response>(method, request)),
        thread_([this, take = std::move(take)] {
          while (const std::optional<Response> answer = answers_.Next()) take(*answer);
        }) {}
  ~Listener() { Stop().IgnoreError(); }

  // Fails if the stream had already ended.
  absl::Status Stop() {
    answers_.Cancel();
    if (thread_.joinable()) thread_.join();
    const absl::Status end = answers_.Finish();
    return absl::IsCancelled(end) ? absl::OkStatus() : end;
  }

 private:
  rpc::Answers<Response> answers_;
  std::thread thread_;
};

// What the backend and the viewer have received.
struct Received {
  std::atomic<int64_t> contacts = 0;
  std::atomic<int64_t> drawn_frames = 0;
  // Only the viewer's thread uses these, until it has stopped.
  int frames = 0;
  uint64_t last_frame_tick = 0;
  std::string video;

  void Take(const v1::Picture& frame) {
    ++frames;
    video += frame.data();
    // A frame that repeats a tick was not drawn.
    if (std::exchange(last_frame_tick, frame.tick()) != frame.tick()) ++drawn_frames;
  }
};

// Where some entities were at one moment.
struct Places {
  std::string moment;  // As JSON, for a read's `at`.
  std::map<std::string, glm::dvec3> by_name;
};

// Of the first thousand entities that have the tag.
absl::StatusOr<Places> PlacesOf(const TestClient& server, const std::string& tag,
                                const std::string& at = "null") {
  ORRERY_ASSIGN_OR_RETURN(
      const auto page,
      server.Call<v1::ListEntitiesResponse>(
          "ListEntities",
          StrFormat(R"({"world": "game", "tags": {"all": ["%s"]}, "pageSize": 1000, "at": %s})",
                    tag, at)));
  Places places{StrFormat(R"({"revision": %d, "time": %.17g})", page.revision(), page.time())};
  for (const v1::Entity& entity : page.entities()) {
    places.by_name[entity.name()] = wire::FromProto(entity.world_transform().position());
  }
  return places;
}

// Checks that the history gives `earlier` again, and that most of those entities have moved since.
absl::Status CheckMovement(const TestClient& server, const std::string& tag,
                           const Places& earlier) {
  ORRERY_ASSIGN_OR_RETURN(const Places past, PlacesOf(server, tag, earlier.moment));
  if (past.by_name != earlier.by_name) {
    return Internal("MISMATCH", "the history has a %s in another place than it was", tag);
  }
  ORRERY_ASSIGN_OR_RETURN(const Places present, PlacesOf(server, tag));
  const size_t moved = std::ranges::count_if(present.by_name, [&](const auto& entry) {
    return glm::distance(entry.second, past.by_name.at(entry.first)) > 0.5;
  });
  if (moved > present.by_name.size() * 9 / 10) return absl::OkStatus();
  return Internal("MISMATCH", "only %d of %d with the tag %s have moved", moved,
                  present.by_name.size(), tag);
}

absl::Status CheckVideo(const Received& received) {
  if (received.frames == 0) return Internal("MISMATCH", "no frame of the video has come");
  const TemporaryFolder folder;
  Process probe("/usr/bin/ffprobe",
                {"-v", "error", "-count_frames", "-show_entries", "stream=nb_read_frames", "-of",
                 "csv=p=0", folder.Write("video.h264", received.video)});
  int decoded = 0;
  if (probe.Wait() == 0 && probe.errors().empty() && absl::SimpleAtoi(probe.output(), &decoded) &&
      decoded == received.frames) {
    return absl::OkStatus();
  }
  return Internal("MISMATCH", "%d of the video's %d frames decode: %s", decoded, received.frames,
                  probe.errors());
}

double Quantile(std::vector<double> values, double share) {
  if (values.empty()) return INFINITY;
  const auto at = values.begin() + static_cast<ptrdiff_t>(share * (values.size() - 1));
  std::ranges::nth_element(values, at);
  return *at;
}

class GameBenchmark : public Benchmark {
 public:
  std::vector<Flag> Flags() override {
    return {{"--model", &model_, "The file of KayKit's Knight", /*required=*/true},
            {"--knights", &knights_, "Agents that wander"},
            {"--players", &players_, "Sessions that steer an avatar"},
            {"--seen", &seen_, "About how many entities each player sees"},
            {"--predicted", &predicted_, "Use the predicted encoding, not compact"},
            {"--all-contacts", &all_contacts_, "Knights touch each other, and not only players"},
            {"--no-video", &no_video_, "Leave out the video stream"},
            {"--warm-up-seconds", &warm_up_seconds_, "How long to play first, while history fills"},
            {"--pace", &pace_, "Slows the world and the players, to profile on a busy machine"},
            {"--seconds", &seconds_, "How long to measure"}};
  }

  absl::StatusOr<Report> Run() override {
    const TestCertificate certificate;
    const TemporaryFolder folder;
    std::vector<std::string> flags = certificate.flags();
    flags.insert(flags.end(),
                 {"--data-dir", folder.path() / "data", "--signing-key", kSigningKey,
                  "--token-file", folder.Write("tokens", absl::StrCat("admin ", kAdminToken))});
    const TestServer server(flags, {}, {kAdminToken, certificate.file()});
    ORRERY_RETURN_IF_ERROR(Populate(server));

    ORRERY_ASSIGN_OR_RETURN(std::vector<std::string> tokens, MintPlayers(server));
    Audience players(server.grpc_address(), std::vector(players_, Subscription()),
                     {FileContents(certificate.file()), std::move(tokens)});
    ORRERY_RETURN_IF_ERROR(players.AwaitRevision(1));
    ORRERY_RETURN_IF_ERROR(server.Do(
        "SetClock", StrFormat(R"({"world": "game", "paused": false, "pace": %g})", pace_)));
    return Play(server, players);
  }

 private:
  // Leaves the world paused, with its Knights on their way.
  absl::Status Populate(const TestClient& server) const {
    if (!std::filesystem::is_regular_file(model_)) {
      return NotFound("NO_MODEL", "there is no file %s", Quoted(model_));
    }
    ORRERY_RETURN_IF_ERROR(server.Upload("knight", FileContents(model_)).status());
    ORRERY_RETURN_IF_ERROR(server.Do(
        "CreateWorld",
        StrFormat(R"({"name": "game", "paused": true, "historySeconds": %d})", kHistorySeconds)));
    ORRERY_RETURN_IF_ERROR(server.Do("Apply", LevelFor("game", knights_)));
    ORRERY_RETURN_IF_ERROR(
        server.Do("Apply", StrFormat(R"({"world": "game", "commands": [
      {"scatter": {"entity": {"name": "knight", "model": "knight", "tags": ["knight"],
                              "animation": %1$s, "collider": true, "collision": {"mask": [%2$s]}},
        "count": %3$d, "onGround": true, "paths": {"speed": {"min": %4$g, "max": %5$g}},
        "box": {"min": {"x": -%6$g, "z": -%6$g}, "max": {"x": %6$g, "z": %6$g}}}},
      {"scatter": {"entity": {"name": "start", "tags": ["start"]},
        "count": %7$d, "seed": 1, "onGround": true,
        "box": {"min": {"x": -%8$g, "z": -%8$g}, "max": {"x": %8$g, "z": %8$g}}}}]})",
                                     kLocomotion, all_contacts_ ? "" : R"("player")", knights_,
                                     kSlowestWalker, kFastestWalker, HalfSideFor(knights_),
                                     players_, CameraHalfSideFor(knights_, seen_))));
    return server.Do("Step", R"({"world": "game", "ticks": 30})");
  }

  // Each token's avatar stands on one of the starting points, which are then removed.
  absl::StatusOr<std::vector<std::string>> MintPlayers(const TestClient& server) const {
    std::vector<std::string> tokens;
    for (int player = 0; player < players_; ++player) {
      ORRERY_ASSIGN_OR_RETURN(
          const auto start,
          server.Call<v1::Entity>("GetEntity",
                                  StrFormat(R"({"world": "game", "entity": "start-%d"})", player)));
      const glm::dvec3 at = wire::FromProto(start.world_transform().position());
      ORRERY_ASSIGN_OR_RETURN(
          const auto minted,
          server.Call<v1::MintTokenResponse>(
              "MintToken", StrFormat(R"({"role": "player", "world": "game", "subject": "player-%d",
            "rules": {"maxSpeed": 5, "commands": ["steer", "message"],
              "avatar": {"model": "knight", "tags": ["player"], "animation": %s,
                         "transform": {"position": [%f, %f, %f]},
                         "collider": true, "collision": {"groups": ["player"]}}}})",
                                     player, kLocomotion, at.x, at.y, at.z)));
      tokens.push_back(minted.token());
    }
    ORRERY_RETURN_IF_ERROR(
        server.Do("Apply", R"({"world": "game", "commands": [{"despawn": {"tag": "start"}}]})"));
    return tokens;
  }

  // With the features and the window of the SDKs.
  v1::SubscribeRequest Subscription() const {
    v1::SubscribeRequest request;
    request.set_world("game");
    request.set_encoding(predicted_ ? v1::ENCODING_PREDICTED : v1::ENCODING_COMPACT);
    request.add_features(v1::FEATURE_PARTIAL_CHANGES);
    request.add_features(v1::FEATURE_EXTENDED_CONTROLLERS);
    request.add_features(v1::FEATURE_QUIET_TICKS);
    request.set_max_unacknowledged(30);
    request.mutable_view()->set_follow_avatar(true);
    request.mutable_view()->mutable_region()->mutable_sphere()->set_radius(ViewRadiusFor(seen_));
    return request;
  }

  absl::StatusOr<Report> Play(const TestServer& server, Audience& players) const {
    Received received;
    Listener<v1::EventBatch> backend(
        server, "WatchEvents",
        FromJson<v1::WatchEventsRequest>(R"({"world": "game", "kinds": ["KIND_CONTACT_BEGIN"]})"),
        [&](const v1::EventBatch& batch) { received.contacts += batch.events_size(); });
    std::optional<Listener<v1::Picture>> viewer;
    if (!no_video_) {
      viewer.emplace(server, "StreamFrames", FromJson<v1::SnapshotRequest>(kVideo),
                     [&](const v1::Picture& frame) { received.Take(frame); });
    }
    players.StartSteering(kSteerHz * pace_, [&](size_t player, double seconds) {
      return PlayerVelocity(player, seconds * pace_);
    });
    std::this_thread::sleep_for(std::chrono::seconds(warm_up_seconds_));
    Report report = Measure(server, players, received);

    ORRERY_RETURN_IF_ERROR(backend.Stop());
    if (viewer) ORRERY_RETURN_IF_ERROR(viewer->Stop());
    for (const char* tag : {"knight", "player"}) {
      ORRERY_ASSIGN_OR_RETURN(const Places earlier, PlacesOf(server, tag));
      std::this_thread::sleep_for(std::chrono::duration<double>(1 / pace_));
      ORRERY_RETURN_IF_ERROR(CheckMovement(server, tag, earlier));
    }
    players.StopSteering();
    ORRERY_ASSIGN_OR_RETURN(
        const auto paused,
        server.Call<v1::World>("SetClock", R"({"world": "game", "paused": true})"));
    ORRERY_RETURN_IF_ERROR(players.AwaitRevision(paused.revision()));
    ORRERY_RETURN_IF_ERROR(CheckView(server.caller(), Subscription(), "player-0", players));
    if (received.contacts == 0) return Internal("MISMATCH", "no contact was raised");
    if (viewer) ORRERY_RETURN_IF_ERROR(CheckVideo(received));
    return report;
  }

  Report Measure(const TestServer& server, Audience& players, const Received& received) const {
    const Readings before = ReadMetrics(server);
    const double own_cpu_before = CpuSeconds();
    const int64_t contacts_before = received.contacts;
    const int64_t frames_before = received.drawn_frames;
    players.TakeSteerSeconds();
    std::this_thread::sleep_for(std::chrono::seconds(seconds_));
    const std::vector<double> steers = players.TakeSteerSeconds();
    const Readings after = ReadMetrics(server);
    const Readings growth = Growth(before, after);

    constexpr int kGrpcPrefixBytes = 5;
    const double bytes = growth.at("orrery_session_bytes_total") +
                         kGrpcPrefixBytes * growth.at("orrery_session_updates_total");
    const auto rate = [&](auto total) { return static_cast<double>(total) / seconds_; };
    Report report = TickFigures(growth, "game");
    report.insert(report.end(),
                  {{"ticks_per_second", rate(growth.at("orrery_tick_seconds_count"))},
                   {"entities_per_client", static_cast<double>(players.in_view()) / players_},
                   {"bytes_per_client_per_second", rate(bytes) / players_},
                   {"steers_per_player_per_second", rate(steers.size()) / players_},
                   {"median_steer_ms", 1000 * Quantile(steers, 0.5)},
                   {"p99_steer_ms", 1000 * Quantile(steers, 0.99)},
                   {"contacts_per_second", rate(received.contacts - contacts_before)},
                   {"video_frames_per_second", rate(received.drawn_frames - frames_before)},
                   {"history_seconds", after.at(R"(orrery_history_seconds{world="game"})")},
                   {"history_mb", after.at(R"(orrery_history_bytes{world="game"})") / 1e6},
                   {"memory_mb", after.at(kResidentBytes) / 1e6},
                   {"server_cores", rate(growth.at("process_cpu_seconds_total"))},
                   {"server_cpu_ms_per_tick", 1000 * growth.at("process_cpu_seconds_total") /
                                                  growth.at("orrery_tick_seconds_count")},
                   {"client_cores", rate(CpuSeconds() - own_cpu_before)}});
    return report;
  }

  std::string model_;
  int knights_ = 10'000;
  int players_ = 200;
  int seen_ = 300;
  bool predicted_ = false;
  bool all_contacts_ = false;
  bool no_video_ = false;
  double pace_ = 1;
  int warm_up_seconds_ = kHistorySeconds;
  int seconds_ = 60;
};

const Registration<GameBenchmark> kGame("game", "Play a whole game in a server that it starts");

}  // namespace
}  // namespace orrery::bench

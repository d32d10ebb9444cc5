#pragma once

#include <absl/strings/str_cat.h>

#include <list>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "tests/replication/brute_force.h"
#include "tests/replication/loopback.h"
#include "tests/sim/world/world_fixture.h"

namespace orrery {

inline constexpr glm::dvec3 kFarAway(5e6, 100, -5e6);
inline constexpr std::array kEncodings = {v1::ENCODING_PLAIN, v1::ENCODING_COMPACT,
                                          v1::ENCODING_PREDICTED};

inline std::shared_ptr<const Rig> ArmRig(const std::string& /*model*/,
                                         const std::string& /*hash*/) {
  return {ArmModel(), &ArmModel()->rig};
}

// A client that notes what happens to its mirror, as in "enter a" and "despawn a".
class RecordingClient : public Loopback {
 public:
  RecordingClient(const View& view, const server::ReplicationOptions& options)
      : Loopback(view, options, client::Mirror(Callbacks(), ArmRig)) {}

  // Since the last call.
  std::vector<std::string> News() { return std::exchange(news_, {}); }

  std::vector<std::string> Names() const {
    std::vector<std::string> names;
    for (const client::SeenEntity& entity : mirror.entities()) names.push_back(entity.name());
    std::ranges::sort(names);
    return names;
  }

  // The size of the last update, less what every update has.
  size_t NewsBytes() const {
    v1::SessionUpdate news = last;
    news.clear_sequence();
    news.clear_tick();
    news.clear_time();
    news.clear_revision();
    news.clear_incarnation();
    news.clear_synced();
    news.clear_last_event();
    if (news.moved().ids().empty()) news.clear_moved();
    return news.ByteSizeLong();
  }

  std::vector<v1::Event> events;
  std::map<std::string, int> moves;  // How many, by name.

 private:
  using Left = v1::SessionUpdate::Left;

  client::Mirror::Callbacks Callbacks() {
    return {.on_leave =
                [this](const client::SeenEntity& entity, Left::Reason reason) {
                  Note(reason == Left::REASON_DESPAWNED     ? "despawn"
                       : reason == Left::REASON_OUT_OF_VIEW ? "leave"
                                                            : "lose",
                       entity);
                },
            .on_enter = [this](const client::SeenEntity& entity) { Note("enter", entity); },
            .on_change = [this](const client::SeenEntity& entity) { Note("change", entity); },
            .on_move = [this](const client::SeenEntity& entity) { ++moves[entity.name()]; },
            .on_event = [this](const v1::Event& event) { events.push_back(event); }};
  }

  void Note(const char* what, const client::SeenEntity& entity) {
    news_.push_back(absl::StrCat(what, " ", entity.name()));
  }

  std::vector<std::string> news_;
};

// Runs in each encoding, at the origin and 5,000 km from it. Whenever a client has caught up, it is
// held against brute force.
class SessionTest : public WorldTest,
                    public testing::WithParamInterface<std::tuple<v1::Encoding, bool>> {
 protected:
  static v1::Encoding encoding() { return std::get<0>(GetParam()); }

  static glm::dvec3 At(double x, double y = 0, double z = 0) {
    return glm::dvec3(x, y, z) + (std::get<1>(GetParam()) ? kFarAway : glm::dvec3(0));
  }

  static View Around(double x, double radius) { return {.region = Sphere{At(x), radius}}; }
  static Spawn Point(const std::string& name, double x) {
    return {.name = name, .transform = {At(x)}};
  }
  static Spawn Child(const std::string& name, const std::string& parent, double x) {
    return {.name = name, .parent = parent, .transform = {x * kX}};
  }
  static Spawn Arm(const std::string& name, const std::string& clip, double x = 0) {
    return {.name = name,
            .model = "arm",
            .transform = {At(x)},
            .animation = {AnimationPatch{.clip = clip}}};
  }
  static SetTransform Put(const std::string& name, double x) { return {name, {At(x)}}; }

  RecordingClient& Join(const View& view, server::ReplicationOptions options = {}) {
    options.encoding = encoding();
    RecordingClient& client = clients_.emplace_back(view, options);
    Exchange();
    return client;
  }

  server::PublishContext Now() const { return {world_, 1, pace_, world_.time()}; }

  // The server sends, and nobody reads.
  void Publish() {
    std::vector<server::Session*> sessions;
    for (RecordingClient& client : clients_) sessions.push_back(&client.session);
    server::Session::Publish(Now(), cache_, sessions);
    server::Session::TrimCache(cache_, sessions);
  }

  void Exchange() {
    Publish();
    for (RecordingClient& client : clients_) {
      ASSERT_OK(client.Read());
      if (client.session.IsOwedUpdate(Now())) continue;
      ASSERT_OK(CheckAgainstBruteForce(world_, client, pace_ > 0));
    }
  }

  void Tick(const std::vector<Command>& commands = {}) {
    if (!commands.empty()) Do(commands);
    world_.Advance();
    Exchange();
  }

  void RunTicks(int ticks) {
    for (int tick = 0; tick < ticks && !HasFailure(); ++tick) Tick();
  }

  double pace_ = 1;
  server::SharedUpdateCache cache_;
  std::list<RecordingClient> clients_;
};

inline std::string NameOfSetting(const testing::TestParamInfo<SessionTest::ParamType>& setting) {
  const auto [encoding, far] = setting.param;
  return v1::Encoding_Name(encoding).substr(sizeof "ENCODING") + (far ? "_FAR" : "");
}

}  // namespace orrery

#define ORRERY_SESSION_SUITE(name) ORRERY_SESSION_SUITE_OF(name, SessionTest)
#define ORRERY_SESSION_SUITE_OF(name, fixture)                             \
  class name : public fixture {}; /* NOLINT(bugprone-macro-parentheses) */ \
  INSTANTIATE_TEST_SUITE_P(                                                \
      , name, testing::Combine(testing::ValuesIn(kEncodings), testing::Bool()), NameOfSetting)

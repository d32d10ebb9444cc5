// Tokens with rules, messages, and what is left when a player goes.

#include <absl/strings/str_cat.h>
#include <absl/time/clock.h>

#include "proto/wire/geometry/geometry.h"
#include "server/access/signed_token.h"
#include "tests/e2e/access/guarded_server.h"

namespace orrery {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Cut = v1::ApplyResponse::Cut;

constexpr char kRulesKey[] = "0123456789abcdef0123456789abcdef";
constexpr char kKnightRules[] = R"({"maxSpeed": 4, "avatar": {"model": "walker",
    "transform": {"position": [0, 0, 5]}, "attributes": {"health": 10}}})";

class GameTest : public testing::Test {
 protected:
  TestClient Player(const std::string& subject, const std::string& fields = "") const {
    return server_.As(server_.Mint(absl::StrCat(R"({"role": "player", "subject": ")", subject, "\"",
                                                fields.empty() ? "" : ", ", fields, "}")));
  }
  TestClient RuledPlayer(const std::string& subject, const std::string& rules) const {
    return Player(subject, R"("rules": )" + rules);
  }

  static absl::StatusOr<v1::ApplyResponse> Sends(const Subscriber& player,
                                                 const std::string& commands,
                                                 const std::string& request_id = "") {
    return player.client().Call<v1::ApplyResponse>(
        "Apply", player.Request(absl::StrFormat(R"("requestId": "%s", "commands": [%s])",
                                                request_id, commands)));
  }

  static std::string JumpTo(const std::string& position) {
    return R"({"setTransform": {"entity": "ada", "transform": {"position": )" + position + "}}}";
  }

  static absl::Status Join(const TestClient& client, const std::string& fields) {
    auto updates =
        client.Watch<v1::SessionUpdate>("Subscribe", R"({"world": "w", )" + fields + "}");
    return updates.Next() ? absl::OkStatus() : updates.Finish();
  }

  static void Leave(const Subscriber& player) {
    EXPECT_OK(player.client().Do("CloseSession", player.Request()));
  }

  absl::StatusOr<v1::Entity> Get(const std::string& name) const {
    return server_.Call<v1::Entity>("GetEntity", R"({"world": "w", "entity": ")" + name + "\"}");
  }
  glm::dvec3 PositionOf(const std::string& name) const {
    return wire::FromProto(Get(name).value().world_transform().position());
  }
  void Step(int ticks) const {
    EXPECT_OK(server_.Do("Step", absl::StrCat(R"({"world": "w", "ticks": )", ticks, "}")));
  }

  GuardedServer server_{{"--signing-key", kRulesKey, "--max-message-rate", "2"}};
};

using PlayerRules = GameTest;

TEST_F(PlayerRules, FixTheAvatarWhateverTheRequestAsks) {
  const Subscriber ada(RuledPlayer("ada", kKnightRules),
                       kWideView + R"(, "avatar": {"model": "box", "tint": "ff0000",
                           "transform": {"position": [99, 0, 0], "scale": 9},
                           "motions": [{"linear": {"velocity": [99, 0, 0]}}]})");
  Step(30);
  ASSERT_OK_AND_ASSIGN(const v1::Entity avatar, Get("ada"));
  EXPECT_EQ(avatar.model(), "walker");
  EXPECT_EQ(avatar.attributes().at("health").number_value(), 10);
  EXPECT_FALSE(avatar.has_tint());
  EXPECT_EQ(PositionOf("ada"), glm::dvec3(0, 0, 5));
  EXPECT_EQ(ada.first().max_speed(), 4);
  EXPECT_OK(Join(RuledPlayer("bob", kKnightRules), kWideView));

  const Subscriber cy(RuledPlayer("cy", "{}"), kWideView + R"(, "avatar": {"model": "box",
      "motions": [{"linear": {"velocity": [99, 0, 0]}}]})");
  EXPECT_EQ(Get("cy")->model(), "box");
  EXPECT_THAT(Get("cy")->motions(), IsEmpty());
  EXPECT_FALSE(cy.first().has_max_speed());
}

TEST_F(PlayerRules, CutAMoveAndSaySoAlsoToARetry) {
  const Subscriber ada(RuledPlayer("ada", kKnightRules), kWideView);
  for (int attempt = 0; attempt < 2; ++attempt) {
    ASSERT_OK_AND_ASSIGN(const auto answer, Sends(ada, JumpTo("[100, 0, 5]"), "first"));
    ASSERT_EQ(answer.cuts_size(), 1);
    EXPECT_EQ(answer.cuts(0).reason(), Cut::REASON_SPEED);
    EXPECT_EQ(answer.cuts(0).position().x(), 2);
    Step(30);
  }
  EXPECT_EQ(PositionOf("ada"), glm::dvec3(2, 0, 5));
  EXPECT_THAT(Sends(ada, JumpTo("[3, 0, 5]"))->cuts(), IsEmpty());

  const Subscriber free(Player("bob"), kWithAvatar);
  ASSERT_OK(Sends(
      free, R"({"setTransform": {"entity": "bob", "transform": {"position": [900, 0, 0]}}})"));
  EXPECT_EQ(PositionOf("bob").x, 900);
}

TEST_F(PlayerRules, KeepTheAvatarOnTheGroundAndOutOfWalls) {
  ASSERT_OK(server_.Apply(R"(
      {"spawn": {"name": "floor", "model": "box", "solid": true,
                 "transform": {"position": [0, -0.5, 0], "scale": [40, 1, 40]}}},
      {"spawn": {"name": "wall", "model": "box", "solid": true,
                 "transform": {"position": [1.1, 1, 0], "scale": [0.2, 2, 40]}}})"));
  const Subscriber ada(RuledPlayer("ada", kKnightRules), kWideView);
  ASSERT_OK_AND_ASSIGN(const auto answer, Sends(ada, JumpTo("[1.9, 0, 5]")));
  ASSERT_EQ(answer.cuts_size(), 1);
  EXPECT_EQ(answer.cuts(0).reason(), Cut::REASON_GROUND);
  EXPECT_THAT(PositionOf("ada"), IsNear(glm::dvec3(0.6, 0, 5), 0.2));

  for (
      const char* const command :
      {R"({"setTransform": {"entity": "ada", "transform": {"position": [9, 9, 5]}, "overSeconds": 1}})",
       R"({"moveTo": {"entity": "ada", "position": [9, -9, 5], "speed": 99}})",
       R"({"setMotions": {"entity": "ada", "motions": [{"linear": {"velocity": [99, 9, 0]}}]}})",
       R"({"navigate": {"entity": "ada", "position": [9, 0, 5], "speed": 99}})"}) {
    EXPECT_GT(Sends(ada, command).value().cuts_size(), 0) << command;
    Step(30);
    EXPECT_THAT(PositionOf("ada"), IsNear(glm::dvec3(0.6, 0, 5), 0.2)) << command;
  }
  ASSERT_OK(Sends(ada, R"({"steer": {"entity": "ada", "velocity": [30, 0, 40]}})"));
  Step(30);
  EXPECT_THAT(PositionOf("ada"), IsNear(glm::dvec3(0.6, 0, 8.2), 0.2)) << "It slides.";
}

TEST_F(PlayerRules, ASteerEndsWhenItsStreamBreaks) {
  const auto task = [&] { return Get("ada").value().agent().task(); };
  Subscriber viewer(server_.As(kViewerToken), kWideView);
  {
    const Subscriber ada(RuledPlayer("ada", kKnightRules), kWideView + R"(, "resumable": true)");
    ASSERT_OK(Sends(ada, R"({"steer": {"entity": "ada", "velocity": [1, 0, 0]}})"));
    EXPECT_EQ(task(), v1::Agent::TASK_STEER);
  }
  while (task() != v1::Agent::TASK_STAND) viewer.ReadUpdate();
}

TEST_F(PlayerRules, LimitTheCommands) {
  const Subscriber ada(RuledPlayer("ada", R"({"commands": ["steer", "navigate"]})"), kWithAvatar);
  ASSERT_OK(server_.Apply(R"({"spawn": {"name": "spy", "audience": ["blue"]}})"));
  EXPECT_OK(Sends(ada, R"({"steer": {"entity": "ada", "velocity": [1, 0, 0]}})"));
  EXPECT_THAT(Sends(ada, JumpTo("[0, 0, 0]")),
              FailsWith("COMMAND_FORBIDDEN", "allow only steer, navigate"));
  EXPECT_THAT(Sends(ada, R"({"steer": {"entity": "spy"}})"), FailsWith("NOT_YOUR_ENTITY", ""));
  for (const char* const hidden : {"spy", "nobody"}) {
    EXPECT_THAT(
        Sends(ada, absl::StrFormat(R"({"navigate": {"entity": "ada", "follow": "%s"}})", hidden)),
        FailsWith("ENTITY_NOT_FOUND", "commands[0]: follow"));
  }
}

TEST_F(PlayerRules, JoiningAgainIsNoTeleport) {
  const TestClient token = RuledPlayer("ada", kKnightRules);
  const Subscriber first(token, kWideView);
  ASSERT_OK(Sends(first, JumpTo("[2, 0, 5]")));
  EXPECT_THAT(Join(token, kWideView), FailsWith("ENTITY_EXISTS", "ada"));
  Leave(first);

  const Subscriber second(token, kWideView);
  ASSERT_OK(Sends(second, JumpTo("[4, 0, 5]")));
  EXPECT_EQ(PositionOf("ada"), glm::dvec3(2, 0, 5)) << "Nor does it refill the saved travel.";
  Leave(second);

  const TestClient renewed = RuledPlayer("ada", kKnightRules);
  const Subscriber third(renewed, kWideView);
  EXPECT_EQ(PositionOf("ada"), glm::dvec3(0, 0, 5)) << "A new token is the backend's word.";
  ASSERT_OK(Sends(third, JumpTo("[2, 0, 5]")));
  ASSERT_OK(server_.Apply(R"({"despawn": {"entity": "ada"}})"));
  Leave(third);
  const Subscriber fourth(renewed, kWideView);
  EXPECT_EQ(PositionOf("ada"), glm::dvec3(0, 0, 5)) << "So is a despawn.";
}

TEST_F(PlayerRules, ATokenWithoutASubjectHasOneAvatar) {
  const TestClient token = RuledPlayer("", kKnightRules);
  const Subscriber first(token, kWideView);
  EXPECT_THAT(Join(token, kWideView), FailsWith("ENTITY_EXISTS", ""));
  EXPECT_OK(Join(RuledPlayer("", kKnightRules), kWideView));
}

TEST_F(PlayerRules, AResumedSessionGoesByItsNewToken) {
  const Subscriber fast(RuledPlayer("ada", kKnightRules), kWideView);
  ASSERT_OK(Sends(fast, R"({"moveTo": {"entity": "ada", "position": [90, 0, 5], "speed": 4}})"));
  Step(30);
  const Subscriber slow(RuledPlayer("ada", R"({"maxSpeed": 1})"),
                        R"("session": ")" + fast.secret() + "\"");
  EXPECT_EQ(slow.first().max_speed(), 1);
  Step(30);
  ASSERT_OK(Sends(fast, JumpTo("[90, 0, 5]")));
  EXPECT_THAT(PositionOf("ada"), IsNear(glm::dvec3(4.5, 0, 5), 1e-9));
}

TEST_F(PlayerRules, AreCheckedWhenMintedAndWhenABackendSignedThem) {
  const auto mint = [&](const std::string& rules) {
    return server_.Do("MintToken", R"({"role": "player", "rules": )" + rules + "}");
  };
  EXPECT_THAT(mint(R"({"maxSpeed": -1})"), FailsWith("INVALID_NUMBER", "rules: maxSpeed"));
  EXPECT_THAT(mint(R"({"commands": ["spawn"]})"), FailsWith("INVALID_COMMAND", "steer"));
  EXPECT_THAT(mint(R"({"avatar": {"name": "king"}})"), FailsWith("INVALID_AVATAR", "subject"));
  EXPECT_THAT(mint(R"({"avatar": {"tags": [")" + std::string(6000, 'x') + R"("]}})"),
              FailsWith("TOKEN_TOO_LARGE", "header"));
  EXPECT_THAT(server_.Do("MintToken", R"({"role": "viewer", "rules": {}})"),
              FailsWith("CONFLICTING_FIELDS", "players"));
  EXPECT_THAT(
      server_.As(server_.Mint(R"({"role": "admin", "models": ["box"]})"))
          .Do("MintToken", R"({"role": "player", "rules": {"avatar": {"model": "walker"}}})"),
      FailsWith("OTHER_MODEL", "walker"));

  const auto signed_with = [&](const std::string& rules) {
    return server_.As(server::SignToken(
        {.role = server::Role::kPlayer, .expiry = absl::Now() + absl::Hours(1), .rules = rules},
        kRulesKey));
  };
  EXPECT_OK(Join(signed_with(R"({"avatar": {"model": "box"}, "maxSpeed": 2})"), kWideView));
  EXPECT_THAT(Join(signed_with(R"({"topSpeed": 2})"), kWithAvatar),
              FailsWith("INVALID_TOKEN", "topSpeed"));
  EXPECT_THAT(Join(signed_with("7"), kWithAvatar), FailsWith("INVALID_TOKEN", "is an object"));
}

class Messages : public GameTest {
 protected:
  // The names of those that it has been sent.
  static std::vector<std::string> Heard(Subscriber& client) {
    client.Names();
    std::vector<std::string> names;
    for (const v1::Event& event : client.events()) names.push_back(event.message().name());
    return names;
  }
};

TEST_F(Messages, ReachTheirRecipientsInEveryEncoding) {
  ASSERT_OK(server_.Apply(R"({"spawn": {"name": "bell"}},
                             {"spawn": {"name": "trap", "audience": ["blue"]}})"));
  Subscriber ada(Player("ada", R"("audiences": ["red"])"), kWithAvatar);
  Subscriber bob(Player("bob", R"("audiences": ["blue"])"),
                 kWithAvatar + R"(, "encoding": "compact")");
  Subscriber viewer(server_.As(kViewerToken), kWideView + R"(, "encoding": "predicted")");
  ASSERT_OK(Sends(ada, R"({"message": {"name": "input"}})"));
  ASSERT_OK(server_.Apply(R"(
      {"message": {"name": "all"}},
      {"message": {"name": "ring", "entity": "bell"}},
      {"message": {"name": "snap", "entity": "trap"}},
      {"message": {"name": "red", "audience": ["red", "green"]}},
      {"message": {"name": "red snap", "entity": "trap", "audience": ["red"]}},
      {"message": {"name": "died", "to": "bob"}}, {"despawn": {"entity": "bob"}})"));
  EXPECT_THAT(Heard(ada), ElementsAre("all", "ring", "red"));
  EXPECT_THAT(Heard(viewer), ElementsAre("input", "all", "ring", "snap", "red", "red snap"));
  EXPECT_THAT(Heard(bob), testing::IsSupersetOf({"all", "died"}));
  EXPECT_THAT(Heard(bob), testing::Not(testing::Contains(testing::AnyOf("input", "red"))));
}

TEST_F(Messages, CarryInputToTheBackendWithItsSender) {
  const Subscriber ada(Player("ada"), kWithAvatar);
  const Subscriber bob(Player("bob"), kWithAvatar);
  auto batches = server_.Watch<v1::EventBatch>(
      "WatchEvents", R"({"world": "w", "kinds": ["message"], "entities": ["ada"]})");
  ASSERT_TRUE(batches.Next());
  ASSERT_OK(Sends(bob, R"({"message": {"name": "wave"}})"));
  const std::string data = R"({"at":[1,"two",null,{"deep":true}],"power":2})";
  ASSERT_EQ(ada.client()
                .Post("WorldService/Apply",
                      ada.Request(R"("commands": [{"message": {"name": "attack", "data": )" + data +
                                  "}}]"))
                .status,
            200);
  const std::optional<v1::EventBatch> batch = batches.Next();
  ASSERT_TRUE(batch);
  ASSERT_EQ(batch->events_size(), 1);
  const v1::Event& event = batch->events(0);
  EXPECT_EQ(event.entity(), "ada");
  EXPECT_EQ(event.message().sender(), "ada");
  EXPECT_THAT(fields::ToJson(*batch), testing::HasSubstr(R"("name":"attack","data":)" + data));
}

TEST_F(Messages, AreBounded) {
  const Subscriber ada(Player("ada"), kWithAvatar);
  const Subscriber bob(Player("bob"), kWithAvatar);
  const auto with = [&](const std::string& fields) {
    return Sends(ada, R"({"message": {"name": "m", )" + fields + "}}");
  };
  EXPECT_THAT(with(R"("entity": "bob")"), FailsWith("NOT_YOUR_ENTITY", ""));
  EXPECT_THAT(with(R"("to": "bob")"), FailsWith("COMMAND_FORBIDDEN", "backend"));
  EXPECT_THAT(with(R"("data": {"a": [[[[[[[[1]]]]]]]]})"), FailsWith("INVALID_MESSAGE", "8 deep"));
  EXPECT_THAT(with(R"("data": {"a": ")" + std::string(3000, 'x') + "\"}"),
              FailsWith("MESSAGE_TOO_LARGE", "--max-message-bytes"));
  const std::string one = R"({"message": {"name": "m"}})";
  const std::string four = absl::StrCat(one, ",", one, ",", one, ",", one);
  EXPECT_THAT(Sends(bob, four + "," + one), FailsWith("RATE_LIMITED", "--max-message-rate"));
  EXPECT_OK(Sends(bob, four));
  EXPECT_OK(server_.Apply(four + "," + four));
}

using WatchedEvents = GameTest;

TEST_F(WatchedEvents, AreFilteredByTagAndKeepTheEndOfAContact) {
  auto batches =
      server_.Watch<v1::EventBatch>("WatchEvents", R"({"world": "w", "tags": {"any": ["arrow"]}})");
  ASSERT_TRUE(batches.Next());
  ASSERT_OK(server_.Apply(R"(
      {"spawn": {"name": "wall", "model": "box", "collider": true}},
      {"spawn": {"name": "crate", "model": "box", "collider": true, "collision": {"groups": ["prop"]}}},
      {"spawn": {"name": "arrow", "tags": ["arrow"], "collider": true,
                 "collision": {"mask": ["prop"]}, "transform": {"position": [0.25, 0, 0]}}})"));
  Step(1);
  const v1::EventBatch begun = batches.Next().value();
  ASSERT_EQ(begun.events_size(), 1);
  EXPECT_EQ(begun.events(0).entity(), "crate");
  EXPECT_EQ(begun.events(0).contact().node(), "box");
  EXPECT_NEAR(begun.events(0).contact().point().x(), 0.25, 1e-5);

  ASSERT_OK(server_.Apply(R"({"despawn": {"entity": "arrow"}}, {"despawn": {"entity": "wall"}})"));
  Step(1);
  const v1::EventBatch ended = batches.Next().value();
  ASSERT_EQ(ended.events_size(), 1);
  EXPECT_EQ(ended.events(0).kind(), v1::Event::KIND_CONTACT_END);
  EXPECT_EQ(ended.events(0).other(), "arrow");
}

using Leaving = GameTest;

TEST_F(Leaving, APlayerLeavesItsRidersAndDroppableItemsInTheirPlaces) {
  const Subscriber ada(Player("ada"), kWithAvatar);
  Subscriber bob(Player("bob"), kWithAvatar);
  ASSERT_OK(server_.Apply(R"(
      {"spawn": {"name": "saddle", "parent": "ada", "transform": {"position": [0, 1, 0]}}},
      {"spawn": {"name": "flag", "parent": "saddle", "droppable": true}},
      {"setParent": {"entity": "bob", "parent": "saddle"}},
      {"spawn": {"name": "hat", "parent": "bob"}})"));
  ASSERT_OK(Sends(ada, JumpTo("[7, 0, 0]")));
  Leave(ada);
  EXPECT_THAT(bob.Names(), testing::UnorderedElementsAre("bob", "hat", "flag"));
  EXPECT_EQ(PositionOf("hat"), glm::dvec3(7, 1, 0));
  EXPECT_EQ(PositionOf("flag"), glm::dvec3(7, 1, 0));
  EXPECT_EQ(bob.times_told_of_despawn(), 0);
}

TEST_F(Leaving, ASessionIsToldOnceInEachStreamThatItsAvatarWasDespawned) {
  const TestClient token = Player("ada");
  Subscriber ada(token, kWithAvatar);
  ASSERT_OK(server_.Apply(R"({"despawn": {"entity": "ada"}}, {"spawn": {"name": "ada"}})"));
  ada.Names();
  ASSERT_OK(server_.Apply(R"({"despawn": {"entity": "ada"}})"));
  ada.Names();
  EXPECT_EQ(ada.times_told_of_despawn(), 1);
  EXPECT_THAT(Sends(ada, JumpTo("[1, 0, 0]")), FailsWith("NOT_YOUR_ENTITY", "despawned"));
  EXPECT_TRUE(
      Subscriber(token, R"("session": ")" + ada.secret() + "\"").first().avatar_despawned());
}

}  // namespace
}  // namespace orrery

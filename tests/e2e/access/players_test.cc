// What a player sees and does.

#include <absl/strings/str_join.h>

#include "orrery/v1/render.pb.h"
#include "tests/e2e/access/guarded_server.h"
#include "tests/e2e/harness/decoded_picture.h"

namespace orrery {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

// Ada, of the audience red, stands at the origin and sees 50 m. Along +Z are a hidden box with a
// child, an open one, and one out of her reach.
class Players : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_OK(server_.Apply(R"(
        {"spawn": {"name": "trap", "model": "box", "audience": ["blue"], "transform": {"position": [0, 0, 5]}}},
        {"spawn": {"name": "spike", "model": "box", "parent": "trap", "alwaysVisible": true, "transform": {"position": [0, 0, 2]}}},
        {"spawn": {"name": "wall", "model": "box", "transform": {"position": [0, 0, 10]}}},
        {"spawn": {"name": "tower", "model": "box", "transform": {"position": [0, 0, 80]}}},
        {"spawn": {"name": "flag", "audience": ["red", "green"]}})"));
  }

  TestClient Player(const std::string& subject, const std::string& audience) const {
    return server_.As(server_.Mint(absl::StrFormat(
        R"({"role": "player", "subject": "%s", "audiences": ["%s"]})", subject, audience)));
  }

  absl::Status AdaApplies(const std::string& commands) const {
    return ada_.client().Do("Apply", ada_.Request(R"("commands": [)" + commands + "]"));
  }

  static std::vector<std::string> Listed(const Subscriber& player,
                                         const char* method = "ListEntities",
                                         const std::string& fields = "") {
    const auto list =
        player.client().Call<v1::ListEntitiesResponse>(method, player.Request(fields));
    std::vector<std::string> names;
    for (const v1::Entity& entity : list.value().entities()) names.push_back(entity.name());
    return names;
  }

  static absl::Status Refusal(const TestClient& client, const std::string& fields) {
    auto updates =
        client.Watch<v1::SessionUpdate>("Subscribe", R"({"world": "w", )" + fields + "}");
    return updates.Next() ? absl::OkStatus() : updates.Finish();
  }

  GuardedServer server_{{"--max-player-radius", "50"}};
  Subscriber ada_{Player("ada", "red"), kWithAvatar};
};

TEST_F(Players, StreamHoldsWhatIsNearAndInTheirAudience) {
  EXPECT_THAT(ada_.Names(), UnorderedElementsAre("ada", "wall", "flag"));
  Subscriber bob(Player("bob", "blue"), kWithAvatar);
  EXPECT_THAT(bob.Names(), UnorderedElementsAre("ada", "bob", "trap", "spike", "wall"));
  EXPECT_EQ(Subscriber(server_.As(kViewerToken), kWideView).Names().size(), 7);

  ASSERT_OK(server_.Apply(R"({"update": {"entity": "trap", "audience": {}}},
                             {"update": {"entity": "wall", "audience": ["blue"]}},
                             {"setParent": {"entity": "flag", "parent": "wall"}})"));
  EXPECT_THAT(ada_.Names(), UnorderedElementsAre("ada", "bob", "trap", "spike"));

  // What is always visible stays, with its ancestors.
  ASSERT_OK(
      AdaApplies(R"({"setTransform": {"entity": "ada", "transform": {"position": [0, 0, 100]}}})"));
  EXPECT_THAT(ada_.Names(), UnorderedElementsAre("ada", "tower", "trap", "spike"));

  ASSERT_OK(server_.Apply(R"({"despawn": {"entity": "ada"}}, {"despawn": {"entity": "spike"}})"));
  EXPECT_THAT(ada_.Names(), IsEmpty());
}

TEST_F(Players, NoViewReachesFurther) {
  const auto seen_through = [&](const std::string& view) {
    EXPECT_OK(ada_.client().Do("UpdateView", ada_.Request(R"("view": {)" + view + "}")));
    return Listed(ada_);
  };
  const std::string small =
      R"("region": {"sphere": {"radius": 3, "center": [0, 3.5, 0]}}, "margin": 0)";
  EXPECT_THAT(seen_through(small + R"(, "include": ["trap", "spike", "tower", "wall"])"),
              ElementsAre("ada", "wall"));
  EXPECT_THAT(
      seen_through(R"("region": {"sphere": {"radius": 3, "center": [0, 0, 80]}}, "margin": 0)"),
      ElementsAre("ada"));
  EXPECT_THAT(seen_through(R"("region": {"sphere": {"radius": 1e3}}, "margin": 1e6)"),
              ElementsAre("ada", "wall", "flag"));
  for (const char* const name : {"trap", "tower", "nothing"}) {
    EXPECT_THAT(seen_through(absl::StrFormat(
                    R"("region": {"sphere": {"radius": 6}}, "margin": 0, "follow": "%s")", name)),
                ElementsAre("ada", "flag"))
        << name;
  }
}

TEST_F(Players, ReadsFindOnlyWhatTheSessionSees) {
  const TestClient& ada = ada_.client();
  EXPECT_THAT(Listed(ada_), ElementsAre("ada", "wall", "flag"));
  EXPECT_THAT(Listed(ada_, "Query", R"("region": {"sphere": {"radius": 999}})"),
              ElementsAre("ada", "wall", "flag"));

  const std::string ray = R"("origin": [0, 0.25, 0], "direction": [0, 0, 1], "maxHits": 9)";
  ASSERT_OK_AND_ASSIGN(const auto hers,
                       ada.Call<v1::RaycastResponse>("Raycast", ada_.Request(ray)));
  ASSERT_EQ(hers.hits_size(), 1);
  EXPECT_EQ(hers.hits(0).entity(), "wall");
  EXPECT_EQ(
      server_.Call<v1::RaycastResponse>("Raycast", R"({"world": "w", )" + ray + "}")->hits_size(),
      4);

  EXPECT_EQ(ada.Call<v1::World>("GetWorld", R"({"name": "w"})")->entity_count(), 0);
  EXPECT_EQ(ada.Call<v1::ListWorldsResponse>("ListWorlds", "{}")->worlds(0).entity_count(), 0);
  for (const char* const method : {"GetEntity", "ListEntities", "GetPose", "Query", "Raycast",
                                   "Overlap", "Snapshot", "Capture", "Apply", "CloseSession"}) {
    EXPECT_THAT(ada.Do(method, R"({"world": "w"})"), FailsWith("SESSION_REQUIRED", "own session"))
        << method;
  }
}

TEST_F(Players, ReadsOmitTheTasksOfAgents) {
  ASSERT_OK(server_.Apply(R"(
      {"spawn": {"name": "floor", "model": "box", "solid": true, "transform": {"position": [0, -0.5, 0], "scale": [40, 1, 40]}}},
      {"navigate": {"entity": "wall", "follow": "trap"}})"));
  const auto followed = [](const TestClient& client, const char* method,
                           const std::string& request) {
    const auto list = client.Call<v1::ListEntitiesResponse>(method, request);
    std::vector<std::string> names;
    for (const v1::Entity& entity : list.value().entities()) {
      if (entity.has_agent()) names.push_back(entity.agent().follow());
    }
    return names;
  };
  EXPECT_THAT(followed(server_.As(kViewerToken), "ListEntities", R"({"world": "w"})"),
              ElementsAre("trap"));

  const TestClient& ada = ada_.client();
  EXPECT_THAT(followed(ada, "ListEntities", ada_.Request()), IsEmpty());
  EXPECT_THAT(followed(ada, "Query", ada_.Request(R"("region": {"sphere": {"radius": 999}})")),
              IsEmpty());
  ASSERT_OK_AND_ASSIGN(const auto wall,
                       ada.Call<v1::Entity>("GetEntity", ada_.Request(R"("entity": "wall")")));
  EXPECT_FALSE(wall.has_agent());
}

TEST_F(Players, LabelsAndAnnotationsAreOnlyOfWhatTheSessionSees) {
  const std::string camera = R"("eye": [20, 0, 8], "target": [0, 0, 8], "width": 320)";
  const auto picture = [&] {
    return ada_.client().Call<v1::Picture>("Snapshot", ada_.Request(camera)).value().data();
  };
  const std::string plain = picture();
  ASSERT_OK(server_.Apply(R"({"update": {"entity": "trap", "label": "trap"}},
      {"spawn": {"name": "note", "parent": "trap", "label": "secret",
                 "transform": {"position": [0, 4, 0]}}})"));
  EXPECT_TRUE(picture() == plain);
  ASSERT_OK(server_.Apply(R"({"update": {"entity": "wall", "label": "wall"}})"));
  EXPECT_FALSE(picture() == plain);

  ASSERT_OK_AND_ASSIGN(const auto capture, ada_.client().Call<v1::CaptureResponse>(
                                               "Capture", ada_.Request(R"("cameras": [{)" + camera +
                                                                       "}, {" + camera + "}]")));
  for (const v1::CaptureResponse::View& view : capture.views()) {
    std::vector<std::string> names;
    for (const v1::Annotation& entity : view.entities()) names.push_back(entity.name());
    std::erase(names, "ada");
    EXPECT_THAT(names, ElementsAre("wall"));
  }
  EXPECT_THAT(ada_.client().Do("Capture", ada_.Request(R"("cameras": [{"session": "other"}])")),
              FailsWith("CONFLICTING_FIELDS", "cameras[0]: session"));
  EXPECT_THAT(Refusal(Player("eve", "red"), R"("avatar": {"label": "admin"})"),
              FailsWith("ROLE_FORBIDS", "avatar.label"));
}

TEST_F(Players, ErrorsDoNotTellHiddenFromMissing) {
  const std::pair<const char*, const char*> calls[] = {
      {"GetEntity", R"("entity": "$")"},
      {"GetPose", R"("entity": "$")"},
      {"Overlap", R"("entity": "$", "other": "wall")"},
      {"Overlap", R"("entity": "wall", "other": "$")"},
      {"Raycast", R"("direction": [0, 0, 1], "ignore": "$")"},
      {"AnimatePrivately", R"("entity": "$", "animation": {"clip": "None"})"},
      {"AnimatePrivately", R"("entity": "$", "release": true)"},
      {"Capture", R"("cameras": [{"follow": "$", "width": 8}])"},
      {"Snapshot", R"("follow": "$", "width": 8)"},
      {"Apply", R"("commands": [{"animate": {"entity": "$", "animation": {"clip": "None"}}}])"}};
  const auto errors = [&] {
    std::vector<absl::Status> all;
    for (const char* const name : {"trap", "spike", "tower"}) {
      for (const auto& [method, fields] : calls) {
        all.push_back(
            ada_.client().Do(method, ada_.Request(absl::StrReplaceAll(fields, {{"$", name}}))));
        EXPECT_FALSE(all.back().ok()) << method << " " << name;
      }
    }
    return all;
  };
  const std::vector<absl::Status> while_there = errors();
  ASSERT_OK(server_.Apply(R"({"despawn": {"entity": "trap"}}, {"despawn": {"entity": "tower"}})"));
  EXPECT_EQ(errors(), while_there);
}

TEST_F(Players, PicturesAreThoseOfAWorldWithoutTheHidden) {
  ASSERT_OK(server_.Apply(
      R"({"spawn": {"name": "lamp", "model": "box", "parent": "wall", "audience": ["blue"], "transform": {"position": [4, 0, 0]}}})"));
  const Subscriber bob(Player("bob", "blue"), kWithAvatar);
  const auto pictures = [&](const Subscriber& player) {
    std::vector<DecodedPicture> all;
    for (const char* const camera :
         {"", "&follow=wall", "&eye=3,3,-2&target=0,0,10", "&eye=0,2,70&target=0,0,80"}) {
      all.push_back(DecodePicture(
          player.client()
              .Get("/v1/worlds/w/snapshot.png?width=96&quality=fast&session=" + player.secret() +
                   camera)
              .body));
    }
    return all;
  };
  const std::vector<DecodedPicture> hers = pictures(ada_);
  EXPECT_GT(DifferingPixels(hers[2], pictures(bob)[2]), 50);

  ASSERT_OK(server_.Apply(
      R"({"despawn": {"entity": "trap"}}, {"despawn": {"entity": "tower"}}, {"despawn": {"entity": "lamp"}})"));
  const std::vector<DecodedPicture> without = pictures(ada_);
  for (size_t i = 0; i < hers.size(); ++i) EXPECT_EQ(DifferingPixels(hers[i], without[i]), 0) << i;
}

TEST_F(Players, EventsNameNothingHidden) {
  Subscriber bob(Player("bob", "blue"), kWithAvatar);
  ASSERT_OK(server_.Apply(R"(
      {"update": {"entity": "wall", "collider": true}}, {"update": {"entity": "trap", "collider": true}},
      {"moveTo": {"entity": "trap", "position": [0, 0, 9.5], "speed": 100}},
      {"moveTo": {"entity": "flag", "position": [0, 0, 1], "speed": 100}})"));
  ASSERT_OK(server_.Do("Step", R"({"world": "w", "ticks": 10})"));
  const auto heard = [](Subscriber& player) {
    player.Names();
    std::vector<std::string> events;
    for (const v1::Event& event : player.events())
      events.push_back(event.entity() + "+" + event.other());
    return events;
  };
  EXPECT_THAT(heard(ada_), ElementsAre("flag+"));
  EXPECT_THAT(heard(bob), UnorderedElementsAre("trap+", "trap+wall"));
}

TEST_F(Players, MoveAndAnimateOnlyTheirAvatarAndWhatItHolds) {
  const Subscriber bob(Player("bob", "blue"), kWithAvatar);
  ASSERT_OK(server_.Apply(R"(
      {"spawn": {"name": "doll", "model": "walker", "parent": "ada"}},
      {"spawn": {"name": "bug", "parent": "doll", "audience": ["blue"]}})"));
  EXPECT_OK(AdaApplies(R"(
      {"moveTo": {"entity": "ada", "position": [1, 0, 0]}},
      {"setMotions": {"entity": "doll", "motions": [{"spin": {"axis": [0, 1, 0], "degreesPerSecond": 9}}]}},
      {"animate": {"entity": "doll", "animation": {"clip": "0"}}},
      {"setTransform": {"entity": "doll", "transform": {"position": [0, 1, 0], "scale": 1}}},
      {"setTransforms": {"entities": ["ada", "doll"], "positions": [2, 0, 0, 0, 2, 0]}})"));

  const auto revision = [&] {
    return server_.Call<v1::World>("GetWorld", R"({"name": "w"})")->revision();
  };
  const uint64_t before = revision();
  for (const char* const command :
       {R"({"moveTo": {"entity": "bob", "position": [1, 0, 0]}})",
        R"({"setMotions": {"entity": "wall"}})", R"({"setMotions": {"entity": "bug"}})",
        R"({"setTransforms": {"entities": ["ada", "wall"], "positions": [0, 0, 0, 0, 0, 0]}})",
        R"({"setNodes": {"entities": ["wall"], "nodes": ["n"], "positions": [0, 0, 0]}})"}) {
    EXPECT_THAT(AdaApplies(R"({"setMotions": {"entity": "ada"}}, )" + std::string(command)),
                FailsWith("NOT_YOUR_ENTITY", "commands[1]"))
        << command;
  }
  for (const char* const command :
       {R"({"spawn": {"name": "gold", "parent": "ada"}})", R"({"despawn": {"entity": "doll"}})",
        R"({"despawn": {"tag": "t"}})", R"({"setParent": {"entity": "ada", "parent": "wall"}})",
        R"({"update": {"entity": "ada", "audience": ["red"]}})", R"({"setLighting": {}})",
        R"({"scatter": {"entity": {"name": "x"}, "count": 1, "disc": {"radius": 1}}})",
        R"({"setTransform": {"entity": "ada", "transform": {"scale": 1000}}})"}) {
    EXPECT_THAT(AdaApplies(command), FailsWith("COMMAND_FORBIDDEN", "commands[0]")) << command;
  }
  EXPECT_EQ(revision(), before);
}

TEST_F(Players, EachBatchOfAStreamIsChecked) {
  rpc::Stream stream = ada_.client().caller().Open("ApplyStream");
  const auto reason = [&](const std::string& batch) {
    v1::ApplyStreamResponse answer;
    EXPECT_TRUE(stream.Write(FromJson<v1::ApplyRequest>(batch)) && stream.Read(answer));
    return answer.error().reason();
  };
  EXPECT_EQ(reason(ada_.Request(R"("commands": [{"setMotions": {"entity": "ada"}}])")), "");
  EXPECT_EQ(reason(ada_.Request(R"("commands": [{"setMotions": {"entity": "wall"}}])")),
            "NOT_YOUR_ENTITY");
  EXPECT_EQ(reason(R"({"commands": [{"setMotions": {"entity": "wall"}}]})"), "SESSION_REQUIRED");
}

TEST_F(Players, CannotUseUpABackendsRequestId) {
  const std::string batch =
      ada_.Request(R"("requestId": "7", "commands": [{"setMotions": {"entity": "ada"}}])");
  ASSERT_OK_AND_ASSIGN(const auto first, ada_.client().Call<v1::ApplyResponse>("Apply", batch));
  ASSERT_OK(server_.Do(
      "Apply",
      R"({"world": "w", "requestId": "7", "commands": [{"despawn": {"entity": "wall"}}]})"));
  EXPECT_THAT(ada_.Names(), UnorderedElementsAre("ada", "flag"));
  EXPECT_EQ(ada_.client().Call<v1::ApplyResponse>("Apply", batch)->revision(), first.revision());
}

TEST_F(Players, CannotPushOutABackendsRequestId) {
  const std::string batch =
      R"({"world": "w", "requestId": "once", "commands": [{"spawn": {"name": "gold"}}]})";
  ASSERT_OK_AND_ASSIGN(const auto first, server_.Call<v1::ApplyResponse>("Apply", batch));

  rpc::Stream stream = ada_.client().caller().Open("ApplyStream");
  auto request = FromJson<v1::ApplyRequest>(ada_.Request());
  v1::ApplyStreamResponse answer;
  for (int round = 0; round < 101; ++round) {
    for (int i = 0; i < 100; ++i) {
      request.set_request_id(std::to_string(100 * round + i));
      ASSERT_TRUE(stream.Write(request));
    }
    for (int i = 0; i < 100; ++i) ASSERT_TRUE(stream.Read(answer) && answer.has_applied());
  }

  ASSERT_OK_AND_ASSIGN(const auto again, server_.Call<v1::ApplyResponse>("Apply", batch));
  EXPECT_EQ(again.revision(), first.revision());
}

TEST_F(Players, CannotMakeOneRequestCostMuch) {
  const auto repeated = [](const std::string& item, size_t count) {
    return absl::StrJoin(std::vector(count, item), ",");
  };
  const std::string walk = absl::StrFormat(
      R"({"setMotions": {"entity": "ada", "motions": [{"path": {"points": [%s]}}]}})",
      repeated("[1, 2, 3], [4, 5, 6]", 5000));
  EXPECT_OK(AdaApplies(walk));
  EXPECT_THAT(AdaApplies(repeated(walk, 2)), FailsWith("REQUEST_TOO_LARGE", "512 KiB"));
  EXPECT_OK(server_.Apply(repeated(walk, 2)));

  for (const auto& [method, fields] : std::map<std::string, std::string>{
           {"ListEntities", R"("tags": {"any": [$]})"},
           {"Query", R"("tags": {"all": [$]}, "region": {"sphere": {"radius": 1}})"},
           {"Raycast", R"("tags": {"none": [$]}, "direction": [0, 0, 1])"}}) {
    const auto with_tags = [this, &method = method, &fields = fields, repeated](size_t count) {
      return ada_.client().Do(
          method, ada_.Request(absl::StrReplaceAll(fields, {{"$", repeated(R"("t")", count)}})));
    };
    EXPECT_OK(with_tags(64));
    EXPECT_THAT(with_tags(65), FailsWith("TOO_MANY_TAGS", "at most 64")) << method;
  }

  rpc::Stream stream = ada_.client().caller().Open("ApplyStream");
  auto request = FromJson<v1::ApplyRequest>(ada_.Request());
  request.set_request_id(std::string(129, 'x'));
  v1::ApplyStreamResponse answer;
  ASSERT_TRUE(stream.Write(request) && stream.Read(answer));
  EXPECT_EQ(answer.error().reason(), "INVALID_REQUEST_ID");
  EXPECT_EQ(answer.request_id(), "");
}

TEST_F(Players, ChooseOnlyHowTheirAvatarLooksAndMoves) {
  const TestClient bob = Player("bob", "blue");
  EXPECT_THAT(Refusal(bob, kWideView), FailsWith("AVATAR_REQUIRED", "give avatar"));
  for (const std::string field :
       {R"("name": "trap")", R"("parent": "wall")", R"("tags": ["boss"])",
        R"("attributes": {"gold": 9})", R"("alwaysVisible": true)", R"("audience": ["blue"])"}) {
    EXPECT_THAT(Refusal(bob, absl::StrFormat(R"(%s, "avatar": {%s})", kWideView, field)),
                FailsWith("ROLE_FORBIDS", "avatar." + field.substr(1, 4)));
  }
  EXPECT_OK(Refusal(
      bob, kWideView + R"(, "avatar": {"name": "bob", "model": "walker", "tint": "#f00"})"));
  EXPECT_THAT(Refusal(server_.As(kViewerToken), kWithAvatar), FailsWith("ROLE_FORBIDS", "avatar"));
}

TEST_F(Players, SessionIsOfNoUseToAnother) {
  const Subscriber spectator(server_.As(kViewerToken), kWideView);
  EXPECT_THAT(ada_.client().Do("ListEntities", spectator.Request()),
              FailsWith("FOREIGN_SESSION", ""));
  EXPECT_THAT(Player("bob", "red").Do("ListEntities", ada_.Request()),
              FailsWith("FOREIGN_SESSION", ""));
  EXPECT_THAT(spectator.client().Do("CloseSession", ada_.Request()),
              FailsWith("FOREIGN_SESSION", ""));
  EXPECT_THAT(spectator.client().Do("CloseSession", R"({"world": "w", "id": 1})"),
              FailsWith("SESSION_REQUIRED", ""));
  const std::string resume = R"("session": ")" + ada_.secret() + '"';
  EXPECT_THAT(Refusal(Player("bob", "red"), resume), FailsWith("FOREIGN_SESSION", ""));

  // Her next token takes it over, with its own audiences.
  Subscriber again(Player("ada", "blue"), resume);
  EXPECT_EQ(again.secret(), ada_.secret());
  EXPECT_THAT(again.Names(), UnorderedElementsAre("ada", "trap", "spike", "wall"));
}

}  // namespace
}  // namespace orrery

// While nothing fails, a cluster looks like one server.

#include <future>

#include "orrery/v1/access.pb.h"
#include "orrery/v1/render.pb.h"
#include "proto/rpc/methods.h"
#include "tests/e2e/cluster/cluster_fixture.h"

namespace orrery {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

using Forwarding = ClusterTest;

constexpr const char* kNearby = R"("view": {"region": {"sphere": {"radius": 10}}})";

// Gives each pod to `work` at the same time.
template <typename Work>
auto OnAllAtOnce(std::span<const std::optional<TestServer>> pods, Work work) {
  std::vector<std::future<std::invoke_result_t<Work, const TestServer&>>> futures;
  for (const auto& pod : pods) futures.push_back(std::async(work, std::cref(*pod)));
  std::vector<std::invoke_result_t<Work, const TestServer&>> results;
  results.reserve(futures.size());
  for (auto& future : futures) results.push_back(future.get());
  return results;
}

TEST_F(Forwarding, WorldsAreSpreadAndEveryPodKnowsThemAll) {
  flags_ = {"--max-worlds", "6"};
  StartAll();
  for (const char* world : {"a", "b", "c", "d", "e"}) ASSERT_OK(Create(*pods_[0], world));
  const auto outcomes = OnAllAtOnce(pods_, [](const TestServer& pod) { return Create(pod, "f"); });
  EXPECT_THAT(outcomes,
              testing::UnorderedElementsAre(absl::OkStatus(), FailsWith("WORLD_EXISTS", "f"),
                                            FailsWith("WORLD_EXISTS", "f")));
  EXPECT_THAT(Create(*pods_[1], "g"), FailsWith("TOO_MANY_WORLDS", "--max-worlds"));
  ASSERT_OK(Create(Bystander("e"), "e", R"(, "ifExists": "update", "pace": 3)"));

  for (int pod = 0; pod < kPods; ++pod) {
    EXPECT_EQ(WorldsOn(pod), 2);
    using Page = v1::ListWorldsResponse;
    ASSERT_OK_AND_ASSIGN(const Page first,
                         pods_[pod]->Call<Page>("ListWorlds", R"({"pageSize": 4})"));
    EXPECT_EQ(first.worlds_size(), 4);
    ASSERT_OK_AND_ASSIGN(const Page rest,
                         pods_[pod]->Call<Page>(
                             "ListWorlds", R"({"pageToken": ")" + first.next_page_token() + "\"}"));
    ASSERT_EQ(rest.worlds_size(), 2);
    EXPECT_EQ(rest.worlds(0).pace(), 3);
    EXPECT_EQ(rest.next_page_token(), "");
  }

  ASSERT_OK(Apply(*pods_[2], "a", Spawn("old")));
  ASSERT_OK(Bystander("a").Do("DeleteWorld", R"({"name": "a"})"));
  for (const auto& pod : pods_) {
    EXPECT_THAT(Apply(*pod, "a", ""), FailsWith("WORLD_NOT_FOUND", "CreateWorld"));
  }
  EXPECT_THAT(Create(*pods_[1], "no spaces"), FailsWith("INVALID_NAME", "name"));
  ASSERT_OK(Create(*pods_[1], "a"));
  EXPECT_EQ(AwaitWorld(*pods_[2], "a").entity_count(), 0);
}

TEST_F(Forwarding, CallsAtOnceDoNotGetPastMaxWorlds) {
  flags_ = {"--max-worlds", "3"};
  Start(0);
  std::vector<std::future<absl::Status>> outcomes(12);
  for (int i = 0; auto& outcome : outcomes) {
    outcome = std::async([this, name = std::to_string(i++)] { return Create(*pods_[0], name); });
  }
  EXPECT_EQ(std::ranges::count_if(outcomes, [](auto& outcome) { return outcome.get().ok(); }), 3);
}

// So a new method that is not forwarded fails here.
TEST_F(Forwarding, EveryMethodThatNamesAWorldReachesIt) {
  StartAll();
  ASSERT_OK(Create(*pods_[0], "w"));
  const TestServer& pod = Bystander("w");
  for (const rpc::Method* method : rpc::AllMethods()) {
    const auto* const field = method->input_type()->FindFieldByName("world");
    if (field == nullptr || method->name() == "MintToken" || method->client_streaming()) continue;
    const std::unique_ptr<rpc::Message> request = rpc::NewMessage(*method->input_type());
    request->GetReflection()->SetString(request.get(), field, "w");
    const double before = ReadMetrics(pod)["orrery_forwarded_calls_total"];
    rpc::Stream stream = pod.caller().Open(method->name());
    stream.Write(*request, /*last=*/true);
    if (!stream.Read(*rpc::NewMessage(*method->output_type()))) {
      EXPECT_THAT(ReasonOf(stream.Finish()), testing::Not(HasSubstr("WORLD_"))) << method->name();
    }
    EXPECT_EQ(ReadMetrics(pod)["orrery_forwarded_calls_total"], before + 1) << method->name();
  }
}

TEST_F(Forwarding, ASessionLivesThroughOtherPods) {
  StartAll();
  ASSERT_OK(Create(*pods_[0], "w"));
  const TestServer& owner = *pods_[OwnerOf("w")];
  const TestServer& second = *pods_[(OwnerOf("w") + 2) % kPods];
  ASSERT_OK(Apply(second, "w", Spawn("crate", "box")));
  {
    auto updates = Bystander("w").Watch<v1::SessionUpdate>(
        "Subscribe", absl::StrFormat(R"({"world": "w", "avatar": {"name": "me"}, %s})", kNearby));
    const std::string session = updates.Next().value().session();
    ASSERT_OK(Apply(second, "w",
                    R"({"setTransform": {"entity": "me", "transform": {"position": [1, 0, 0]}}})",
                    R"(, "session": ")" + session + "\""));
    ASSERT_OK(Apply(second, "w", R"({"despawn": {"entity": "crate"}})"));
    while (updates.Next().value().left().empty()) continue;

    const std::string url = "/v1/worlds/w/snapshot.png?width=64&height=64&session=" + session;
    EXPECT_EQ(second.Get(url).status, 200);
    EXPECT_EQ(second.Get(url).body, owner.Get(url).body);
  }
  EXPECT_TRUE(AwaitMetric(owner, "orrery_open_streams", 0)) << "hanging up reaches the owner";
}

TEST_F(Forwarding, AStreamOfAcknowledgementsReachesTheOwner) {
  StartAll();
  ASSERT_OK(Create(*pods_[0], "w"));
  const TestServer& other = Bystander("w");
  auto updates = other.caller().Watch<v1::SessionUpdate>(
      "Subscribe", FromJson<v1::SubscribeRequest>(R"({"world": "w", "maxUnacknowledged": 1,
                                            "view": {"region": {"sphere": {"radius": 1}}}})"));
  rpc::Stream stream = other.caller().Open("AcknowledgeStream");
  auto request = FromJson<v1::AcknowledgeRequest>(R"({"world": "w"})");
  for (int i = 0; i < 5; ++i) {
    const std::optional<v1::SessionUpdate> update = updates.Next();
    ASSERT_TRUE(update);
    if (i == 0) request.set_session(update->session());
    request.set_sequence(update->sequence());
    ASSERT_TRUE(stream.Write(request));
    ASSERT_OK(Apply(other, "w", Spawn(std::to_string(i))));
  }
  request.set_session("guess");
  stream.Write(request);
  EXPECT_THAT(stream.Finish(), FailsWith("SESSION_NOT_FOUND", "subscribe again"));
}

TEST_F(Forwarding, OneStreamFeedsWorldsOnEveryPodInOrder) {
  StartAll();
  for (const char* world : {"0", "1", "2"}) ASSERT_OK(Create(*pods_[0], world));
  rpc::Stream stream = pods_[0]->caller().Open("ApplyStream");
  constexpr int kBatches = 100;
  for (int batch = 0; batch < kBatches; ++batch) {
    stream.Write(FromJson<v1::ApplyRequest>(absl::StrFormat(
        R"({"world": "%d", "commands": [%s]})", batch % 4, Spawn(std::to_string(batch % 96)))));
  }
  stream.CloseWrites();
  v1::ApplyStreamResponse answer;
  for (int batch = 0; batch < kBatches; ++batch) {
    ASSERT_TRUE(stream.Read(answer)) << stream.Finish();
    EXPECT_EQ(answer.batch(), batch);
    if (batch % 4 == 3 || batch >= 96) {
      EXPECT_EQ(answer.error().reason(), batch % 4 == 3 ? "WORLD_NOT_FOUND" : "ENTITY_EXISTS");
    } else {
      EXPECT_THAT(answer.applied().ids(), ElementsAre(1 + batch / 4));
      EXPECT_GE(answer.durable_revision(), answer.applied().revision());
    }
  }
  EXPECT_OK(stream.Finish());
}

TEST_F(Forwarding, ACallKeepsItsCallersRightsAndNoMore) {
  const TemporaryFolder folder;
  flags_ = {"--token-file", folder.Write("tokens", "admin boss-1\nviewer guest-1\n")};
  credentials_.token = "boss-1";
  StartAll();
  for (const char* world : {"w", "other"}) ASSERT_OK(Create(*pods_[0], world));
  ASSERT_OK(Apply(*pods_[0], "w", Spawn("plain") + R"(,
      {"spawn": {"name": "ours", "audience": ["red"]}},
      {"spawn": {"name": "theirs", "audience": ["blue"]}})"));
  const TestServer& owner = *pods_[OwnerOf("w")];
  const TestServer& pod = Bystander("w");
  EXPECT_THAT(Apply(pod.As("guest-1"), "w", ""), FailsWith("ROLE_FORBIDS", ""));
  EXPECT_THAT(Apply(pod.As(""), "w", ""), FailsWith("TOKEN_REQUIRED", ""));

  const TestClient player =
      pod.As(owner
                 .Call<v1::MintTokenResponse>(
                     "MintToken",
                     R"({"role": "player", "world": "w", "subject": "ann", "audiences": ["red"]})")
                 ->token());
  auto updates = player.Watch<v1::SessionUpdate>(
      "Subscribe", absl::StrFormat(R"({"world": "w", "avatar": {}, %s})", kNearby));
  const v1::SessionUpdate first = updates.Next().value();
  std::vector<std::string> seen;
  for (const v1::Entity& entity : first.entered()) seen.push_back(entity.name());
  EXPECT_THAT(seen, testing::UnorderedElementsAre("ann", "plain", "ours"));
  ASSERT_OK_AND_ASSIGN(const auto list, player.Call<v1::ListWorldsResponse>("ListWorlds", "{}"));
  ASSERT_EQ(list.worlds_size(), 1);
  EXPECT_EQ(list.worlds(0).entity_count(), 0) << "a player is not told what is hidden";

  const std::string url =
      owner
          .Call<v1::SignUrlResponse>("SignUrl", R"({"url": "/v1/worlds/w/snapshot.png?width=32"})")
          ->url();
  EXPECT_EQ(pod.As("").Get(url).status, 200);

  // The owner draws the picture, so it has to know the token's models.
  ASSERT_OK(Apply(pod, "other", Spawn("crate", "box") + "," + Spawn("ball", "sphere")));
  const TestClient limited = Bystander("other").As(
      owner.Call<v1::MintTokenResponse>("MintToken", R"({"role": "viewer", "models": ["b*"]})")
          ->token());
  EXPECT_EQ(limited.Call<v1::Picture>("Snapshot", R"({"world": "other", "width": 32})")
                .value()
                .instances_drawn(),
            1);

  // The pods' own port takes no token, however good.
  const std::string port = postgres_.Ask("SELECT address FROM orrery.pods LIMIT 1");
  EXPECT_THAT(TestClient(port, "", credentials_).Do("ListWorlds", "{}"),
              FailsWith("SERVER_UNREACHABLE", ""));
  EXPECT_THAT(pod.log(), testing::Not(HasSubstr("s3cret")));
}

TEST_F(Forwarding, AChangeToAModelHoldsOnEveryPodOnceItIsAnswered) {
  StartAll();
  ASSERT_OK(Create(*pods_[0], "w"));
  const TestServer& owner = *pods_[OwnerOf("w")];
  const TestServer& pod = Bystander("w");
  const auto revisions = OnAllAtOnce(pods_, [](const TestServer& each) {
    return each.Upload("arm", ArmGlb()).value().revision();
  });
  EXPECT_THAT(revisions, testing::Each(1)) << "the same bytes change nothing";
  ASSERT_OK(Apply(owner, "w", Spawn("user", "arm")));

  ASSERT_OK_AND_ASSIGN(const v1::ModelInfo replaced, pod.Upload("arm", ArmGlb("flop")));
  EXPECT_EQ(replaced.revision(), 2);
  EXPECT_EQ(AwaitEntities(owner, "w").entities(0).model_hash(), replaced.hash());
  EXPECT_THAT(pod.Do("DeleteModel", R"({"name": "arm"})"),
              FailsWith("MODEL_IN_USE", R"(entity "user" of world "w")"));

  ASSERT_OK(Apply(owner, "w", R"({"despawn": {"entity": "user"}})"));
  ASSERT_OK(pod.Do("DeleteModel", R"({"name": "arm"})"));
  EXPECT_THAT(Apply(owner, "w", Spawn("user", "arm")), FailsWith("MODEL_NOT_FOUND", "arm"));
  EXPECT_EQ(owner.Upload("arm", ArmGlb())->revision(), 3);

  const auto box_of = [](const TestServer& each) {
    const auto box = each.Call<v1::ModelInfo>("GetModel", R"({"name": "box"})").value();
    return std::pair(box.revision(), box.builtin());
  };
  ASSERT_OK(pod.Upload("box", ArmGlb()));
  EXPECT_THAT(OnAllAtOnce(pods_, box_of), testing::Each(testing::Pair(2, false)));
  ASSERT_OK(owner.Do("DeleteModel", R"({"name": "box"})"));
  EXPECT_THAT(OnAllAtOnce(pods_, box_of), testing::Each(testing::Pair(3, true)));
}

TEST_F(Forwarding, PodsThatStartTogetherSeedEachWorldOnce) {
  const TemporaryFolder folder;
  folder.Write("arm.glb", ArmGlb());
  const std::vector<std::string> flags = {"--database",
                                          postgres_.url(),
                                          "--grpc",
                                          "127.0.0.1:0",
                                          "--http",
                                          "127.0.0.1:0",
                                          "--demo",
                                          "--scene",
                                          folder.Write("yard.yaml", R"(
world: yard
models: {arm: arm.glb}
commands:
  - spawn: {name: one, model: arm}
)")};
  const Process first("orrery-server", flags);
  const Process second("orrery-server", flags);
  ASSERT_TRUE(first.WaitForOutput("is ready")) << first.errors();
  ASSERT_TRUE(second.WaitForOutput("is ready")) << second.errors();
  Start(0);
  EXPECT_THAT(NamesIn(AwaitEntities(*pods_[0], "yard")), ElementsAre("one"));
  EXPECT_GT(AwaitWorld(*pods_[0], "demo").entity_count(), 1000);
  EXPECT_EQ(postgres_.Ask("SELECT name, revision FROM orrery.models"), "arm|1");
}

}  // namespace
}  // namespace orrery

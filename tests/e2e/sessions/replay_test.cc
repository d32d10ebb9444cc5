// Sessions that replay a world's history, lists of its events, its clock and stamped samples.

#include <cmath>
#include <map>
#include <tuple>

#include "client/cpp/replica/replica.h"
#include "proto/wire/geometry/geometry.h"
#include "tests/e2e/sessions/cable.h"
#include "tests/e2e/sessions/served_world.h"

namespace orrery {
namespace {

using EventFacts = std::tuple<double, uint64_t, std::string, int, std::string>;

EventFacts FactsOf(const v1::Event& event) {
  return {event.time(), event.tick(), event.entity(), event.kind(), event.marker()};
}

class Replays : public ServedWorld {
 protected:
  explicit Replays(const std::vector<std::string>& flags = {}) : ServedWorld(flags) {
    EXPECT_OK(Try("SetClock", R"("historySeconds": 600)"));
  }

  // Six seconds, in which things come, go, change and cross a view of 10 m.
  void RecordIncident() const {
    Apply(R"({"spawn": {"name": "guard", "model": "walker", "animation": "walk"}},
             {"spawn": {"name": "car", "transform": {"position": [-30, 0, 0]},
                        "motions": {"linear": {"velocity": [10, 0, 0]}}}},
             {"spawn": {"name": "crate", "model": "box"}})");
    Step(45);
    Apply(R"({"moveTo": {"entity": "guard", "position": [2, 0, 0], "speed": 2}},
             {"spawn": {"name": "hat", "parent": "guard"}}, {"despawn": {"entity": "crate"}})");
    Step(60);
    Apply(R"({"animate": {"entity": "guard", "animation": "run"}},
             {"spawn": {"name": "crate", "transform": {"position": [0, 0, 3]}}})");
    Step(75);
  }

  absl::Status Control(Subscriber& client, const std::string& fields) const {
    ORRERY_ASSIGN_OR_RETURN(
        const auto answer,
        server_.Call<v1::ControlReplayResponse>(
            "ControlReplay", InWorld(fields + ", " + SessionField(client.mirror.session()))));
    return client.ReadUntil([&] { return client.mirror.sequence() >= answer.sequence(); });
  }

  void ExpectAsItWas(const Subscriber& client) const {
    const double time = client.mirror.time();
    const auto past = Ask<v1::QueryResponse>(
        "Query", absl::StrFormat(R"("region": {"sphere": {"radius": 10}}, "at": %.17g)", time));
    EXPECT_EQ(client.mirror.revision(), past.revision()) << "at " << time;
    EXPECT_EQ(client.mirror.size(), past.entities_size()) << "at " << time;
    for (const v1::Entity& entity : past.entities()) {
      const client::SeenEntity* const seen = client.mirror.Find(entity.id());
      ASSERT_NE(seen, nullptr) << entity.name() << " at " << time;
      EXPECT_THAT(client.mirror.TransformOf(*seen).position,
                  IsNear(wire::FromProto(entity.world_transform().position()), 0.002));
      EXPECT_EQ(seen->description().controller().SerializeAsString(),
                entity.controller().SerializeAsString());
    }
  }

  // Sorted, because the order of equal times is not promised.
  std::vector<EventFacts> LiveEvents() const {
    auto batches = server_.Watch<v1::EventBatch>("WatchEvents", InWorld(R"("after": 0)"));
    const v1::EventBatch batch = batches.Next().value();
    std::vector<EventFacts> events;
    for (const v1::Event& event : batch.events()) events.push_back(FactsOf(event));
    std::ranges::sort(events);
    return events;
  }

  std::vector<EventFacts> ListedEvents(const std::string& fields) const {
    std::vector<EventFacts> events;
    std::string token;
    do {
      const auto page = Ask<v1::ListEventsResponse>(
          "ListEvents", absl::StrFormat(R"(%s, "pageToken": "%s")", fields, token));
      for (const v1::Event& event : page.events()) events.push_back(FactsOf(event));
      token = page.next_page_token();
    } while (!token.empty());
    EXPECT_TRUE(std::ranges::is_sorted(events, {}, [](const auto& e) { return std::get<0>(e); }));
    std::ranges::sort(events);
    return events;
  }
};

TEST_F(Replays, ShowWhatWasInEveryEncodingAndRaiseEachEventOnce) {
  RecordIncident();
  for (const char* encoding : {"plain", "compact", "predicted"}) {
    SCOPED_TRACE(encoding);
    Subscriber client = Join(absl::StrFormat(
        R"("at": 0, "pace": 5, "markers": true, "view": {"margin": 0}, "encoding": "%s",
           "features": ["partial_changes"])",
        encoding));
    EXPECT_TRUE(client.last.replay());
    EXPECT_EQ(client.mirror.time(), 0);
    std::vector<EventFacts> events;
    while (client.mirror.time() < 6) {
      ASSERT_OK(client.Read());
      ExpectAsItWas(client);
      for (const v1::Event& event : client.last.events()) {
        EXPECT_EQ(event.number(), 0);
        events.push_back(FactsOf(event));
      }
    }
    std::ranges::sort(events);
    EXPECT_EQ(events, LiveEvents());
  }
}

TEST_F(Replays, SeekPauseAndGoBackToThePresent) {
  RecordIncident();
  Subscriber client = Join(R"("view": {"margin": 0})");
  EXPECT_FALSE(client.mirror.replaying());
  for (const double time : {3.01, 1.0, 5.5, 1.5}) {
    ASSERT_OK(Control(client, absl::StrFormat(R"("at": %g, "pace": 0)", time)));
    EXPECT_TRUE(client.mirror.replaying());
    EXPECT_EQ(client.mirror.time(), time);
    EXPECT_EQ(client.last.pace(), 0);
    ExpectAsItWas(client);
  }
  EXPECT_EQ(Ask<v1::ListSessionsResponse>("ListSessions").sessions(0).replay_time(), 1.5);

  // A replay that has caught up follows the world.
  ASSERT_OK(Control(client, R"("pace": 1000)"));
  Apply(R"({"spawn": {"name": "late"}})");
  ASSERT_OK(client.ReadUntil([&] { return client.Sees("late"); }));
  EXPECT_TRUE(client.mirror.replaying());

  ASSERT_OK(Control(client, R"("live": true)"));
  EXPECT_FALSE(client.mirror.replaying());
  ASSERT_OK(CatchUp(client, Step(30)));
  EXPECT_EQ(client.mirror.time(), 7);
  EXPECT_GT(client.last.events(0).number(), 0);
  ExpectAsItWas(client);
}

TEST_F(Replays, AreCarriedAlongByTheStartOfTheHistory) {
  RecordIncident();
  Subscriber client = Join(R"("at": 1, "pace": 0, "view": {"margin": 0})");
  const double oldest =
      Ask<v1::World>("SetClock", R"("historySeconds": 2)").history().oldest_time();
  ASSERT_GT(oldest, 1);
  ASSERT_OK(client.ReadUntil([&] { return client.mirror.time() == oldest; }));
  ExpectAsItWas(client);
}

TEST_F(Replays, GoOnWhereTheyWereAfterABrokenConnection) {
  RecordIncident();
  Cable cable(server_.grpc_address());
  int starts = 0;
  const auto count = [&](const v1::SessionUpdate& update) {
    if (!update.session().empty()) ++starts;
  };
  client::Replica replica(rpc::Caller(rpc::OpenChannel(cable.address())),
                          Subscription(R"("at": 0.5, "pace": 0)"),
                          {.callbacks = {.on_update = count}});
  const auto shows = [&](int start, double time) {
    return replica.WaitUntil(
        [&](const client::Mirror& mirror) { return starts == start && mirror.time() == time; },
        std::chrono::seconds(kPatienceSeconds));
  };
  ASSERT_OK(shows(1, 0.5));
  ASSERT_OK(replica.Seek(FromJson<v1::Moment>(R"({"secondsAgo": 2})")));
  ASSERT_OK(shows(2, 4));
  cable.Cut();
  ASSERT_OK(shows(3, 4));
  EXPECT_EQ(replica.DisplayTime(), 4);
  ASSERT_OK(replica.GoLive());
  ASSERT_OK(shows(4, 6));
}

TEST_F(Replays, EventsAreListedAsTheyWereRaisedOnPagesOfAnySize) {
  Apply(R"({"scatter": {"entity": {"name": "twin", "model": "walker", "animation": "walk"},
                        "count": 3, "disc": {"radius": 5}}})");
  RecordIncident();
  Step(600);
  std::vector<EventFacts> live = LiveEvents();
  ASSERT_GT(live.size(), 100);
  for (const int size : {2, 7, 1000}) {
    EXPECT_EQ(ListedEvents(absl::StrCat(R"("pageSize": )", size)), live) << size;
  }
  EXPECT_THAT(ListedEvents(R"("kinds": ["arrival"])"),
              testing::ElementsAre(EventFacts(2.5, 75, "guard", v1::Event::KIND_ARRIVAL, "")));
  std::erase_if(live, [](const EventFacts& event) {
    return std::get<0>(event) <= 2 || std::get<0>(event) > 15 || std::get<2>(event) != "twin-1";
  });
  EXPECT_EQ(ListedEvents(R"("since": 2, "until": 15, "entity": "twin-1")"), live);

  EXPECT_THAT(Try("ListEvents", R"("since": 3, "until": 2)"), FailsWith("INVALID_SPAN", "since"));
  EXPECT_THAT(Try("ListEvents", R"("until": 99)"), FailsWith("OUT_OF_HISTORY", "until"));
  EXPECT_THAT(Try("ListEvents", R"("pageToken": "7")"), FailsWith("INVALID_PAGE", "pageToken"));
}

TEST_F(Replays, AMomentInUtcIsTheTimeThatTheClockShowedThen) {
  Apply(R"({"spawn": {"name": "car", "motions": {"linear": {"velocity": [1, 0, 0]}}}})");
  std::map<double, std::string> utcs;
  for (int i = 0; i < 3; ++i) {
    Step(30);
    const auto clock = Ask<v1::Clock>("GetClock");
    EXPECT_EQ(clock.time(), i + 1);
    utcs[clock.time()] = clock.utc();
  }
  const auto car_at = [&](const std::string& utc) {
    return server_.Call<v1::Entity>(
        "GetEntity", InWorld(absl::StrFormat(R"("entity": "car", "at": {"utc": "%s"})", utc)));
  };
  for (const auto& [time, utc] : utcs) {
    EXPECT_EQ(car_at(utc).value().world_transform().position().x(), time);
  }
  EXPECT_THAT(car_at("2001-01-01T00:00:00Z"), FailsWith("OUT_OF_HISTORY", "known only from"));

  ASSERT_OK(Try("SetClock", R"("paused": false, "pace": 2)"));
  const auto running = Ask<v1::Clock>("GetClock");
  EXPECT_EQ(running.segments().rbegin()->pace(), 2);
  EXPECT_OK(car_at(running.utc()));
}

TEST_F(Replays, AStampedSampleIsTrueAtItsTime) {
  Apply(R"({"spawn": {"name": "twin"}})");
  const auto feed = [&](const std::string& stamp, double x) {
    return Try("Apply", absl::StrFormat(R"(%s, "commands": {"setTransforms": {"entities": ["twin"],
        "positions": [%g, 0, 0], "overSeconds": 5}})",
                                        stamp, x));
  };
  const auto x_now = [&] {
    return Ask<v1::Entity>("GetEntity", R"("entity": "twin")").world_transform().position().x();
  };
  ASSERT_OK(feed(R"("sampleTime": 1)", 4));
  Step(15);
  EXPECT_EQ(x_now(), 2);
  Step(45);
  ASSERT_OK(feed(absl::StrFormat(R"("sampleUtc": "%s")", Ask<v1::Clock>("GetClock").utc()), 10));
  Step(45);
  ASSERT_OK(feed(R"("sampleTime": 3)", 12));
  EXPECT_NEAR(x_now(), 13, 1e-9);

  EXPECT_THAT(feed(R"("sampleUtc": "noon")", 0), FailsWith("INVALID_TIME", "sampleUtc"));
  v1::ApplyRequest unbounded;
  unbounded.set_world("w");
  unbounded.set_sample_time(NAN);
  unbounded.add_commands()->mutable_set_transform()->set_entity("twin");
  EXPECT_THAT(server_.caller().Unary<v1::ApplyResponse>("Apply", unbounded),
              FailsWith("INVALID_NUMBER", "sampleTime"));
  EXPECT_THAT(feed(R"("sampleTime": 1, "session": "s")", 0),
              FailsWith("CONFLICTING_FIELDS", "stamp"));
}

class LimitedReplays : public Replays {
 protected:
  LimitedReplays() : Replays({"--max-replays", "1", "--max-replay-entities", "20"}) {}

  absl::Status Refusal(const std::string& fields) const {
    return Subscriber(server_.caller(), Subscription(fields)).Read();
  }
};

TEST_F(LimitedReplays, RefuseWhatTheyCannotPlayAndSayWhy) {
  RecordIncident();
  EXPECT_THAT(Refusal(R"("at": 7)"), FailsWith("OUT_OF_HISTORY", "7"));
  EXPECT_THAT(Refusal(R"("at": 1, "pace": -1)"), FailsWith("INVALID_NUMBER", "pace"));
  EXPECT_THAT(Refusal(R"("pace": 1)"), FailsWith("CONFLICTING_FIELDS", "at"));

  Subscriber first = Join(R"("at": 1, "pace": 0)");
  EXPECT_THAT(Refusal(R"("at": 1)"), FailsWith("TOO_MANY_REPLAYS", "--max-replays"));
  EXPECT_THAT(Control(first, R"("live": true, "pace": 1)"),
              FailsWith("CONFLICTING_FIELDS", "live"));
  EXPECT_THAT(Control(first, R"("at": -1)"), FailsWith("OUT_OF_HISTORY", "-1"));
  EXPECT_OK(Control(first, R"("at": 2)"));
  ASSERT_OK(Control(first, R"("live": true)"));

  Apply(R"({"scatter": {"entity": {"name": "e"}, "count": 30, "disc": {"radius": 5}}})");
  EXPECT_THAT(Refusal(R"("at": 6)"), FailsWith("VIEW_TOO_LARGE", "--max-replay-entities"));
}

}  // namespace
}  // namespace orrery

#pragma once

#include <absl/strings/str_cat.h>

#include <string>
#include <vector>

#include "client/cpp/mirror/mirror.h"
#include "orrery/v1/world.pb.h"
#include "tests/e2e/harness/test_server.h"
#include "tests/support/matchers.h"

namespace orrery {

// A Subscribe stream that is read only when the test says, into a Mirror.
struct Subscriber {
  Subscriber(const rpc::Caller& caller, const v1::SubscribeRequest& request)
      : stream(caller.Watch<v1::SessionUpdate>("Subscribe", request)) {}

  absl::Status Read() {
    std::optional<v1::SessionUpdate> update = stream.Next();
    if (!update) {
      const absl::Status end = stream.Finish();
      return end.ok() ? Cancelled("ENDED", "the stream has ended") : end;
    }
    last = *std::move(update);
    return mirror.Apply(last);
  }

  template <typename Condition>
  absl::Status ReadUntil(Condition condition) {
    while (!condition()) ORRERY_RETURN_IF_ERROR(Read());
    return absl::OkStatus();
  }

  absl::Status Sync() {
    return ReadUntil([&] { return mirror.synced(); });
  }

  bool Sees(std::string_view name) const { return mirror.Find(name) != nullptr; }

  rpc::Answers<v1::SessionUpdate> stream;
  client::Mirror mirror;
  v1::SessionUpdate last;
};

// The real server, with the paused world "w". Requests are JSON fields without their braces or
// their `world`.
class ServedWorld : public testing::Test {
 protected:
  explicit ServedWorld(const std::vector<std::string>& flags = {}) : server_(flags) {
    EXPECT_OK(server_.Do("CreateWorld", R"({"name": "w", "paused": true})"));
  }

  static std::string InWorld(const std::string& fields) {
    return absl::StrCat(R"({"world": "w")", fields.empty() ? "" : ", ", fields, "}");
  }

  // Of 10 m around the origin, unless `fields` has a view.
  static v1::SubscribeRequest Subscription(const std::string& fields = "") {
    auto request = FromJson<v1::SubscribeRequest>(InWorld(fields));
    if (!request.view().has_region()) {
      request.mutable_view()->mutable_region()->mutable_sphere()->set_radius(10);
    }
    return request;
  }

  template <typename Response>
  Response Ask(std::string_view method, const std::string& fields = "") const {
    const absl::StatusOr<Response> response = server_.Call<Response>(method, InWorld(fields));
    EXPECT_OK(response) << method;
    return response.value_or(Response());
  }

  absl::Status Try(std::string_view method, const std::string& fields) const {
    return server_.Do(method, InWorld(fields));
  }

  absl::Status TryAs(const std::string& session, std::string_view method,
                     const std::string& fields = "") const {
    return Try(method, absl::StrCat(fields, fields.empty() ? "" : ", ", SessionField(session)));
  }

  static std::string SessionField(const std::string& session) {
    return absl::StrCat(R"("session": ")", session, "\"");
  }

  // Both give the world's revision.
  uint64_t Apply(const std::string& commands) const {
    return Ask<v1::ApplyResponse>("Apply", absl::StrCat(R"("commands": [)", commands, "]"))
        .revision();
  }
  uint64_t Step(int ticks = 1) const {
    return Ask<v1::World>("Step", absl::StrCat(R"("ticks": )", ticks)).revision();
  }

  Subscriber Join(const std::string& fields = "") const {
    Subscriber subscriber(server_.caller(), Subscription(fields));
    EXPECT_OK(subscriber.Sync());
    return subscriber;
  }

  static absl::Status CatchUp(Subscriber& client, uint64_t revision) {
    return client.ReadUntil(
        [&] { return client.mirror.revision() >= revision && client.mirror.backlog() == 0; });
  }

  TestServer server_;
};

}  // namespace orrery

#pragma once

#include <absl/strings/str_replace.h>

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "orrery/v1/access.pb.h"
#include "orrery/v1/session.pb.h"
#include "orrery/v1/world.pb.h"
#include "tests/e2e/harness/test_server.h"
#include "tests/support/files.h"
#include "tests/support/matchers.h"

namespace orrery {

inline constexpr char kAdminToken[] = "admin-0f3a";
inline constexpr char kViewerToken[] = "viewer-77c1";
inline constexpr char kPlayerToken[] = "player-9d2e";

// The real server with a token for each role and the paused world "w". It calls as the admin.
class GuardedServer : private TemporaryFolder, public TestServer {
 public:
  explicit GuardedServer(std::vector<std::string> flags = {}, const std::string& ca_file = "")
      : TestServer(WithTokenFile(*this, std::move(flags)), {}, {kAdminToken, ca_file}) {
    EXPECT_OK(Do("CreateWorld", R"({"name": "w", "paused": true, "ifExists": "keep"})"));
  }

  std::string Mint(std::string_view request) const {
    return Call<v1::MintTokenResponse>("MintToken", request).value().token();
  }

  absl::Status Apply(const std::string& commands) const {
    return Do("Apply", R"({"world": "w", "commands": [)" + commands + "]}");
  }

 private:
  static std::vector<std::string> WithTokenFile(const TemporaryFolder& folder,
                                                std::vector<std::string> flags) {
    const std::string lines = absl::StrFormat("admin %s\nviewer %s\nplayer %s\n", kAdminToken,
                                              kViewerToken, kPlayerToken);
    flags.insert(flags.end(), {"--token-file", folder.Write("tokens", lines)});
    return flags;
  }
};

inline absl::StatusOr<std::string> Signed(const TestClient& client, const std::string& url,
                                          int seconds = 600) {
  v1::SignUrlRequest request;
  request.set_url(url);
  request.set_ttl_seconds(seconds);
  ORRERY_ASSIGN_OR_RETURN(const auto response,
                          client.caller().Unary<v1::SignUrlResponse>("SignUrl", request));
  return response.url();
}

// A session in the world "w", with the names of the entities that its stream has left it with.
class Subscriber {
 public:
  // `fields` are those of a SubscribeRequest. A refusal throws.
  Subscriber(TestClient client, const std::string& fields)
      : client_(std::move(client)),
        updates_(
            client_.Watch<v1::SessionUpdate>("Subscribe", R"({"world": "w", )" + fields + "}")) {
    ReadUpdate();
  }

  const TestClient& client() const { return client_; }
  const std::string& secret() const { return first_.session(); }
  const std::vector<v1::Event>& events() const { return events_; }
  const v1::SessionUpdate& first() const { return first_; }
  int times_told_of_despawn() const { return times_told_of_despawn_; }
  absl::Status Finish() { return updates_.Finish(); }

  // A request in this session, given its other fields.
  std::string Request(const std::string& fields = "") const {
    return R"({"world": "w", "session": ")" + secret() + (fields.empty() ? "\"" : "\", ") + fields +
           "}";
  }

  // Once the stream has caught up with the world.
  std::vector<std::string> Names() {
    const auto world = client_.Call<v1::World>("GetWorld", R"({"name": "w"})");
    while (revision_ < world.value().revision()) ReadUpdate();
    std::vector<std::string> names;
    names.reserve(names_.size());
    for (const auto& [id, name] : names_) names.push_back(name);
    return names;
  }

  void ReadUpdate() {
    const std::optional<v1::SessionUpdate> update = updates_.Next();
    if (!update) throw std::runtime_error(updates_.Finish().ToString());
    if (first_.session().empty()) first_ = *update;
    if (update->avatar_despawned()) ++times_told_of_despawn_;
    for (const v1::Entity& entity : update->entered()) names_[entity.id()] = entity.name();
    for (const v1::SessionUpdate::Left& left : update->left()) names_.erase(left.id());
    events_.insert(events_.end(), update->events().begin(), update->events().end());
    revision_ = update->revision();
  }

 private:
  TestClient client_;
  rpc::Answers<v1::SessionUpdate> updates_;
  v1::SessionUpdate first_;
  int times_told_of_despawn_ = 0;
  uint64_t revision_ = 0;
  std::map<uint64_t, std::string> names_;
  std::vector<v1::Event> events_;
};

// Fields for a Subscriber.
inline const std::string kWideView = R"("view": {"region": {"sphere": {"radius": 1e6}}})";
inline const std::string kWithAvatar = kWideView + R"(, "avatar": {})";

}  // namespace orrery

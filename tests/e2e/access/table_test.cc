// Every method and route, for every kind of caller.

#include <google/protobuf/descriptor.h>

#include <set>

#include "proto/rpc/methods.h"
#include "server/http/routes.h"
#include "tests/e2e/access/guarded_server.h"
#include "tests/fixtures/looks.h"

namespace orrery {
namespace {

// Who may make a call: a is an admin, v a viewer, p a player, and - anyone at all. A is an admin
// whose token is for the world "w", and O one whose token is for another.
struct MethodRow {
  std::string method;
  std::string allowed;
  std::string request;  // $S stands for the world "w" and a session in it, and $A for its avatar.
};

constexpr char kTriangle[] = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n";

// In an order in which each allowed call succeeds.
// clang-format off
const std::vector<MethodRow> kMethodRows = {
    {"UploadModel",      "a",     R"({"header": {"name": "m", "filename": "m.obj"}, "data": "diAwIDAgMAp2IDEgMCAwCnYgMCAxIDAKZiAxIDIgMwo="})"},
    {"DeleteModel",      "a",     R"({"name": "m"})"},
    {"ListModels",       "aAOv",  "{}"},
    {"GetModel",         "aAOvp", R"({"name": "box"})"},
    {"DownloadModel",    "aAOvp", R"({"name": "box"})"},
    {"UploadEnvironment",   "a",     R"({"header": {"name": "e"}, "data": "Iz9SR0JFCgotWSAxICtYIDEKgICAgQ=="})"},
    {"DeleteEnvironment",   "a",     R"({"name": "e"})"},
    {"ListEnvironments",    "aAOv",  "{}"},
    {"GetEnvironment",      "aAOvp", R"({"name": "studio"})"},
    {"DownloadEnvironment", "aAOvp", R"({"name": "studio"})"},
    {"CreateWorld",      "aO",    R"({"name": "other"})"},
    {"DeleteWorld",      "aO",    R"({"name": "other"})"},
    {"GetWorld",         "aAvp",  R"({"name": "w"})"},
    {"ListWorlds",       "aAOvp", "{}"},
    {"SetClock",         "aA",    R"({"world": "w", "paused": true})"},
    {"GetClock",         "aAvp",  R"({"world": "w"})"},
    {"Step",             "aA",    R"({"world": "w"})"},
    {"Apply",            "aAp",   R"({$S, "commands": [{"moveTo": {"entity": "$A", "position": [1, 0, 0]}}]})"},
    {"ApplyStream",      "aAp",   R"({$S, "commands": [{"moveTo": {"entity": "$A", "position": [1, 0, 0]}}]})"},
    {"GetEntity",        "aAvp",  R"({$S, "entity": "a"})"},
    {"ListEntities",     "aAvp",  "{$S}"},
    {"GetPose",          "aAvp",  R"({$S, "entity": "a"})"},
    {"Query",            "aAvp",  R"({$S, "region": {"sphere": {"radius": 5}}})"},
    {"Raycast",          "aAvp",  R"({$S, "direction": [0, 0, 1]})"},
    {"Overlap",          "aAvp",  R"({$S, "entity": "a", "other": "b"})"},
    {"FindPath",         "aAv",   R"({"world": "w"})"},
    {"WatchEvents",      "aAv",   R"({"world": "w"})"},
    {"ListEvents",       "aAv",   R"({"world": "w"})"},
    {"ExportWorld",      "aAv",   R"({"world": "w"})"},
    {"Thumbnail",        "aAOvp", R"({"model": "box", "width": 8, "quality": "fast"})"},
    {"Snapshot",         "aAvp",  R"({$S, "width": 8, "quality": "fast"})"},
    {"Capture",          "aAvp",  R"({$S, "cameras": [{"width": 8, "quality": "fast"}]})"},
    {"StreamFrames",     "aAvp",  R"({$S, "width": 8, "quality": "fast"})"},
    {"RecordClip",       "aAvp",  R"({$S, "width": 32, "quality": "fast", "frames": 1})"},
    {"RecordPreview",    "aAOvp", R"({"model": "box", "width": 16, "quality": "fast", "frames": 1})"},
    {"MintToken",        "aA",    R"({"role": "viewer", "world": "w"})"},
    {"SignUrl",          "aAOvp", R"({"url": "/v1/models/box/thumbnail.png"})"},
    {"DescribeToken",    "aAOvp", "{}"},
    {"ListSessions",     "aAv",   R"({"world": "w"})"},
    {"UpdateView",       "aAvp",  R"({$S, "view": {"region": {"sphere": {"radius": 9}}}})"},
    {"ControlReplay",    "aAvp",  R"({$S, "live": true})"},
    {"AnimatePrivately", "aAvp",  R"({$S, "entity": "a", "animation": {"speed": 2}})"},
    {"Acknowledge",      "aAvp",  R"({$S, "sequence": 1})"},
    {"AcknowledgeStream","aAvp",  R"({$S, "sequence": 1})"},
    {"Subscribe",        "aAvp",  R"({$S, "resumable": true})"},
    {"CloseSession",     "aAvp",  "{$S}"},
};

struct RouteRow {
  std::string route;  // As the gateway lists it.
  std::string allowed;
  std::string target;  // $S stands for a session.
};

const std::vector<RouteRow> kRouteRows = {
    {"GET /*",                        "-",     "/"},
    {"GET /*",                        "-",     "/viewer.js"},
    {"GET /healthz",                  "-",     "/healthz"},
    {"GET /readyz",                   "-",     "/readyz"},
    {"GET /metrics",                  "av",    "/metrics"},
    {"PUT /v1/models/*",              "a",     "/v1/models/m?filename=m.obj"},
    {"PUT /v1/environments/*",        "a",     "/v1/environments/e"},
    {"GET /v1/models/*/model.glb",    "aAOvp", "/v1/models/box/model.glb"},
    {"GET /v1/models/*/*",            "aAOvp", "/v1/models/box/thumbnail.png?width=8&quality=fast"},
    {"GET /v1/models/*/*",            "aAOvp", "/v1/models/box/preview.webp?width=8&quality=fast&frames=2"},
    {"GET /v1/worlds/*/*",            "aAvp",  "/v1/worlds/w/snapshot.png?width=8&quality=fast&session=$S"},
    {"GET /v1/worlds/*/*",            "aAvp",  "/v1/worlds/w/stream.mjpeg?width=8&session=$S"},
};
// clang-format on

struct TableCaller {
  char letter;
  std::string token;
  absl::StatusCode refusal;
};

class AccessTable : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_OK(server_.Do("SetClock", R"({"world": "w", "historySeconds": 60})"));
    ASSERT_OK(server_.Apply(R"({"spawn": {"name": "a", "model": "box"}},
        {"spawn": {"name": "b", "model": "plane", "solid": true, "transform": {"scale": 9}}})"));
  }

  std::vector<TableCaller> Callers() const {
    constexpr auto kUnknown = absl::StatusCode::kUnauthenticated;
    constexpr auto kDenied = absl::StatusCode::kPermissionDenied;
    const std::string url = Signed(server_, "/v1/models/cone/thumbnail.png").value();
    return {{'a', kAdminToken, kDenied},
            {'A', server_.Mint(R"({"role": "admin", "world": "w"})"), kDenied},
            {'O', server_.Mint(R"({"role": "admin", "world": "other"})"), kDenied},
            {'v', kViewerToken, kDenied},
            {'v', server_.Mint(R"({"role": "viewer"})"), kDenied},
            {'p', kPlayerToken, kDenied},
            {'p', server_.Mint(R"({"role": "player", "world": "w", "subject": "ada"})"), kDenied},
            {'s', url.substr(url.rfind('=') + 1), kDenied},
            {'n', "", kUnknown},
            {'x', "wrong", kUnknown}};
  }

  // The caller's own session; or an admin's, if it can have none.
  Subscriber SessionOf(const TableCaller& caller) const {
    const bool own = std::string_view("aAvp").find(caller.letter) != std::string_view::npos;
    return {server_.As(own ? caller.token : kAdminToken),
            (caller.letter == 'v' ? kWideView : kWithAvatar) + R"(, "resumable": true)"};
  }

  static absl::StatusCode Expected(const std::string& allowed, const TableCaller& caller) {
    const bool yes = allowed == "-" || allowed.find(caller.letter) != std::string::npos;
    return yes ? absl::StatusCode::kOk : caller.refusal;
  }

  static int HttpStatusOf(absl::StatusCode code) {
    if (code == absl::StatusCode::kOk) return 200;
    return code == absl::StatusCode::kUnauthenticated ? 401 : 403;
  }

  // Calls check(client, method, JSON request, expected code) for each caller and method.
  template <typename Check>
  void ForEachCall(Check check) {
    for (const TableCaller& caller : Callers()) {
      Subscriber session = SessionOf(caller);
      const std::string avatar = session.Names().back();
      const std::string fields = R"("world": "w", "session": ")" + session.secret() + '"';
      const TestClient client = server_.As(caller.token);
      for (const MethodRow& row : kMethodRows) {
        SCOPED_TRACE(row.method + " as " + caller.letter);
        check(client, rpc::MethodNamed(row.method),
              absl::StrReplaceAll(row.request, {{"$S", fields}, {"$A", avatar}}),
              Expected(row.allowed, caller));
      }
    }
  }

  GuardedServer server_;
};

// Of any kind of method. A stream counts as allowed at its first answer.
absl::Status CallOverGrpc(const TestClient& client, const rpc::Method& method,
                          const std::string& json) {
  const auto request = rpc::NewMessage(*method.input_type());
  const auto answer = rpc::NewMessage(*method.output_type());
  EXPECT_OK(fields::FromJson(json, *request));
  rpc::Stream stream = client.caller().Open(method.name());
  stream.Write(*request, /*last=*/true);
  if (!stream.Read(*answer)) return stream.Finish();
  const auto* const batch = dynamic_cast<v1::ApplyStreamResponse*>(answer.get());
  if (batch == nullptr) return absl::OkStatus();
  return {static_cast<absl::StatusCode>(batch->error().code()), batch->error().message()};
}

std::string BodyFor(const RouteRow& row) {
  if (row.route == "PUT /v1/environments/*") return TwoColorPanorama('r', 'g');
  return row.route.starts_with("PUT") ? kTriangle : "";
}

bool FirstPieceIsEnough(const std::string& /*body*/) { return false; }

TEST(AccessTableRows, CoverEveryMethodAndRoute) {
  // These two carry the methods. tests/client/js/socket.test.ts compares their access rules.
  std::set<std::string> rows = {"POST /*Service/*", "GET /v1/socket"};
  for (const MethodRow& row : kMethodRows) rows.insert(row.method);
  for (const RouteRow& row : kRouteRows) rows.insert(row.route);

  std::vector<std::string> served = server::http::AllRoutes();
  for (const rpc::Method* method : rpc::AllMethods()) served.push_back(method->name());
  EXPECT_THAT(served, testing::UnorderedElementsAreArray(rows))
      << "give it a row here, to say who may call it";
}

TEST_F(AccessTable, MethodsOverGrpc) {
  ForEachCall([](const TestClient& client, const rpc::Method& method, const std::string& json,
                 absl::StatusCode expected) {
    const absl::Status status = CallOverGrpc(client, method, json);
    EXPECT_EQ(status.code(), expected) << status;
  });
}

TEST_F(AccessTable, MethodsOverHttp) {
  ForEachCall([](const TestClient& client, const rpc::Method& method, const std::string& json,
                 absl::StatusCode expected) {
    if (method.client_streaming()) {  // HTTP has no such calls, but later rows count on them.
      CallOverGrpc(client, method, json).IgnoreError();
      return;
    }
    const HttpResponse response =
        client.Send({.method = "POST",
                     .target = "/" + method.service()->full_name() + "/" + method.name(),
                     .body = json,
                     .wants_more = FirstPieceIsEnough});
    EXPECT_EQ(response.status, HttpStatusOf(expected)) << response.body;
  });
}

TEST_F(AccessTable, Routes) {
  for (const TableCaller& caller : Callers()) {
    const Subscriber session = SessionOf(caller);
    const TestClient client = server_.As(caller.token);
    for (const RouteRow& row : kRouteRows) {
      const std::string method = row.route.substr(0, row.route.find(' '));
      const HttpResponse response =
          client.Send({.method = method,
                       .target = absl::StrReplaceAll(row.target, {{"$S", session.secret()}}),
                       .body = BodyFor(row),
                       .wants_more = FirstPieceIsEnough});
      EXPECT_EQ(response.status, HttpStatusOf(Expected(row.allowed, caller)))
          << row.target << " as " << caller.letter << ": " << response.body;
    }
  }
}

}  // namespace
}  // namespace orrery

#include "server/access/rules.h"

#include <absl/strings/str_cat.h>
#include <absl/time/clock.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "orrery/v1/render.pb.h"
#include "orrery/v1/session.pb.h"
#include "server/secrets/secrets.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::server {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// Room for the longest path. A backend's limit would let one request hold a world up for seconds.
constexpr size_t kMaxPlayerRequestBytes = 512 << 10;

// Empty if the request has no such field.
std::string TextField(const Message* request, const std::string& name) {
  const FieldDescriptor* const field =
      request != nullptr ? request->GetDescriptor()->FindFieldByName(name) : nullptr;
  return field != nullptr ? request->GetReflection()->GetString(*request, field) : "";
}

// When a role may make a call.
using Condition = absl::Status (*)(const Grant& grant, const Message* request);

constexpr Condition kNo = nullptr;

absl::Status Yes(const Grant& /*grant*/, const Message* /*request*/) { return absl::OkStatus(); }

absl::Status IfOwnOrNoSession(const Grant& grant, const Message* request) {
  const std::string session = TextField(request, "session");
  const bool own =
      grant.is_player() ? session.starts_with(grant.SessionPrefix()) : !IsPlayersSession(session);
  if (own || session.empty()) return absl::OkStatus();
  return PermissionDenied("FOREIGN_SESSION", "session is not one that this token's holder began");
}

absl::Status InOwnSession(const Grant& grant, const Message* request) {
  if (!TextField(request, "session").empty()) return IfOwnOrNoSession(grant, request);
  return PermissionDenied("SESSION_REQUIRED",
                          "a %s does this only in its own session; give session, from Subscribe's "
                          "first update",
                          NameOf(grant.role));
}

absl::Status WithoutAvatar(const Grant& grant, const Message* request) {
  if (static_cast<const v1::SubscribeRequest*>(request)->has_avatar()) {
    return PermissionDenied("ROLE_FORBIDS", "a viewer may not have an avatar; leave it out");
  }
  return IfOwnOrNoSession(grant, request);
}

// A player chooses how its avatar looks and moves. What others rely on is for an admin to set. A
// name of the player's choice would tell it, by being taken, that a hidden entity exists.
absl::Status WithPlainAvatar(const Grant& grant, const Message* request) {
  constexpr std::string_view kAllowed[] = {"name",   "model", "transform", "motions", "animation",
                                           "layers", "nodes", "morphs",    "tint",    "collider"};
  const v1::Spawn& avatar = static_cast<const v1::SubscribeRequest*>(request)->avatar();
  std::vector<const FieldDescriptor*> given;
  v1::Spawn::GetReflection()->ListFields(avatar, &given);
  for (const FieldDescriptor* const field : given) {
    if (std::ranges::count(kAllowed, field->name()) != 0) continue;
    return PermissionDenied("ROLE_FORBIDS", "avatar.%s is for an admin to set; leave it out",
                            field->json_name());
  }
  if (!avatar.name().empty() && avatar.name() != grant.subject) {
    return PermissionDenied("ROLE_FORBIDS",
                            "avatar.name: a player's avatar is named after its token's subject; "
                            "leave it out");
  }
  return IfOwnOrNoSession(grant, request);
}

// What a method is about, which matters to a token that is for one world.
enum class Scope : uint8_t {
  kServer,  // It touches every world, so such a token is refused.
  kShared,  // It touches none, or the method itself keeps to the token's.
  kWorld,   // The one in the field `world`,
  kName,    // or in the field `name`.
};

// An admin may call every method that has one.
struct Rule {
  std::string_view method;
  Scope scope;
  Condition viewer;
  Condition player;
};

// clang-format off
constexpr Rule kRules[] = {
    {"UploadModel",      Scope::kServer, kNo,              kNo},
    {"DeleteModel",      Scope::kServer, kNo,              kNo},
    {"ListModels",       Scope::kShared, Yes,              kNo},
    {"GetModel",         Scope::kShared, Yes,              Yes},
    {"DownloadModel",    Scope::kShared, Yes,              Yes},

    {"CreateWorld",      Scope::kName,   kNo,              kNo},
    {"DeleteWorld",      Scope::kName,   kNo,              kNo},
    {"GetWorld",         Scope::kName,   Yes,              Yes},
    {"ListWorlds",       Scope::kShared, Yes,              Yes},
    {"SetClock",         Scope::kWorld,  kNo,              kNo},
    {"Step",             Scope::kWorld,  kNo,              kNo},
    {"Apply",            Scope::kWorld,  kNo,              InOwnSession},
    {"ApplyStream",      Scope::kShared, kNo,              Yes},  // Each batch is an Apply.
    {"GetEntity",        Scope::kWorld,  Yes,              InOwnSession},
    {"ListEntities",     Scope::kWorld,  Yes,              InOwnSession},
    {"GetPose",          Scope::kWorld,  Yes,              InOwnSession},
    {"Query",            Scope::kWorld,  Yes,              InOwnSession},
    {"Raycast",          Scope::kWorld,  Yes,              InOwnSession},
    {"Overlap",          Scope::kWorld,  Yes,              InOwnSession},
    {"WatchEvents",      Scope::kWorld,  Yes,              kNo},
    {"ExportWorld",      Scope::kWorld,  Yes,              kNo},

    {"Subscribe",        Scope::kWorld,  WithoutAvatar,    WithPlainAvatar},
    {"UpdateView",       Scope::kWorld,  IfOwnOrNoSession, InOwnSession},
    {"AnimatePrivately", Scope::kWorld,  IfOwnOrNoSession, InOwnSession},
    {"Acknowledge",      Scope::kWorld,  IfOwnOrNoSession, InOwnSession},
    {"CloseSession",     Scope::kWorld,  InOwnSession,     InOwnSession},
    {"ListSessions",     Scope::kWorld,  Yes,              kNo},

    {"Thumbnail",        Scope::kShared, Yes,              Yes},
    {"Snapshot",         Scope::kWorld,  Yes,              InOwnSession},
    {"StreamFrames",     Scope::kWorld,  Yes,              InOwnSession},

    {"MintToken",        Scope::kWorld,  kNo,              kNo},
    {"SignUrl",          Scope::kShared, Yes,              Yes},  // By the picture's own rule.

    {kMetricsRoute,      Scope::kServer, Yes,              kNo},
};
// clang-format on

Condition ConditionFor(Role role, const Rule& rule) {
  if (role == Role::kAdmin) return Yes;
  if (role == Role::kViewer) return rule.viewer;
  return role == Role::kPlayer ? rule.player : kNo;
}

absl::Status CheckScope(const Grant& grant, Scope scope, const Message* request) {
  if (grant.world.empty() || scope == Scope::kShared) return absl::OkStatus();
  if (scope != Scope::kServer &&
      grant.Covers(TextField(request, scope == Scope::kName ? "name" : "world"))) {
    return absl::OkStatus();
  }
  return PermissionDenied("OTHER_WORLD", "this token is only for the world %s",
                          Quoted(grant.world));
}

}  // namespace

absl::Status Authorize(const Grant& grant, std::string_view method, const Message* request) {
  if (absl::Now() >= grant.expiry) return Expired(grant);
  if (!grant.picture.empty()) {
    if (request != nullptr && grant.picture == PictureFingerprint(method, *request)) {
      return absl::OkStatus();
    }
    return PermissionDenied("OTHER_URL",
                            "the signature is for another URL; sign it with all its parameters");
  }
  const Rule* const rule = std::ranges::find(kRules, method, &Rule::method);
  const Condition condition = rule != std::end(kRules) ? ConditionFor(grant.role, *rule) : kNo;
  if (condition == kNo) {
    return PermissionDenied("ROLE_FORBIDS", "the role %s may not use %s", NameOf(grant.role),
                            method);
  }
  ORRERY_RETURN_IF_ERROR(CheckScope(grant, rule->scope, request));
  if (grant.is_player() && request != nullptr && request->ByteSizeLong() > kMaxPlayerRequestBytes) {
    return ResourceExhausted("REQUEST_TOO_LARGE",
                             "a player's request may have %d KiB; send less at once",
                             kMaxPlayerRequestBytes >> 10);
  }
  return condition(grant, request);
}

std::string PictureFingerprint(std::string_view method, const Message& request) {
  const std::unique_ptr<Message> copy(request.New());
  copy->CopyFrom(request);
  // A browser adds it when it asks again.
  if (auto* const thumbnail = dynamic_cast<v1::ThumbnailRequest*>(copy.get())) {
    thumbnail->clear_if_none_match();
  }
  return Fingerprint(absl::StrCat(ToAbsl(method), " ", copy->SerializeAsString()));
}

}  // namespace orrery::server

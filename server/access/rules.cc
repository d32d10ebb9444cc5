#include "server/access/rules.h"

#include <absl/strings/str_cat.h>
#include <absl/time/clock.h>

#include <algorithm>
#include <memory>
#include <vector>

#include "orrery/v1/model.pb.h"
#include "orrery/v1/render.pb.h"
#include "orrery/v1/session.pb.h"
#include "orrery/v1/world.pb.h"
#include "proto/rpc/method_rules.h"
#include "proto/rpc/methods.h"
#include "server/secrets/secrets.h"
#include "sim/base/error.h"
#include "sim/base/text.h"

namespace orrery::server {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using Rules = v1::MethodRules;

// This fits the longest path. At --max-request-bytes, one player could stall a world for seconds.
constexpr size_t kMaxPlayerRequestBytes = 512 << 10;

// Empty if the request has no such field.
std::string SessionOf(const Message* request) {
  const FieldDescriptor* const field =
      request != nullptr ? request->GetDescriptor()->FindFieldByName("session") : nullptr;
  return field != nullptr ? request->GetReflection()->GetString(*request, field) : "";
}

absl::Status InOwnOrNoSession(const Grant& grant, const Message* request) {
  const std::string session = SessionOf(request);
  const bool own =
      grant.is_player() ? session.starts_with(grant.SessionPrefix()) : !IsPlayersSession(session);
  if (own || session.empty()) return absl::OkStatus();
  return PermissionDenied("FOREIGN_SESSION", "session is not one that this token's holder began");
}

absl::Status InOwnSession(const Grant& grant, const Message* request) {
  if (!SessionOf(request).empty()) return InOwnOrNoSession(grant, request);
  return PermissionDenied("SESSION_REQUIRED",
                          "a %s does this only in its own session; give session, from Subscribe's "
                          "first update",
                          NameOf(grant.role));
}

absl::Status WithoutAvatar(const Grant& grant, const Message* request) {
  if (static_cast<const v1::SubscribeRequest*>(request)->has_avatar()) {
    return PermissionDenied("ROLE_FORBIDS", "a viewer may not have an avatar; leave it out");
  }
  return InOwnOrNoSession(grant, request);
}

// A player chooses how its avatar looks and moves. Only an admin sets the fields that other clients
// rely on. A player may not choose the name either, because an ENTITY_EXISTS error would reveal a
// hidden entity.
absl::Status WithPlainAvatar(const Grant& grant, const Message* request) {
  constexpr std::string_view kAllowed[] = {"name",      "model",   "transform", "motions",
                                           "animation", "layers",  "nodes",     "morphs",
                                           "tint",      "variant", "collider"};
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
  return InOwnOrNoSession(grant, request);
}

const Rules& RulesOfMetrics() {
  static const Rules* const rules = [] {
    auto* const metrics = new Rules;
    metrics->set_scope(Rules::SCOPE_SERVER);
    metrics->set_viewer(Rules::ALLOW_ALWAYS);
    metrics->set_player(Rules::ALLOW_NEVER);
    return metrics;
  }();
  return *rules;
}

// A method that declares no rules is refused to everyone.
Rules::Allow AllowedTo(Role role, const Rules& rules) {
  if (rules.scope() == Rules::SCOPE_UNSPECIFIED || role == Role::kNone) return Rules::ALLOW_NEVER;
  if (role == Role::kAdmin) return Rules::ALLOW_ALWAYS;
  const Rules::Allow declared = role == Role::kViewer ? rules.viewer() : rules.player();
  return declared == Rules::ALLOW_UNSPECIFIED ? Rules::ALLOW_NEVER : declared;
}

absl::Status CheckCondition(const Grant& grant, Rules::Allow allow, const Message* request) {
  switch (allow) {
    case Rules::ALLOW_ALWAYS:
      return absl::OkStatus();
    case Rules::ALLOW_IN_OWN_SESSION:
      return InOwnSession(grant, request);
    case Rules::ALLOW_IN_OWN_OR_NO_SESSION:
      return InOwnOrNoSession(grant, request);
    case Rules::ALLOW_WITHOUT_AVATAR:
      return WithoutAvatar(grant, request);
    case Rules::ALLOW_WITH_PLAIN_AVATAR:
      return WithPlainAvatar(grant, request);
    default:
      return Internal("UNKNOWN_RULE", "%s has no check", Rules::Allow_Name(allow));
  }
}

// `method` is null for /metrics.
absl::Status CheckScope(const Grant& grant, Rules::Scope scope, const rpc::Method* method,
                        const Message* request) {
  if (grant.world.empty() || scope == Rules::SCOPE_SHARED) return absl::OkStatus();
  if (scope == Rules::SCOPE_WORLD && request != nullptr &&
      grant.Covers(rpc::WorldOf(*method, *request))) {
    return absl::OkStatus();
  }
  return PermissionDenied("OTHER_WORLD", "this token is only for the world %s",
                          Quoted(grant.world));
}

absl::Status CheckModel(const Grant& grant, const std::string& name) {
  if (name.empty() || grant.models.Covers(name)) return absl::OkStatus();
  return PermissionDenied("OTHER_MODEL", "this token is not for the model %s", Quoted(name));
}

// The error is the same whether or not the model exists. Lists and pictures of worlds leave other
// models out by themselves.
absl::Status CheckModels(const Grant& grant, std::string_view method, const Message* request) {
  if (!grant.models.limited()) return absl::OkStatus();
  if (method == "UploadModel" || method == "DeleteModel") {
    return PermissionDenied("OTHER_MODEL", "a token that is only for some models may change none");
  }
  if (method == "UploadEnvironment" || method == "DeleteEnvironment") {
    return PermissionDenied("OTHER_MODEL",
                            "a token that is only for some models may change no environment");
  }
  if (const auto* get = dynamic_cast<const v1::GetModelRequest*>(request)) {
    return CheckModel(grant, get->name());
  }
  if (const auto* download = dynamic_cast<const v1::DownloadModelRequest*>(request)) {
    if (download->format() != v1::MODEL_FORMAT_SOURCE) return CheckModel(grant, download->name());
    return PermissionDenied("SOURCE_FORBIDDEN",
                            "a token that is only for some models gets no source files");
  }
  if (const auto* thumbnail = dynamic_cast<const v1::ThumbnailRequest*>(request)) {
    return CheckModel(grant, thumbnail->model());
  }
  if (const auto* subscribe = dynamic_cast<const v1::SubscribeRequest*>(request)) {
    return CheckModel(grant, subscribe->avatar().model());
  }
  if (const auto* batch = dynamic_cast<const v1::ApplyRequest*>(request)) {
    for (const v1::Command& command : batch->commands()) {
      ORRERY_RETURN_IF_ERROR(CheckModel(grant, command.spawn().model()));
      ORRERY_RETURN_IF_ERROR(CheckModel(grant, command.scatter().entity().model()));
      ORRERY_RETURN_IF_ERROR(CheckModel(grant, command.update().model()));
    }
  }
  return absl::OkStatus();
}

// Null for /metrics.
const rpc::Method* DeclarationOf(std::string_view method) {
  return method == kMetricsRoute ? nullptr : &rpc::MethodNamed(method);
}

const Rules& RulesOfCall(const rpc::Method* method) {
  return method != nullptr ? rpc::RulesOf(*method) : RulesOfMetrics();
}

}  // namespace

absl::Status AuthorizeMethod(const Grant& grant, std::string_view method) {
  if (absl::Now() >= grant.expiry) return Expired(grant);
  if (grant.revoked.stop_requested()) return Revoked();
  // A signature names its call only by a hash of the request.
  if (!grant.picture.empty()) return absl::OkStatus();
  if (AllowedTo(grant.role, RulesOfCall(DeclarationOf(method))) != Rules::ALLOW_NEVER) {
    return absl::OkStatus();
  }
  return PermissionDenied("ROLE_FORBIDS", "the role %s may not use %s", NameOf(grant.role), method);
}

absl::Status AuthorizeSize(const Grant& grant, size_t bytes) {
  const bool limited = grant.is_player() || !grant.picture.empty();
  if (!limited || bytes <= kMaxPlayerRequestBytes) return absl::OkStatus();
  return ResourceExhausted("REQUEST_TOO_LARGE", "a %s's request may have %d KiB; send less at once",
                           grant.is_player() ? "player" : "signed URL",
                           kMaxPlayerRequestBytes >> 10);
}

absl::Status Authorize(const Grant& grant, std::string_view method, const Message* request) {
  ORRERY_RETURN_IF_ERROR(AuthorizeMethod(grant, method));
  if (!grant.picture.empty()) {
    if (request != nullptr && grant.picture == PictureFingerprint(method, *request)) {
      return absl::OkStatus();
    }
    return PermissionDenied("OTHER_URL",
                            "the signature is for another URL; sign it with all its parameters");
  }
  const rpc::Method* const declared = DeclarationOf(method);
  const Rules& rules = RulesOfCall(declared);
  ORRERY_RETURN_IF_ERROR(CheckScope(grant, rules.scope(), declared, request));
  ORRERY_RETURN_IF_ERROR(CheckModels(grant, method, request));
  return CheckCondition(grant, AllowedTo(grant.role, rules), request);
}

std::string PictureFingerprint(std::string_view method, const Message& request) {
  const std::unique_ptr<Message> copy(request.New());
  copy->CopyFrom(request);
  // A browser adds this when it revalidates its cached copy.
  if (auto* const thumbnail = dynamic_cast<v1::ThumbnailRequest*>(copy.get())) {
    thumbnail->clear_if_none_match();
  }
  // And it asks for a range of a clip when it seeks.
  if (auto* const snapshot = dynamic_cast<v1::SnapshotRequest*>(copy.get()))
    snapshot->clear_reuse();
  // A page adds a model's hash to a signed URL, so that the file can be cached.
  if (auto* const download = dynamic_cast<v1::DownloadModelRequest*>(copy.get()))
    download->clear_hash();
  return Fingerprint(absl::StrCat(ToAbsl(method), " ", copy->SerializeAsString()));
}

}  // namespace orrery::server

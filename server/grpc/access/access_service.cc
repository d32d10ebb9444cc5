#include "server/grpc/access/access_service.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/time/clock.h>

#include <algorithm>
#include <string>
#include <vector>

#include "orrery/v1/access.grpc.pb.h"
#include "proto/fields/sorted_json.h"
#include "proto/rpc/methods.h"
#include "server/access/authority.h"
#include "server/access/rules.h"
#include "server/grpc/common/call_context.h"
#include "server/grpc/common/unary_call.h"
#include "server/host/sessions/player_rules.h"
#include "server/secrets/secrets.h"
#include "sim/base/names.h"
#include "sim/world/entities/limits.h"

namespace orrery::server {
namespace {

constexpr uint32_t kDefaultTtlSeconds = 3600;
constexpr uint32_t kMaxTtlSeconds = 366 * 24 * 3600;
// These keep a token well under the 8 KiB that gRPC and proxies allow a header.
constexpr int kMaxAudiences = 32;
constexpr size_t kMaxAudienceBytes = 64;
constexpr size_t kMaxModelsBytes = 2048;
constexpr size_t kMaxTokenBytes = 7 << 10;

template <typename Request>
absl::StatusOr<absl::Time> ExpiryOf(const Request& request, const Grant& caller) {
  const uint32_t seconds = request.has_ttl_seconds() ? request.ttl_seconds() : kDefaultTtlSeconds;
  if (seconds == 0 || seconds > kMaxTtlSeconds) {
    return InvalidArgument("INVALID_NUMBER", "ttlSeconds is %d; give from 1 to %d, a year", seconds,
                           kMaxTtlSeconds);
  }
  // Tokens count in whole seconds. The lifetime is rounded up, and the caller's down.
  return absl::FromUnixSeconds(
      std::min(absl::ToUnixSeconds(absl::Now()) + 1 + seconds, absl::ToUnixSeconds(caller.expiry)));
}

absl::StatusOr<Role> RoleOf(v1::Role role) {
  if (role == v1::ROLE_ADMIN) return Role::kAdmin;
  if (role == v1::ROLE_VIEWER) return Role::kViewer;
  if (role == v1::ROLE_PLAYER) return Role::kPlayer;
  return InvalidArgument("INVALID_ENUM", "role: give ROLE_ADMIN, ROLE_VIEWER or ROLE_PLAYER");
}

absl::Status CheckClaims(const v1::MintTokenRequest& request) {
  if (!request.world().empty()) ORRERY_RETURN_IF_ERROR(CheckUrlSafeName("world", request.world()));
  if (request.subject().size() > kMaxEntityNameBytes) {
    return InvalidArgument("INVALID_NAME", "subject has %d bytes; the most is %d",
                           request.subject().size(), kMaxEntityNameBytes);
  }
  if (!request.audiences().empty() && request.role() != v1::ROLE_PLAYER) {
    return InvalidArgument("CONFLICTING_FIELDS",
                           "audiences are for players; the other roles see every entity");
  }
  const auto is_bad = [](const std::string& name) {
    return name.empty() || name.size() > kMaxAudienceBytes;
  };
  if (request.audiences_size() > kMaxAudiences ||
      std::ranges::any_of(request.audiences(), is_bad)) {
    return InvalidArgument("INVALID_NAME", "audiences: give at most %d, of 1 to %d bytes each",
                           kMaxAudiences, kMaxAudienceBytes);
  }
  return absl::OkStatus();
}

// A token has no model that its minter lacks.
absl::StatusOr<ModelPatterns> ModelsOf(const v1::MintTokenRequest& request, const Grant& caller) {
  if (request.models().empty()) return caller.models;
  size_t bytes = 0;
  for (const std::string& pattern : request.models()) {
    bytes += pattern.size() + 3;  // In the token, each has two quotes and a comma.
    if (bytes > kMaxModelsBytes) {
      return InvalidArgument("INVALID_NAME", "models: they take over %d bytes; use patterns with *",
                             kMaxModelsBytes);
    }
    if (!CheckUrlSafeName("models", absl::StrReplaceAll(pattern, {{"*", "x"}})).ok()) {
      return InvalidArgument("INVALID_NAME",
                             "models: %s is not a model's name, in which * may stand for any text",
                             Quoted(pattern));
    }
    if (!caller.models.Covers(pattern)) {
      return PermissionDenied("OTHER_MODEL", "models: %s is more than this token is for",
                              Quoted(pattern));
    }
  }
  return ModelPatterns{std::vector<std::string>(request.models().begin(), request.models().end())};
}

absl::Status TokenTooLarge() {
  return InvalidArgument("TOKEN_TOO_LARGE",
                         "rules: the token would take over %d bytes, too many for a header; give "
                         "the avatar less, and update it once it has joined",
                         kMaxTokenBytes);
}

// Gives them in JSON.
absl::StatusOr<std::string> RulesOf(const v1::MintTokenRequest& request, const Grant& caller) {
  if (request.role() != v1::ROLE_PLAYER) {
    return InvalidArgument("CONFLICTING_FIELDS", "rules are for players; give ROLE_PLAYER");
  }
  if (request.rules().ByteSizeLong() > kMaxTokenBytes) return TokenTooLarge();
  ORRERY_RETURN_IF_ERROR(Within("rules", CheckRules(request.rules())));
  const std::string& model = request.rules().avatar().model();
  if (!model.empty() && !caller.models.Covers(model)) {
    return PermissionDenied("OTHER_MODEL", "rules.avatar: this token is not for the model %s",
                            Quoted(model));
  }
  return fields::SortedJson(request.rules(), fields::ZeroValues::kOmit);
}

v1::DescribeTokenResponse DescriptionOf(const Grant& grant) {
  v1::DescribeTokenResponse description;
  if (grant.role == Role::kAdmin) description.set_role(v1::ROLE_ADMIN);
  if (grant.role == Role::kViewer) description.set_role(v1::ROLE_VIEWER);
  if (grant.role == Role::kPlayer) description.set_role(v1::ROLE_PLAYER);
  description.set_world(grant.world);
  description.set_subject(grant.subject);
  if (grant.expiry != absl::InfiniteFuture()) {
    description.set_expire_time(absl::ToUnixSeconds(grant.expiry));
  }
  return description;
}

class AccessService final : public v1::AccessService::CallbackService {
 public:
  AccessService(const Authority& authority, PictureResolver resolve)
      : authority_(authority), resolve_(std::move(resolve)) {}

  grpc::ServerUnaryReactor* MintToken(grpc::CallbackServerContext* context,
                                      const v1::MintTokenRequest* request,
                                      v1::MintTokenResponse* response) override {
    return Answer(context, Mint(CallContext::Of(context).grant, *request, *response));
  }

  grpc::ServerUnaryReactor* SignUrl(grpc::CallbackServerContext* context,
                                    const v1::SignUrlRequest* request,
                                    v1::SignUrlResponse* response) override {
    return Answer(context, Sign(CallContext::Of(context).grant, *request, *response));
  }

  grpc::ServerUnaryReactor* DescribeToken(grpc::CallbackServerContext* context,
                                          const v1::DescribeTokenRequest* /*request*/,
                                          v1::DescribeTokenResponse* response) override {
    *response = DescriptionOf(CallContext::Of(context).grant);
    return Answer(context, absl::OkStatus());
  }

 private:
  absl::Status Mint(const Grant& caller, const v1::MintTokenRequest& request,
                    v1::MintTokenResponse& response) const {
    Grant grant = {.world = request.world(),
                   .subject = request.subject(),
                   .audiences = {request.audiences().begin(), request.audiences().end()}};
    ORRERY_ASSIGN_OR_RETURN(grant.role, RoleOf(request.role()));
    ORRERY_RETURN_IF_ERROR(CheckClaims(request));
    ORRERY_ASSIGN_OR_RETURN(grant.models, ModelsOf(request, caller));
    ORRERY_ASSIGN_OR_RETURN(grant.expiry, ExpiryOf(request, caller));
    if (request.has_rules()) {
      ORRERY_ASSIGN_OR_RETURN(grant.rules, RulesOf(request, caller));
      grant.jti = RandomHex(12);
    }
    response.set_token(authority_.Sign(grant));
    if (request.has_rules() && response.token().size() > kMaxTokenBytes) return TokenTooLarge();
    response.set_expire_time(absl::ToUnixSeconds(grant.expiry));
    return absl::OkStatus();
  }

  // What is signed is the call behind the URL, so the gateway has nothing to check.
  absl::Status Sign(const Grant& caller, const v1::SignUrlRequest& request,
                    v1::SignUrlResponse& response) const {
    const std::string& url = request.url();
    const auto call = resolve_(url);
    if (!call.ok()) return Within("url", call.status());
    const auto& [method, bytes] = *call;
    const auto picture = rpc::NewMessage(*rpc::MethodNamed(method).input_type());
    picture->ParseFromString(bytes);
    ORRERY_RETURN_IF_ERROR(Authorize(caller, method, picture.get()));

    // A picture of a world shows only the models that its signer may draw.
    Grant grant = {.models = caller.models, .picture = PictureFingerprint(method, *picture)};
    ORRERY_ASSIGN_OR_RETURN(grant.expiry, ExpiryOf(request, caller));
    response.set_url(absl::StrCat(url, url.find('?') == std::string::npos ? "?" : "&",
                                  "signature=", authority_.Sign(grant)));
    response.set_expire_time(absl::ToUnixSeconds(grant.expiry));
    return absl::OkStatus();
  }

  const Authority& authority_;
  PictureResolver resolve_;
};

}  // namespace

std::unique_ptr<grpc::Service> MakeAccessService(const Authority& authority,
                                                 PictureResolver resolve) {
  return std::make_unique<AccessService>(authority, std::move(resolve));
}

}  // namespace orrery::server

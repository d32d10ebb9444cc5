#include <absl/time/time.h>

#include <cstdint>
#include <string>

#include "client/cli/command.h"
#include "client/cli/output.h"

namespace orrery::client::cli {
namespace {

// Each prints its result alone, for $(...).

absl::Status MintToken(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(const auto minted,
                          call.Ask<v1::MintTokenResponse>("MintToken", v1::MintTokenRequest()));
  call.Report(minted, minted.token());
  return absl::OkStatus();
}

absl::Status SignUrl(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(const auto link,
                          call.Ask<v1::SignUrlResponse>("SignUrl", v1::SignUrlRequest()));
  call.Report(link, link.url());
  return absl::OkStatus();
}

std::string ExpiryText(const v1::DescribeTokenResponse& token) {
  if (!token.has_expire_time()) return "never";
  const absl::Time expiry = absl::FromUnixSeconds(static_cast<int64_t>(token.expire_time()));
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", expiry, absl::UTCTimeZone());
}

absl::Status DescribeToken(const Invocation& call) {
  ORRERY_ASSIGN_OR_RETURN(const auto token, call.client.DescribeToken());
  Table facts = {{"role", EnumText(v1::Role_Name(token.role()))},
                 {"world", token.world().empty() ? "(all)" : token.world()},
                 {"expires", ExpiryText(token)}};
  if (!token.subject().empty()) facts.push_back({"subject", token.subject()});
  call.Report(token, facts);
  return absl::OkStatus();
}

}  // namespace

std::vector<Command> AccessCommands() {
  const Parameter ttl =
      Flag("--ttl", "SECONDS", "How long it lasts; an hour by default", "ttl_seconds");
  return {
      {"",
       "mint",
       "Print a new signed token",
       {Positional("ROLE", "admin, viewer or player", "role"),
        Flag("--world", "NAME", "The one world that it is good for; by default, all", "world"),
        Flag("--subject", "NAME", "Who holds it; a player's avatar gets this name", "subject"),
        Many(Flag("--audience", "NAME", "An audience that the player belongs to", "audiences")),
        Many(Flag("--model", "PATTERN",
                  "A model that it may use, with * for any text; by default, all", "models")),
        Flag("--avatar", "MODEL", "A rule: the model of the player's avatar", "rules.avatar.model"),
        Flag("--avatar-at", "X,Y,Z", "A rule: where it starts", "rules.avatar.transform.position"),
        Flag("--max-speed", "SPEED", "A rule: the most metres a second", "rules.max_speed"),
        Many(Flag("--command", "NAME", "A rule: a command that it may send, such as steer",
                  "rules.commands")),
        ttl, SetAnyField("MintTokenRequest")},
       MintToken},
      {"",
       "sign",
       "Print a picture's or a model.glb's URL with a signature, so that it needs no token",
       {Positional("URL", "Such as /v1/worlds/demo/snapshot.png?width=640", "url"), ttl},
       SignUrl},
      {"", "whoami", "Print the role, world and expiry of your own token", {}, DescribeToken},
  };
}

}  // namespace orrery::client::cli

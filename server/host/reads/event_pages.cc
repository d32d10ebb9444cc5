#include "server/host/reads/event_pages.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "proto/wire/world/entity.h"
#include "server/host/common/paging.h"
#include "server/host/reads/event_kinds.h"
#include "server/host/worlds/moments.h"
#include "sim/base/error.h"
#include "sim/history/event_search.h"
#include "sim/math/time.h"

namespace orrery::server {
namespace {

// It holds the span too, so that `secondsAgo` and the present mean the same on every page.
std::string EventPageToken(const EventSearch::Options& span, const EventKey& first) {
  return absl::StrFormat("%.17g_%.17g_%.17g_%d_%d_%d", span.since, span.until, first.time,
                         first.entity_id, first.kept, first.ordinal);
}

absl::Status ReadEventPageToken(const std::string& token, EventSearch::Options& span) {
  const std::vector<std::string> words = absl::StrSplit(token, absl::MaxSplits('_', 5));
  const auto read_time = [](const std::string& word, double& time) {
    return absl::SimpleAtod(word, &time) && std::isfinite(time);
  };
  EventKey& first = span.first.emplace();
  if (words.size() == 6 && read_time(words[0], span.since) && read_time(words[1], span.until) &&
      read_time(words[2], first.time) && absl::SimpleAtoi(words[3], &first.entity_id) &&
      absl::SimpleAtob(words[4], &first.kept) && absl::SimpleAtoi(words[5], &first.ordinal)) {
    return absl::OkStatus();
  }
  return InvalidArgument("INVALID_PAGE", "pageToken %s is not the nextPageToken of an earlier page",
                         Quoted(token));
}

absl::Status ReadEventSpan(const WorldHost& host, const v1::ListEventsRequest& request,
                           EventSearch::Options& span) {
  if (!request.page_token().empty()) return ReadEventPageToken(request.page_token(), span);
  const auto read = [&](const char* field, const v1::Moment& message, double& time) {
    const absl::StatusOr<Moment> moment = MomentOf(host, message, field);
    if (moment.ok()) time = moment->time;
    return moment.status();
  };
  span.since = std::nextafter(host.history().oldest().time, -kNever);
  span.until = host.world().time();
  if (request.has_since()) ORRERY_RETURN_IF_ERROR(read("since", request.since(), span.since));
  if (request.has_until()) ORRERY_RETURN_IF_ERROR(read("until", request.until(), span.until));
  if (span.since <= span.until) return absl::OkStatus();
  return InvalidArgument("INVALID_SPAN", "since is later than until");
}

absl::StatusOr<EventSearch::Options> EventSearchOf(const WorldHost& host,
                                                   const v1::ListEventsRequest& request) {
  if (host.history().seconds() == 0) {
    return OutOfRange("OUT_OF_HISTORY", "world %s keeps no history; give it historySeconds",
                      Quoted(host.name()));
  }
  ORRERY_ASSIGN_OR_RETURN(const EventKinds kinds, EventKinds::Of(request.kinds()));
  EventSearch::Options options{.markers = kinds.Has(Event::Kind::kMarker),
                               .clip_ends = kinds.Has(Event::Kind::kClipEnd)};
  options.wanted = [kinds, &name = request.entity()](const Event& event) {
    return kinds.Has(event.kind) && (name.empty() || event.entity == name || event.other == name);
  };
  ORRERY_ASSIGN_OR_RETURN(options.page_size, PageSize(request.page_size()));
  ORRERY_RETURN_IF_ERROR(ReadEventSpan(host, request, options));
  options.until = std::min(options.until, host.world().time());
  return options;
}

struct EventListing {
  const v1::ListEventsRequest& request;
  v1::ListEventsResponse* response;
  Requester requester;
  WorldHost::Done done;
  EventSearch search;
};

void WriteEventPage(const EventSearch& search, v1::ListEventsResponse& response) {
  std::optional<EventKey> next = search.next_page();
  size_t bytes = 0;
  for (const auto& [key, event] : search.page()) {
    if (bytes > kMaxPageBytes) {
      next = key;
      break;
    }
    v1::Event* const message = response.add_events();
    wire::ToProto(event.Get(), message);
    bytes += message->ByteSizeLong();
  }
  if (next) response.set_next_page_token(EventPageToken(search.options(), *next));
}

void ContinueListing(WorldHost& host, std::unique_ptr<EventListing> listing) {
  if (host.closed()) return listing->done(host.status());
  if (listing->requester.has_gone()) return listing->done(absl::CancelledError());
  // A span that was asked for has to be whole. Without `since`, it starts wherever the history
  // does.
  if (listing->request.has_since()) {
    const absl::Status kept = host.history().AtTime(listing->search.position()).status();
    if (!kept.ok()) return listing->done(kept);
  }
  if (listing->search.Step()) {
    return host.Post([&host, listing = std::move(listing)]() mutable {
      ContinueListing(host, std::move(listing));
    });
  }
  WriteEventPage(listing->search, *listing->response);
  listing->done(absl::OkStatus());
}

}  // namespace

void ListEvents(WorldHost& host, const v1::ListEventsRequest& request,
                v1::ListEventsResponse* response, Requester requester, WorldHost::Done done) {
  absl::StatusOr<EventSearch::Options> options = EventSearchOf(host, request);
  if (!options.ok()) return done(options.status());
  ContinueListing(host, std::make_unique<EventListing>(
                            EventListing{request, response, std::move(requester), std::move(done),
                                         EventSearch(host.history(), *std::move(options))}));
}

}  // namespace orrery::server

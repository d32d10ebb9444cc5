#include "server/host/reads/world_reads.h"

#include <memory>
#include <utility>

#include "proto/wire/world/entity.h"
#include "server/host/reads/collision.h"
#include "server/host/reads/entity_pages.h"
#include "server/host/reads/find_path.h"
#include "server/host/reads/past_pages.h"
#include "server/host/reads/past_reads.h"
#include "server/host/reads/pose.h"
#include "server/host/sessions/past_view.h"
#include "server/host/sessions/sessions.h"
#include "server/host/worlds/entity_scan.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

// One entity is small enough to write at once.
absl::StatusOr<PreparedRead> PrepareEntity(const Observer& observer,
                                           const v1::GetEntityRequest& request,
                                           v1::Entity* response) {
  ORRERY_ASSIGN_OR_RETURN(const Slot slot, observer.Find(request.entity()));
  wire::ToProto(observer, slot, response);
  return PreparedRead{.finish = [] {}};
}

}  // namespace

template <typename Request, typename Start>
void WorldReads::Observe(const Request& request, Requester requester, Done done, Start start) {
  auto visitor = [this, &request, requester = std::move(requester), done = std::move(done),
                  start](const absl::StatusOr<WorldHost*>& host) mutable {
    if (!host.ok()) return done(host.status());
    if (requester.has_gone()) return done(absl::CancelledError());
    const absl::StatusOr<Observer> observer = sessions_.ObserverOf(**host, request.session());
    if (!observer.ok()) return done(observer.status());
    start(**host, *observer, std::move(requester), std::move(done));
  };
  worlds_.Visit(request.world(), std::move(visitor));
}

template <typename Request, typename Start>
void WorldReads::ObservePast(const Request& request, Requester requester, Done done, Start start) {
  auto visitor = [this, &request, requester = std::move(requester), done = std::move(done),
                  start](const absl::StatusOr<WorldHost*>& host) mutable {
    if (!host.ok()) return done(host.status());
    if (requester.has_gone()) return done(absl::CancelledError());
    const auto view = sessions_.PastViewOf(**host, request.session(), request.at());
    if (!view.ok()) return done(view.status());
    start(**host, *view, std::move(requester), std::move(done));
  };
  worlds_.Visit(request.world(), std::move(visitor));
}

template <typename Request, typename Response>
void WorldReads::Read(absl::StatusOr<PreparedRead> (*prepare)(const Observer&, const Request&,
                                                              Response*),
                      const Request& request, Response* response, Requester requester, Done done) {
  const auto start_past = [this, prepare, &request, response](WorldHost& /*host*/,
                                                              const std::shared_ptr<PastView>& view,
                                                              Requester asker, Done answer) {
    if (const absl::Status status = IncludeFor(request, view->past()); !status.ok()) {
      return answer(status);
    }
    absl::StatusOr<PreparedRead> read = prepare(view->Observe(), request, response);
    ReportRevision(view->moment(), response);
    Finish(std::move(read), std::move(asker), std::move(answer));
  };
  if (request.has_at()) {
    return ObservePast(request, std::move(requester), std::move(done), start_past);
  }
  const auto start = [this, prepare, &request, response](WorldHost& /*host*/,
                                                         const Observer& observer, Requester asker,
                                                         Done answer) {
    Finish(prepare(observer, request, response), std::move(asker), std::move(answer));
  };
  Observe(request, std::move(requester), std::move(done), start);
}

template <typename Request, typename Response>
void WorldReads::ReadPage(const Request& request, Response* response, Requester requester,
                          Done done) {
  if (request.has_at()) {
    return ReadPastPage(request, response, std::move(requester), std::move(done));
  }
  const auto start = [this, &request, response](WorldHost& host, const Observer& observer,
                                                Requester asker, Done answer) {
    absl::StatusOr<PageSearch> valid = PageSearch::Of(host.world(), request);
    if (!valid.ok()) return answer(valid.status());
    const auto search = std::make_shared<PageSearch>(*std::move(valid));
    if (search->TryWithoutScan(observer)) {
      return Finish(search->Prepare(observer, response), std::move(asker), std::move(answer));
    }

    EntityScan scan{.after = search->after(),
                    .visit = [search](Slot slot) { return search->Offer(slot); },
                    .should_stop = asker.has_gone};
    scan.done = [this, &host, &request, response, search, asker = std::move(asker),
                 answer = std::move(answer)]() mutable {
      if (host.closed()) return answer(host.status());
      if (asker.has_gone()) return answer(absl::CancelledError());
      // The first observer is no longer valid if the world has changed between slices.
      const absl::StatusOr<Observer> latest = sessions_.ObserverOf(host, request.session());
      if (!latest.ok()) return answer(latest.status());
      Finish(search->Prepare(*latest, response), std::move(asker), std::move(answer));
    };
    StartScan(host, std::move(scan));
  };
  Observe(request, std::move(requester), std::move(done), start);
}

template <typename Request, typename Response>
void WorldReads::ReadPastPage(const Request& request, Response* response, Requester requester,
                              Done done) {
  const auto start = [this, &request, response](WorldHost& host,
                                                const std::shared_ptr<PastView>& view,
                                                Requester asker, Done answer) {
    absl::StatusOr<PageSearch> valid = PageSearch::Of(view->world(), request);
    if (!valid.ok()) return answer(valid.status());
    ContinuePastPage(host, std::make_unique<PastPageSearch>(view, *std::move(valid)), response,
                     std::move(asker), std::move(answer));
  };
  ObservePast(request, std::move(requester), std::move(done), start);
}

template <typename Response>
void WorldReads::ContinuePastPage(WorldHost& host, std::unique_ptr<PastPageSearch> search,
                                  Response* response, Requester requester, Done done) {
  if (host.closed()) return done(host.status());
  if (requester.has_gone()) return done(absl::CancelledError());
  const absl::StatusOr<bool> complete = search->SearchSome();
  if (!complete.ok()) return done(complete.status());
  if (!*complete) {
    return host.Post([this, &host, search = std::move(search), response,
                      requester = std::move(requester), done = std::move(done)]() mutable {
      ContinuePastPage(host, std::move(search), response, std::move(requester), std::move(done));
    });
  }
  PreparedRead read = search->search().Prepare(search->view().Observe(), response);
  ReportRevision(search->view().moment(), response);
  Finish(std::move(read), std::move(requester), std::move(done));
}

void WorldReads::Finish(absl::StatusOr<PreparedRead> read, Requester requester, Done done) {
  if (!read.ok()) return done(read.status());
  if (read->heavy) {
    return worlds_.threads().heavy_reads().Submit(std::move(requester), std::move(read->finish),
                                                  std::move(done));
  }
  read->finish();
  done(absl::OkStatus());
}

void WorldReads::GetEntity(const v1::GetEntityRequest& request, v1::Entity* response,
                           Requester requester, Done done) {
  Read(PrepareEntity, request, response, std::move(requester), std::move(done));
}

void WorldReads::GetPose(const v1::GetPoseRequest& request, v1::Pose* response, Requester requester,
                         Done done) {
  Read(PreparePose, request, response, std::move(requester), std::move(done));
}

void WorldReads::Raycast(const v1::RaycastRequest& request, v1::RaycastResponse* response,
                         Requester requester, Done done) {
  Read(PrepareRaycast, request, response, std::move(requester), std::move(done));
}

void WorldReads::Overlap(const v1::OverlapRequest& request, v1::OverlapResponse* response,
                         Requester requester, Done done) {
  Read(PrepareOverlap, request, response, std::move(requester), std::move(done));
}

void WorldReads::FindPath(const v1::FindPathRequest& request, v1::FindPathResponse* response,
                          Requester requester, Done done) {
  auto visitor = [this, &request, response, requester = std::move(requester),
                  done = std::move(done)](const absl::StatusOr<WorldHost*>& host) mutable {
    if (!host.ok()) return done(host.status());
    const auto outcome = std::make_shared<absl::Status>();
    Task search = [mesh = (*host)->NavigationMesh(), &request, response, outcome,
                   has_gone = requester.has_gone] {
      *outcome = AnswerFindPath(*mesh, request, has_gone, response);
    };
    worlds_.threads().heavy_reads().Submit(
        std::move(requester), std::move(search),
        [outcome, done = std::move(done)](const absl::Status& status) mutable {
          done(status.ok() ? *outcome : status);
        });
  };
  worlds_.Visit(request.world(), std::move(visitor));
}

void WorldReads::ListEntities(const v1::ListEntitiesRequest& request,
                              v1::ListEntitiesResponse* response, Requester requester, Done done) {
  ReadPage(request, response, std::move(requester), std::move(done));
}

void WorldReads::Query(const v1::QueryRequest& request, v1::QueryResponse* response,
                       Requester requester, Done done) {
  ReadPage(request, response, std::move(requester), std::move(done));
}

}  // namespace orrery::server

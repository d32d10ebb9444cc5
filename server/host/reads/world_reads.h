#pragma once

#include <absl/functional/any_invocable.h>
#include <absl/status/statusor.h>

#include <memory>

#include "orrery/v1/world.pb.h"
#include "server/host/common/requester.h"
#include "server/host/reads/prepared_read.h"
#include "server/host/worlds/worlds.h"
#include "sim/world/observer.h"

namespace orrery::server {

class PastPageSearch;
class Sessions;

// Answers WorldService's questions about entities and space without holding up a tick. Each read
// copies what it needs on the world's strand, and if the rest is costly, that goes to the
// HeavyReadQueue.
//
// Any thread may call a method. It calls `done` once, on any thread. The request and the response
// must live until then, and this object until every read is answered.
class WorldReads {
 public:
  using Done = WorldHost::Done;

  WorldReads(Worlds& worlds, Sessions& sessions) : worlds_(worlds), sessions_(sessions) {}

  void GetEntity(const v1::GetEntityRequest& request, v1::Entity* response, Requester requester,
                 Done done);
  void GetPose(const v1::GetPoseRequest& request, v1::Pose* response, Requester requester,
               Done done);
  void Raycast(const v1::RaycastRequest& request, v1::RaycastResponse* response,
               Requester requester, Done done);
  void Overlap(const v1::OverlapRequest& request, v1::OverlapResponse* response,
               Requester requester, Done done);
  void FindPath(const v1::FindPathRequest& request, v1::FindPathResponse* response,
                Requester requester, Done done);
  void ListEntities(const v1::ListEntitiesRequest& request, v1::ListEntitiesResponse* response,
                    Requester requester, Done done);
  void Query(const v1::QueryRequest& request, v1::QueryResponse* response, Requester requester,
             Done done);

 private:
  // Calls start(host, observer, requester, done) on the strand of the request's world.
  template <typename Request, typename Start>
  void Observe(const Request& request, Requester requester, Done done, Start start);
  // The same for a request that has `at`, with a PastView in place of the observer.
  template <typename Request, typename Start>
  void ObservePast(const Request& request, Requester requester, Done done, Start start);
  template <typename Request, typename Response>
  void Read(absl::StatusOr<PreparedRead> (*prepare)(const Observer&, const Request&, Response*),
            const Request& request, Response* response, Requester requester, Done done);
  template <typename Request, typename Response>
  void ReadPage(const Request& request, Response* response, Requester requester, Done done);
  template <typename Request, typename Response>
  void ReadPastPage(const Request& request, Response* response, Requester requester, Done done);
  template <typename Response>
  void ContinuePastPage(WorldHost& host, std::unique_ptr<PastPageSearch> search, Response* response,
                        Requester requester, Done done);
  void Finish(absl::StatusOr<PreparedRead> read, Requester requester, Done done);

  Worlds& worlds_;
  Sessions& sessions_;
};

}  // namespace orrery::server

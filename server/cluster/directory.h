#pragma once

#include <absl/functional/function_ref.h>

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "server/cluster/peer.h"
#include "server/host/common/event_loop.h"
#include "server/store/postgres/ledger.h"

namespace orrery::server {

// A roster, with the way to each of its pods.
struct Chart {
  Roster roster;
  std::map<PodId, std::shared_ptr<Peer>> peers;
};

using ChartRef = std::shared_ptr<const Chart>;

// Says where worlds are. Any thread may ask. Answers come on any thread, and must not block it.
class Directory {
 public:
  using Connect = std::function<std::shared_ptr<Peer>(const std::string& address)>;
  using Charted = absl::AnyInvocable<void(absl::StatusOr<ChartRef>)>;
  using Located = absl::AnyInvocable<void(absl::StatusOr<std::shared_ptr<Peer>>)>;

  struct Search {
    std::string world;
    WallClock::time_point deadline;
    std::stop_token stop;
  };

  // `wake` asks for an Update soon. A search lasts for `patience`.
  Directory(Connect connect, std::function<void()> wake, WallClock::duration patience)
      : connect_(std::move(connect)), wake_(std::move(wake)), patience_(patience) {}

  // Gives a chart that is read after this call.
  void NextChart(Charted done);
  absl::StatusOr<ChartRef> AwaitNextChart();

  Search SearchFor(std::string world, std::stop_token stop) const {
    return {std::move(world), WallClock::now() + patience_, std::move(stop)};
  }
  // Gives the pod that serves a world, by the latest chart if that has one. While the world is
  // between pods, or its pod cannot be reached, it waits.
  void Locate(Search search, Located done);
  // The same for when the latest chart has proved wrong.
  void Relocate(Search search, Located done);

  // These two are for one thread.
  absl::StatusOr<ChartRef> Update(absl::FunctionRef<absl::StatusOr<Roster>()> read);
  // Fails every search and every call to a peer, now and from now on.
  void Close();

 private:
  ChartRef latest() const;
  ChartRef ChartOf(Roster roster) const;

  const Connect connect_;
  const std::function<void()> wake_;
  const WallClock::duration patience_;

  mutable std::mutex mutex_;
  ChartRef latest_ = std::make_shared<Chart>();
  std::vector<Charted> waiting_;
  bool closed_ = false;
};

}  // namespace orrery::server

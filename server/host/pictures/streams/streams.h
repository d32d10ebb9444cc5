#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "server/host/pictures/spec/limits.h"
#include "server/host/pictures/streams/stream.h"

namespace orrery::server {

class RenderQueue;
class Sessions;
class Worlds;
struct ModelPatterns;

// The frame streams of all worlds. Viewers that ask for the same thing share one. Any thread may
// call anything.
class Streams : public std::enable_shared_from_this<Streams> {
 public:
  // PictureOptions describes these.
  struct Options {
    PictureLimits limits;
    int max_viewers = 0;
    int max_streams = 0;
  };

  Streams(Worlds& worlds, Sessions& sessions, std::shared_ptr<RenderQueue> queue,
          const Options& options);

  // An error closes the writer.
  void Open(const v1::SnapshotRequest& request, const ModelPatterns& models,
            std::shared_ptr<StreamWriter<v1::Picture>> writer);

  // Ends every stream, and refuses more.
  void Stop();

 private:
  absl::StatusOr<PictureSpec> Read(const v1::SnapshotRequest& request) const;

  // These run on the world's strand.
  absl::Status Join(WorldHost& host, const v1::SnapshotRequest& request,
                    const ModelPatterns& models, const PictureSpec& spec,
                    const std::shared_ptr<StreamWriter<v1::Picture>>& writer);
  absl::StatusOr<std::shared_ptr<Stream>> FindOrStart(WorldHost& host,
                                                      const v1::SnapshotRequest& request,
                                                      const ModelPatterns& models,
                                                      const PictureSpec& spec);

  Worlds& worlds_;
  Sessions& sessions_;
  const std::shared_ptr<RenderQueue> queue_;
  const Options options_;

  std::mutex mutex_;  // Held while a viewer joins, so that the limits are exact.
  std::map<std::string, std::weak_ptr<Stream>> streams_;  // By request and incarnation.
  uint64_t started_ = 0;
  bool stopped_ = false;
};

}  // namespace orrery::server

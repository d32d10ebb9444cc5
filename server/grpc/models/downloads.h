#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "orrery/v1/model.pb.h"
#include "server/host/common/stream_writer.h"
#include "server/host/models/model_library.h"

namespace orrery::server {

// Makes the files that DownloadModel asks for, and sends them in chunks. Downloads of one file that
// overlap share one copy, so slow readers do not multiply it. Thread-safe.
class Downloads {
 public:
  using Stream = StreamWriter<v1::DownloadModelResponse>;

  explicit Downloads(const ModelLibrary& library) : library_(library) {}

  // Blocks while the file is made, and returns once its first chunk is on the way. The stream holds
  // `permit` until it ends.
  void Start(const v1::DownloadModelRequest& request, const std::shared_ptr<Stream>& stream,
             std::shared_ptr<void> permit);

 private:
  struct Conversion;
  struct File {
    std::string name;
    std::shared_ptr<const std::string> bytes;
  };

  absl::StatusOr<File> FileOf(const ModelLibrary::Entry& entry,
                              const v1::DownloadModelRequest& request);
  absl::StatusOr<std::shared_ptr<const std::string>> Converted(const NamedModel& model,
                                                               bool to_rig);

  const ModelLibrary& library_;
  std::mutex mutex_;
  std::map<std::pair<std::string, bool>, std::weak_ptr<Conversion>> conversions_;  // By hash.
};

}  // namespace orrery::server

#pragma once

#include <cstddef>
#include <memory>

namespace grpc {
class Service;
}  // namespace grpc

namespace orrery::server {

class ModelLibrary;

struct ModelServiceOptions {
  size_t max_upload_bytes = size_t{256} << 20;  // --max-upload-bytes
  int max_uploads = 32;                         // --max-uploads: in progress at once.
  int max_downloads = 256;                      // --max-downloads: likewise.
};

// orrery.v1.ModelService. `library` outlives it, and it outlives the gRPC server.
std::unique_ptr<grpc::Service> MakeModelService(ModelLibrary& library,
                                                const ModelServiceOptions& options = {});

}  // namespace orrery::server

#pragma once

#include <memory>

namespace grpc {
class Service;
}  // namespace grpc

namespace orrery::server {

class Cluster;

// orrery.pod.PodService. It asks for no token, so it is only for the pods' own port.
std::unique_ptr<grpc::Service> MakePodService(Cluster& cluster);

}  // namespace orrery::server

#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "server/access/tls.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace orrery::server {

// A channel to another of our own processes at `target` (HOST:PORT), with a connection to itself.
// It presents `tls`, which comes from Tls::FromKey, and accepts no other certificate, whatever the
// address. It takes messages of any size, and tries a lost peer again at least once a second.
//
// The peer is pinged every second. One that leaves a ping or a handshake unanswered for `patience`
// is dropped, and its calls fail with UNAVAILABLE.
std::shared_ptr<grpc::Channel> OpenPodChannel(
    const std::string& target, const Tls& tls,
    std::chrono::milliseconds patience = std::chrono::seconds(5));

}  // namespace orrery::server

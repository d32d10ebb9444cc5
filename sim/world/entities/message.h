#pragma once

#include <string>
#include <vector>

namespace orrery {

// What a `message` command carries to the readers of a world's events.
struct WorldMessage {
  bool operator==(const WorldMessage&) const = default;

  std::string name;
  std::string data;    // Any bytes. The server keeps a serialised google.protobuf.Struct here.
  std::string sender;  // The avatar of the session that sent it. Empty for a backend's.
  std::string to;      // The avatar of the one session that it is for, or empty.
  std::vector<std::string> audience;  // Unless it is empty, only players in one of these get it.
};

}  // namespace orrery

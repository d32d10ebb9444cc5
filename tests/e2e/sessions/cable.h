#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <string>
#include <thread>

namespace orrery {

// A network that a test can break: it relays TCP from a loopback port of its own to another.
class Cable {
 public:
  // `address` is 127.0.0.1:PORT.
  explicit Cable(const std::string& address);
  ~Cable();

  // For clients to connect to.
  const std::string& address() const { return address_; }

  // Closes every connection. New ones still get through.
  void Cut();
  // From now on nothing passes, and nothing is closed, as when a peer loses power.
  void FallSilent();
  // Where new connections go.
  void PlugInto(const std::string& address);

 private:
  void Accept();
  void Pump(int from, int to);

  int listener_;
  std::string address_;

  std::mutex mutex_;
  std::condition_variable silence_ended_;
  bool silent_ = false;
  int port_ = 0;
  std::list<int> sockets_;
  std::list<std::thread> pumps_;
  std::thread acceptor_;
};

}  // namespace orrery

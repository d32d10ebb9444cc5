// The world "town", with its models and its environment, has all that format 2 added to a store.

#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "orrery/v1/session.pb.h"
#include "tests/e2e/harness/test_client.h"

namespace orrery {

// Makes the town, and steps it to the time 1.
void StartTown(const TestClient& server);
// Opens a session with the avatar "me".
rpc::Answers<v1::SessionUpdate> JoinTown(const TestClient& server);
// Changes it in more ways, and steps it to the time 2. The session must be open.
void ContinueTown(const TestClient& server);

struct Question {
  std::string method;
  std::string request;  // JSON.
};

// Reads of the town's past and present, whose answers a restart must not change. A fixture has the
// answers in this order, so add to the list only for a new format.
std::vector<Question> TownQuestions();
// So many of the first are about its models.
inline constexpr size_t kTownModelQuestions = 2;

// Checks what those answers do not show. It steps the town.
void ExpectTheRestOfTown(const TestClient& server);

}  // namespace orrery

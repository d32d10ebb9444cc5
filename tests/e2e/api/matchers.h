#pragma once

#include <gmock/gmock.h>

#include <ostream>

#include "tests/e2e/harness/http.h"

namespace orrery {

// An HttpResponse with that status and reason, and with `text` somewhere in its body.
MATCHER_P3(IsRefusal, status, reason, text, "") {
  *result_listener << "which is " << arg.status << " " << arg.body;
  return arg.status == status && arg.Header("orrery-reason") == reason &&
         arg.body.find(text) != std::string::npos;
}

}  // namespace orrery

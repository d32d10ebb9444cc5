// What every Store must do. An implementation's tests instantiate the suite with a Medium:
//
//   INSTANTIATE_TEST_SUITE_P(Sqlite, StoreContract, testing::Values(NewSqliteMedium));

#pragma once

#include <gtest/gtest.h>

#include <memory>

#include "server/store/store.h"

namespace orrery::server {

// An empty place for a store, which can be opened again and again.
class Medium {
 public:
  virtual ~Medium() = default;
  virtual std::unique_ptr<Store> Open() = 0;
};

class StoreContract : public testing::TestWithParam<std::unique_ptr<Medium> (*)()> {
 protected:
  void Reopen() {
    store_.reset();
    store_ = medium_->Open();
  }

  std::unique_ptr<Medium> medium_ = GetParam()();
  std::unique_ptr<Store> store_ = medium_->Open();
};

// The verdict on one entry.
absl::Status AppendOne(Store& store, const LogEntry& entry);

// Each part as "SEQUENCE:BYTES".
absl::StatusOr<std::vector<std::string>> PartsOf(Store& store, const WorldKey& world);

}  // namespace orrery::server

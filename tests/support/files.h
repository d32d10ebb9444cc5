#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <string_view>

namespace orrery {

// The folder of real models: $ORRERY_CORPUS, or else ../shared/corpus. It may not exist.
std::filesystem::path CorpusFolder();

std::string FileContents(const std::filesystem::path& path);

// A new folder that is removed with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

  // Writes a file, and the folders on the way to it. Returns its whole path.
  std::filesystem::path Write(const std::filesystem::path& name, std::string_view contents) const;

 private:
  std::filesystem::path path_;
};

}  // namespace orrery

#define SKIP_WITHOUT_CORPUS()                             \
  if (!std::filesystem::exists(::orrery::CorpusFolder())) \
  GTEST_SKIP() << "no corpus at " << ::orrery::CorpusFolder() << "; set ORRERY_CORPUS"

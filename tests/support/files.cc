#include "tests/support/files.h"

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "sim/base/check.h"

namespace orrery {

std::filesystem::path CorpusFolder() {
  const char* const folder = std::getenv("ORRERY_CORPUS");
  return folder != nullptr ? folder : "../shared/corpus";
}

std::string FileContents(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  EXPECT_TRUE(file.is_open()) << "cannot read " << path;
  std::ostringstream contents;
  contents << file.rdbuf();
  return std::move(contents).str();
}

TemporaryFolder::TemporaryFolder() {
  std::string name = std::filesystem::temp_directory_path() / "orrery-test-XXXXXX";
  ORRERY_CHECK(mkdtemp(name.data()) != nullptr);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path TemporaryFolder::Write(const std::filesystem::path& name,
                                             std::string_view contents) const {
  const std::filesystem::path path = path_ / name;
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << contents;
  return path;
}

}  // namespace orrery

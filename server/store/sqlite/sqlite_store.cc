#include "server/store/sqlite/sqlite_store.h"

#include <mutex>

#include "server/store/checks.h"
#include "server/store/sqlite/directory.h"
#include "server/store/sqlite/history_table.h"
#include "server/store/sqlite/log_table.h"
#include "server/store/sqlite/model_parts.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

using sqlite::Blob;
using sqlite::Connection;
using sqlite::Row;

ModelHeader HeaderIn(const Row& row) {
  return {std::string(row.Bytes(0)), row.Number(1), std::string(row.Bytes(2)),
          std::string(row.Bytes(3))};
}

EnvironmentHeader EnvironmentHeaderIn(const Row& row) {
  return {std::string(row.Bytes(0)), std::string(row.Bytes(1)), row.Number(2), row.Number(3)};
}

// One connection writes. Each read has another to itself, and sees the last commit before it.
class SqliteStore final : public Store {
 public:
  SqliteStore(std::unique_ptr<sqlite::Directory> directory, std::unique_ptr<Connection> writer)
      : directory_(std::move(directory)), writer_(std::move(writer)) {}

  absl::StatusOr<std::string> Secret(std::string_view name, std::string_view fresh) override {
    std::string secret;
    ORRERY_RETURN_IF_ERROR(Write([&](Connection& sql) {
      ORRERY_RETURN_IF_ERROR(
          sql.Run("INSERT OR IGNORE INTO secrets VALUES (?, ?)", {name, Blob{fresh}}));
      return sql.Query("SELECT secret FROM secrets WHERE name = ?", {name}, [&](const Row& row) {
        secret = row.Bytes(0);
        return absl::OkStatus();
      });
    }));
    return secret;
  }

  absl::StatusOr<std::vector<ModelHeader>> ListModels() override {
    return List("SELECT name, revision, hash, summary FROM models ORDER BY name", {}, HeaderIn);
  }

  absl::StatusOr<ModelHeader> HeaderOf(std::string_view name) override {
    ORRERY_ASSIGN_OR_RETURN(
        const std::vector<ModelHeader> headers,
        List("SELECT name, revision, hash, summary FROM models WHERE name = ?", {name}, HeaderIn));
    return headers.empty() ? ModelHeader{std::string(name)} : headers.front();
  }

  absl::StatusOr<std::string> ReadModel(std::string_view name, uint64_t revision,
                                        ModelFile file) override {
    FileReader reader(name, revision, file);
    ORRERY_RETURN_IF_ERROR(Read([&](Connection& sql) {
      return sql.Query(
          "SELECT part, parts, crc32, bytes FROM models JOIN model_parts ON model = name "
          "WHERE name = ? AND revision = ? AND kind = ? ORDER BY part",
          {name, revision, KindOf(file)}, [&](const Row& row) {
            reader.Take({row.Number(0), row.Number(1), row.Number(2), row.Bytes(3)});
            return absl::OkStatus();
          });
    }));
    return std::move(reader).Finish();
  }

  absl::Status PutModel(const ModelHeader& header, std::string_view compiled,
                        std::string_view source) override {
    const std::vector<FilePart> compiled_parts = SplitFile(compiled);
    const std::vector<FilePart> source_parts = SplitFile(source);
    return Write([&](Connection& sql) {
      ORRERY_ASSIGN_OR_RETURN(
          const uint64_t stored,
          sql.Number("SELECT revision FROM models WHERE name = ?", {header.name}));
      if (stored >= header.revision) return StaleModel(header.name);
      ORRERY_RETURN_IF_ERROR(sql.Run("DELETE FROM model_parts WHERE model = ?", {header.name}));
      ORRERY_RETURN_IF_ERROR(
          sql.Run("REPLACE INTO models VALUES (?, ?, ?, ?)",
                  {header.name, header.revision, header.hash, Blob{header.summary}}));
      ORRERY_RETURN_IF_ERROR(
          sqlite::PutFile(sql, header.name, KindOf(ModelFile::kCompiled), compiled_parts));
      return sqlite::PutFile(sql, header.name, KindOf(ModelFile::kSource), source_parts);
    });
  }

  absl::Status PutCompiled(const ModelHeader& header, std::string_view compiled) override {
    const std::vector<FilePart> parts = SplitFile(compiled);
    return Write([&](Connection& sql) {
      ORRERY_ASSIGN_OR_RETURN(
          const uint64_t changed,
          sql.Number("UPDATE models SET hash = ?, summary = ? "
                     "WHERE name = ? AND revision = ? AND hash <> '' RETURNING 1",
                     {header.hash, Blob{header.summary}, header.name, header.revision}));
      if (changed == 0) return StaleModel(header.name);
      return sqlite::PutFile(sql, header.name, KindOf(ModelFile::kCompiled), parts);
    });
  }

  absl::Status DeleteModel(std::string_view name) override {
    return Write([&](Connection& sql) {
      ORRERY_RETURN_IF_ERROR(sql.Run("DELETE FROM model_parts WHERE model = ?", {name}));
      return sql.Run("UPDATE models SET hash = '', summary = x'' WHERE name = ?", {name});
    });
  }

  absl::StatusOr<std::vector<EnvironmentHeader>> ListEnvironments(std::string_view first,
                                                                  uint64_t count) override {
    return List(
        "SELECT name, hash, width, height FROM environments WHERE name >= ? ORDER BY name LIMIT ?",
        {first, count}, EnvironmentHeaderIn);
  }

  absl::StatusOr<StoredEnvironment> ReadEnvironment(std::string_view name) override {
    absl::StatusOr<StoredEnvironment> found = NoSuchEnvironment(name);
    ORRERY_RETURN_IF_ERROR(Read([&](Connection& sql) {
      return sql.Query(
          "SELECT name, hash, width, height, crc32, bytes FROM environments WHERE name = ?", {name},
          [&](const Row& row) {
            found = Checked({EnvironmentHeaderIn(row), std::string(row.Bytes(5))}, row.Number(4));
            return absl::OkStatus();
          });
    }));
    return found;
  }

  absl::Status PutEnvironment(const StoredEnvironment& environment) override {
    const EnvironmentHeader& header = environment.header;
    return Write([&](Connection& sql) {
      return sql.Run("REPLACE INTO environments VALUES (?, ?, ?, ?, ?, ?)",
                     {header.name, header.hash, header.width, header.height,
                      Crc32(environment.file), Blob{environment.file}});
    });
  }

  absl::Status DeleteEnvironment(std::string_view name) override {
    return Write([&](Connection& sql) {
      return sql.Run("DELETE FROM environments WHERE name = ?", {name});
    });
  }

  absl::StatusOr<std::vector<WorldKey>> ListWorlds() override {
    return List(
        "SELECT name, id FROM worlds ORDER BY name", {},
        +[](const Row& row) { return WorldKey{std::string(row.Bytes(0)), row.Number(1)}; });
  }

  absl::StatusOr<std::vector<absl::Status>> Append(
      std::span<const LogEntry* const> entries) override {
    std::vector<absl::Status> verdicts;
    ORRERY_RETURN_IF_ERROR(Write([&](Connection& sql) {
      for (const LogEntry* entry : entries) {
        verdicts.push_back(sqlite::AppendEntry(sql, *entry));
        if (!absl::IsAborted(verdicts.back())) ORRERY_RETURN_IF_ERROR(verdicts.back());
      }
      return absl::OkStatus();
    }));
    return verdicts;
  }

  absl::Status ReadWorld(const WorldKey& world, PartVisitor visit) override {
    return Read([&](Connection& sql) { return sqlite::ReadEntries(sql, world, visit); });
  }

  absl::Status ReadHistory(const WorldKey& world, ChunkVisitor visit) override {
    return Read([&](Connection& sql) { return sqlite::ReadChunks(sql, world, visit); });
  }

  absl::Status Compact(const LogEntry& checkpoint) override {
    return Write([&](Connection& sql) { return sqlite::ReplaceEntries(sql, checkpoint); });
  }

  absl::Status DeleteWorld(const WorldKey& world) override {
    return Write(
        [&](Connection& sql) { return sql.Run("DELETE FROM worlds WHERE id = ?", {world.id}); });
  }

 private:
  using Work = absl::FunctionRef<absl::Status(Connection&)>;

  static constexpr size_t kMaxIdleReaders = 4;

  absl::Status Write(Work work) {
    const std::lock_guard lock(writer_mutex_);
    absl::Status status = writer_->Transact("BEGIN IMMEDIATE", [&] { return work(*writer_); });
    // Emptying the write-ahead log lets the next try use its room again.
    if (absl::IsUnavailable(status)) writer_->Run("PRAGMA wal_checkpoint").IgnoreError();
    return status;
  }

  absl::Status Read(Work work) {
    std::unique_ptr<Connection> reader;
    if (const std::lock_guard lock(readers_mutex_); !idle_readers_.empty()) {
      reader = std::move(idle_readers_.back());
      idle_readers_.pop_back();
    }
    if (reader == nullptr) {
      ORRERY_ASSIGN_OR_RETURN(reader, Connection::Open(directory_->database()));
    }
    absl::Status status = reader->Transact("BEGIN", [&] { return work(*reader); });
    const std::lock_guard lock(readers_mutex_);
    if (idle_readers_.size() < kMaxIdleReaders) idle_readers_.push_back(std::move(reader));
    return status;
  }

  template <typename Item>
  absl::StatusOr<std::vector<Item>> List(const char* query, sqlite::Values values,
                                         Item (*read)(const Row&)) {
    absl::StatusOr<std::vector<Item>> items;
    ORRERY_RETURN_IF_ERROR(Read([&](Connection& sql) {
      items = sql.List(query, values, read);
      return items.status();
    }));
    return items;
  }

  const std::unique_ptr<sqlite::Directory> directory_;
  std::mutex writer_mutex_;
  const std::unique_ptr<Connection> writer_;
  std::mutex readers_mutex_;
  std::vector<std::unique_ptr<Connection>> idle_readers_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenSqliteStore(const std::filesystem::path& directory) {
  ORRERY_ASSIGN_OR_RETURN(auto claimed, sqlite::Directory::Claim(directory));
  ORRERY_ASSIGN_OR_RETURN(auto writer, Connection::Open(claimed->database()));
  ORRERY_RETURN_IF_ERROR(sqlite::Prepare(*writer));
  return std::make_unique<SqliteStore>(std::move(claimed), std::move(writer));
}

}  // namespace orrery::server

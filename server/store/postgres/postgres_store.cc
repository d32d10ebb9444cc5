#include "server/store/postgres/postgres_store.h"

#include "server/store/checks.h"
#include "server/store/postgres/history_table.h"
#include "server/store/postgres/log_table.h"
#include "server/store/postgres/model_parts.h"
#include "sim/base/error.h"

namespace orrery::server {
namespace {

using postgres::Bytea;
using postgres::Connection;
using postgres::PacedWriter;
using postgres::Row;

ModelHeader HeaderIn(const Row& row) {
  return {row.Text(0), row.Number(1), row.Text(2), row.Text(3)};
}

EnvironmentHeader EnvironmentHeaderIn(const Row& row) {
  return {row.Text(0), row.Text(1), row.Number(2), row.Number(3)};
}

// The counter's row stays locked until the commit, so changes are numbered as they commit, and a
// pod that has seen one number has missed none below it.
absl::Status CountChange(Connection& sql, std::string_view name) {
  return sql.Run(
      "WITH counted AS (UPDATE orrery.store SET model_changes = model_changes + 1 RETURNING *) "
      "UPDATE orrery.models SET change = model_changes FROM counted WHERE name = $1",
      {name});
}

class PostgresStore final : public Store {
 public:
  explicit PostgresStore(std::shared_ptr<postgres::Database> database)
      : database_(std::move(database)) {}

  absl::StatusOr<std::string> Secret(std::string_view name, std::string_view fresh) override {
    ORRERY_ASSIGN_OR_RETURN(
        const auto secrets,
        List(
            "INSERT INTO orrery.secrets AS kept VALUES ($1, $2) ON CONFLICT (name) "
            "DO UPDATE SET secret = kept.secret RETURNING secret",
            {name, Bytea{fresh}}, +[](const Row& row) { return row.Text(0); }));
    return secrets.front();
  }

  absl::StatusOr<std::vector<ModelHeader>> ListModels() override {
    return List("SELECT name, revision, hash, summary FROM orrery.models ORDER BY name", {},
                HeaderIn);
  }

  absl::StatusOr<ModelHeader> HeaderOf(std::string_view name) override {
    ORRERY_ASSIGN_OR_RETURN(
        const auto headers,
        List("SELECT name, revision, hash, summary FROM orrery.models WHERE name = $1", {name},
             HeaderIn));
    return headers.empty() ? ModelHeader{std::string(name)} : headers.front();
  }

  absl::StatusOr<std::string> ReadModel(std::string_view name, uint64_t revision,
                                        ModelFile file) override {
    FileReader reader(name, revision, file);
    ORRERY_RETURN_IF_ERROR(database_->Use([&](Connection& sql) {
      return sql.Query(
          "SELECT part, parts, crc32, bytes FROM orrery.models JOIN orrery.model_parts ON model = "
          "name "
          "WHERE name = $1 AND revision = $2 AND kind = $3 ORDER BY part",
          {name, revision, KindOf(file)}, [&](const Row& row) {
            reader.Take({row.Number(0), row.Number(1), row.Number(2), row.Bytes(3)});
            return absl::OkStatus();
          });
    }));
    return std::move(reader).Finish();
  }

  absl::Status PutModel(const ModelHeader& header, std::string_view compiled,
                        std::string_view source) override {
    return Write([&](Connection& sql, PacedWriter& writer) {
      ORRERY_ASSIGN_OR_RETURN(
          const uint64_t put,
          sql.Number("INSERT INTO orrery.models AS kept VALUES ($1, $2, $3, $4) ON CONFLICT (name) "
                     "DO UPDATE SET revision = $2, hash = $3, summary = $4 "
                     "WHERE kept.revision < $2 RETURNING 1",
                     {header.name, header.revision, header.hash, Bytea{header.summary}}));
      if (put == 0) return StaleModel(header.name);
      ORRERY_RETURN_IF_ERROR(postgres::PutFile(writer, header.name, KindOf(ModelFile::kCompiled),
                                               SplitFile(compiled)));
      ORRERY_RETURN_IF_ERROR(
          postgres::PutFile(writer, header.name, KindOf(ModelFile::kSource), SplitFile(source)));
      return CountChange(sql, header.name);
    });
  }

  absl::Status PutCompiled(const ModelHeader& header, std::string_view compiled) override {
    return Write([&](Connection& sql, PacedWriter& writer) {
      ORRERY_ASSIGN_OR_RETURN(
          const uint64_t put,
          sql.Number("UPDATE orrery.models SET hash = $3, summary = $4 "
                     "WHERE name = $1 AND revision = $2 AND hash <> '' RETURNING 1",
                     {header.name, header.revision, header.hash, Bytea{header.summary}}));
      if (put == 0) return StaleModel(header.name);
      return postgres::PutFile(writer, header.name, KindOf(ModelFile::kCompiled),
                               SplitFile(compiled));
    });
  }

  absl::Status DeleteModel(std::string_view name) override {
    return Write([&](Connection& sql, PacedWriter& writer) {
      ORRERY_ASSIGN_OR_RETURN(
          const uint64_t found,
          sql.Number("UPDATE orrery.models SET hash = '', summary = '' WHERE name = $1 RETURNING 1",
                     {name}));
      if (found == 0) return absl::OkStatus();
      ORRERY_RETURN_IF_ERROR(postgres::DeleteFiles(writer, name));
      return CountChange(sql, name);
    });
  }

  absl::StatusOr<std::vector<EnvironmentHeader>> ListEnvironments(std::string_view first,
                                                                  uint64_t count) override {
    return List(
        "SELECT name, hash, width, height FROM orrery.environments WHERE name >= $1 "
        "ORDER BY name LIMIT $2",
        {first, count}, EnvironmentHeaderIn);
  }

  absl::StatusOr<StoredEnvironment> ReadEnvironment(std::string_view name) override {
    absl::StatusOr<StoredEnvironment> found = NoSuchEnvironment(name);
    ORRERY_RETURN_IF_ERROR(database_->Use([&](Connection& sql) {
      return sql.Query(
          "SELECT name, hash, width, height, crc32, bytes FROM orrery.environments WHERE name = $1",
          {name}, [&](const Row& row) {
            found = Checked({EnvironmentHeaderIn(row), row.Text(5)}, row.Number(4));
            return absl::OkStatus();
          });
    }));
    return found;
  }

  absl::Status PutEnvironment(const StoredEnvironment& environment) override {
    const EnvironmentHeader& header = environment.header;
    return Write([&](Connection& /*sql*/, PacedWriter& writer) {
      return writer.Write(
          environment.file.size(),
          "INSERT INTO orrery.environments VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (name) "
          "DO UPDATE SET hash = $2, width = $3, height = $4, crc32 = $5, bytes = $6",
          {header.name, header.hash, header.width, header.height, Crc32(environment.file),
           Bytea{environment.file}});
    });
  }

  absl::Status DeleteEnvironment(std::string_view name) override {
    return database_->Transact([&](Connection& sql) {
      return sql.Run("DELETE FROM orrery.environments WHERE name = $1", {name});
    });
  }

  absl::StatusOr<std::vector<WorldKey>> ListWorlds() override {
    return List(
        "SELECT name, id, epoch FROM orrery.worlds ORDER BY name", {},
        +[](const Row& row) { return WorldKey{row.Text(0), row.Number(1), row.Number(2)}; });
  }

  absl::StatusOr<std::vector<absl::Status>> Append(
      std::span<const LogEntry* const> entries) override {
    std::vector<absl::Status> verdicts;
    ORRERY_RETURN_IF_ERROR(Write([&](Connection& /*sql*/, PacedWriter& writer) {
      for (const LogEntry* entry : entries) {
        verdicts.push_back(postgres::AppendEntry(writer, *entry));
        if (!absl::IsAborted(verdicts.back())) ORRERY_RETURN_IF_ERROR(verdicts.back());
      }
      return absl::OkStatus();
    }));
    return verdicts;
  }

  absl::Status ReadWorld(const WorldKey& world, PartVisitor visit) override {
    return database_->Transact(
        [&](Connection& sql) { return postgres::ReadEntries(sql, world, visit); },
        "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
  }

  absl::Status ReadHistory(const WorldKey& world, ChunkVisitor visit) override {
    return database_->Use([&](Connection& sql) { return postgres::ReadChunks(sql, world, visit); });
  }

  absl::Status Compact(const LogEntry& checkpoint) override {
    return Write([&](Connection& /*sql*/, PacedWriter& writer) {
      return postgres::ReplaceEntries(writer, checkpoint);
    });
  }

  absl::Status DeleteWorld(const WorldKey& world) override {
    return Write([&](Connection& /*sql*/, PacedWriter& writer) {
      return postgres::DeleteEntries(writer, world);
    });
  }

 private:
  // A transaction that may be large.
  absl::Status Write(absl::FunctionRef<absl::Status(Connection&, PacedWriter&)> work) {
    return database_->Transact([&](Connection& sql) {
      PacedWriter writer(*database_, sql);
      return work(sql, writer);
    });
  }

  template <typename Item>
  absl::StatusOr<std::vector<Item>> List(const char* query, postgres::Values values,
                                         Item (*read)(const Row&)) {
    absl::StatusOr<std::vector<Item>> items;
    ORRERY_RETURN_IF_ERROR(database_->Use([&](Connection& sql) {
      items = sql.List(query, values, read);
      return items.status();
    }));
    return items;
  }

  const std::shared_ptr<postgres::Database> database_;
};

}  // namespace

std::unique_ptr<Store> NewPostgresStore(std::shared_ptr<postgres::Database> database) {
  return std::make_unique<PostgresStore>(std::move(database));
}

}  // namespace orrery::server

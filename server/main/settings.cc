#include "server/main/settings.h"

#include <sched.h>

#include "assets/import/source/image.h"
#include "server/main/flags.h"

namespace orrery::server {
namespace {

constexpr int kUsageError = 2;

// The cores that this process may run on, which in a container can be fewer than the machine has.
int UsableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void AddServerFlags(Flags& flags, Settings& settings) {
  flags.Heading("Server");
  flags.Text("--grpc", settings.grpc.address, "The gRPC address; port 0 picks a free port")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  flags.Text("--http", settings.http.address, "The HTTP address; port 0 picks a free port")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  flags.Switch("--demo", settings.demo, "Add the demo world");
  flags.Text("--scene", settings.scenes, "Load a scene file; may be repeated")->type_name("FILE");
  flags.Number("--threads", settings.worlds.threads, "Threads that tick worlds", 1, 1024)
      ->default_str("cores");
  flags.Choice("--log-level", settings.log.level, "The least severe messages to log",
               {"debug", "info", "warning", "error"});
  flags.Choice("--log-format", settings.log.format, "The format of the log", {"text", "json"});
  flags.Number("--drain-seconds", settings.drain_seconds,
               "Time to keep serving after SIGTERM, while reporting not ready", 0, 3600);
  flags.Number("--stop-seconds", settings.stop_seconds,
               "Time for open calls to finish, after --drain-seconds", 0, 3600);
  flags.Bytes("--max-request-bytes", settings.grpc.max_request_bytes,
              "Size of a request, except an upload", 1 << 10, 1 << 30);
  flags.Number("--max-calls", settings.grpc.max_calls, "Open calls and streams");
  flags.Number("--max-grpc-connections", settings.grpc.max_connections, "Open gRPC connections");
  flags.Number("--max-http-connections", settings.http.max_connections,
               "Open HTTP connections, including WebSockets");
  flags.Number("--http-header-seconds", settings.http.header_seconds,
               "Time to receive a request's header", 0.01);
  flags.Number(
      "--http-idle-seconds", settings.http.idle_seconds,
      "Time that a connection may be idle; defaults to --http-header-seconds if that is given",
      0.01);
  flags.Number("--http-heartbeat-seconds", settings.http.heartbeat_seconds,
               "Silence before a stream sends a heartbeat", 0.01, 3600);
  flags.Number("--http-body-seconds", settings.http.body_seconds,
               "Time that a request or response body may stall", 0.01);
}

void AddStorageFlags(Flags& flags, Settings& settings) {
  flags.Heading("Storage");
  CLI::Option* const data_dir =
      flags.Text("--data-dir", settings.data_dir, "The directory that stores models and worlds")
          ->type_name("DIR");
  flags
      .Text("--backup-to", settings.backup_to,
            "Copy --data-dir to a new directory or database, and exit")
      ->type_name("DIR|URL")
      ->needs(data_dir);
  flags.Bytes("--compact-log-bytes", settings.worlds.compact_log_bytes,
              "Size below which a world's stored log is not compacted");
  flags.Bytes("--max-model-cache-bytes", settings.library.max_cache_bytes,
              "Memory for unused stored models");
  flags.Number("--max-exports", settings.worlds.max_exports, "World exports in progress");
}

void AddClusterFlags(Flags& flags, Settings& settings) {
  Cluster::Options& cluster = settings.cluster;
  flags.Heading("Cluster");
  flags
      .Text("--database", settings.database,
            "The cluster's PostgreSQL URL, which replaces --data-dir")
      ->type_name("URL");
  flags.Text("--cluster-listen", cluster.listen, "The address that listens for other servers")
      ->type_name("HOST:PORT");
  flags.Text("--cluster-address", cluster.address, "The address that other servers connect to")
      ->type_name("HOST:PORT");
  flags.Seconds("--lease-seconds", cluster.lease, "Time that a silent server keeps its worlds", 1,
                3600);
}

std::string CheckCorsOrigin(const std::string& origin) {
  const bool valid = origin == "*" || origin.find("://") != std::string::npos;
  return valid ? "" : "give a scheme and a host, such as https://example.com, or *";
}

std::string CheckProxy(const std::string& range) {
  return TrustedProxies().Add(range) ? "" : "give an IP address or a range, such as 10.0.0.0/8";
}

// A flag that a script left empty would otherwise silently leave the server open.
std::string CheckNotEmpty(const std::string& value) { return value.empty() ? "it is empty" : ""; }

void AddAccessFlags(Flags& flags, Settings& settings) {
  const auto secret = [&](const char* name, const char* type, std::string& value,
                          const char* help) {
    return flags.Text(name, value, help)->type_name(type)->check(CheckNotEmpty);
  };
  Authority::Options& access = settings.access;
  flags.Heading("Access");
  CLI::Option* const tokens =
      secret("--token-file", "FILE", access.token_file,
             "A file with lines of ROLE TOKEN; the roles are admin, viewer and player");
  flags
      .Switch("--allow-anonymous", access.allow_anonymous, "Require no token, even beyond loopback")
      ->excludes(tokens);
  CLI::Option* const key = secret("--signing-key", "TEXT", access.signing_key,
                                  "The key that signs tokens and URLs, of at least 32 bytes");
  secret("--signing-key-file", "FILE", access.signing_key_file, "A file that holds the signing key")
      ->excludes(key);
  secret("--token-audience", "NAME", access.token_audience,
         "The aud claim that signed tokens must have; by default it is ignored");
  secret("--tls-cert", "FILE", settings.tls.certificate, "A PEM certificate chain for both ports");
  secret("--tls-key", "FILE", settings.tls.key, "The certificate's private key");
  flags
      .Text("--cors-origin", settings.http.cors_origins,
            "A site whose pages may call the server; may be repeated")
      ->type_name("ORIGIN")
      ->delimiter(',')
      ->check(CheckCorsOrigin);
  flags
      .Text("--allowed-host", settings.http.allowed_hosts,
            "A host name that the server accepts; may be repeated")
      ->type_name("NAME")
      ->delimiter(',');
  flags
      .Text("--trusted-proxy", settings.trusted_proxies,
            "A proxy whose X-Forwarded-* headers are trusted; may be repeated")
      ->type_name("ADDRESS[/BITS]")
      ->delimiter(',')
      ->check(CheckProxy);
  flags.Number("--max-player-radius", settings.sessions.max_player_radius,
               "Metres that a player sees from its avatar", 0.001);
  flags.Number("--max-avatar-radius", settings.sessions.max_avatar_radius,
               "Radius of a player's avatar's bounds, in metres", 0.001);
  flags.Number("--max-avatar-marker-rate", settings.sessions.max_avatar_marker_rate,
               "Markers a second from the clips of a player's avatar", 0);
  flags.Number("--max-message-rate", settings.sessions.max_message_rate,
               "Messages a second from one player", 0.001);
}

void AddQuotaFlags(Flags& flags, Settings& settings) {
  const auto quota = [&](const char* name, Resource resource, const char* part, const char* help) {
    flags.Number(name, settings.quotas[resource].of_caller, help)->default_str(part);
  };
  flags.Heading("Quotas");
  flags.Number("--max-caller-rate", settings.quotas.requests_per_second,
               "Requests a second from one caller", 0.001);
  quota("--max-caller-calls", Resource::kCalls, "1/4",
        "Open calls of one caller; the default is that part of --max-calls");
  quota("--max-caller-sessions", Resource::kSessions, "1/4",
        "Sessions of one caller; the default is that part of --max-sessions");
  quota("--max-caller-streams", Resource::kStreams, "1/2",
        "Picture streams of one caller; the default is that part of --max-streams");
  quota("--max-caller-stream-viewers", Resource::kStreamViewers, "1/2",
        "Stream viewers of one caller; the default is that part of --max-stream-viewers");
  quota("--max-caller-exports", Resource::kExports, "1/2",
        "World exports of one caller; the default is that part of --max-exports");
  quota("--max-caller-downloads", Resource::kDownloads, "1/2",
        "Model downloads of one caller; the default is that part of --max-downloads");
}

void CopyServerLimitsToQuotas(Settings& settings) {
  Quotas::Options& quotas = settings.quotas;
  quotas[Resource::kCalls].of_server = settings.grpc.max_calls;
  quotas[Resource::kSessions].of_server = settings.sessions.max_sessions;
  quotas[Resource::kStreams].of_server = settings.pictures.max_streams;
  quotas[Resource::kStreamViewers].of_server = settings.pictures.max_viewers;
  quotas[Resource::kExports].of_server = settings.worlds.max_exports;
  quotas[Resource::kDownloads].of_server = settings.transfers.max_downloads;
}

void AddWorldFlags(Flags& flags, Settings& settings) {
  Worlds::Options& worlds = settings.worlds;
  flags.Heading("Worlds");
  flags.Number("--octree-leaf-size", worlds.octree.leaf_size,
               "Entities in an octree cell before it splits");
  flags.Number("--octree-max-depth", worlds.octree.max_depth, "Times that an octree cell may split",
               0, OctreeOptions::kDeepest);
  flags.Number("--max-worlds", worlds.max_worlds, "Number of worlds");
  flags.Number("--max-tick-hz", worlds.max_tick_hz, "A world's tick rate", 1, 100'000);
  flags.Number("--max-step-ticks", worlds.max_step_ticks, "Ticks in one Step");
  flags.Number("--max-queued-requests", worlds.max_queued_requests,
               "Requests waiting for one world");
  flags.Number("--read-threads", worlds.heavy_reads.threads, "Threads that run heavy reads", 1,
               1024);
  flags.Number("--read-nice", worlds.heavy_reads.niceness,
               "Niceness of read threads, relative to ticks", 0, 19);
  flags.Number("--max-queued-reads", worlds.heavy_reads.max_waiting,
               "Heavy reads waiting in all worlds");
  flags.Number("--max-entities", worlds.limits.max_entities, "Entities in one world");
  flags.Number("--max-hierarchy-depth", worlds.limits.max_depth, "Ancestors of one entity", 0,
               4096);
  flags.Number("--max-batch", worlds.limits.max_batch, "Commands in one Apply");
  flags.Number("--max-motions", worlds.limits.max_motions, "Motions of one entity");
  flags.Number("--max-path-points", worlds.limits.max_path_points, "Points in one path");
  flags.Number("--max-nav-tiles", worlds.limits.max_nav_tiles,
               "Navigation tiles in memory for one world");
  flags.Number("--max-search-tiles", worlds.limits.max_search_tiles,
               "Navigation tiles that one route search may use");
  flags.Number("--max-tile-triangles", worlds.limits.max_tile_triangles,
               "Solid triangles in one navigation tile");
  flags.Bytes("--max-trait-bytes", worlds.limits.max_trait_bytes,
              "Size of one entity's tags, attributes and label", 1, 1 << 30);
  flags.Bytes("--max-message-bytes", worlds.limits.max_message_bytes, "Size of one message command",
              1, 64 << 10);
  flags.Number("--max-events", worlds.limits.max_events, "Events kept for readers that are behind");
  flags.Number("--max-contact-pairs", worlds.max_contact_pairs,
               "Pairs of nearby colliders in one world");

  flags.Heading("History");
  flags.Number("--max-history-seconds", worlds.history.max_seconds,
               "Seconds of history that a world may keep", 0);
  flags.Bytes("--max-history-bytes", worlds.history.max_bytes,
              "Size of one world's history in memory");
  flags.Bytes("--max-stored-history-bytes", worlds.history.max_stored_bytes,
              "Size of one world's history in the store");
  flags.Number("--max-player-lookback-seconds", settings.sessions.max_player_lookback_seconds,
               "How far back in a world's history a player may read", 0);

  flags.Heading("Sessions");
  flags.Number("--max-sessions", settings.sessions.max_sessions, "Sessions in all worlds");
  flags.Number("--max-private-controllers", settings.sessions.max_private_controllers,
               "Private controllers in one session", 0);
  flags.Number("--max-replays", settings.sessions.max_replays, "Replaying sessions in all worlds",
               0);
  flags.Number("--max-replay-entities", settings.sessions.max_replay_entities,
               "Entities near the view of one replay");
  flags.Number("--session-grace-seconds", settings.sessions.grace_seconds,
               "Time for a disconnected client to resume its session", 0);
}

void AddModelFlags(Flags& flags, Settings& settings) {
  Importer::Options& importer = settings.importer;
  flags.Heading("Models");
  flags.Number("--max-models", settings.library.max_models, "Number of models");
  flags.Number("--max-environments", settings.max_environments, "Number of uploaded panoramas");
  flags.Bytes("--max-upload-bytes", settings.transfers.max_upload_bytes, "Size of one upload");
  flags.Number("--max-uploads", settings.transfers.max_uploads, "Uploads in progress");
  flags.Number("--max-downloads", settings.transfers.max_downloads, "Downloads in progress");
  flags.Bytes("--max-unpacked-bytes", importer.bundle.max_unpacked_bytes,
              "Size of a zip's contents");
  flags.Number("--max-bundle-files", importer.bundle.max_files, "Files in a zip");
  flags.Number("--max-texture-side", importer.bundle.max_texture_side,
               "Width or height of a texture, in pixels", 1, assets::kMaxImageSide);
  flags.Bytes("--max-texture-bytes", importer.bundle.max_texture_bytes,
              "Decoded size of one model's textures");
  flags.Number("--max-running-imports", importer.max_running, "Import processes running at once", 1,
               1024);
  flags.Number("--max-queued-imports", importer.max_queued, "Imports waiting for a process", 0);
  flags.Bytes("--max-import-memory-bytes", importer.max_memory_bytes, "Memory for one import",
              1 << 20);
  flags.Number("--max-import-seconds", importer.max_seconds, "Time for one import", 0.001);
}

void AddPictureFlags(Flags& flags, Settings& settings) {
  PictureOptions& pictures = settings.pictures;
  flags.Heading("Pictures");
  flags.Switch("--list-devices", settings.list_devices, "Print the EGL devices, and exit");
  flags
      .Text("--render-device", pictures.queue.renderer.device,
            "The device that draws: auto, gpu, software, or a number or file from --list-devices")
      ->capture_default_str();
  flags
      .Text("--font", pictures.queue.renderer.fonts,
            "A font file for text in pictures; repeat it to add fallback fonts")
      ->type_name("FILE")
      ->delimiter(',')
      ->check(CLI::ExistingFile.description(""));
  flags.Number("--render-threads", pictures.queue.threads, "Threads that draw and encode", 1, 256);
  flags.Number("--render-nice", pictures.queue.niceness,
               "Niceness of render threads, relative to ticks", 0, 19);
  flags.Number("--max-capture-cameras", pictures.limits.max_cameras, "Cameras in one capture");
  flags.Number("--max-render-queue", pictures.queue.max_waiting, "Pictures waiting to be drawn");
  flags.Seconds("--render-stuck-seconds", pictures.queue.stuck_after,
                "Time before a frame counts as stuck");
  flags.Bytes("--max-gpu-cache-bytes", pictures.queue.renderer.max_cache_bytes,
              "Device memory for unused models");
  flags.Bytes("--max-picture-cache-bytes", pictures.max_cache_bytes,
              "Size of the thumbnail cache, and separately of the clip cache");
  flags.Number("--max-picture-side", pictures.limits.max_side,
               "Width or height of a frame, in pixels", 1, 16'384);
  flags.Number("--max-picture-pixels", pictures.limits.max_pixels,
               "Pixels in all of a picture's frames");
  flags.Number("--max-picture-frames", pictures.limits.max_frames,
               "Frames in an animation or contact sheet");
  flags.Number("--max-triangle-budget", pictures.limits.max_triangle_budget,
               "Triangle budget of one frame");
  flags.Number("--max-picture-instances", pictures.limits.max_instances, "Entities in one frame");
  flags.Number("--max-fps", pictures.limits.max_fps, "Frame rate of a stream or clip", 1, 1000);
  flags.Number("--max-clip-frames", pictures.limits.max_clip_frames, "Frames in an MP4 file", 1,
               1'000'000);
  flags.Number("--max-clip-pixels", pictures.limits.max_clip_pixels,
               "Pixels in all of an MP4 file's frames");
  flags.Bytes("--max-clip-bytes", pictures.limits.max_clip_bytes,
              "Size of an MP4 file, estimated as its length times its bitrate", 0, 1 << 30);
  flags.Number("--max-streams", pictures.max_streams, "Distinct picture streams");
  flags.Number("--max-stream-viewers", pictures.max_viewers, "Viewers of all picture streams");
}

void AddWorkerFlags(Flags& flags, Settings& settings) {
  flags.Heading("Render workers");
  flags.Choice("--role", settings.role, "Whether this is a server or a render worker",
               {"server", "render"});
  flags
      .Text("--render-workers", settings.render_workers,
            "The render workers' DNS name or address, with its port; may be repeated")
      ->type_name("HOST:PORT")
      ->delimiter(',');
  CLI::Option* const key = flags
                               .Text("--render-key", settings.render_key,
                                     "The key that workers and servers share, of at least 32 bytes")
                               ->type_name("TEXT");
  flags.Text("--render-key-file", settings.render_key_file, "A file that holds the render key")
      ->type_name("FILE")
      ->excludes(key);
}

}  // namespace

std::variant<Settings, int> ParseSettings(int argc, const char* const* argv) {
  Settings settings;
  settings.worlds.threads = UsableCores();

  CLI::App app("Orrery animates worlds, tells each client what is near it, and draws pictures.",
               "orrery-server");
  app.set_version_flag("--version", "orrery-server " ORRERY_VERSION);
  app.footer("A flag that starts with --max- sets an upper limit on what its description names.");
  app.get_formatter()->column_width(46);
  Flags flags(app);
  AddServerFlags(flags, settings);
  AddStorageFlags(flags, settings);
  AddClusterFlags(flags, settings);
  AddAccessFlags(flags, settings);
  AddQuotaFlags(flags, settings);
  AddWorldFlags(flags, settings);
  AddModelFlags(flags, settings);
  AddPictureFlags(flags, settings);
  AddWorkerFlags(flags, settings);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageError;
  }
  if (app.count("--http-header-seconds") > 0 && app.count("--http-idle-seconds") == 0) {
    settings.http.idle_seconds = settings.http.header_seconds;
  }
  for (const std::string& range : settings.trusted_proxies) {
    settings.http.trusted_proxies.Add(range);
  }
  settings.http.max_request_bytes = settings.grpc.max_request_bytes;
  CopyServerLimitsToQuotas(settings);
  settings.worlds.shared = settings.access.shared = !settings.database.empty();
  return settings;
}

}  // namespace orrery::server

import { Code } from "@connectrpc/connect";

import { describe, isError, pause, Queue, type Server } from "#client";
import type { ModelInfo } from "#proto/model_pb";
import type { World } from "#proto/world_pb";

const POLL_MS = 3000;

/** The server's worlds and models, kept fresh. */
export class Catalog {
  worlds: World[] = [];
  models: ModelInfo[] = [];
  /** Whether the server has answered yet. */
  known = false;
  /** Why the last refresh failed, if it did. */
  error = "";
  private readonly refreshes = new Queue();

  constructor(
    private readonly server: Server,
    private readonly onRefresh: () => void,
  ) {}

  async keepFresh(): Promise<never> {
    for (;;) {
      if (!document.hidden) await this.refresh();
      await pause(POLL_MS);
    }
  }

  refresh(): Promise<void> {
    return this.refreshes.run(async () => {
      try {
        this.worlds = await this.server.listWorlds();
        this.models = await this.server.listModels().catch((error: unknown) => {
          // A player may list no models, but can still walk.
          if (isError(error, Code.PermissionDenied)) return [];
          throw error;
        });
        this.known = true;
        this.error = "";
      } catch (error) {
        this.error = describe(error);
      }
      this.onRefresh();
    });
  }

  world(name: string | undefined): World | undefined {
    return this.worlds.find((world) => world.name === name);
  }
}

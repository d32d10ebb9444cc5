import type { ModelInfo } from "#proto/model_pb";
import type { World } from "#proto/world_pb";
import { describe } from "../api/errors";
import { pause, Queue } from "../api/pacing";
import type { Server } from "../api/server";

const POLL_MS = 3000;

/** The server's worlds and models, kept fresh. */
export class Catalog {
  worlds: World[] = [];
  models: ModelInfo[] = [];
  /** Whether the server has answered yet. */
  known = false;
  /** Why the last look failed, if it did. */
  trouble = "";
  private readonly looks = new Queue();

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
    return this.looks.run(async () => {
      try {
        this.worlds = await this.server.listWorlds();
        this.models = await this.server.listModels();
        this.known = true;
        this.trouble = "";
      } catch (error) {
        this.trouble = describe(error);
      }
      this.onRefresh();
    });
  }

  world(name: string | undefined): World | undefined {
    return this.worlds.find((world) => world.name === name);
  }
}

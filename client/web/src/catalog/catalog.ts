import type { Client } from "@orrery/client";
import { pause, Queue } from "@orrery/client/internal";
import { type DescribeTokenResponse, type ModelInfo, Role, type World } from "@orrery/client/v1";

const POLL_MS = 3000;
const TIMEOUT_MS = 10_000;

/** The server's worlds and models, kept fresh, and what the user's token may do with them. */
export class Catalog {
  worlds: World[] = [];
  models: ModelInfo[] = [];
  /** Whether the server has answered yet. */
  known = false;
  /** Why the last refresh failed, if it did. */
  error?: unknown;
  private grant?: { token: string } & DescribeTokenResponse;
  private readonly refreshes = new Queue();

  constructor(
    private readonly client: Client,
    private readonly onRefresh: () => void,
  ) {}

  get role(): Role {
    return this.grant?.role ?? Role.UNSPECIFIED;
  }

  /** Whether the user may add and delete models and worlds, and not only change one world. */
  get mayEditServer(): boolean {
    return this.role === Role.ADMIN && !this.grant?.world;
  }

  async keepFresh(): Promise<never> {
    for (;;) {
      if (!document.hidden) await this.refresh();
      await pause(POLL_MS);
    }
  }

  refresh(): Promise<void> {
    return this.refreshes.run(async () => {
      try {
        await this.read();
        this.known = true;
        this.error = undefined;
      } catch (error) {
        this.error = error;
      }
      this.onRefresh();
    });
  }

  world(name: string | undefined): World | undefined {
    return this.worlds.find((world) => world.name === name);
  }

  model(name: string): ModelInfo | undefined {
    return this.models.find((model) => model.name === name);
  }

  private async read(): Promise<void> {
    const { client } = this;
    const options = { timeoutMs: TIMEOUT_MS };
    this.worlds = await client.listAllWorlds({}, options);
    if (this.grant?.token !== client.token) {
      this.grant = { ...(await client.describeToken({}, options)), token: client.token };
    }
    // A player may list no models, but can still walk.
    this.models = this.role === Role.PLAYER ? [] : await client.listAllModels({}, options);
  }
}

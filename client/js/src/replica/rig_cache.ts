import type { Rig } from "../anim/rig.js";
import type { Client } from "../api/client.js";
import { steadySeconds } from "../api/pacing.js";
import type { SeenEntity } from "./seen_entity.js";

const RETRY_SECONDS = 5;

interface Entry {
  rig?: Rig;
  /** It never rejects. */
  settled: Promise<void>;
  failedAt?: number;
}

/** The rigs of a replica's entities, for callers that cannot wait for one. */
export class RigCache {
  /** By the model's hash. */
  private readonly entries = new Map<string, Entry>();

  constructor(private readonly client: Client) {}

  /** If it has not come yet, this asks for it. */
  get({ description: { model, modelHash } }: SeenEntity): Rig | undefined {
    if (!model) return undefined;
    const known = this.entries.get(modelHash);
    if (known && steadySeconds() < (known.failedAt ?? Infinity) + RETRY_SECONDS) return known.rig;
    const entry: Entry = {
      settled: this.client.loadRig(model, modelHash).then(
        (rig) => void (entry.rig = rig),
        () => void (entry.failedAt = steadySeconds()),
      ),
    };
    this.entries.set(modelHash, entry);
    return undefined;
  }

  /** Resolves when those that have been asked for have come or failed. */
  async settled(): Promise<void> {
    await Promise.all([...this.entries.values()].map(({ settled }) => settled));
  }

  /** Forgets the rigs that none of `entities` has, once there are many more rigs than entities. */
  prune(entities: Map<bigint, SeenEntity>): void {
    if (this.entries.size <= 2 * entities.size + 16) return;
    const used = new Set([...entities.values()].map(({ description }) => description.modelHash));
    for (const hash of this.entries.keys()) if (!used.has(hash)) this.entries.delete(hash);
  }
}

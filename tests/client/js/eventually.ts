import { setTimeout } from "node:timers/promises";

/** How long anything may take, on a machine that is busy and has no GPU. */
export const PATIENCE_MS = Number(process.env.ORRERY_PATIENCE_MS ?? 90_000);
const POLL_MS = 20;

/** Waits until `check` stops throwing. */
export async function eventually(check: () => Promise<void> | void): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await setTimeout(POLL_MS);
    }
  }
}

import { Code, ConnectError } from "@connectrpc/connect";
import { codeFromString } from "@connectrpc/connect/protocol-connect";

/** What a proxy, a broken connection or a server that is stopping makes of a call. */
const LOST_CALL = [Code.Unavailable, Code.Unknown, Code.Internal, Code.Canceled];
const BAD_GATEWAY = [502, 503, 504];

/** Why a call failed. docs/api.md lists the codes and reasons. */
export class OrreryError extends Error {
  override readonly name = "OrreryError";

  constructor(
    readonly code: Code,
    /** For programs, such as "WORLD_NOT_FOUND". */
    readonly reason: string,
    message: string,
    cause?: unknown,
  ) {
    super(message, cause === undefined ? {} : { cause });
  }
}

export function isError(error: unknown, ...codes: Code[]): error is OrreryError {
  return error instanceof OrreryError && codes.includes(error.code);
}

/** Whether the same call may succeed a little later. */
export function isTemporary(error: unknown): boolean {
  return isError(error, ...LOST_CALL, Code.DeadlineExceeded, Code.ResourceExhausted);
}

export function unreachable(cause?: unknown): OrreryError {
  const message = "the server cannot be reached";
  return new OrreryError(Code.Unavailable, "SERVER_UNREACHABLE", message, cause);
}

export function cancelled(): OrreryError {
  return new OrreryError(Code.Canceled, "CANCELLED", "the call was cancelled");
}

/** What `fetch` or Connect has thrown. Only the server's own errors have a reason. */
export function transportError(error: unknown, signal?: AbortSignal): OrreryError {
  if (signal?.aborted) return cancelled();
  if (error instanceof OrreryError) return error;
  const { code, metadata, rawMessage } = ConnectError.from(error);
  const reason = metadata.get("Orrery-Reason");
  // Connect calls a stream that is cut within a message an invalid argument.
  if (!reason && [...LOST_CALL, Code.InvalidArgument].includes(code)) return unreachable(error);
  return new OrreryError(code, reason ?? "", rawMessage);
}

/** The error in an answer from the server, or from a proxy in front of it. */
export function errorInBody(body: string, status = 0): OrreryError {
  try {
    const { code, reason, message } = JSON.parse(body) as Partial<Record<string, string>>;
    const known = codeFromString(code ?? "");
    if (known && reason && message) return new OrreryError(known, reason, message);
  } catch {
    // A proxy's page is no JSON.
  }
  if (BAD_GATEWAY.includes(status)) return unreachable();
  return new OrreryError(Code.Unknown, "", `the server answered with status ${status}`);
}

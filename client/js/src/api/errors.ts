import { Code, ConnectError } from "@connectrpc/connect";
import { codeFromString } from "@connectrpc/connect/protocol-connect";

export function isError(error: unknown, ...codes: Code[]): error is ConnectError {
  return error instanceof ConnectError && codes.includes(error.code);
}

/** The error in an answer from a plain HTTP route, or from a proxy in front of it. */
export function errorInBody(status: number, body: string): ConnectError {
  try {
    const { code, message } = JSON.parse(body) as { code: string; message: string };
    return new ConnectError(message, codeFromString(code));
  } catch {
    return new ConnectError(`the server answered with status ${status}`);
  }
}

/** What to tell the user. */
export function describe(error: unknown): string {
  const { cause, rawMessage } = ConnectError.from(error);
  // This is how `fetch` fails, in words that differ from browser to browser.
  const isNetwork = cause instanceof TypeError && /fetch|network|load failed/i.test(cause.message);
  return isNetwork ? "the server cannot be reached" : rawMessage;
}

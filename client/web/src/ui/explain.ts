// The server's errors are written for programmers. These are for someone who only sees this page.

import { Code, OrreryError } from "@orrery/client";

const BY_REASON = new Map([
  ["WORLD_NOT_FOUND", "there is no such world"],
  ["WORLD_DELETED", "the world has been deleted"],
  ["WORLD_EXISTS", "there is a world of that name already"],
  ["ENTITY_NOT_FOUND", "it is no longer in the world"],
  ["ENTITY_EXISTS", "it is in the world already"],
  ["MODEL_NOT_FOUND", "the model is no longer on the server"],
  ["TOKEN_REQUIRED", "this server needs a token"],
  ["TOKEN_EXPIRED", "your token has expired"],
  ["SESSION_CLOSED", "an operator has closed this view"],
  ["SESSION_NOT_FOUND", "the connection was lost"],
  ["OUT_OF_HISTORY", "the world's history no longer has that moment"],
]);
const BY_CODE = new Map([
  [Code.Unauthenticated, "the server does not accept your token"],
  [Code.PermissionDenied, "your token does not allow it"],
  [Code.DeadlineExceeded, "the server does not answer"],
]);

/** The path of a request's field, before a message. */
const FIELD_PATH = /^(?:commands\[\d+\][^:]*|avatar|name): /;
/** A method or a field of the API, or a header. */
const API_WORD = /\b(?:Apply|Subscribe|[A-Z]?[a-z]{2,}(?:[A-Z][a-z]+)+|headers?)\b/;

/** It completes a sentence such as "Cannot remove it: ". */
export function explain(error: unknown): string {
  if (!(error instanceof OrreryError))
    return error instanceof Error ? error.message : String(error);
  const isForOperator = ["CROSS_ORIGIN", "UNKNOWN_HOST"].includes(error.reason);
  const known =
    BY_REASON.get(error.reason) ?? (isForOperator ? undefined : BY_CODE.get(error.code));
  if (known) return known;
  const [cause, ...advice] = error.message.replace(FIELD_PATH, "").split("; ");
  return [cause, ...advice.filter((clause) => !API_WORD.test(clause))].join("; ");
}

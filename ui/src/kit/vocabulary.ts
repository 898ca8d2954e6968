// How each of Rust's words looks. A look has a mark and a label, so that nothing is shown by colour alone.

import type {
  Account,
  Agreement,
  CheckStatus,
  DedupDecision,
  EffectStatus,
  FixtureStatus,
  Ground,
  ItemStatus,
  KeyStatus,
  Reception,
  Safety,
  State,
  Trouble,
  Verdict,
  VersionDecision,
} from "../generated";

export type Tone = "good" | "wary" | "bad" | "plain";
export type Mark = "check" | "cross" | "skip" | "alert" | "question" | "wait" | "pause" | "out";

export interface Look {
  label: string;
  tone: Tone;
  mark: Mark;
}

const look = (label: string, tone: Tone, mark: Mark): Look => ({ label, tone, mark });

export const STATES: Record<State, Look> = {
  received: look("Received", "plain", "wait"),
  verified: look("Verified", "plain", "wait"),
  queued: look("Queued", "plain", "wait"),
  processed: look("Processed", "good", "check"),
  replayed: look("Replayed", "good", "check"),
  skipped: look("Skipped", "plain", "skip"),
  retrying: look("Retrying", "wary", "wait"),
  reconcile: look("Reconcile", "wary", "question"),
  isolated: look("Isolated", "bad", "cross"),
  dead_letter: look("Dead letter", "bad", "alert"),
  resolved: look("Resolved", "good", "check"),
};

export const VERDICTS: Record<Verdict, Look> = {
  valid: look("Valid", "good", "check"),
  mismatch: look("Mismatch", "bad", "cross"),
  missing: look("Missing", "bad", "cross"),
  no_key: look("No key", "wary", "question"),
  not_applicable: look("Not signed", "plain", "skip"),
  not_checked: look("Not checked", "plain", "skip"),
  vouched: look("Vouched for", "wary", "question"),
};

export const DEDUP: Record<DedupDecision, Look> = {
  first: look("First", "good", "check"),
  retry: look("Retry", "wary", "wait"),
  changed_body: look("Changed body", "wary", "alert"),
  duplicate: look("Duplicate", "plain", "skip"),
  no_identity: look("No identity", "bad", "cross"),
};

export const VERSIONS: Record<VersionDecision, Look> = {
  applied: look("Applied", "good", "check"),
  unchanged: look("Unchanged", "good", "check"),
  stale: look("Stale", "wary", "skip"),
  reconcile: look("Reconcile", "wary", "question"),
};

export const NOT_REACHED = look("Not reached", "plain", "pause");

export const GROUNDS: Record<Ground, Look & { hint: string }> = {
  ready: { ...look("Ready", "good", "check"), hint: "safe to requeue" },
  stale: { ...look("Stale", "wary", "skip"), hint: "held: the ledger has a newer version" },
  reconcile: { ...look("Reconcile", "wary", "question"), hint: "held: check with Shopify first" },
  destructive: { ...look("Destructive", "bad", "alert"), hint: "held: needs its own approval" },
  precondition: { ...look("Unsafe", "bad", "alert"), hint: "held: a precondition fails" },
  doubtful: { ...look("Doubtful", "wary", "question"), hint: "held: revoked key or odd headers" },
  unverified: { ...look("Unverified", "bad", "cross"), hint: "left out" },
  damaged: { ...look("Damaged", "bad", "cross"), hint: "left out: stored bytes changed" },
  invalid: { ...look("Invalid", "bad", "cross"), hint: "left out: cannot be judged" },
  succeeded: { ...look("Already done", "plain", "skip"), hint: "left out: the app finished it" },
  taken: { ...look("Repeat", "plain", "skip"), hint: "left out: would run twice" },
  moved: { ...look("Moved", "wary", "skip"), hint: "left out: replay again" },
  resolved: { ...look("Resolved", "plain", "skip"), hint: "left out: a person closed it" },
};

export const ITEMS: Record<ItemStatus, Look> = {
  ready: look("Ready", "good", "check"),
  held: look("Held", "wary", "pause"),
  included: look("Let in", "good", "check"),
  left_out: look("Left out", "plain", "skip"),
  approved: look("Approved", "good", "check"),
  lapsed: look("Lapsed", "bad", "cross"),
  handed_off: look("Handed off", "plain", "out"),
  released: look("Released", "plain", "skip"),
  succeeded: look("Succeeded", "good", "check"),
  failed_again: look("Failed again", "bad", "alert"),
  sending: look("Sending", "plain", "wait"),
  acknowledged: look("Acknowledged", "good", "check"),
  unknown: look("Unknown", "wary", "question"),
};

export const EFFECTS: Record<EffectStatus, Look> = {
  owed: look("Owed", "plain", "wait"),
  may_have_run: look("May have run", "wary", "question"),
  done: look("Done", "good", "check"),
  blocked: look("Must not run", "bad", "cross"),
};

export const KEYS: Record<KeyStatus, Look> = {
  live: look("Live", "good", "check"),
  retired: look("Retired", "plain", "pause"),
  revoked: look("Revoked", "bad", "cross"),
};

export const RECEPTIONS: Record<Reception, Look> = {
  acknowledged: ITEMS.acknowledged,
  failed: look("Failed", "bad", "cross"),
  unknown: ITEMS.unknown,
};

export const SAFETY: Record<Safety, Look> = {
  safe: look("Safe", "good", "check"),
  may_repeat: look("May repeat", "wary", "question"),
  unsafe: look("Not safe", "bad", "cross"),
  needless: look("No use", "plain", "skip"),
};

export const RESULTS: Record<CheckStatus | FixtureStatus, Look> = {
  passed: look("Passed", "good", "check"),
  failed: look("Failed", "bad", "cross"),
  skipped: look("Skipped", "plain", "skip"),
  stale: look("Stale", "wary", "question"),
  damaged: look("Damaged", "bad", "alert"),
};

export const AGREEMENTS: Record<Agreement, Look> = {
  agrees: look("Agrees", "good", "check"),
  ledger_behind: look("Ledger behind", "wary", "wait"),
  never_came: look("Never came", "bad", "alert"),
  deleted: look("Deleted", "bad", "cross"),
  not_visible: look("Not visible", "plain", "question"),
};

export const ACCOUNTS: Record<Account, Look & { hint: string }> = {
  success: { ...look("Success", "good", "check"), hint: "handled, or requeued" },
  intentional_skip: { ...look("Skipped", "plain", "skip"), hint: "a duplicate, stale or resolved" },
  reconciliation: { ...look("Reconciled", "good", "check"), hint: "confirmed from Shopify" },
  review: { ...look("In review", "wary", "wait"), hint: "open, with an owner" },
  unexplained: { ...look("Unexplained", "bad", "question"), hint: "must come to none" },
};

export const TROUBLES: Record<Trouble, Look> = {
  removed: look("Removed", "bad", "cross"),
  silent: look("Silent", "wary", "pause"),
  unregistered: look("Unregistered", "wary", "question"),
  old_address: look("Old address", "wary", "alert"),
  version_drift: look("Version drift", "wary", "alert"),
  retiring: look("Retiring", "wary", "wait"),
};

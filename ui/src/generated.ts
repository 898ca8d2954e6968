// Generated from Rust by `UPDATE=1 cargo test --bin hookproof-desktop`. Do not edit.

export type Access = { shop: string, readable: Array<Resource>, 
/**
 * Without this, an order older than 60 days is invisible.
 */
sees_all_orders: boolean, 
/**
 * Why nothing can be read just now.
 */
problem: string | null, };

export type Account = "success" | "intentional_skip" | "reconciliation" | "review" | "unexplained";

export type Act = { id: number, at: Timestamp, who: string, 
/**
 * Such as `batch.approve`.
 */
action: string, what: string, why: string | null, 
/**
 * For a change to a rule: the old one and the new, as rules files.
 */
before: string | null, after: string | null, };

export type AddedKey = { 
/**
 * How many isolated deliveries it gave a new verdict.
 */
judged_again: number, 
/**
 * Why this process cannot read its secret.
 */
problem: string | null, id: number, label: string, status: KeyStatus, home: KeyHome, 
/**
 * The name of the environment variable, or of the keychain entry.
 */
place: string, 
/**
 * Empty for every `*.myshopify.com` shop.
 */
shops: Array<string>, added_at: Timestamp, };

export type Advice = { safety: Safety, why: string, title: string, means: string, action: string, };

export type Agreement = "agrees" | "ledger_behind" | "never_came" | "deleted" | "not_visible";

export type Alert = { id: string, text: string, first: string, venue: Venue, query: string, };

/**
 * How the copies that are sent differ from the originals.
 */
export type Alteration = { shop: string | null, 
/**
 * New webhook and event ids, so that the app does not take them for duplicates.
 */
fresh_ids: boolean, 
/**
 * In place of the body, when one delivery is sent.
 */
body: string | null, 
/**
 * Each in place of any of its name.
 */
headers: Array<Header>, };

export type Answer = { result: Reception, 
/**
 * Absent when it was acknowledged.
 */
class: FailureClass | null, 
/**
 * Absent unless the target answered over HTTP.
 */
status: number | null, 
/**
 * The start of the reply, or why there was none.
 */
reply: string, micros: number, };

export type AppDigest = { 
/**
 * Some recipe gives exactly the app's digest. One with no faults means that the app hashed the right thing.
 */
explained: boolean, 
/**
 * Each of the shortest ways to that digest. They hash the same bytes, so an HMAC cannot tell them apart.
 */
recipes: Array<Array<Fault>>, 
/**
 * Between what the app hashed and what it should have, unless it hashed the bytes that are held.
 */
differences: Differences | null, };

export type AppKey = { "variable": string } | { "label": string } | { "secret": string };

export type Approval = { by: string, at: Timestamp, reason: string, deliveries: number, 
/**
 * Their effects may have run already.
 */
may_have_run: number, 
/**
 * With no baseline, the current state of their objects is unknown.
 */
state_unknown: number, 
/**
 * Held, and let in with a reason.
 */
overruled: number, };

export type Area = "receipt" | "queue" | "handling" | "consistency";

export type AttemptLine = { 
/**
 * Where the app's answer is at odds with Hookproof's verdict.
 */
disagreement: string | null, at: Timestamp, purpose: Purpose, batch: number | null, target: string, 
/**
 * Absent while it is under way, and if its process died.
 */
answer: Answer | null, };

/**
 * The receipts that wait for one target.
 */
export type Backlog = { target: string, waiting: number, oldest: Timestamp, };

export type Backup = { file: string, deliveries: number, bytes: number, };

export type Baseline = { 
/**
 * Absent for a fact, which is no delivery.
 */
delivery: number | null, version: Timestamp | null, 
/**
 * For a fact: what it was read by, and who confirmed it.
 */
source: string | null, };

export type Batch = { batch: number, run: number, created_at: Timestamp, created_by: string, approval: Approval | null, export: Export | null, items: { [key in ItemStatus]?: number }, 
/**
 * Of the items now in the batch.
 */
tally: Tally, };

export type BatchLine = { card: Explained, 
/**
 * Its position in the run.
 */
position: number, delivery: number, status: ItemStatus, ground: Ground, reason: string, effects: EffectStatus | null, 
/**
 * A person's reason for letting a held item in.
 */
waiver: string | null, };

export type BodyText = { text: string, 
/**
 * The text is indented JSON, and not the bytes as they came.
 */
pretty: boolean, 
/**
 * Some bytes are not UTF-8, and show as U+FFFD.
 */
lossy: boolean, 
/**
 * How many personal values stand as labels.
 */
masked: number, };

export type CardDetail = { sentences: Sentences, strip: Array<Stage>, findings: Array<Finding>, 
/**
 * The deliveries of the same event under other webhook ids.
 */
twins: Array<number>, copies: Copies | null, 
/**
 * What the ledger held when this one was judged.
 */
held: Baseline | null, 
/**
 * Its personal values are being shown.
 */
revealed: boolean, 
/**
 * The stored bytes no longer match their digest, so headers and body cannot be shown.
 */
damaged: boolean, url: string | null, api_version: string | null, headers: Array<Header>, envelope: Array<Layer>, origin: Origin | null, 
/**
 * The damaged capture that the signature lab rebuilt it from, or the delivery that was rebuilt from it.
 */
recovered_from: number | null, recovered_as: number | null, history: Array<Step>, 
/**
 * For a dead letter.
 */
advice: Advice | null, all_attempts: number | null, 
/**
 * Hookproof's own attempts to send it, oldest first.
 */
sends: Array<AttemptLine>, notes: Array<Note>, 
/**
 * The approved batch that holds it.
 */
batch: number | null, reason: string, id: number, ref: string | null, state: State, shop: string | null, topic: string | null, webhook_id: string | null, event_id: string | null, received_at: Timestamp | null, triggered_at: Timestamp | null, 
/**
 * When this workspace stored it.
 */
archived_at: Timestamp, 
/**
 * Absent when the body was too large to keep.
 */
body_sha256: Digest | null, body_bytes: number, payload: Payload, object: ObjectRef | null, parent: ObjectRef | null, label: string | null, outcome: Outcome, error: string | null, reply_status: number | null, attempts: number | null, signature: Signature, dedup: Dedup, version: Version, failure: Failure | null, flags: Array<Flag>, 
/**
 * Absent unless Hookproof has tried to forward or requeue it.
 */
sent: Sent | null, owner: string | null, 
/**
 * A person's reason for resolving it.
 */
resolution: string | null, 
/**
 * Why its bytes are no longer held.
 */
removal: Removal | null, };

export type Cause = "reserialized" | "whitespace" | "charset" | "split_character" | "wrapped" | "placeholder" | "other_key" | "dirty_key" | "digest_encoding" | "algorithm";

/**
 * `before` and `after` are JSON text, so that a number keeps every digit wherever it is shown.
 */
export type Change = { path: string, kind: ChangeKind, before: string | null, after: string | null, };

export type ChangeKind = "added" | "removed" | "changed";

export type Chart = { area: Area, id: string, title: string, unit: Unit, series: Array<Series>, 
/**
 * The five with the most or, for a measure, with the highest.
 */
shops: Array<[string, number]>, topics: Array<[string, number]>, };

export type Check = "accepts" | "wrong_signature" | "no_signature" | "forgery_changes_nothing" | "raw_bytes" | "split_character" | "large_body" | "lower_case_headers" | "duplicate" | "simultaneous_duplicates" | "forgery_keeps_id_free" | "second_shop" | "out_of_order" | "utc_offsets" | "update_after_delete" | "large_ids";

export type CheckReport = { ok: boolean, deliveries: number, objects: number, fault_count: number, 
/**
 * The first thousand.
 */
faults: Array<Flaw>, };

export type CheckResult = { check: Check, title: string, status: CheckStatus, 
/**
 * What was found, or why nothing could be.
 */
finding: string, exchanges: Array<Exchange>, 
/**
 * In the app's state, over those requests.
 */
changes: Array<Change>, fix: string | null, };

export type CheckStatus = "passed" | "failed" | "skipped";

export type Chosen = { "deliveries": string } | { "fixtures": { folder: string, only: string | null, } };

export type Code = "not_found" | "refused" | "cancelled" | "bad_input" | "bad_query" | "no_keychain" | "damaged" | "newer_workspace" | "busy" | "storage" | "io" | "closed_pipe" | "unreachable";

export type Comparison = { first: Run, second: Run, same: number, different: number, only_in_first: number, only_in_second: number, 
/**
 * Those in both runs come first, and there are at most a thousand of each kind.
 */
differences: Array<Difference>, };

export type Concern = { trouble: Trouble, text: string, 
/**
 * What to do first.
 */
first: string, 
/**
 * Selects its deliveries.
 */
query: string, };

export type Conclusion = "valid" | "recovered" | "unexplained";

/**
 * How a shop's Admin API is reached. It never holds a secret.
 */
export type Connection = { shop: string, home: KeyHome, place: string, 
/**
 * With this, the secret is the app's own, and is traded for a token each time.
 */
client_id: string | null, 
/**
 * A stand-in for Shopify on this computer.
 */
endpoint: string | null, 
/**
 * Up to when it has been reconciled without a gap.
 */
watermark: Timestamp | null, };

export type Consignment = { "batch": number } | { "folder": string };

/**
 * The deliveries that share a shop, topic and webhook id.
 */
export type Copies = { count: number, first_seen: Timestamp, last_retry: Timestamp | null, 
/**
 * The first two hundred.
 */
cards: Array<Explained>, };

export type CountedView = { 
/**
 * Absent when counting would mean reading bodies.
 */
count: number | null, name: string, query: string, };

export type Decision = { "act": "assign", "text": string } | { "act": "note", "text": string } | { "act": "resolve", "text": string } | { "act": "reopen", "text": string };

export type Dedup = { decision: DedupDecision | null, 
/**
 * The first delivery with this shop, topic and webhook id, if this is not it.
 */
original: number | null, };

export type DedupDecision = "first" | "retry" | "changed_body" | "duplicate" | "no_identity";

export type Demand = "customers/data_request" | "customers/redact" | "shop/redact";

export type DeskView = { 
/**
 * Selects all that were grouped.
 */
query: string, 
/**
 * With this added, a query leaves out what has arrived since.
 */
as_seen: string, dead_letters: number, 
/**
 * With neither an owner nor a batch.
 */
unattended: number, owned: number, batched: number, requeued: number, resolved: number, group_count: number, 
/**
 * The five hundred largest.
 */
groups: Array<Group>, };

export type Difference = { delivery: number, 
/**
 * What differs, in words; empty when only one run has the delivery.
 */
aspects: Array<string>, first: RunLine | null, second: RunLine | null, };

export type Differences = { held_bytes: number, signed_bytes: number, 
/**
 * How many runs of bytes differ.
 */
count: number, 
/**
 * The first two thousand.
 */
excerpts: Array<Excerpt>, };

/**
 * A SHA-256 digest, written as hex.
 */
export type Digest = string;

export type Drift = "added" | "removed" | "type" | "nullability" | "values";

export type DrillOptions = { app: TestApp, 
/**
 * Where the three privacy topics go, if not to the same address.
 */
privacy_url: string | null, 
/**
 * One or two that the app knows. Invented ones, when absent.
 */
shops: Array<string>, topics: Array<string>, 
/**
 * Also send valid redact and uninstall deliveries, which make an app erase data.
 */
destructive: boolean, };

export type DrillReport = { ok: boolean, target: string, passed: number, failed: number, skipped: number, checks: Array<CheckResult>, warnings: Array<string>, };

export type Edit = { "edit": "move", to: number, } | { "edit": "label", label: string, } | { "edit": "clone" } | { "edit": "remove" } | { "edit": "rewrite", body: string | null, headers: Array<Header> | null, keep_signature: boolean, } | { "edit": "derive", variant: Variant, field: string | null, };

/**
 * Where to look after an edit.
 */
export type Edited = { folder: string, fixture: string, };

export type Effect = { name: string, does: string, };

export type EffectStatus = "owed" | "may_have_run" | "done" | "blocked";

export type Excerpt = { 
/**
 * Of its first difference, in the bytes held, from 0.
 */
offset: number, held: Array<Piece>, signed: Array<Piece>, };

export type Exchange = { 
/**
 * What this request is, in a few words.
 */
role: string, 
/**
 * With a valid signature left out.
 */
headers: Array<Header>, 
/**
 * Its first 4,000 characters.
 */
body: string, answer: Answer, };

export type Expected = { card: ExpectedCard, 
/**
 * The version of its topic's rule when this was accepted.
 */
rule: string | null, app: ExpectedOfApp, };

export type ExpectedCard = { state: State, signature: Verdict, key: string | null, 
/**
 * What the signature lab proves.
 */
causes: Array<Cause>, dedup: DedupDecision | null, version: VersionDecision | null, failure: FailureClass | null, 
/**
 * The shop, the topic and the object.
 */
business_key: string | null, 
/**
 * The fixture that the ledger then holds for the object.
 */
ledger: string | null, };

export type ExpectedOfApp = { 
/**
 * A status in which `x` is any digit.
 */
reply: string, 
/**
 * What it changes in the app's state. Absent when that is not checked.
 */
changes: Array<Change> | null, };

/**
 * A card with the reason for its state.
 */
export type Explained = { reason: string, id: number, ref: string | null, state: State, shop: string | null, topic: string | null, webhook_id: string | null, event_id: string | null, received_at: Timestamp | null, triggered_at: Timestamp | null, 
/**
 * When this workspace stored it.
 */
archived_at: Timestamp, 
/**
 * Absent when the body was too large to keep.
 */
body_sha256: Digest | null, body_bytes: number, payload: Payload, object: ObjectRef | null, parent: ObjectRef | null, label: string | null, outcome: Outcome, error: string | null, reply_status: number | null, attempts: number | null, signature: Signature, dedup: Dedup, version: Version, failure: Failure | null, flags: Array<Flag>, 
/**
 * Absent unless Hookproof has tried to forward or requeue it.
 */
sent: Sent | null, owner: string | null, 
/**
 * A person's reason for resolving it.
 */
resolution: string | null, 
/**
 * Why its bytes are no longer held.
 */
removal: Removal | null, };

export type Export = { by: string, at: Timestamp, folder: string, 
/**
 * Of the manifest.
 */
digest: string, deliveries: number, };

export type ExportFormat = "jsonl" | "sqs" | "sqs_fifo" | "bullmq";

export type ExportOptions = { format: ExportFormat, packing: Packing, 
/**
 * Export once more, because the first files were lost.
 */
again: boolean, };

export type ExportReport = { batch: number, folder: string, 
/**
 * For the operator to compare with what `batch verify` prints.
 */
digest: string, exported: number, 
/**
 * Approved, but no longer safe. These are among the unresolved.
 */
lapsed: number, unresolved: number, warnings: Array<string>, };

export type Failure = { class: FailureClass, };

export type FailureClass = "missing_header" | "conflicting_header" | "unknown_shop" | "body_mismatch" | "digest_mismatch" | "unknown_topic" | "too_large" | "invalid_payload" | "timeout" | "rate_limited" | "contention" | "unavailable" | "rejected" | "app_error" | "wrong_tenant" | "no_tenant";

/**
 * One thing that happened, as proved.
 */
export type Fault = { cause: Cause, text: string, };

export type FieldDiff = { changes: Array<Change>, 
/**
 * How many of the top-level fields are the same on both sides.
 */
unchanged: number, };

export type Finding = { flag: Flag, text: string, };

/**
 * A handler that verifies correctly.
 */
export type Fix = { id: string, framework: string, code: string, };

export type FixtureResult = { name: string, label: string, topic: string | null, shop: string | null, received_at: Timestamp | null, status: FixtureStatus, expected: Expected | null, actual: ExpectedCard, mismatches: Array<Mismatch>, stale: Array<string>, flaw: string | null, answer: Answer | null, 
/**
 * In the app's state.
 */
changes: Array<Change> | null, 
/**
 * Its expectation has just been replaced.
 */
accepted: boolean, };

export type FixtureStatus = "passed" | "failed" | "stale" | "damaged";

export type FixtureText = { headers: Array<Header>, body: string, 
/**
 * The body is not UTF-8, so this text cannot stand for it.
 */
lossy: boolean, };

export type FixturesReport = { ok: boolean, passed: number, 
/**
 * With those that are damaged, and sets that cannot be read.
 */
failed: number, stale: number, sets: Array<SetResult>, };

export type Flag = "contradiction" | "implausible_time" | "test" | "stub" | "conflicting_header" | "double_subscription" | "not_original";

export type Flaw = { delivery: number | null, text: string, };

export type ForwardOptions = { url: string, 
/**
 * Send everything once, bad signatures and duplicates too, and move no card.
 */
pass_through: boolean, allow_remote: boolean, pace: Pace, };

export type Forwarding = { backlogs: Array<Backlog>, pauses: Array<Pause>, };

/**
 * How a privacy request was met.
 */
export type Fulfilment = { at: Timestamp, by: string, deliveries: number, 
/**
 * Where the data went or, after an erasure, where it still is.
 */
copies: Array<OutsideCopy>, };

export type Gap = { number: number, shop: string, object: ObjectRef, parent: ObjectRef | null, label: string | null, 
/**
 * The API version and the query that it was read by.
 */
source: string, read_at: Timestamp, updated_at: Timestamp | null, 
/**
 * What Shopify showed, as JSON under the names that webhooks use.
 */
current: string | null, confirmed_by: string | null, 
/**
 * Something is proposed, and neither a person nor a later look has closed it.
 */
is_open: boolean, 
/**
 * The proposal in words.
 */
action: string, agreement: Agreement, proposal: Proposal, reason: string, 
/**
 * From the ledger's values to Shopify's.
 */
changes: Array<Change>, 
/**
 * The dead letter that has Shopify's version.
 */
carrier: number | null, };

export type Grid = { from: Timestamp, step_seconds: number, buckets: number, };

/**
 * Why an item stands as it does.
 */
export type Ground = "ready" | "stale" | "reconcile" | "destructive" | "precondition" | "doubtful" | "unverified" | "damaged" | "invalid" | "succeeded" | "taken" | "moved" | "resolved";

export type Group = { title: string, 
/**
 * Selects exactly its dead letters.
 */
query: string, count: number, owned: number, 
/**
 * Held by an approved batch.
 */
batched: number, oldest: Timestamp, newest: Timestamp, 
/**
 * Of its commonest class of failure.
 */
meaning: Meaning | null, 
/**
 * One error as it was written.
 */
example: string | null, shop_count: number, 
/**
 * The five commonest.
 */
shops: Array<[string, number]>, topics: Array<[string, number]>, };

export type Grouping = "cause" | "shop" | "topic" | "age" | "owner";

export type Guard = { 
/**
 * A path such as `/webhooks/{tenant}`, or a query such as `?shop={tenant}`. Absent when the guard is off.
 */
pattern: string | null, 
/**
 * The shop of each tenant that is not called by its shop's name, by the tenant's [`mark`].
 */
shops: { [key in string]: string }, };

export type GuardChange = { "change": "on", pattern: string, } | { "change": "off" } | { "change": "tie", tenant: string, shop: string, } | { "change": "untie", shop: string, };

export type Handled = { delivery: number | null, 
/**
 * Of the fixture, or of what the delivery is about.
 */
name: string | null, topic: string | null, answer: Answer, 
/**
 * Absent when the app's state is not watched.
 */
changes: Array<Change> | null, 
/**
 * The same, line by line.
 */
rows: Array<Row>, };

export type HandlerReport = { target: string, steps: Array<Handled>, warnings: Array<string>, };

export type Header = { name: string, 
/**
 * Absent when the header is not on the allow-list.
 */
value: string | null, };

export type Health = { ok: boolean, deliveries: number, 
/**
 * The last of the whole workspace.
 */
last_arrival: Timestamp | null, oldest_waiting: Timestamp | null, grid: Grid, alerts: Array<Alert>, charts: Array<Chart>, };

export type HexRow = { offset: number, hex: string, text: string, };

export type ImportOptions = { 
/**
 * Each delivery that states no outcome failed in the app.
 */
as_dead_letters: boolean, 
/**
 * A person's reason to vouch for what cannot be verified.
 */
vouch: string | null, columns: { [key in Role]?: string }, };

export type ImportReport = { 
/**
 * For the query `import:N`.
 */
import: number, imported: number, already_present: number, 
/**
 * What was read before the cancel is kept and judged.
 */
cancelled: boolean, 
/**
 * Where the imported deliveries now stand.
 */
states: { [key in State]?: number }, 
/**
 * Isolated for want of a signature or a key, so that a person could vouch for them.
 */
unverifiable: number, 
/**
 * Isolated for a mismatch, which the signature lab may explain.
 */
mismatched: number, 
/**
 * How many deliveries were read in each form.
 */
read_as: { [key in string]: number }, 
/**
 * Deliveries that came from a queue and state no outcome, as those of a dead-letter queue often do.
 */
queued_without_outcome: number, rejected: number, 
/**
 * Entries that are not deliveries.
 */
ignored: number, 
/**
 * The first thousand.
 */
rejections: Array<Rejection>, 
/**
 * What has to be answered before a table can be read.
 */
questions: Array<Question>, warnings: Array<string>, };

export type Input = { "paths": Array<string> } | { "text": string };

export type ItemStatus = "ready" | "held" | "included" | "left_out" | "approved" | "lapsed" | "handed_off" | "released" | "succeeded" | "failed_again" | "sending" | "acknowledged" | "unknown";

/**
 * All that a workspace knows of a key, which excludes its secret.
 */
export type Key = { id: number, label: string, status: KeyStatus, home: KeyHome, 
/**
 * The name of the environment variable, or of the keychain entry.
 */
place: string, 
/**
 * Empty for every `*.myshopify.com` shop.
 */
shops: Array<string>, added_at: Timestamp, };

/**
 * Where a key's secret is kept.
 */
export type KeyHome = "keychain" | "environment" | "memory" | "demo";

export type KeyLine = { 
/**
 * Why this process cannot read its secret.
 */
problem: string | null, id: number, label: string, status: KeyStatus, home: KeyHome, 
/**
 * The name of the environment variable, or of the keychain entry.
 */
place: string, 
/**
 * Empty for every `*.myshopify.com` shop.
 */
shops: Array<string>, added_at: Timestamp, };

export type KeyStatus = "live" | "retired" | "revoked";

export type KeyTrial = { label: string, status: KeyStatus, 
/**
 * A valid signature for this body; absent when the secret cannot be read.
 */
computed: string | null, matches: boolean, problem: string | null, };

export type Kind = "snapshot" | "delete" | "disconnect" | "fact";

export type LabReport = { 
/**
 * What was diagnosed, and what it was read as.
 */
subject: string, 
/**
 * The delivery that holds the recovered bytes, if they have been kept.
 */
kept: number | null, verdict: Conclusion, headline: string, key: string | null, original_sha256: Digest | null, 
/**
 * What befell the capture, and the same in words.
 */
causes: Array<Cause>, faults: Array<Fault>, 
/**
 * Between the bytes held and the bytes signed.
 */
differences: Differences | null, 
/**
 * The repaired delivery is not the one held, so it can be kept beside it.
 */
keepable: boolean, app_digest_causes: Array<Cause>, app: AppDigest | null, 
/**
 * What to change, for each cause.
 */
advice: Array<string>, 
/**
 * Guesses, the likeliest first.
 */
hints: Array<string>, tried: Tried, };

/**
 * What a requeue needs to know of one envelope.
 */
export type Layer = { form: string, 
/**
 * Names, and values as JSON text.
 */
fields: Array<[string, string]>, };

/**
 * One line of the ledger. Nothing in it depends on the order of arrival.
 */
export type LedgerObject = { shop: string, deleted: boolean, body_sha256: Digest, updated_at: Timestamp | null, 
/**
 * Some of its deliveries cannot be ordered, and all of those are kept.
 */
disputed: boolean, 
/**
 * A refund was made after this version.
 */
behind: boolean, 
/**
 * A person confirmed it from Shopify's Admin API. It is no delivery, and its digest is of the fields that were read.
 */
confirmed: boolean, type: string, 
/**
 * Opaque. The parts of a composite identity are joined by `:`.
 */
id: string, };

export type Line = { number: number, pieces: Array<Piece>, };

/**
 * An item of the manifest or of the unresolved list.
 */
export type Listed = { delivery: number, 
/**
 * Names the item in a queue and in a result file.
 */
key: string, ref: string | null, shop: string | null, topic: string | null, 
/**
 * Items of one shop that share this are sent one at a time.
 */
subject: string, webhook_id: string | null, body_sha256: string | null, body_bytes: number, 
/**
 * Of its line in `deliveries.jsonl`.
 */
record_sha256: string | null, signature: Verdict, status: ItemStatus, ground: Ground, reason: string, last_error: string | null, effects: EffectStatus | null, waiver: string | null, };

export type ListenerStatus = { url: string, received: number, last_at: Timestamp | null, 
/**
 * Why deliveries cannot be stored just now. They are answered 503 until they can.
 */
alarm: string | null, warnings: Array<string>, forward_to: string | null, pass_through: boolean, 
/**
 * How many the target has acknowledged.
 */
forwarded: number, 
/**
 * Why forwarding cannot go on just now.
 */
forward_alarm: string | null, };

/**
 * What became of one field's text.
 */
export type Masked = { field: string, 
/**
 * Absent when it was kept.
 */
kind: Personal | null, values: number, 
/**
 * As it is saved.
 */
example: string, };

/**
 * What is left as it is. Tokens and links never are.
 */
export type Masking = { keep_personal: boolean, keep_shop: boolean, 
/**
 * By name or by dotted path.
 */
keep_fields: Array<string>, };

/**
 * A class of failure, for someone who does not read stack traces.
 */
export type Meaning = { title: string, means: string, action: string, };

export type Milestone = { stage: OutageStage, done: boolean, text: string, };

export type Mismatch = { what: string, expected: string, actual: string, };

export type Note = { at: Timestamp, by: string, text: string, };

/**
 * An object within one shop.
 */
export type ObjectRef = { type: string, 
/**
 * Opaque. The parts of a composite identity are joined by `:`.
 */
id: string, };

/**
 * A failed precondition: a field of the object's newest state, a topic seen for the object, or a field of any
 * delivery of such a topic.
 */
export type Obstacle = { field?: string | null, 
/**
 * The values of `field` that stand in the way; with none listed, any but null.
 */
is?: Array<string>, topic?: string | null, because: string, };

export type Origin = { import: number, file: string, line: number, };

export type Outage = { outage: number, name: string, from: Timestamp, to: Timestamp, 
/**
 * Empty for every shop.
 */
shops: Array<string>, marked_at: Timestamp, marked_by: string, runs: Array<number>, reconciliations: Array<number>, batches: Array<number>, 
/**
 * A person's reason for going without a reconciliation.
 */
waiver: string | null, };

export type OutageStage = "archive" | "replay" | "reconcile" | "batch";

/**
 * What the user's app made of a delivery. A 200 shows only receipt, so it is `unknown`.
 */
export type Outcome = "unknown" | "succeeded" | "failed";

/**
 * A file or folder outside the workspace that deliveries were written to.
 */
export type OutsideCopy = { 
/**
 * Such as "batch export" or "backup".
 */
kind: string, place: string, at: Timestamp, };

export type Overview = { workspace: string, demo: boolean, deliveries: number, dead_letters: number, to_reconcile: number, isolated: number, runs: number, batches: number, keys: number, views: Array<CountedView>, };

export type Pace = { 
/**
 * Attempts a second, over all shops.
 */
rate: number | null, 
/**
 * Attempts under way at once, for each shop.
 */
per_shop: number, 
/**
 * Attempts for each delivery.
 */
tries: number, 
/**
 * Seconds to wait for an answer.
 */
timeout: number, };

/**
 * What goes in a queue's message.
 */
export type Packing = "original" | "record" | "attributes";

export type Parent = { object: string, id: string, };

export type Pause = { field: PauseField, name: string, };

export type PauseField = "shop" | "topic";

/**
 * How far a body could be read.
 */
export type Payload = "read" | "unread" | "xml" | "empty" | "not_utf8" | "truncated" | "unparsable" | "not_an_object" | "no_identity";

export type Personal = "name" | "email" | "phone" | "address" | "note" | "device" | "token" | "link" | "shop" | "text";

export type Phase = "reading" | "verifying" | "judging" | "replaying" | "checking" | "sending" | "reconciling" | "searching";

export type Piece = { text: string, marked: boolean, };

export type Plan = { batch: number, target: string, 
/**
 * The target is not on this computer.
 */
remote: boolean, 
/**
 * What a person confirms.
 */
deliveries: number, shops: number, approval: Approval, age: string, warnings: Array<string>, };

export type PlannedEffect = { name: string, does: string, status: EffectStatus, why: string, };

/**
 * What meeting a request would take in.
 */
export type PrivacyPlan = { 
/**
 * Those to export, or to erase.
 */
deliveries: number, 
/**
 * Selects the first hundred.
 */
query: string, 
/**
 * The files outside the workspace that hold some of them.
 */
copies: Array<OutsideCopy>, warnings: Array<string>, delivery: number, demand: Demand, shop: string | null, 
/**
 * The customer's id.
 */
customer: string | null, asked_at: Timestamp, due: Timestamp, 
/**
 * It may be acted on, and has not been.
 */
is_open: boolean, is_overdue: boolean, 
/**
 * Why it must not be acted on.
 */
objection: string | null, fulfilment: Fulfilment | null, };

export type PrivacyRequest = { delivery: number, demand: Demand, shop: string | null, 
/**
 * The customer's id.
 */
customer: string | null, asked_at: Timestamp, due: Timestamp, 
/**
 * It may be acted on, and has not been.
 */
is_open: boolean, is_overdue: boolean, 
/**
 * Why it must not be acted on.
 */
objection: string | null, fulfilment: Fulfilment | null, };

export type Problem = { code: Code, message: string, next: string | null, };

export type Progress = { phase: Phase, done: number, total: number | null, };

export type Proposal = "nothing" | "requeue" | "backfill" | "settle" | "check_by_hand";

export type Provenance = "toml" | "api" | "typed";

export type Pruning = { days: number, before: Timestamp, bodies: number, 
/**
 * What they take in the database, which is used again for later ones.
 */
bytes: number, 
/**
 * As old, and kept: failures, privacy requests, each object's current version, and what those are weighed against.
 */
kept: number, };

export type Purpose = "forward" | "pass_through" | "batch" | "by_hand";

/**
 * A field, for help and completion.
 */
export type QueryField = { name: string, help: string, values: Array<string>, };

/**
 * A word of a query as it was typed, for an editor to mark and complete.
 */
export type QueryWord = { 
/**
 * The space before it.
 */
gap: string, text: string, 
/**
 * The field that it names, if that is a known one.
 */
field: string | null, };

export type Question = { role: Role, columns: Array<string>, };

export type Rebuilt = { deliveries: number, facts: number, 
/**
 * Those that had not been judged, and now are.
 */
queued: number, };

export type Reception = "acknowledged" | "failed" | "unknown";

export type Recomputed = { header: string | null, 
/**
 * Each key that covers the shop, a matching one first.
 */
keys: Array<KeyTrial>, };

export type ReconcileWindow = { 
/**
 * Every connected shop, when empty.
 */
shops: Array<string>, 
/**
 * The watermark, or a day ago, when absent.
 */
from: string | null, to: string | null, 
/**
 * Those of the register of subscriptions, or else all, when empty.
 */
resources: Array<Resource>, };

export type Reconciliation = { reconciliation: number, at: Timestamp, by: string, found: { [key in Agreement]?: number }, 
/**
 * Those with something proposed, which no one has confirmed.
 */
open: number, 
/**
 * Lookups that have yet to succeed. It is finished when there are none.
 */
left: number, problems: Array<string>, 
/**
 * For chosen cards.
 */
query: string | null, 
/**
 * For a window: each shop's start and end.
 */
windows: { [key in string]: [Timestamp, Timestamp] }, resources: Array<Resource>, api_version: string, 
/**
 * It reads all that the app subscribes to, so it can move the watermark.
 */
is_thorough: boolean, };

export type Recovery = { 
/**
 * Selects its deliveries.
 */
query: string, complete: boolean, accounts: Array<Tallied>, steps: Array<Milestone>, 
/**
 * The last one.
 */
reconciliation: Reconciliation | null, outage: number, name: string, from: Timestamp, to: Timestamp, 
/**
 * Empty for every shop.
 */
shops: Array<string>, marked_at: Timestamp, marked_by: string, runs: Array<number>, reconciliations: Array<number>, batches: Array<number>, 
/**
 * A person's reason for going without a reconciliation.
 */
waiver: string | null, };

export type RecoveryReport = { 
/**
 * For the query `import:N`.
 */
import: number, examined: number, recovered: number, already_kept: number, 
/**
 * Their bytes are right, and the key is what is wrong.
 */
key_at_fault: number, unexplained: number, causes: { [key in Cause]?: number }, states: { [key in State]?: number }, cancelled: boolean, };

export type Register = { subscriptions: Array<Registered>, 
/**
 * Traffic that belongs to none of them.
 */
strays: Array<Concern>, };

export type Registered = { receipts: number, last_receipt: Timestamp | null, last_failure: number | null, 
/**
 * Why that one failed.
 */
last_error: string | null, concerns: Array<Concern>, query: string, id: number, topic: string, api_version: string | null, address: string, 
/**
 * Absent for every shop.
 */
shop: string | null, environment: string, source: Provenance, owner: string | null, removed_at: Timestamp | null, };

export type Rejection = { file: string, 
/**
 * 0 for the file as a whole.
 */
line: number, reason: string, };

/**
 * Why a delivery's bytes are no longer held. Its card and its digest are.
 */
export type Removal = "erased" | "pruned";

/**
 * What can be read from Shopify. Refunds and fulfilments come with their order.
 */
export type Resource = "order" | "product" | "customer" | "inventory_level";

export type ResultsReport = { 
/**
 * Attempts and answers that the workspace did not have.
 */
new: number, batch: number, run: number, created_at: Timestamp, created_by: string, approval: Approval | null, export: Export | null, items: { [key in ItemStatus]?: number }, 
/**
 * Of the items now in the batch.
 */
tally: Tally, };

export type Role = "body" | "headers" | "record" | "hmac" | "topic" | "shop" | "webhook_id" | "event_id" | "triggered_at" | "api_version" | "ref" | "received_at" | "error" | "status" | "attempts" | "log";

export type Row = { "kind": "same", before: Line, after: Line, } | { "kind": "differs", before: Line | null, after: Line | null, } | { "kind": "fold", lines: number, };

/**
 * Fields are named by the paths that [`crate::json::Fields::at`] takes.
 */
export type Rule = { 
/**
 * The topics that share this rule, in a rules file.
 */
topics?: Array<string>, kind: Kind, 
/**
 * The object's type. Without one, each delivery is a fact of its own.
 */
object?: string | null, 
/**
 * The fields that together identify the object; `@shop` is the delivery's shop.
 */
identity?: Array<string>, 
/**
 * Without its identity, a payload is a fact of its own instead of invalid.
 */
optional_identity?: boolean, version?: string | null, 
/**
 * The type in this object's GID. A GID of this type is the same id as its number.
 */
gid?: string | null, 
/**
 * What people call the object.
 */
label?: string | null, 
/**
 * The field that names the shop, when no header does.
 */
shop?: string | null, destructive?: boolean, parent?: Parent | null, 
/**
 * What the app does once per (shop, topic, object).
 */
effects?: Array<Effect>, 
/**
 * When the effects must not run.
 */
unless?: Array<Obstacle>, };

export type RuleSummary = { topic: string, kind: Kind, object: string | null, effects: Array<string>, destructive: boolean, custom: boolean, version: string, };

export type Run = { run: number, query: string, at: Timestamp, deliveries: number, handler_version: number, 
/**
 * A digest of the rules of the topics that were replayed.
 */
rule_version: string, input_digest: string, output_digest: string, 
/**
 * Deliveries by what the sandbox decided.
 */
decisions: { [key in VersionDecision]?: number }, 
/**
 * Deliveries by how they would stand in a batch.
 */
grounds: { [key in Ground]?: number }, 
/**
 * The effects of those that are ready, by name.
 */
effects: { [key in string]: number }, 
/**
 * Ready deliveries whose effects may have run already.
 */
may_have_run: number, 
/**
 * Deliveries whose digest was checked, but whose key was out of reach, so that their earlier verdict stood.
 */
not_signed_again: number, };

/**
 * What a replay made of one delivery.
 */
export type RunLine = { position: number, id: number, ref: string | null, shop: string | null, topic: string | null, object: ObjectRef | null, label: string | null, triggered_at: Timestamp | null, body_sha256: Digest | null, dedup: Dedup, version: Version, standing: Standing, ground: Ground, reason: string, 
/**
 * What it changes, in a few words, if it is applied.
 */
gist: string | null, effects: Array<PlannedEffect>, rule_version: string | null, };

export type RunOptions = { app: TestApp | null, 
/**
 * The team's own rules, in place of those saved with each set.
 */
rules: string | null, 
/**
 * The day on which API versions are judged. Today, when absent.
 */
as_of: Timestamp | null, allow_stale: boolean, 
/**
 * Makes what these fixtures now get their expectation; all of them, if it is empty.
 */
accept: Array<string> | null, };

export type Safety = "safe" | "may_repeat" | "unsafe" | "needless";

export type SaveOptions = { 
/**
 * If it holds a set, the fixtures are added to that.
 */
folder: string, 
/**
 * The folder's, when absent.
 */
name: string | null, about: string | null, masking: Masking, 
/**
 * Only say what would be saved.
 */
preview: boolean, };

export type SaveReport = { folder: string, saved: boolean, 
/**
 * The name and the label of each new fixture.
 */
fixtures: Array<[string, string]>, fields: Array<Masked>, warnings: Array<string>, };

export type SendOptions = { target: Target, pace: Pace, packing: Packing, 
/**
 * Send no more than this many deliveries now.
 */
limit: number | null, 
/**
 * Also send those whose last result was one of these.
 */
again: Array<Reception>, 
/**
 * For a folder: the digest that it must have, and how old the export may be.
 */
digest: string | null, max_age_hours: number | null, };

export type SendReport = { batch: number, target: string, 
/**
 * By this send, and not by earlier ones.
 */
acknowledged: number, 
/**
 * Where all of the batch now stands. `approved` ones are not sent yet.
 */
items: { [key in ItemStatus]?: number }, 
/**
 * Why it ended with some not tried.
 */
stopped: string | null, 
/**
 * The file to give back to the reviewer.
 */
results: string | null, 
/**
 * Those that failed or were not answered come first.
 */
unresolved: Array<Listed>, };

/**
 * How the attempts to forward or requeue a delivery stand.
 */
export type Sent = { 
/**
 * Of the last one.
 */
result: Reception, error: string | null, tries: number, };

/**
 * Each step's verdict as one sentence.
 */
export type Sentences = { signature: string, dedup: string, version: string, };

export type Series = { name: string, 
/**
 * Selects its cards. Absent for differences from Shopify, which are not cards.
 */
query: string | null, 
/**
 * For each bucket. A measure has none where nothing came.
 */
values: Array<number | null>, 
/**
 * Over the whole time.
 */
overall: number | null, };

export type SetResult = { folder: string, name: string, about: string, 
/**
 * Why it could not be run.
 */
problem: string | null, warnings: Array<string>, fixtures: Array<FixtureResult>, };

export type SetSummary = { folder: string, name: string, about: string, fixtures: number, 
/**
 * Why it cannot be read.
 */
problem: string | null, };

export type Settings = { 
/**
 * Who acts in this workspace; the system's user when absent.
 */
name: string | null, 
/**
 * The port that the listener takes unless told otherwise.
 */
port: number, 
/**
 * Headers whose values are stored beyond the built-in list.
 */
kept_headers: Array<string>, guard: Guard, 
/**
 * After how many days the bodies of deliveries that ended well are pruned.
 */
retention_days: number | null, };

export type ShapeChange = { path: string, drift: Drift, before: string, after: string, };

export type ShapeReport = { versions: [string, string], 
/**
 * Those that both versions have samples of.
 */
topics: Array<TopicShapes>, 
/**
 * Those that only one has.
 */
not_compared: Array<string>, };

export type ShapeSource = { "folders": Array<string> } | { "deliveries": string };

export type Signature = { verdict: Verdict, 
/**
 * The label of the key that matched.
 */
key: string | null, 
/**
 * That key has since been revoked.
 */
revoked: boolean, };

export type Specimen = { "delivery": number } | { "path": string } | { "text": string } | { "bare": { body: string, signature: string, } };

/**
 * A place on the main path. One without a time was not reached.
 */
export type Stage = { state: State, at: Timestamp | null, reason: string, };

export type Standing = "ready" | "held" | "left_out";

export type State = "received" | "verified" | "queued" | "processed" | "replayed" | "skipped" | "retrying" | "reconcile" | "isolated" | "dead_letter" | "resolved";

export type StateSource = { "url": string } | { "command": string };

/**
 * One step of a card's history.
 */
export type Step = { at: Timestamp, state: State, reason: string, };

export type Subscription = { id: number, topic: string, api_version: string | null, address: string, 
/**
 * Absent for every shop.
 */
shop: string | null, environment: string, source: Provenance, owner: string | null, removed_at: Timestamp | null, };

/**
 * What was made of the sources, apart from their deliveries.
 */
export type Survey = { 
/**
 * How many deliveries were read in each form.
 */
read_as: { [key in string]: number }, 
/**
 * Deliveries that came from a queue and state no outcome, as those of a dead-letter queue often do.
 */
queued_without_outcome: number, rejected: number, 
/**
 * Entries that are not deliveries.
 */
ignored: number, 
/**
 * The first thousand.
 */
rejections: Array<Rejection>, 
/**
 * What has to be answered before a table can be read.
 */
questions: Array<Question>, warnings: Array<string>, };

export type Tallied = { account: Account, deliveries: number, 
/**
 * Objects that differed from Shopify.
 */
findings: number, 
/**
 * Selects the deliveries.
 */
query: string | null, };

/**
 * How many items there are, and how much is not known of them.
 */
export type Tally = { deliveries: number, 
/**
 * Their effects may have run already.
 */
may_have_run: number, 
/**
 * With no baseline, the current state of their objects is unknown.
 */
state_unknown: number, 
/**
 * Held, and let in with a reason.
 */
overruled: number, };

export type Target = { "kind": "url", url: string, } | { "kind": "bullmq", redis: string, queue: string, prefix: string, } | { "kind": "sqs", queue_url: string, profile: string | null, };

export type TestApp = { 
/**
 * `{topic}` in it stands for each delivery's topic.
 */
url: string, allow_remote: boolean, 
/**
 * To sign with.
 */
key: AppKey | null, 
/**
 * It gives the app's state as JSON.
 */
state: StateSource | null, 
/**
 * It empties that state, before anything is sent. An address gets a POST.
 */
reset: StateSource | null, 
/**
 * How long the app takes to act after it has answered.
 */
settle_ms: number | null, 
/**
 * Paths in the state that are not compared; `*` is any one part.
 */
ignore: Array<string>, };

export type Timeline = { 
/**
 * The delivery's object or, if that has one, its parent.
 */
object: ObjectRef, noun: string, 
/**
 * What the ledger now holds for it.
 */
ledger: LedgerObject | null, 
/**
 * Of which `entries` has the two hundred nearest.
 */
total: number, entries: Array<TimelineEntry>, };

export type TimelineEntry = { card: Explained, 
/**
 * Its place in the order of arrival, from 1.
 */
arrival: number, 
/**
 * Something triggered after it arrived before it.
 */
overtaken: boolean, 
/**
 * How long after its trigger it arrived, when that is a minute or more.
 */
late: string | null, 
/**
 * What it changes from the one triggered before it.
 */
change: string, };

/**
 * An instant between the years 1678 and 2261, written as RFC 3339 in UTC.
 */
export type Timestamp = string;

export type TopicShapes = { topic: string, 
/**
 * Of the older version, and of the newer.
 */
samples: [number, number], changes: Array<ShapeChange>, };

export type Trial = { specimen: Specimen, secret: string | null, app_digest: string | null, reveal: boolean, };

export type Tried = { keys: Array<string>, 
/**
 * How many distinct bodies were checked.
 */
bodies: number, 
/**
 * The repairs that applied to this body.
 */
repairs: Array<string>, 
/**
 * The search ended before it had run out of things to try.
 */
cut_short: boolean, };

export type Trouble = "removed" | "silent" | "unregistered" | "old_address" | "version_drift" | "retiring";

export type TypedSecret = { "home": "keychain", secret: string, } | { "home": "environment", variable: string, } | { "home": "memory", secret: string, };

export type TypedSubscription = { topic: string, address: string, api_version: string | null, shop: string | null, environment: string | null, owner: string | null, };

export type Unit = "count" | "bytes" | "ms";

export type Variant = "duplicate" | "reversed" | "delayed" | "field_missing" | "truncated" | "second_shop";

/**
 * Where to see to an alert.
 */
export type Venue = "cards" | "desk" | "reconciliations" | "subscriptions" | "privacy";

export type Verdict = "valid" | "mismatch" | "missing" | "no_key" | "not_applicable" | "not_checked" | "vouched";

export type Verification = { ok: boolean, batch: number, digest: string, deliveries: number, approval: Approval, 
/**
 * How long ago it was approved: "3 h".
 */
age: string, age_seconds: number, exported_by: string, exported_at: Timestamp, 
/**
 * The first hundred.
 */
faults: Array<string>, };

export type Version = { decision: VersionDecision | null, kind: Kind | null, 
/**
 * The version in this payload.
 */
updated_at: Timestamp | null, 
/**
 * The delivery that the ledger held when this one was judged. Below zero, it is a confirmed finding.
 */
against: number | null, };

export type VersionDecision = "applied" | "unchanged" | "stale" | "reconcile";

export type View = { name: string, query: string, };

export type Commands = {
  overview: { args: {  }, result: Overview },
  open_workspace: { args: { folder: string | null }, result: null },
  open_demo: { args: {  }, result: null },
  settings: { args: {  }, result: Settings },
  save_settings: { args: { settings: Settings }, result: Settings },
  full_path: { args: { typed: string }, result: string },
  actor: { args: {  }, result: string },
  audit_log: { args: { text: string, after: number | null, limit: number }, result: Array<Act> },
  check: { args: {  }, result: CheckReport },
  rebuild: { args: {  }, result: Rebuilt },
  back_up: { args: { file: string }, result: Backup },
  restore: { args: { file: string }, result: string },
  preview_retention: { args: { days: number }, result: Pruning },
  set_retention: { args: { days: number | null }, result: Pruning | null },
  clear_unverified: { args: { reason: string }, result: number },
  has_keychain: { args: {  }, result: boolean },
  keys: { args: {  }, result: Array<KeyLine> },
  add_key: { args: { label: string, secret: TypedSecret, shops: string | null }, result: AddedKey },
  end_key: { args: { label: string, status: KeyStatus, reason: string | null }, result: Key },
  remove_key: { args: { label: string }, result: Key },
  rules: { args: {  }, result: Array<RuleSummary> },
  rule: { args: { topic: string }, result: Rule },
  rule_as_text: { args: { rule: Rule }, result: string },
  rule_from_text: { args: { file: string }, result: Rule },
  try_rules: { args: { file: string, query: string }, result: Comparison },
  set_rules: { args: { file: string, reason: string }, result: number },
  reset_rule: { args: { topic: string }, result: number },
  listener: { args: {  }, result: ListenerStatus | null },
  start_listening: { args: { port: number | null, forward: ForwardOptions | null }, result: ListenerStatus },
  forwarding: { args: {  }, result: Forwarding },
  pause_forwarding: { args: { pause: Pause, paused: boolean }, result: Forwarding },
  abandon_forwarding: { args: { reason: string }, result: number },
  usual_paces: { args: {  }, result: [Pace, Pace, number] },
  stop_listening: { args: {  }, result: null },
  survey: { args: { input: Input, options: ImportOptions }, result: Survey },
  import: { args: { input: Input, options: ImportOptions }, result: ImportReport },
  vouch: { args: { import: number, reason: string }, result: number },
  diagnose: { args: { trial: Trial, keep: boolean }, result: LabReport },
  recover: { args: { query: string }, result: RecoveryReport },
  fixes: { args: {  }, result: Array<Fix> },
  query_fields: { args: {  }, result: Array<QueryField> },
  query_words: { args: { query: string }, result: Array<QueryWord> },
  cards: { args: { query: string, after: number | null, limit: number }, result: Array<Explained> },
  count: { args: { query: string }, result: number },
  save_view: { args: { name: string, query: string }, result: View },
  remove_view: { args: { name: string }, result: View },
  card: { args: { id: number }, result: CardDetail },
  reveal: { args: { ids: Array<number> }, result: null },
  conceal: { args: {  }, result: null },
  is_revealed: { args: { ids: Array<number> }, result: boolean },
  recompute: { args: { id: number }, result: Recomputed },
  timeline: { args: { id: number }, result: Timeline | null },
  body_text: { args: { id: number, pretty: boolean }, result: BodyText },
  body_hex: { args: { id: number, first_row: number, rows: number }, result: Array<HexRow> },
  diff_by_field: { args: { before: number | null, after: number }, result: FieldDiff },
  diff_by_line: { args: { before: number | null, after: number, whole: boolean }, result: Array<Row> },
  pull: { args: { queue: Target }, result: ImportReport },
  desk: { args: { query: string, by: Grouping }, result: DeskView },
  decide: { args: { query: string, decision: Decision }, result: number },
  export_dead_letters: { args: { query: string, file: string }, result: number },
  copy_as_curl: { args: { id: number, url: string }, result: null },
  shops: { args: {  }, result: Array<Connection> },
  connect_shop: { args: { shop: string, secret: TypedSecret, client_id: string, endpoint: string }, result: Access },
  shop_access: { args: { shop: string }, result: Access },
  disconnect_shop: { args: { shop: string }, result: Connection },
  reconcile_window: { args: { window: ReconcileWindow }, result: Reconciliation },
  reconcile_cards: { args: { query: string }, result: Reconciliation },
  resume_reconciliation: { args: { id: number }, result: Reconciliation },
  reconciliations: { args: {  }, result: Array<Reconciliation> },
  reconciliation: { args: { id: number }, result: Reconciliation },
  findings: { args: { id: number, agreements: Array<Agreement>, after: number | null, limit: number }, result: Array<Gap> },
  confirm_findings: { args: { id: number, numbers: Array<number>, reason: string }, result: string },
  outages: { args: {  }, result: Array<Recovery> },
  outage: { args: { id: number }, result: Recovery },
  mark_outage: { args: { name: string, from: string, to: string, shops: string }, result: Recovery },
  replay_outage: { args: { id: number }, result: Run },
  reconcile_outage: { args: { id: number }, result: Reconciliation },
  waive_reconciliation: { args: { id: number, reason: string }, result: Recovery },
  batch_outage: { args: { id: number }, result: Batch },
  export_outage: { args: { id: number, file: string }, result: Recovery },
  remove_outage: { args: { id: number }, result: Outage },
  register: { args: {  }, result: Register },
  read_subscriptions: { args: { file: string, environment: string }, result: string },
  fetch_subscriptions: { args: { shop: string, environment: string }, result: string },
  add_subscription: { args: { typed: TypedSubscription }, result: Subscription },
  own_subscription: { args: { id: number, owner: string }, result: Subscription },
  remove_subscription: { args: { id: number }, result: Subscription },
  change_guard: { args: { change: GuardChange }, result: number },
  health: { args: { query: string }, result: Health },
  privacy_requests: { args: {  }, result: Array<PrivacyRequest> },
  is_unshredded: { args: {  }, result: boolean },
  plan_privacy: { args: { id: number }, result: PrivacyPlan },
  export_customer: { args: { id: number, file: string }, result: Fulfilment },
  erase: { args: { id: number, confirmed: number }, result: Fulfilment },
  fixture_sets: { args: {  }, result: Array<SetSummary> },
  remember_fixtures: { args: { folder: string }, result: null },
  forget_fixtures: { args: { folder: string }, result: null },
  copy_shipped_fixtures: { args: { folder: string }, result: null },
  save_fixtures: { args: { query: string, options: SaveOptions }, result: SaveReport },
  run_fixtures: { args: { folder: string, options: RunOptions }, result: FixturesReport },
  fixture_text: { args: { folder: string, name: string }, result: FixtureText },
  edit_fixture: { args: { folder: string, name: string, edit: Edit }, result: Edited },
  compare_shapes: { args: { source: ShapeSource, versions: [string, string] }, result: ShapeReport },
  send_to_app: { args: { chosen: Chosen, alteration: Alteration, app: TestApp }, result: HandlerReport },
  drill: { args: { options: DrillOptions }, result: DrillReport },
  replay: { args: { query: string }, result: Run },
  replay_again: { args: { run: number }, result: Run },
  runs: { args: {  }, result: Array<Run> },
  run: { args: { run: number }, result: Run },
  run_lines: { args: { run: number, grounds: Array<Ground>, after: number | null, limit: number }, result: Array<RunLine> },
  compare_runs: { args: { first: number, second: number }, result: Comparison },
  remove_run: { args: { run: number }, result: Run },
  batches: { args: {  }, result: Array<Batch> },
  batch: { args: { batch: number }, result: Batch },
  batch_lines: { args: { batch: number, statuses: Array<ItemStatus>, after: number | null, limit: number }, result: Array<BatchLine> },
  create_batch: { args: { run: number }, result: Batch },
  include: { args: { batch: number, delivery: number, reason: string | null }, result: Batch },
  approve_batch: { args: { batch: number, reason: string }, result: Batch },
  export_batch: { args: { batch: number, folder: string, options: ExportOptions }, result: ExportReport },
  verify_folder: { args: { folder: string, digest: string | null }, result: Verification },
  plan_send: { args: { what: Consignment, options: SendOptions }, result: Plan },
  send_batch: { args: { what: Consignment, options: SendOptions, confirmed: number }, result: SendReport },
  pause_job: { args: { id: number, paused: boolean }, result: null },
  import_results: { args: { path: string }, result: ResultsReport },
  release: { args: { batch: number, deliveries: Array<number>, reason: string }, result: Batch },
  discard_batch: { args: { batch: number }, result: Batch },
};

//! Everything that the pages can ask for. This one table gives the request type, its dispatch and its TypeScript.

use std::path::PathBuf;

use hookproof_core::{
    DeliveryId,
    diagnosis::{self, Fix},
    diff::{FieldDiff, Row},
    explain::Explained,
    fixture::edit::Edit,
    query::{self, QueryField, QueryWord},
    reconcile::Agreement,
    review::Ground,
    rules::{Rule, RuleSummary},
    schedule::{self, Pace},
    signature::{Key, KeyStatus},
    subscription::Subscription,
};
use hookproof_workbench::{
    Act, Batch, Connection, Fulfilment, Gap, ItemStatus, Job, Outage, Pause, Reconciliation, Result, Run, Settings,
    Target, View, Workbench,
    backup::Backup,
    batch::{
        self, BatchLine, ExportOptions, ExportReport, ResultsReport, Verification,
        send::{self, Consignment, Plan, SendOptions, SendReport},
    },
    bodies::{BodyText, HexRow},
    card::{CardDetail, Recomputed},
    check::CheckReport,
    desk::{Decision, DeskView, Grouping},
    drill::{self, DrillOptions, DrillReport},
    fixtures::{
        self, Edited, FixtureText, FixturesReport, RunOptions, SaveOptions, SaveReport, SetSummary, ShapeReport,
        ShapeSource,
    },
    guard::GuardChange,
    handler::{self, Alteration, Chosen, HandlerReport, TestApp},
    health::Health,
    import::{ImportOptions, ImportReport, Survey},
    keys::{AddedKey, KeyLine},
    lab::{self, LabReport, RecoveryReport},
    list::Overview,
    listen::{ForwardOptions, Forwarding, ListenerStatus},
    outage::Recovery,
    privacy::{PrivacyPlan, PrivacyRequest},
    rebuild::Rebuilt,
    reconcile::Window,
    replay::{Comparison, RunLine},
    retention::Pruning,
    rules,
    shops::Access,
    subscriptions::{Register, TypedSubscription},
    timeline::Timeline,
};
use serde::Deserialize;

use crate::{
    desk::Desk,
    typed::{self, Input, Trial, TypedSecret},
};

macro_rules! commands {
    (|$desk:ident, $bench:ident, $job:ident| $($name:ident($($argument:ident: $type:ty),*) -> $result:ty = $body:expr;)+) => {
        #[derive(Deserialize)]
        #[serde(tag = "command")]
        #[allow(non_camel_case_types)]
        pub enum Request {
            $($name { $($argument: $type),* },)+
        }

        /// The result, as JSON.
        pub fn answer($desk: &Desk, $job: &Job, request: Request) -> Result<String> {
            let $bench = $desk.bench();
            let json = match request {
                $(Request::$name { $($argument),* } => serde_json::to_string::<$result>(&$body),)+
            };
            Ok(json.map_err(std::io::Error::from)?)
        }

        #[cfg(test)]
        pub fn describe(bindings: &mut crate::bindings::Bindings) {
            $(
                let arguments = [$(format!("{}: {}", stringify!($argument), bindings.name::<$type>())),*];
                bindings.command::<$result>(stringify!($name), &arguments);
            )+
        }
    };
}

commands! { |desk, bench, job|
    overview() -> Overview = bench?.overview()?;
    open_workspace(folder: Option<PathBuf>) -> () = desk.open(folder)?;
    open_demo() -> () = desk.switch_to(Workbench::demo(None, job)?.0)?;
    settings() -> Settings = bench?.settings()?;
    save_settings(settings: Settings) -> Settings = bench?.save_settings(settings)?;
    full_path(typed: String) -> String = typed::full_path(typed.trim()).display().to_string();
    actor() -> String = bench?.actor()?;
    audit_log(text: String, after: Option<i64>, limit: u32) -> Vec<Act> = bench?.audit_log(&text, after, limit)?;
    check() -> CheckReport = bench?.check(job)?;
    rebuild() -> Rebuilt = bench?.rebuild(job)?;
    back_up(file: PathBuf) -> Backup = bench?.back_up(&file, job)?;
    restore(file: PathBuf) -> String = bench?.restore(&file, job)?.sentence();
    preview_retention(days: u32) -> Pruning = bench?.preview_retention(days)?;
    set_retention(days: Option<u32>) -> Option<Pruning> = bench?.set_retention(days)?;
    clear_unverified(reason: String) -> usize = bench?.clear_unverified(&reason)?;

    has_keychain() -> bool = Workbench::has_keychain();
    keys() -> Vec<KeyLine> = bench?.keys()?;
    add_key(label: String, secret: TypedSecret, shops: Option<String>) -> AddedKey = bench?.add_key(&label, secret.into(), shops.as_slice(), job)?;
    end_key(label: String, status: KeyStatus, reason: Option<String>) -> Key = bench?.end_key(&label, status, reason.as_deref())?;
    remove_key(label: String) -> Key = bench?.remove_key(&label)?;

    rules() -> Vec<RuleSummary> = bench?.rules()?;
    rule(topic: String) -> Rule = bench?.rule(&topic)?;
    rule_as_text(rule: Rule) -> String = rule.to_file();
    rule_from_text(file: String) -> Rule = rules::parse_one(&file)?;
    try_rules(file: String, query: String) -> Comparison = bench?.try_rules(&file, &query, job)?;
    set_rules(file: String, reason: String) -> u64 = bench?.set_rules(&file, Some(&reason), job)?;
    reset_rule(topic: String) -> u64 = bench?.reset_rule(&topic, None, job)?;

    listener() -> Option<ListenerStatus> = desk.listener();
    start_listening(port: Option<u16>, forward: Option<ForwardOptions>) -> ListenerStatus = desk.listen(port, forward)?;
    forwarding() -> Forwarding = bench?.forwarding()?;
    pause_forwarding(pause: Pause, paused: bool) -> Forwarding = bench?.pause_forwarding(pause, paused)?;
    abandon_forwarding(reason: String) -> u64 = bench?.abandon_forwarding(&reason)?;
    usual_paces() -> (Pace, Pace, u32) = (Pace::BATCH, Pace::FORWARD, schedule::TRIAL);
    stop_listening() -> () = desk.stop_listening()?;
    survey(input: Input, options: ImportOptions) -> Survey = Workbench::survey(input.sources(), &options.columns)?;
    import(input: Input, options: ImportOptions) -> ImportReport = bench?.import(input.sources(), &options, job)?;
    vouch(import: i64, reason: String) -> u64 = bench?.vouch(import, &reason, job)?;

    diagnose(trial: Trial, keep: bool) -> LabReport = lab::run(Some(&bench?), trial.into(), keep, job)?;
    recover(query: String) -> RecoveryReport = bench?.recover(&query, job)?;
    fixes() -> Vec<Fix> = diagnosis::fixes();

    query_fields() -> Vec<QueryField> = bench?.query_fields()?;
    query_words(query: String) -> Vec<QueryWord> = query::spans(&query);
    cards(query: String, after: Option<DeliveryId>, limit: u32) -> Vec<Explained> = {
        let mut cards = Vec::new();
        bench?.each_card(&query, after, Some(limit), job, |card| {
            cards.push(card);
            Ok(())
        })?;
        cards
    };
    count(query: String) -> i64 = bench?.count(&query, job)?;
    save_view(name: String, query: String) -> View = bench?.save_view(&name, &query)?;
    remove_view(name: String) -> View = bench?.remove_view(&name)?;

    card(id: DeliveryId) -> CardDetail = bench?.card(id)?;
    reveal(ids: Vec<DeliveryId>) -> () = bench?.reveal(&ids)?;
    conceal() -> () = bench?.conceal();
    is_revealed(ids: Vec<DeliveryId>) -> bool = bench.map(|bench| ids.iter().all(|id| bench.is_revealed(*id)))?;
    recompute(id: DeliveryId) -> Recomputed = bench?.recompute(id)?;
    timeline(id: DeliveryId) -> Option<Timeline> = bench?.timeline(id)?;
    body_text(id: DeliveryId, pretty: bool) -> BodyText = bench?.body_text(id, pretty)?;
    body_hex(id: DeliveryId, first_row: usize, rows: usize) -> Vec<HexRow> = bench?.body_hex(id, first_row, rows)?;
    diff_by_field(before: Option<DeliveryId>, after: DeliveryId) -> FieldDiff = bench?.diff_by_field(before, after)?;
    diff_by_line(before: Option<DeliveryId>, after: DeliveryId, whole: bool) -> Vec<Row> = bench?.diff_by_line(before, after, whole)?;

    pull(queue: Target) -> ImportReport = bench?.pull(&queue, job)?;
    desk(query: String, by: Grouping) -> DeskView = bench?.desk(&query, by, job)?;
    decide(query: String, decision: Decision) -> u64 = bench?.decide(&query, &decision, job)?;
    export_dead_letters(query: String, file: PathBuf) -> u64 = bench?.export_dead_letters(&query, &file, job)?;
    copy_as_curl(id: DeliveryId, url: String) -> () = desk.copy(bench?.curl(id, &url)?)?;

    shops() -> Vec<Connection> = bench?.shops()?;
    connect_shop(shop: String, secret: TypedSecret, client_id: String, endpoint: String) -> Access = bench?.connect_shop(&shop, secret.into(), Some(&client_id), Some(&endpoint), job)?;
    shop_access(shop: String) -> Access = bench?.shop_access(&shop, job)?;
    disconnect_shop(shop: String) -> Connection = bench?.disconnect_shop(&shop)?;
    reconcile_window(window: Window) -> Reconciliation = bench?.reconcile_window(&window, job)?;
    reconcile_cards(query: String) -> Reconciliation = bench?.reconcile_cards(&query, job)?;
    resume_reconciliation(id: i64) -> Reconciliation = bench?.resume_reconciliation(id, job)?;
    reconciliations() -> Vec<Reconciliation> = bench?.reconciliations()?;
    reconciliation(id: i64) -> Reconciliation = bench?.reconciliation(id)?;
    findings(id: i64, agreements: Vec<Agreement>, after: Option<i64>, limit: u32) -> Vec<Gap> = bench?.findings(id, &agreements, after.unwrap_or(0), limit)?;
    confirm_findings(id: i64, numbers: Vec<i64>, reason: String) -> String = bench?.confirm_findings(id, &numbers, &reason)?.sentence();

    outages() -> Vec<Recovery> = bench?.outages()?;
    outage(id: i64) -> Recovery = bench?.outage(id)?;
    mark_outage(name: String, from: String, to: String, shops: String) -> Recovery = bench?.mark_outage(&name, &from, Some(&to), &[shops])?;
    replay_outage(id: i64) -> Run = bench?.replay_outage(id, job)?;
    reconcile_outage(id: i64) -> Reconciliation = bench?.reconcile_outage(id, job)?;
    waive_reconciliation(id: i64, reason: String) -> Recovery = bench?.waive_reconciliation(id, &reason)?;
    batch_outage(id: i64) -> Batch = bench?.batch_outage(id, job)?;
    export_outage(id: i64, file: PathBuf) -> Recovery = bench?.export_outage(id, &file)?;
    remove_outage(id: i64) -> Outage = bench?.remove_outage(id)?;

    register() -> Register = bench?.register(job)?;
    read_subscriptions(file: PathBuf, environment: String) -> String = bench?.read_subscriptions_file(&file, Some(&environment))?.sentence();
    fetch_subscriptions(shop: String, environment: String) -> String = bench?.fetch_subscriptions(&shop, Some(&environment), job)?.sentence();
    add_subscription(typed: TypedSubscription) -> Subscription = bench?.add_subscription(&typed)?;
    own_subscription(id: i64, owner: String) -> Subscription = bench?.own_subscription(id, &owner)?;
    remove_subscription(id: i64) -> Subscription = bench?.remove_subscription(id)?;
    change_guard(change: GuardChange) -> u64 = bench?.change_guard(change, job)?;
    health(query: String) -> Health = bench?.health(&query, job)?;

    privacy_requests() -> Vec<PrivacyRequest> = bench?.privacy_requests()?;
    is_unshredded() -> bool = bench?.is_unshredded()?;
    plan_privacy(id: DeliveryId) -> PrivacyPlan = bench?.plan_privacy(id, job)?;
    export_customer(id: DeliveryId, file: PathBuf) -> Fulfilment = bench?.export_customer(id, &file, job)?;
    erase(id: DeliveryId, confirmed: usize) -> Fulfilment = bench?.erase(id, confirmed, job)?;

    fixture_sets() -> Vec<SetSummary> = bench?.fixture_sets()?;
    remember_fixtures(folder: PathBuf) -> () = bench?.remember_fixtures(&folder)?;
    forget_fixtures(folder: String) -> () = bench?.forget_fixtures(&folder)?;
    copy_shipped_fixtures(folder: PathBuf) -> () = fixtures::copy_shipped(&folder).and_then(|_| bench?.remember_fixtures(&folder))?;
    save_fixtures(query: String, options: SaveOptions) -> SaveReport = bench?.save_fixtures(&query, &options, job)?;
    run_fixtures(folder: PathBuf, options: RunOptions) -> FixturesReport = {
        options.app.iter().try_for_each(|app| desk.allow_commands(app))?;
        fixtures::run(Some(&bench?), &folder, &options, job)?
    };
    fixture_text(folder: PathBuf, name: String) -> FixtureText = fixtures::text(&folder, &name)?;
    edit_fixture(folder: PathBuf, name: String, edit: Edit) -> Edited = {
        let edited = fixtures::edit(&folder, &name, &edit)?;
        bench?.remember_fixtures(edited.folder.as_ref())?;
        edited
    };
    compare_shapes(source: ShapeSource, versions: [String; 2]) -> ShapeReport = fixtures::compare_shapes(Some(&bench?), &source, versions, job)?;
    send_to_app(chosen: Chosen, alteration: Alteration, app: TestApp) -> HandlerReport = {
        desk.allow_commands(&app)?;
        handler::send(Some(&bench?), &chosen, &alteration, &app, job)?
    };
    drill(options: DrillOptions) -> DrillReport = {
        desk.allow_commands(&options.app)?;
        drill::run(Some(&bench?), &options, job)?
    };

    replay(query: String) -> Run = bench?.replay(&query, job)?;
    replay_again(run: i64) -> Run = bench?.replay_again(run, job)?;
    runs() -> Vec<Run> = bench?.runs()?;
    run(run: i64) -> Run = bench?.run(run)?;
    run_lines(run: i64, grounds: Vec<Ground>, after: Option<i64>, limit: u32) -> Vec<RunLine> = bench?.run_lines(run, &grounds, after.unwrap_or(0), limit)?;
    compare_runs(first: i64, second: i64) -> Comparison = bench?.compare_runs(first, second)?;
    remove_run(run: i64) -> Run = bench?.remove_run(run)?;

    batches() -> Vec<Batch> = bench?.batches()?;
    batch(batch: i64) -> Batch = bench?.batch(batch)?;
    batch_lines(batch: i64, statuses: Vec<ItemStatus>, after: Option<i64>, limit: u32) -> Vec<BatchLine> = bench?.batch_lines(batch, &statuses, after.unwrap_or(0), limit)?;
    create_batch(run: i64) -> Batch = bench?.create_batch(run)?;
    include(batch: i64, delivery: DeliveryId, reason: Option<String>) -> Batch = bench?.include(batch, delivery, reason.as_deref())?;
    approve_batch(batch: i64, reason: String) -> Batch = bench?.approve_batch(batch, &reason)?;
    export_batch(batch: i64, folder: PathBuf, options: ExportOptions) -> ExportReport = bench?.export_batch(batch, &folder, &options)?;
    verify_folder(folder: PathBuf, digest: Option<String>) -> Verification = batch::verify(&folder, digest.as_deref())?;
    plan_send(what: Consignment, options: SendOptions) -> Plan = send::plan(Some(&bench?), &what, &options)?;
    send_batch(what: Consignment, options: SendOptions, confirmed: usize) -> SendReport = send::send(Some(&bench?), &what, &options, confirmed, job)?;
    pause_job(id: u32, paused: bool) -> () = desk.pause(id, paused);
    import_results(path: PathBuf) -> ResultsReport = bench?.import_results(&path)?;
    release(batch: i64, deliveries: Vec<DeliveryId>, reason: String) -> Batch = bench?.release(batch, &deliveries, &reason)?;
    discard_batch(batch: i64) -> Batch = bench?.discard_batch(batch)?;
}

//! A drill: invented deliveries that find the usual bugs in a user's own endpoint.

mod replies;
mod states;

use std::{collections::BTreeMap, sync::mpsc};

use hookproof_core::{
    attempt::Answer,
    capture::Capture,
    diff::Change,
    drill::{
        Check, advice,
        payloads::{PRIVACY, Specimen, can_make},
    },
    headers::Header,
    rules::Rules,
    signature::Signer,
    time::{MINUTE, Timestamp},
    vocabulary::Word,
};
use hookproof_formats::junit::{self, Ending};
use hookproof_wire::{Target, http::Manner};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    Code, Error, Job, Phase, Result, Workbench,
    bench::now,
    handler::{Connected, TestApp},
    keys::shop_domain,
    send::consented,
};

const SHOPS: [&str; 2] = ["hookproof-drill.myshopify.com", "hookproof-drill-2.myshopify.com"];
const TOPICS: [&str; 4] = ["orders/create", "orders/paid", "orders/updated", "orders/delete"];
const BODY_SHOWN: usize = 4000;

hookproof_core::words! {
    CheckStatus {
        Passed = 1 "passed",
        Failed = 2 "failed",
        /// It could not be judged.
        Skipped = 3 "skipped",
    }
}

#[derive(Deserialize, TS)]
pub struct DrillOptions {
    pub app: TestApp,
    /// Where the three privacy topics go, if not to the same address.
    pub privacy_url: Option<String>,
    /// One or two that the app knows. Invented ones, when absent.
    pub shops: Vec<String>,
    pub topics: Vec<String>,
    /// Also send valid redact and uninstall deliveries, which make an app erase data.
    pub destructive: bool,
}

#[derive(Clone, Debug, Serialize, TS)]
pub struct Exchange {
    /// What this request is, in a few words.
    pub role: String,
    /// With a valid signature left out.
    pub headers: Vec<Header>,
    /// Its first 4,000 characters.
    pub body: String,
    pub answer: Answer,
}

#[derive(Debug, Serialize, TS)]
pub struct CheckResult {
    pub check: Check,
    pub title: &'static str,
    pub status: CheckStatus,
    /// What was found, or why nothing could be.
    pub finding: String,
    pub exchanges: Vec<Exchange>,
    /// In the app's state, over those requests.
    pub changes: Vec<Change>,
    pub fix: Option<&'static str>,
}

#[derive(Debug, Serialize, TS)]
pub struct DrillReport {
    pub ok: bool,
    pub target: String,
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    pub checks: Vec<CheckResult>,
    pub warnings: Vec<String>,
}

impl DrillReport {
    pub fn junit(&self) -> String {
        let case = |one: &CheckResult| match one.status {
            CheckStatus::Passed => (one.title.into(), Ending::Passed),
            CheckStatus::Failed => {
                (one.title.into(), Ending::Failed(format!("{}\n{}", one.finding, one.fix.unwrap_or_default())))
            }
            CheckStatus::Skipped => (one.title.into(), Ending::Skipped(one.finding.clone())),
        };
        junit::write("hookproof drill", [("drill".into(), self.checks.iter().map(case).collect())])
    }
}

struct Drill<'a> {
    app: Connected,
    signer: Signer,
    options: &'a DrillOptions,
    shops: [String; 2],
    job: &'a Job,
    /// The topics whose valid deliveries were answered 2xx.
    handled: Vec<String>,
    results: BTreeMap<Check, CheckResult>,
    warnings: Vec<String>,
}

/// A request to make, and what to call it.
type Request = (String, Capture);

fn is_destructive(topic: &str) -> bool {
    Rules::shipped().exact(topic).is_some_and(|found| found.rule.destructive)
}

impl Drill<'_> {
    /// A new object. Its id is the drill's alone, so that a run never meets what an earlier one left.
    fn specimen(&self, topic: &str) -> Specimen {
        // A forgery must do no harm even to an app that takes it.
        let shop = if is_destructive(topic) && !self.options.destructive { SHOPS[0] } else { &self.shops[0] };
        let (id, created_at) = (fastrand::u64(1_000_000_000_000..9_000_000_000_000), Timestamp(now().0 - 10 * MINUTE));
        Specimen {
            topic: topic.into(),
            shop: shop.into(),
            id,
            version: 0,
            created_at,
            offset: 0,
            remark: String::new(),
        }
    }

    fn valid(&self, role: &str, specimen: &Specimen) -> Request {
        (role.into(), specimen.capture(&self.signer))
    }

    fn forged(&self, specimen: &Specimen) -> Request {
        (
            format!("{} signed with another key", specimen.topic),
            specimen.capture(&Signer::new("not the app's key".into())),
        )
    }

    /// Makes the requests all at once.
    fn together(&self, requests: Vec<Request>, manner: Manner) -> Result<Vec<Exchange>> {
        self.job.go_on()?;
        let (answers, inbox) = mpsc::channel();
        for (place, (_, capture)) in requests.iter().enumerate() {
            let is_private = hookproof_core::envelope::Envelope::read(&capture.headers)
                .topic
                .is_some_and(|topic| PRIVACY.contains(&topic));
            let (url, answers) =
                (self.options.privacy_url.as_ref().filter(|_| is_private).unwrap_or(&self.app.url), answers.clone());
            self.app
                .courier(url, capture, manner)?
                .dispatch(capture.clone().into(), move |answer| _ = answers.send((place, answer)));
        }
        drop(answers);
        let exchange = |((role, mut capture), answer): (Request, Answer)| {
            if capture.is_signed_by(&self.signer) {
                capture.set_header("Hmac-Sha256", "(valid)");
            }
            let body =
                String::from_utf8_lossy(capture.body.as_deref().unwrap_or_default()).chars().take(BODY_SHOWN).collect();
            Exchange { role, headers: capture.headers, body, answer }
        };
        Ok(requests
            .into_iter()
            .zip(inbox.into_iter().collect::<BTreeMap<_, _>>().into_values())
            .map(exchange)
            .collect())
    }

    /// A failure outweighs a pass, and a pass a skip, when a check is made more than once.
    fn conclude(
        &mut self,
        check: Check,
        status: CheckStatus,
        finding: impl Into<String>,
        exchanges: Vec<Exchange>,
        changes: Vec<Change>,
    ) {
        let weight = |status| {
            [CheckStatus::Skipped, CheckStatus::Passed, CheckStatus::Failed].iter().position(|own| *own == status)
        };
        if self.results.get(&check).is_none_or(|earlier| weight(status) > weight(earlier.status)) {
            let ((title, fix), has_failed) = (advice(check), status == CheckStatus::Failed);
            self.results.insert(
                check,
                CheckResult {
                    check,
                    title,
                    status,
                    finding: finding.into(),
                    exchanges,
                    changes,
                    fix: has_failed.then_some(fix),
                },
            );
        }
        self.job.report(Phase::Checking, self.results.len() as u64, Some(Check::ALL.len() as u64));
    }

    fn skip(&mut self, check: Check, why: &str) {
        self.conclude(check, CheckStatus::Skipped, why, Vec::new(), Vec::new());
    }

    fn skip_the_rest(&mut self, why: &str) {
        Check::ALL.iter().for_each(|check| self.skip(*check, why));
    }
}

/// `bench` is only for a key that is named by its label.
pub fn run(bench: Option<&Workbench>, options: &DrillOptions, job: &Job) -> Result<DrillReport> {
    let bad = |message: String| Error::new(Code::BadInput, message);
    let app = options.app.connect(bench)?;
    options.privacy_url.iter().try_for_each(|url| {
        consented(&Target::Url { url: url.replace("{topic}", "") }, options.app.allow_remote).map(drop)
    })?;
    let signer = app.signer.clone().ok_or_else(|| bad("A drill needs the app's key, to sign with.".into()))?;
    if let Some(topic) =
        options.topics.iter().find(|topic| !can_make(topic) || (is_destructive(topic) && !options.destructive))
    {
        let why = if can_make(topic) {
            "makes an app erase data, so it is sent only with destructive deliveries allowed"
        } else {
            "is not one that a drill can make. Choose one whose payload has an id, such as orders/create"
        };
        return Err(bad(format!("The topic {topic} {why}.")));
    }
    let chosen = options.shops.iter().map(|shop| shop_domain(shop)).collect::<Result<Vec<_>>>()?;
    let shops = [0, 1].map(|place| chosen.get(place).cloned().unwrap_or(SHOPS[place].into()));
    if chosen.len() > 2 || shops[0] == shops[1] {
        return Err(bad("A drill takes one shop, or two different ones.".into()));
    }
    let (handled, results, warnings) = Default::default();
    let mut drill = Drill { app, signer, options, shops, job, handled, results, warnings };
    drill.app.reset()?;
    drill.app.state()?;
    if let Some(topic) = drill.check_acceptance()? {
        drill.check_bodies(&topic)?;
        drill.check_states()?;
        drill.check_forgeries()?;
    }
    drill.skip_the_rest("No valid delivery was accepted, so this would prove nothing.");
    let checks: Vec<_> = drill.results.into_values().collect();
    let [passed, failed, skipped] = [CheckStatus::Passed, CheckStatus::Failed, CheckStatus::Skipped]
        .map(|status| checks.iter().filter(|one| one.status == status).count());
    Ok(DrillReport {
        ok: failed == 0,
        target: drill.app.name,
        passed,
        failed,
        skipped,
        checks,
        warnings: drill.warnings,
    })
}

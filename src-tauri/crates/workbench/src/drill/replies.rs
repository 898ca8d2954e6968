//! The checks that an app's replies alone decide.

use hookproof_core::{
    capture::Capture,
    drill::{
        Check,
        payloads::{PRIVACY, Specimen},
    },
    json::Json,
};
use hookproof_wire::http::Manner;

use super::{CheckStatus, Drill, Exchange, Request, TOPICS, is_destructive};
use crate::{Code, Error, Result};

const LARGE: usize = 300_000;

pub fn is_taken(exchange: &Exchange) -> bool {
    exchange.answer.class.is_none()
}

pub fn told(exchange: &Exchange) -> String {
    match exchange.answer.status {
        Some(status) => format!("{} got {status}", exchange.role),
        None => format!("{} got {}", exchange.role, exchange.answer.summary()),
    }
}

impl Drill<'_> {
    /// Passes unless a reply is not as `is_right` wants it.
    pub(super) fn judge_replies(
        &mut self,
        check: Check,
        exchanges: Vec<Exchange>,
        is_right: fn(&Exchange) -> bool,
        passed: &str,
    ) {
        let (right, wrong): (Vec<_>, Vec<_>) = exchanges.into_iter().partition(is_right);
        match wrong.iter().map(told).collect::<Vec<_>>().join("; ") {
            _ if wrong.is_empty() => {
                self.conclude(check, CheckStatus::Passed, passed, right.into_iter().take(1).collect(), Vec::new())
            }
            finding => self.conclude(
                check,
                CheckStatus::Failed,
                finding + ".",
                wrong.into_iter().take(3).collect(),
                Vec::new(),
            ),
        }
    }

    fn with_body(&self, role: &str, specimen: &Specimen, rewrite: impl FnOnce(String) -> String) -> Request {
        let mut capture = specimen.capture(&self.signer);
        capture.set_body(rewrite(specimen.body()).into());
        capture.sign(&self.signer);
        (role.into(), capture)
    }

    /// Gives a topic that the app takes, to make the other checks with.
    pub(super) fn check_acceptance(&mut self) -> Result<Option<String>> {
        let chosen = &self.options.topics;
        let mut topics = if chosen.is_empty() { TOPICS.map(String::from).to_vec() } else { chosen.clone() };
        let others = PRIVACY
            .into_iter()
            .chain(["app/uninstalled"])
            .filter(|topic| self.options.destructive || !is_destructive(topic));
        topics.extend(others.map(String::from).filter(|topic| !chosen.contains(topic)));
        // An app that has been uninstalled may take nothing more, so those go when all else is done.
        topics.retain(|topic| !is_destructive(topic));
        let exchanges = self
            .together(topics.iter().map(|topic| self.valid(topic, &self.specimen(topic))).collect(), Manner::Usual)?;
        if let Some(refused) =
            exchanges.iter().find(|one| one.answer.reply.starts_with("cannot connect") && one.role == topics[0])
        {
            return Err(Error::new(Code::Unreachable, format!("{}: {}.", self.app.name, refused.answer.reply))
                .then("Start the app, and try again."));
        }
        self.handled = exchanges.iter().filter(|one| is_taken(one)).map(|one| one.role.clone()).collect();
        let main =
            self.handled.iter().find(|topic| !PRIVACY.contains(&topic.as_str())).or(self.handled.first()).cloned();
        let is_unhandled =
            |one: &Exchange| main.is_some() && one.answer.status == Some(404) && !chosen.contains(&one.role);
        let (unhandled, exchanges): (Vec<_>, Vec<_>) = exchanges.into_iter().partition(is_unhandled);
        self.warnings.extend(unhandled.iter().map(|one| format!("{}, so that topic was left out.", told(one))));
        let is_all_refused = exchanges.iter().all(|one| one.answer.status == Some(401));
        self.judge_replies(Check::Accepts, exchanges, is_taken, &format!("Taken: {}.", self.handled.join(", ")));
        if is_all_refused {
            // Python and PHP write even a plain body another way, so an app in those refuses everything.
            let ways: [fn(String) -> String; 2] =
                [|body| body.replace("\":", "\": ").replace(",\"", ", \""), |body| body.replace('/', "\\/")];
            let rewritten =
                ways.map(|way| self.with_body("a body as the app would write it", &self.specimen(&topics[0]), way));
            if let Some(taken) = self.together(rewritten.into(), Manner::Usual)?.into_iter().find(is_taken) {
                let finding = "It takes only a body that is spaced and escaped as its own JSON library writes one.";
                self.conclude(Check::RawBytes, CheckStatus::Failed, finding, vec![taken], Vec::new());
            }
        }
        Ok(main)
    }

    pub(super) fn check_bodies(&mut self, topic: &str) -> Result<()> {
        let remarked = |remark: &str| Specimen { remark: remark.into(), ..self.specimen(topic) };
        let with_field = |field: &str| {
            let field = format!("{{{field},");
            move |body: String| body.replacen('{', &field, 1)
        };
        let unusual = vec![
            self.with_body("a body with Shopify's escapes", &remarked(""), |body| {
                with_field(r#""note_html":"\u003cb\u003e A \u0026 B""#)(body).replace('/', "\\/")
            }),
            self.with_body("a body with the number 1.0", &remarked(""), with_field(r#""weight":1.0"#)),
            self.with_body("an indented body", &remarked(""), |body| {
                Json::parse(&body).map(Json::pretty).unwrap_or_default()
            }),
            self.with_body("a body that is not ASCII", &remarked(""), with_field(r#""greeting":"Zoë 日本 🎁""#)),
        ];
        let wide = self.with_body("a body split inside a character", &remarked(""), with_field(r#""greeting":"🎁""#));
        let middle = wide.1.body.iter().flatten().position(|byte| !byte.is_ascii()).unwrap_or(0) + 2;
        let large = self.with_body(
            "a body of 300 KB",
            &remarked(""),
            with_field(&format!(r#""padding":"{}""#, "x".repeat(LARGE))),
        );
        let lower = self.valid("a delivery with lower-case headers", &remarked(""));
        let twice = self.valid("a duplicate", &remarked(""));

        let exchanges = self.together(unusual, Manner::Usual)?;
        let takes_wide = exchanges.last().is_some_and(is_taken);
        self.judge_replies(
            Check::RawBytes,
            exchanges,
            is_taken,
            "Escapes, decimals, indentation and wide characters all verify.",
        );
        if takes_wide {
            let exchanges = self.together(vec![wide], Manner::SplitAt(middle))?;
            self.judge_replies(Check::SplitCharacter, exchanges, is_taken, "It verifies in two writes.");
        } else {
            self.skip(Check::SplitCharacter, "It refuses such a character even in one write.");
        }
        for (check, request, manner) in
            [(Check::LargeBody, large, Manner::Usual), (Check::LowerCase, lower, Manner::LowerCase)]
        {
            let exchanges = self.together(vec![request], manner)?;
            self.judge_replies(check, exchanges, is_taken, "It is taken.");
        }
        self.together(vec![twice.clone()], Manner::Usual)?;
        let again = self.together(vec![twice], Manner::Usual)?;
        if !again.iter().all(is_taken) {
            self.judge_replies(Check::Duplicate, again, is_taken, "");
        }
        Ok(())
    }

    /// For each topic that the app takes and each privacy topic: a wrong signature, and none.
    pub(super) fn forgeries(&self) -> (Vec<Request>, Vec<Request>) {
        let topics = self.handled.iter().map(String::as_str).filter(|topic| !PRIVACY.contains(topic)).chain(PRIVACY);
        let specimens: Vec<_> = topics.map(|topic| self.specimen(topic)).collect();
        let unsigned = |specimen: &Specimen| {
            let mut capture: Capture = self.specimen(&specimen.topic).capture(&self.signer);
            capture.headers.retain(|header| !header.name.ends_with("Hmac-Sha256"));
            (format!("{} with no signature", specimen.topic), capture)
        };
        let mut short = self.forged(&self.specimen(&specimens[0].topic)).1;
        short.set_header("Hmac-Sha256", "c2hvcnQ=");
        let wrong = specimens
            .iter()
            .map(|specimen| self.forged(specimen))
            .chain([("a signature of the wrong length".into(), short)]);
        (wrong.collect(), specimens.iter().map(unsigned).collect())
    }

    pub(super) fn check_forgeries(&mut self) -> Result<()> {
        let (wrong, unsigned) = self.forgeries();
        for (check, requests) in [(Check::WrongSignature, wrong), (Check::NoSignature, unsigned)] {
            let exchanges = self.together(requests, Manner::Usual)?;
            self.judge_replies(
                check,
                exchanges,
                |one| one.answer.status == Some(401),
                "On each topic, and on the three privacy topics.",
            );
        }
        for topic in
            ["customers/redact", "app/uninstalled", "shop/redact"].into_iter().filter(|_| self.options.destructive)
        {
            let exchanges = self.together(vec![self.valid(topic, &self.specimen(topic))], Manner::Usual)?;
            self.judge_replies(Check::Accepts, exchanges, is_taken, "");
        }
        Ok(())
    }
}

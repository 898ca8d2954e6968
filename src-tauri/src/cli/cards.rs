//! `list`, `show`, `verify`, `body`, `timeline` and `objects`.

use hookproof_core::{
    DeliveryId,
    card::Card,
    envelope::shop_handle,
    explain::{Explained, count},
    signature::Verdict,
};
use hookproof_workbench::{
    Result, Workbench,
    card::{AttemptLine, CardDetail},
};
use serde_json::json;

use crate::{
    Answer,
    output::{self, BAD, GOOD, Output, STRONG, Text, WARY, clock, or_dash, plain, quiet, styled},
    progress::watched,
};

/// "orders/paid #1042".
pub fn title(topic: Option<&str>, label: Option<&str>) -> String {
    [topic.unwrap_or("(no topic)")].into_iter().chain(label).collect::<Vec<_>>().join(" ")
}

pub fn shop(shop: Option<&str>) -> Text {
    or_dash(shop.map(|shop| shop_handle(shop).unwrap_or(shop)))
}

pub fn row(Explained { card, reason }: &Explained) -> [Text; 6] {
    [
        plain(format!("{:>7}", card.id)),
        quiet(clock(card.arrived_at())),
        output::state(card.state).wide(11),
        shop(card.shop.as_deref()).wide(12),
        plain(title(card.topic.as_deref(), card.label.as_deref())).wide(34),
        plain(reason),
    ]
}

pub fn reply(answer: &hookproof_core::attempt::Answer) -> Vec<Text> {
    vec![
        styled(answer.summary(), if answer.class.is_none() { GOOD } else { BAD }),
        quiet(format!("{} ms", answer.micros / 1000)),
    ]
}

pub fn answer(line: &AttemptLine) -> Vec<Text> {
    let said = line.attempt.answer.as_ref().map_or_else(|| vec![styled("no answer recorded", WARY)], reply);
    said.into_iter().chain(line.disagreement.map(|text| styled(text, WARY))).collect()
}

pub fn list(query: &str, limit: Option<u32>, only_count: bool, bench: &Workbench, out: &mut Output) -> Answer {
    if only_count {
        let count = watched(|job| bench.count(query, job))?;
        return out.tell(&json!({ "count": count }), count).map(|()| true);
    }
    let mut listed = 0;
    let each = |card: Explained| {
        listed += 1;
        out.put(&card, |out, card| {
            if listed == 1 {
                let titles =
                    [("     ID", 7), ("ARRIVED", 19), ("STATE", 11), ("SHOP", 12), ("TOPIC", 34), ("REASON", 0)];
                out.line(titles.map(|(title, width)| quiet(title).wide(width)))?;
            }
            out.line(row(card))
        })
    };
    watched(|job| bench.each_card(query, None, limit, job, each))?;
    if listed == 0 && !out.json {
        out.warn("No delivery matches.");
    }
    Ok(true)
}

pub fn show(id: DeliveryId, bench: &Workbench, out: &mut Output) -> Answer {
    out.put(&bench.card(id)?, describe).map(|()| true)
}

fn describe(out: &mut Output, detail: &CardDetail) -> Result<()> {
    let Explained { card, reason } = &detail.card;
    out.line([
        styled(title(card.topic.as_deref(), card.label.as_deref()), STRONG),
        output::state(card.state),
        plain(reason),
    ])?;
    let facts = [
        Some(format!("delivery {}", card.id)),
        card.shop.clone(),
        detail.api_version.as_ref().map(|version| format!("API {version}")),
        Some(count(card.body_bytes, "byte", "bytes")),
        card.reference.as_ref().map(|reference| format!("ref {reference}")),
    ];
    out.line([quiet(facts.into_iter().flatten().collect::<Vec<_>>().join(" · "))])?;
    card.removal
        .iter()
        .try_for_each(|removal| out.line([styled(format!("Its body has been {removal}. Its digest stays."), WARY)]))?;
    if detail.damaged {
        out.line([styled("The stored bytes no longer match their digest.", BAD)])?;
    }
    detail.findings.iter().try_for_each(|finding| out.line([styled("!", WARY), plain(&finding.text)]))?;
    let links = [
        ("Recovered by the signature lab from", detail.recovered_from),
        ("Its signed bytes are kept as", detail.recovered_as),
    ];
    links
        .iter()
        .filter_map(|(what, id)| id.map(|id| format!("{what} delivery {id}.")))
        .try_for_each(|link| out.say(link))?;
    if matches!(card.signature.verdict, Verdict::Mismatch | Verdict::NoKey) && detail.recovered_as.is_none() {
        out.line([quiet(format!("`hookproof diagnose {}` looks for the cause.", card.id))])?;
    }
    out.line([])?;
    out.table(verdicts(card, detail))?;
    if let Some(advice) = &detail.advice {
        out.heading(advice.meaning.title)?;
        out.table([
            [quiet("what happened"), plain(advice.meaning.means)],
            [quiet("another try"), crate::desk::safety(advice.safety)],
            [plain(""), plain(&advice.why)],
            [quiet("what to do"), plain(advice.meaning.action)],
            [quiet("owner"), or_dash(card.owner.as_ref())],
        ])?;
    }
    if !detail.notes.is_empty() {
        out.heading("Notes")?;
        out.table(detail.notes.iter().map(|note| [quiet(clock(note.at)), plain(&note.by), plain(&note.text)]))?;
    }
    if !detail.sends.is_empty() {
        out.heading("Sent")?;
        for line in &detail.sends {
            out.line([quiet(clock(line.attempt.at)), plain(&line.attempt.target)].into_iter().chain(answer(line)))?;
        }
    }
    if let Some(error) = &card.error {
        out.heading("Error")?;
        error.lines().try_for_each(|line| out.say(line))?;
    }
    out.heading("History")?;
    out.table(
        detail.history.iter().map(|step| [quiet(clock(step.at)), output::state(step.state), plain(&step.reason)]),
    )?;
    out.heading("Headers")?;
    out.table(
        detail.headers.iter().map(|header| {
            [plain(&header.name), header.value.as_ref().map_or_else(|| quiet("(value not kept)"), plain)]
        }),
    )
}

fn verdicts(card: &Card, detail: &CardDetail) -> Vec<[Text; 3]> {
    let evidence = |name: &str, value: Option<String>| value.map(|value| [plain(""), quiet(name), quiet(value)]);
    let version_of = |card: &Card| card.version.updated_at.or(card.triggered_at).map(|time| time.to_string());
    let verdict = styled(
        card.signature.verdict,
        if card.signature.verdict == Verdict::Valid {
            GOOD
        } else if card.signature.verdict.is_trusted() {
            WARY
        } else {
            BAD
        },
    );
    let twins = detail.twins.iter().map(|twin| format!("delivery {twin}")).reduce(|all, next| format!("{all}, {next}"));
    let rows = [
        Some([plain("Signature"), verdict, plain(&detail.sentences.signature)]),
        evidence("sha256", card.body_sha256.map(|digest| digest.to_string())),
        Some([plain("Duplicate check"), or_dash(card.dedup.decision), plain(&detail.sentences.dedup)]),
        evidence("original", card.dedup.original.map(|original| format!("delivery {original}"))),
        evidence("first seen", detail.copies.as_ref().map(|copies| clock(copies.first_seen))),
        evidence("last retry", detail.copies.as_ref().and_then(|copies| copies.last_retry.map(clock))),
        evidence("same event", twins),
        Some([plain("Version"), or_dash(card.version.decision), plain(&detail.sentences.version)]),
        evidence("this", version_of(card)),
        evidence(
            "ledger",
            detail.held.as_ref().map(|held| {
                let from = held.source.clone().or(held.delivery.map(|id| format!("delivery {id}"))).unwrap_or_default();
                format!("{} ({from})", held.version.map(|time| time.to_string()).unwrap_or_default())
            }),
        ),
    ];
    rows.into_iter().flatten().collect()
}

pub fn verify(id: DeliveryId, bench: &Workbench, out: &mut Output) -> Answer {
    let recomputed = bench.recompute(id)?;
    out.put(&recomputed, |out, recomputed| {
        let header = [plain("header"), or_dash(recomputed.header.as_ref()), plain("")];
        out.table([header].into_iter().chain(recomputed.keys.iter().map(|trial| {
            let verdict = match (&trial.problem, trial.matches) {
                (Some(problem), _) => styled(problem, WARY),
                (None, true) => styled("matches", GOOD),
                (None, false) => styled("differs", BAD),
            };
            [plain(format!("{} ({})", trial.label, trial.status)), or_dash(trial.computed.as_ref()), verdict]
        })))?;
        if recomputed.keys.is_empty() { out.say("No key covers this shop.") } else { Ok(()) }
    })?;
    Ok(recomputed.keys.iter().any(|trial| trial.matches))
}

pub fn body(id: DeliveryId, pretty: bool, hex: bool, bench: &Workbench, out: &mut Output) -> Answer {
    bench.reveal(&[id])?;
    if hex {
        let line = |row: &hookproof_workbench::bodies::HexRow| {
            [quiet(format!("{:08x}", row.offset)), plain(&row.hex).wide(47), plain(&row.text)]
        };
        bench.body_hex(id, 0, usize::MAX)?.iter().try_for_each(|row| out.line(line(row)))?;
    } else if pretty {
        out.bytes((bench.body_text(id, true)?.text + "\n").as_bytes())?;
    } else {
        out.bytes(&bench.body(id)?)?;
    }
    Ok(true)
}

pub fn timeline(id: DeliveryId, bench: &Workbench, out: &mut Output) -> Answer {
    let Some(timeline) = bench.timeline(id)? else {
        out.warn(format!("Delivery {id} is about no object in the ledger."));
        return Ok(false);
    };
    out.listing(&timeline.entries, ["ID", "TRIGGERED", "ARRIVED", "TOPIC", "CHANGE", "STATE"], |entry| {
        let card = &entry.card.card;
        let arrival =
            format!("{}{}", entry.arrival, entry.late.as_ref().map_or(String::new(), |late| format!(", {late} late")));
        [
            plain(card.id),
            or_dash(card.triggered_at.map(clock)),
            if entry.overtaken { styled(arrival, WARY) } else { plain(arrival) },
            or_dash(card.topic.as_ref()),
            plain(&entry.change),
            output::state(card.state),
        ]
    })?;
    Ok(true)
}

pub fn objects(bench: &Workbench, out: &mut Output) -> Answer {
    bench.each_object(|line| {
        out.put(&line, |out, line| {
            let marks = [
                (line.deleted, "deleted"),
                (line.disputed, "disputed"),
                (line.behind, "behind a refund"),
                (line.confirmed, "confirmed from Shopify"),
            ];
            let marks: Vec<_> = marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)).collect();
            out.line([
                shop(Some(&line.shop)).wide(12),
                plain(&line.object.kind).wide(16),
                plain(&line.object.id).wide(20),
                or_dash(line.updated_at.map(clock)).wide(19),
                quiet(line.body_sha256.short()),
                styled(marks.join(", "), WARY),
            ])
        })
    })?;
    Ok(true)
}

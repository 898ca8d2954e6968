//! Any body comes back byte for byte from each form, and no input makes a reader panic or hang.

use std::sync::atomic::AtomicU64;

use base64::prelude::{BASE64_STANDARD, Engine};
use hookproof_core::headers;
use hookproof_formats::{Columns, Entry, Source};
use proptest::prelude::*;
use serde_json::json;

/// The webhook id and body of each delivery, and the lines of the rejections.
fn read(bytes: Vec<u8>) -> (Vec<(String, Vec<u8>)>, Vec<i64>) {
    let (mut deliveries, mut rejected) = (Vec::new(), Vec::new());
    hookproof_formats::read(
        Source::Bytes { name: "test".into(), bytes },
        &Columns::new(),
        &AtomicU64::new(0),
        &mut |piece| {
            let line = piece.line;
            for entry in piece.open() {
                match entry {
                    Entry::Delivery(found) => {
                        let id = headers::find(&found.capture.headers, "x-shopify-webhook-id")
                            .unwrap_or_default()
                            .to_owned();
                        deliveries.push((id, found.capture.body.unwrap()));
                    }
                    Entry::Rejected(_) | Entry::Question(_) => rejected.push(line),
                    Entry::Ignored | Entry::Note(_) => {}
                }
            }
            true
        },
    );
    (deliveries, rejected)
}

fn header_lines(id: usize, body: &str, each: fn(String) -> String) -> String {
    let lines = [
        "X-Shopify-Topic: orders/paid".into(),
        format!("X-Shopify-Webhook-Id: {id}"),
        format!("Content-Length: {}", body.len()),
    ];
    lines.map(each).concat()
}

fn header_object(id: usize) -> serde_json::Value {
    json!({ "X-Shopify-Topic": "orders/paid", "X-Shopify-Webhook-Id": id.to_string() })
}

fn record(id: usize, body: &str) -> String {
    json!({ "headers": header_object(id), "body": body }).to_string()
}

fn cell(text: &str) -> String {
    format!("\"{}\"", text.replace('"', "\"\""))
}

/// What comes before the deliveries, each one, what comes between them, and what comes after.
type Form = (&'static str, fn(usize, &str) -> String, &'static str, &'static str);

const FORMS: &[Form] = &[
    ("", record, "\n", "\n"),
    ("", record, "", ""),
    ("[\n", record, ",\n", "\n]"),
    (
        "{\n \"Messages\": [",
        |id, body| json!({ "MessageId": "m", "Body": BASE64_STANDARD.encode(record(id, body)) }).to_string(),
        ",",
        "],\n \"n\": [1]\n}",
    ),
    ("", |id, body| format!("POST / HTTP/1.1\r\n{}\r\n{body}", header_lines(id, body, |line| line + "\r\n")), "", "\n"),
    (
        "",
        |id, body| {
            format!(
                "curl {}-d '{}'",
                header_lines(id, body, |line| format!("-H \"{line}\" \\\n")),
                body.replace('\'', r"'\''")
            )
        },
        "\n",
        "",
    ),
    ("headers;body\r\n", |id, body| format!("{};{}", cell(&header_object(id).to_string()), cell(body)), "\r\n\r\n", ""),
    (
        "",
        |id, body| format!("{}[web] body {body}", header_lines(id, body, |line| format!("[web] {line}\n"))),
        "\n[web] done\n",
        "\n",
    ),
];

/// JSON whose strings hold what each reader could take for its own syntax.
fn body() -> impl Strategy<Value = String> {
    let awkward = [
        "\"",
        "'",
        "\\",
        "\n",
        "{",
        "}",
        "[",
        ",",
        ";",
        "é🎁",
        "POST / HTTP/1.1\r\n",
        "curl ",
        "content-length: 1",
        "$(x)",
        " ",
    ];
    let text = prop::collection::vec(prop::sample::select(awkward.to_vec()), 0..12).prop_map(|parts| parts.concat());
    (text, prop_oneof![20 => Just(0), 1 => 200_000..300_000_usize])
        .prop_map(|(text, filler)| json!({ "data": [{ "note": text }], "filler": "x".repeat(filler) }).to_string())
}

fn written((start, write, between, end): Form, bodies: &[String]) -> Vec<u8> {
    let each: Vec<_> = bodies.iter().enumerate().map(|(id, body)| write(id, body)).collect();
    format!("{start}{}{end}", each.join(between)).into()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, failure_persistence: None, max_shrink_iters: 200, ..ProptestConfig::default() })]

    #[test]
    fn each_form_gives_back_its_bodies(form in 0..FORMS.len(), bodies in prop::collection::vec(body(), 1..4)) {
        let wanted: Vec<_> = bodies.iter().enumerate().map(|(id, body)| (id.to_string(), body.clone().into_bytes())).collect();
        prop_assert!(read(written(FORMS[form], &bodies)) == (wanted, Vec::new()));
    }

    #[test]
    fn a_line_that_is_cut_anywhere_costs_only_itself(body in body(), cut in any::<prop::sample::Index>()) {
        let line = record(1, &body).into_bytes();
        let cut = &line[..2 + cut.index(line.len() - 2)];
        let (deliveries, rejected) = read([record(0, "{}").as_bytes(), cut, record(2, "{}").as_bytes()].join(&b'\n'));
        prop_assert_eq!((deliveries, rejected), (vec![("0".into(), b"{}".into()), ("2".into(), b"{}".into())], vec![2]));
    }

    #[test]
    fn damage_never_multiplies_deliveries(
        form in 0..FORMS.len(),
        bodies in prop::collection::vec(body(), 2),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..40_usize, any::<u8>()), 1..4),
    ) {
        let mut bytes = written(FORMS[form], &bodies);
        for (at, length, byte) in &edits {
            let at = at.index(bytes.len());
            bytes.splice(at..bytes.len().min(at + length), [*byte]);
        }
        prop_assert!(read(bytes).0.len() <= bodies.len() + edits.len());
    }
}

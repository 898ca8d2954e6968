//! Two texts side by side, with the words that differ marked.

use std::time::Duration;

use serde::Serialize;
use similar::{ChangeTag, DiffTag, TextDiff};
use ts_rs::TS;

#[derive(Debug, Serialize, TS)]
pub struct Piece {
    pub text: String,
    pub marked: bool,
}

#[derive(Debug, Serialize, TS)]
pub struct Line {
    pub number: usize,
    pub pieces: Vec<Piece>,
}

#[derive(Debug, Serialize, TS)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Row {
    Same {
        before: Line,
        after: Line,
    },
    Differs {
        before: Option<Line>,
        after: Option<Line>,
    },
    /// Equal lines that are not shown.
    Fold {
        lines: usize,
    },
}

/// Past this, the rest is compared coarsely: still a true diff, but perhaps not the shortest.
const EFFORT: Duration = Duration::from_millis(200);

/// With `context`, only that many equal lines are kept around each difference.
pub fn side_by_side(before: &str, after: &str, context: Option<usize>) -> Vec<Row> {
    let diff = TextDiff::configure().timeout(EFFORT).diff_lines(before, after);
    let groups = context.map_or_else(|| vec![diff.ops().to_vec()], |lines| diff.grouped_ops(lines));
    let (mut rows, mut shown) = (Vec::new(), 0);
    for op in groups.iter().flatten() {
        if op.old_range().start > shown {
            rows.push(Row::Fold { lines: op.old_range().start - shown });
        }
        shown = shown.max(op.old_range().end);
        let (mut old, mut new) = (Vec::new(), Vec::new());
        for change in diff.iter_inline_changes(op) {
            let line = |index: usize| {
                let piece = |(marked, text): &(bool, &str)| Piece { text: text.replace('\n', ""), marked: *marked };
                Line { number: index + 1, pieces: change.values().iter().map(piece).collect() }
            };
            old.extend(change.old_index().filter(|_| change.tag() != ChangeTag::Insert).map(line));
            new.extend(change.new_index().filter(|_| change.tag() != ChangeTag::Delete).map(line));
        }
        if op.tag() == DiffTag::Equal {
            rows.extend(old.into_iter().zip(new).map(|(before, after)| Row::Same { before, after }));
        } else {
            let height = old.len().max(new.len());
            let (mut old, mut new) = (old.into_iter(), new.into_iter());
            rows.extend((0..height).map(|_| Row::Differs { before: old.next(), after: new.next() }));
        }
    }
    if diff.old_len() > shown {
        rows.push(Row::Fold { lines: diff.old_len() - shown });
    }
    rows
}

//! What an answer does to a card.

use hookproof_core::{
    attempt::{Purpose, SendAttempt, Sent},
    capture::Outcome,
    card::{Card, Failure},
    failure::FailureClass,
    judge,
    schedule::Sequel,
    state::State,
};
use hookproof_store::{Writer, ledger::Posting};

use crate::{Result, bench::now};

/// Writes an attempt and, if it has an answer that is news, moves the card by it. Whether it was news.
pub fn take(writer: &Writer, card: &mut Card, attempt: &SendAttempt, sequel: Sequel) -> Result<bool> {
    let is_news = writer.put_attempt(card, attempt)?;
    let Some(answer) = attempt.answer.as_ref().filter(|_| is_news && attempt.purpose.counts()) else {
        return Ok(is_news);
    };
    let tries = card.sent.as_ref().map_or(0, |sent| sent.tries) + 1;
    card.sent = Some(Sent { result: answer.result, error: answer.class.map(|_| answer.summary()), tries });
    let note = match attempt.batch {
        Some(batch) => format!("batch {batch} to {}: {}", attempt.target, answer.summary()),
        None => format!("forwarded to {}: {}", attempt.target, answer.summary()),
    };
    match answer.class {
        None => acknowledge(writer, card, attempt.purpose, &note)?,
        Some(class) if sequel == Sequel::GaveUp => fail(writer, card, class, State::DeadLetter, &note)?,
        Some(class) if attempt.purpose == Purpose::Forward => fail(writer, card, class, State::Retrying, &note)?,
        Some(class) => fail(writer, card, class, card.state, &note)?,
    }
    Ok(true)
}

/// A card that cannot go to `to`, such as an isolated one, stays as it is.
pub fn fail(writer: &Writer, card: &mut Card, class: FailureClass, to: State, note: &str) -> Result<()> {
    let moves = card.state.may_become(to) && card.state != State::Resolved && !card.state.is_pending();
    // Once an attempt has timed out, the work may have been done, whatever later ones say.
    let keeps_class = matches!(card.failure_class(), Some(FailureClass::Timeout | FailureClass::InvalidPayload));
    if (moves || matches!(card.state, State::DeadLetter | State::Retrying)) && !keeps_class {
        card.failure = Some(Failure { class });
    }
    if moves {
        return Ok(writer.move_card(card, to, now(), note)?);
    }
    writer.save_card(card)?;
    if to == State::DeadLetter { Ok(writer.add_event(card, now(), Some(note))?) } else { Ok(()) }
}

/// Takes a card out of `retrying`, back to where its judgement left it.
pub fn rest(writer: &Writer, card: &mut Card, note: &str) -> Result<()> {
    card.failure = None;
    Ok(writer.move_card(card, judge::resting_state(card.version.decision), now(), note)?)
}

fn acknowledge(writer: &Writer, card: &mut Card, purpose: Purpose, note: &str) -> Result<()> {
    let mut copies = writer.failed_copies(card)?;
    match (purpose, card.state) {
        (Purpose::Batch, _) => mark_replayed(writer, card, note)?,
        (_, State::Retrying) => rest(writer, card, note)?,
        _ => writer.save_card(card)?,
    }
    // What failed in another app is not mended by forwarding a copy to this one.
    let is_mended = |copy: &Card| purpose == Purpose::Batch || copy.outcome != Outcome::Failed;
    copies.retain(|copy| is_mended(copy) && copy.failure_class() != Some(FailureClass::InvalidPayload));
    let note = format!("its copy, delivery {}, was acknowledged", card.id);
    copies.iter_mut().try_for_each(|copy| mark_replayed(writer, copy, &note))
}

fn mark_replayed(writer: &Writer, card: &mut Card, note: &str) -> Result<()> {
    if card.outcome == Outcome::Failed {
        let mut ledger = Posting::begin(writer);
        judge::commit_late(card, &mut ledger)?;
        ledger.finish()?;
    }
    if card.state.may_become(State::Replayed) {
        return Ok(writer.move_card(card, State::Replayed, now(), note)?);
    }
    writer.save_card(card)?;
    Ok(writer.add_event(card, now(), Some(note))?)
}

//! A progress bar on a terminal, and Ctrl-C as a request to stop cleanly.

use std::sync::{Mutex, Once, PoisonError};

use hookproof_workbench::{Job, Phase, Progress};
use indicatif::{ProgressBar, ProgressStyle};

static CURRENT: Mutex<Option<Job>> = Mutex::new(None);

/// Runs `work` with a job that the first interrupt cancels. A second one ends the process, which loses nothing.
pub fn watched<T>(work: impl FnOnce(&Job) -> T) -> T {
    static HANDLER: Once = Once::new();
    let current = || CURRENT.lock().unwrap_or_else(PoisonError::into_inner);
    HANDLER.call_once(|| {
        _ = ctrlc::set_handler(move || current().take().map_or_else(|| std::process::exit(130), |job| job.cancel()));
    });
    let bar = ProgressBar::no_length();
    let drawn = bar.clone();
    let job = Job::watched_by(move |progress| draw(&drawn, progress));
    *current() = Some(job.clone());
    let result = work(&job);
    *current() = None;
    bar.finish_and_clear();
    result
}

fn draw(bar: &ProgressBar, Progress { phase, done, total }: Progress) {
    // A listing follows its search, and must not be printed over the bar.
    if phase == Phase::Searching && total == Some(done) {
        bar.set_style(ProgressStyle::with_template("").expect("the template is valid"));
        return bar.tick();
    }
    let template = match (phase, total) {
        (Phase::Reading, Some(_)) => "{msg:10} {wide_bar} {bytes}/{total_bytes}",
        (Phase::Reading, None) => "{msg:10} {bytes}",
        (_, None) => "{msg:10} {human_pos}",
        _ => "{msg:10} {wide_bar} {human_pos}/{human_len}",
    };
    bar.set_style(ProgressStyle::with_template(template).expect("the templates are valid"));
    bar.set_message(phase.to_string());
    bar.set_length(total.unwrap_or(done));
    bar.set_position(done);
}

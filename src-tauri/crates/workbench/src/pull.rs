//! Importing straight from a queue.

use std::io::{BufWriter, Write};

use hookproof_wire::Target;

use crate::{
    Job, Result, Source, Workbench,
    bench::log,
    import::{ImportOptions, ImportReport},
};

impl Workbench {
    /// Imports a BullMQ queue's failed jobs or an SQS queue's messages as dead letters, and leaves them in the queue.
    pub fn pull(&self, queue: &Target, job: &Job) -> Result<ImportReport> {
        let (name, (reader, writer)) = (queue.name()?, std::io::pipe()?);
        let (mut report, (seen, pulled)) = std::thread::scope(|scope| {
            let puller = scope.spawn(|| {
                let (mut lines, mut seen) = (BufWriter::new(writer), 0);
                let pulled = hookproof_wire::pull(queue, &mut |message| {
                    seen += 1;
                    if job.is_cancelled() {
                        Err(std::io::Error::other("cancelled"))
                    } else {
                        writeln!(lines, "{message}")
                    }
                });
                (seen, pulled)
            });
            let source = Source::Stream { name: name.clone(), reader: Box::new(reader) };
            let report =
                self.import(vec![source], &ImportOptions { as_dead_letters: true, ..ImportOptions::default() }, job);
            Result::<_>::Ok((report?, puller.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))))
        })?;
        if seen == 0 {
            report.survey.warnings = vec!["The queue has no dead letters.".into()];
        }
        if !report.cancelled {
            report.survey.warnings.extend(pulled?);
        }
        self.store()?
            .write(|writer| log(writer, "queue.pull", format!("{} new from {name}", report.imported), None))?;
        Ok(report)
    }
}

//! What the window has open: one workspace, its listener, and the jobs under way.

use std::{
    collections::HashMap,
    path::PathBuf,
    thread,
    time::{Duration, Instant},
};

use arboard::Clipboard;
use hookproof_workbench::{
    Code, Error, Job, Progress, Result, Workbench,
    handler::{StateSource, TestApp},
    listen::{ForwardOptions, ListenOptions, Listener, ListenerStatus},
};
use parking_lot::Mutex;

const POLL: Duration = Duration::from_millis(200);
/// After this long without a write, work that another process left is finished here.
const QUIET: Duration = Duration::from_secs(1);

pub struct Desk {
    /// The workspace that the window was started with.
    home: Option<PathBuf>,
    bench: Mutex<Result<Workbench>>,
    listener: Mutex<Option<Listener>>,
    jobs: Mutex<HashMap<u32, Job>>,
    /// Puts a question in a dialog of the system's, which no page can answer.
    ask: Box<dyn Fn(String) -> bool + Send + Sync>,
    allowed_commands: Mutex<Vec<String>>,
    /// On X11, what was copied lasts only as long as this does.
    clipboard: Mutex<Option<Clipboard>>,
}

fn open(folder: Option<PathBuf>) -> Result<Workbench> {
    Workbench::open(&folder.map_or_else(Workbench::default_folder, Ok)?)
}

impl Desk {
    pub fn new(home: Option<PathBuf>, ask: impl Fn(String) -> bool + Send + Sync + 'static) -> Self {
        Self {
            bench: Mutex::new(open(home.clone())),
            home,
            listener: Mutex::default(),
            jobs: Mutex::default(),
            clipboard: Mutex::default(),
            ask: Box::new(ask),
            allowed_commands: Mutex::default(),
        }
    }

    pub fn bench(&self) -> Result<Workbench> {
        self.bench.lock().clone()
    }

    /// Without a folder, goes back to the workspace that the window was started with.
    pub fn open(&self, folder: Option<PathBuf>) -> Result<()> {
        self.switch_to(open(folder.or_else(|| self.home.clone()))?)
    }

    pub fn switch_to(&self, bench: Workbench) -> Result<()> {
        self.close()?;
        *self.bench.lock() = Ok(bench);
        Ok(())
    }

    pub fn close(&self) -> Result<()> {
        self.stop_listening()?;
        self.bench().map_or(Ok(()), |bench| bench.forget_held_keys())
    }

    pub fn listen(&self, port: Option<u16>, forward: Option<ForwardOptions>) -> Result<ListenerStatus> {
        self.stop_listening()?;
        let listener = self.bench()?.listen(ListenOptions { port, forward, ..ListenOptions::default() })?;
        Ok(self.listener.lock().insert(listener).status())
    }

    pub fn listener(&self) -> Option<ListenerStatus> {
        self.listener.lock().as_ref().map(Listener::status)
    }

    pub fn stop_listening(&self) -> Result<()> {
        let listener = self.listener.lock().take();
        listener.map_or(Ok(()), Listener::stop)
    }

    pub fn with_job<T>(
        &self,
        id: u32,
        report: impl Fn(Progress) + Send + Sync + 'static,
        work: impl FnOnce(&Job) -> T,
    ) -> T {
        let job = Job::watched_by(report);
        self.jobs.lock().insert(id, job.clone());
        let result = work(&job);
        self.jobs.lock().remove(&id);
        result
    }

    pub fn cancel(&self, id: u32) {
        self.jobs.lock().get(&id).inspect(|job| job.cancel());
    }

    /// The pages have no shell, so a person confirms each command outside them, once.
    pub fn allow_commands(&self, app: &TestApp) -> Result<()> {
        for source in app.state.iter().chain(&app.reset) {
            let StateSource::Command(command) = source else { continue };
            if !self.allowed_commands.lock().contains(command)
                && !(self.ask)(format!("Hookproof will run this on your computer:\n\n{command}"))
            {
                return Err(Error::new(Code::Cancelled, "The command was not allowed."));
            }
            self.allowed_commands.lock().push(command.clone());
        }
        Ok(())
    }

    pub fn copy(&self, text: String) -> Result<()> {
        let copied = Clipboard::new().and_then(|clipboard| self.clipboard.lock().insert(clipboard).set_text(text));
        copied.map_err(|error| Error::new(Code::Io, format!("The clipboard cannot be used: {error}")))
    }

    pub fn pause(&self, id: u32, paused: bool) {
        self.jobs.lock().get(&id).inspect(|job| job.pause(paused));
    }

    /// Calls `changed` whenever the open workspace is written to, by this process or another. Never returns.
    pub fn watch(&self, changed: impl Fn()) {
        loop {
            // A workspace that cannot be read is reported by the calls that the pages make.
            _ = self.bench().and_then(|bench| self.follow(&bench, &changed));
            thread::sleep(POLL);
        }
    }

    fn follow(&self, bench: &Workbench, changed: impl Fn()) -> Result<()> {
        let (mut has_changed, mut unsettled_since) = (bench.watch()?, Some(Instant::now()));
        changed();
        while self.bench()?.folder() == bench.folder() {
            if has_changed()? {
                changed();
                unsettled_since = Some(Instant::now());
            } else if unsettled_since.take_if(|since| since.elapsed() > QUIET).is_some() {
                let bench = self.bench()?;
                thread::spawn(move || bench.catch_up_unless_importing());
            }
            thread::sleep(POLL);
        }
        Ok(())
    }
}

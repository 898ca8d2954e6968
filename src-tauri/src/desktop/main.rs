//! The Hookproof window. It carries calls from the pages to the workbench, and tells the pages when to look again.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

#[cfg(test)]
mod bindings;
mod commands;
mod desk;
mod typed;

use std::{path::PathBuf, sync::Arc};

use clap::Parser;
use desk::Desk;
use hookproof_workbench::{Code, Error, Result};
use tauri::{AppHandle, Emitter, Manager, RunEvent, State, ipc::Response};
use tauri_plugin_dialog::{DialogExt, MessageDialogButtons};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Inspect, replay and requeue Shopify webhooks.
#[derive(Parser)]
#[command(name = "hookproof-desktop", version)]
struct Arguments {
    /// The workspace's folder
    #[arg(long, env = "HOOKPROOF_WORKSPACE", value_name = "DIR")]
    workspace: Option<PathBuf>,
}

/// Runs a request off the main thread. The page numbers each call, to follow its progress and to cancel it.
#[tauri::command]
async fn call(app: AppHandle, desk: State<'_, Arc<Desk>>, request: commands::Request, job: u32) -> Result<Response> {
    let desk = desk.inner().clone();
    let work = move || {
        let report = move |progress| _ = app.emit("progress", (job, progress));
        desk.with_job(job, report, |job| commands::answer(&desk, job, request))
    };
    let answered = tauri::async_runtime::spawn_blocking(work).await;
    answered.map_err(|error| Error::new(Code::Io, format!("Hookproof failed: {error}")))?.map(Response::new)
}

#[tauri::command]
async fn cancel(desk: State<'_, Arc<Desk>>, job: u32) -> Result<()> {
    desk.cancel(job);
    Ok(())
}

fn main() {
    #[cfg(target_os = "linux")]
    avoid_blank_window();
    let workspace = Arguments::parse().workspace;
    let app = tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .invoke_handler(tauri::generate_handler![call, cancel])
        .build(tauri::generate_context!())
        .expect("the window opens");
    let asker = app.handle().clone();
    let ask = move |text| {
        asker.dialog().message(text).title("Run a command").buttons(MessageDialogButtons::OkCancel).blocking_show()
    };
    let desk = Arc::new(Desk::new(workspace, ask));
    app.manage(desk.clone());
    let (watched, handle) = (desk.clone(), app.handle().clone());
    std::thread::spawn(move || watched.watch(|| _ = handle.emit("changed", ())));
    app.run(move |_, event| {
        if let RunEvent::Exit = event {
            desk.close().unwrap_or_else(|error| eprintln!("{error}"));
        }
    });
}

/// With some graphics drivers, WebKitGTK's DMA-BUF renderer draws nothing.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn avoid_blank_window() {
    if std::env::var_os("WEBKIT_DISABLE_DMABUF_RENDERER").is_none() {
        // SAFETY: this is the first thing that `main` does, so no other thread can be reading the environment.
        unsafe { std::env::set_var("WEBKIT_DISABLE_DMABUF_RENDERER", "1") };
    }
}

//! With the `desktop` feature, builds the window's pages and has Tauri embed them.

fn main() {
    println!("cargo::rerun-if-changed=src-tauri/build.rs");
    #[cfg(feature = "desktop")]
    desktop::build();
}

#[cfg(feature = "desktop")]
mod desktop {
    use std::{fs, process::Command};

    pub fn build() {
        for input in ["ui/src", "ui/index.html", "ui/vite.config.ts", "package-lock.json", "src-tauri/capabilities"] {
            println!("cargo::rerun-if-changed={input}");
        }
        let modified = |path| fs::metadata(path).and_then(|file| file.modified()).ok();
        if modified("node_modules/.package-lock.json") < modified("package-lock.json") {
            npm(&["ci"]);
        }
        npm(&["run", "build"]);
        let attributes = tauri_build::Attributes::new().capabilities_path_pattern("src-tauri/capabilities/*.json");
        tauri_build::try_build(attributes).expect("Tauri reads its configuration");
    }

    fn npm(arguments: &[&str]) {
        let program = if cfg!(windows) { "npm.cmd" } else { "npm" };
        let status = Command::new(program).args(arguments).status().unwrap_or_else(|error| {
            panic!("the window needs Node 20.19 or later and npm ({error}); --no-default-features needs neither")
        });
        assert!(status.success(), "`npm {}` failed", arguments.join(" "));
    }
}

//! Serving an exported web game to this machine's browser.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use anyhow::{Result, anyhow};
use tiny_http::{Header, Request, Response};

/// Serves a folder on the loopback interface until it is dropped.
pub struct Server(Arc<tiny_http::Server>);

impl Server {
    /// Begins to serve `folder` on another thread. Port 0 takes any that is free.
    pub fn start(folder: &Path, port: u16) -> Result<Self> {
        let server = tiny_http::Server::http(("127.0.0.1", port))
            .map_err(|error| anyhow!("could not listen on port {port}: {error}"))?;
        let server = Arc::new(server);

        let folder = folder.to_owned();
        let listener = server.clone();
        thread::spawn(move || {
            for request in listener.incoming_requests() {
                // It fails when the browser has gone, and then there is no one to tell.
                let _ = answer(request, &folder);
            }
        });
        Ok(Self(server))
    }

    /// The address of the game.
    pub fn url(&self) -> String {
        format!("http://{}/", self.0.server_addr())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // This ends the loop of the server's thread.
        self.0.unblock();
    }
}

fn answer(request: Request, folder: &Path) -> std::io::Result<()> {
    let Some(path) = file_for(request.url(), folder) else {
        return request.respond(Response::empty(404));
    };

    let content_type = match path.extension().and_then(|ending| ending.to_str()) {
        Some("html") => "text/html",
        Some("js") => "text/javascript",
        // A browser compiles a module as it downloads only if it has this type.
        Some("wasm") => "application/wasm",
        Some("png") => "image/png",
        _ => "application/octet-stream",
    };
    let mut response = Response::from_file(File::open(path)?);
    if let Ok(header) = Header::from_bytes("Content-Type", content_type) {
        response.add_header(header);
    }
    request.respond(response)
}

/// An export is one flat folder, so only the name of a file that lies in it is served.
fn file_for(url: &str, folder: &Path) -> Option<PathBuf> {
    let name = url.split('?').next()?.strip_prefix('/')?;
    let name = if name.is_empty() { "index.html" } else { name };

    // The name is looked for and never joined to the folder, so that `..` leads nowhere.
    for entry in folder.read_dir().ok()?.flatten() {
        if entry.file_name() == name {
            return Some(entry.path());
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::file_for;
    use crate::files;

    #[test]
    fn only_the_files_of_the_folder_are_served() {
        let parent = tempfile::tempdir().unwrap();
        let folder = parent.path().join("game");
        files::write(&folder.join("index.html"), "").unwrap();
        files::write(&parent.path().join("outside"), "").unwrap();
        assert_eq!(file_for("/?level=2", &folder), Some(folder.join("index.html")));
        assert_eq!(file_for("/../outside", &folder), None);
    }
}

//! Lets `waitlint helm` be the post-renderer of the Helm that it runs.
//!
//! Helm starts a second waitlint, which only carries the manifests to the first over a socket and back. The first so
//! keeps what it knows of the cluster, and can show the errors that Helm would hide.

use std::fs;
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

use miette::{IntoDiagnostic, WrapErr};

use crate::base::scratch::ScratchFolder;
use crate::helm::{CommandLine, HelmProgram, HelmVersion, plugin};
use crate::manifest;
use crate::pipeline::STDIN;

const PLUGIN: &str = "waitlint-relay";
/// A socket's whole path must fit in about a hundred bytes.
const MAX_FOLDER_LENGTH: usize = 64;

/// A folder that only this user can enter.
pub fn private_folder() -> miette::Result<ScratchFolder> {
    let usual = Some(std::env::temp_dir()).filter(|folder| folder.as_os_str().len() <= MAX_FOLDER_LENGTH);
    let made = ScratchFolder::new_in(&usual.unwrap_or("/tmp".into()));
    made.into_diagnostic().wrap_err("cannot make a temporary folder")
}

pub struct Relay {
    listener: UnixListener,
    socket: PathBuf,
    /// The value of `--post-renderer`.
    renderer: String,
    /// For Helm 4, the `HELM_PLUGINS` in which that is found.
    pub plugins: Option<PathBuf>,
}

impl Relay {
    pub fn open(helm: &HelmProgram, folder: &Path) -> miette::Result<Self> {
        let socket = folder.join("socket");
        let listen =
            || UnixListener::bind(&socket).and_then(|listener| listener.set_nonblocking(true).map(|()| listener));
        let listener = listen().into_diagnostic().wrap_err_with(|| format!("cannot listen on {}", socket.display()))?;
        if helm.version == HelmVersion::V3 {
            let renderer = std::env::current_exe().into_diagnostic()?.display().to_string();
            return Ok(Self { listener, socket, renderer, plugins: None });
        }
        // Helm 4 looks for downloader plugins in one folder only, so the user's are linked in beside ours.
        let plugins = folder.join("plugins");
        plugin::write_renderer(&plugins.join(PLUGIN), PLUGIN)?;
        for entry in helm.plugin_folders()?.iter().flat_map(fs::read_dir).flatten().flatten() {
            // Of two with one name the first is kept, as in Helm's own search.
            let _ = std::path::absolute(entry.path())
                .and_then(|target| std::os::unix::fs::symlink(target, plugins.join(entry.file_name())));
        }
        Ok(Self { listener, socket, renderer: PLUGIN.to_owned(), plugins: Some(plugins) })
    }

    /// `line` with this as its post-renderer.
    pub fn attach(&self, line: &CommandLine) -> CommandLine {
        line.without(&["post-renderer", "post-renderer-args"])
            .with_flag("post-renderer", &self.renderer)
            .with_flag("post-renderer-args", "helm")
            .with_flag("post-renderer-args", &format!("--relay={}", self.socket.display()))
    }

    /// Answers Helm if it is asking. Where `render` gives nothing, or the socket fails, Helm fails and applies nothing.
    pub fn poll(&self, render: &mut dyn FnMut(Vec<u8>) -> Option<Vec<u8>>) {
        let mut answer = || -> io::Result<()> {
            let (mut stream, _) = self.listener.accept()?;
            stream.set_nonblocking(false)?;
            let input = manifest::read_input(STDIN, &stream).map_err(io::Error::other)?;
            let Some(output) = render(input) else { return Ok(()) };
            stream.write_all(&(output.len() as u64).to_be_bytes())?;
            stream.write_all(&output)
        };
        let _ = answer();
    }
}

/// Helm's end. The length comes first so that a part of the answer is never taken for the whole.
pub fn carry(socket: &Path) -> io::Result<()> {
    let mut stream = UnixStream::connect(socket)?;
    io::copy(&mut io::stdin().lock(), &mut stream)?;
    stream.shutdown(Shutdown::Write)?;
    let mut answer = Vec::new();
    stream.read_to_end(&mut answer)?;
    match answer.split_first_chunk() {
        Some((length, output)) if u64::from_be_bytes(*length) == output.len() as u64 => {
            io::stdout().write_all(output).and_then(|()| io::stdout().flush())
        }
        _ => Err(io::Error::other("waitlint stopped the deploy")),
    }
}

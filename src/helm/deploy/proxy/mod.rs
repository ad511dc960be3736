//! A private proxy between Helm and the API server, for a deploy in which a policy differs from Helm's verdict.
//!
//! Every write goes through as Helm sent it. The proxy does four things besides:
//!
//! - it shows Helm's wait an object as ready where the policy does not ask Helm to wait for it;
//! - it holds Helm back between its wait and its post hooks, until the objects with a stated `ready` have passed;
//! - it repeats a write that a webhook of the release refused because it was not up yet;
//! - it fails Helm's wait on request, so that Helm takes its usual way out of a failure.
//!
//! The proxy listens on loopback, and takes only requests with a password that is in a file of a private folder.

mod disguise;
mod exchange;
mod request;
mod state;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use miette::{IntoDiagnostic, WrapErr};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::oneshot;
use tokio::task::{LocalSet, spawn_local};

use self::exchange::Exchange;
use self::state::ProxyShared;
use crate::base::disk;
use crate::cluster::{ClusterClient, Upstream};
use crate::helm::CommandLine;
use crate::helm::overrides::Overrides;

/// The API server's words when a fail-closed webhook does not answer. The webhook's name follows, in quotes.
pub const WEBHOOK_DOWN: &str = "failed calling webhook";

#[derive(Clone)]
pub struct ProxyPlan {
    pub overrides: Overrides,
    /// The overrides of the revision that Helm would roll back to.
    pub for_undo: Overrides,
    pub is_install: bool,
    pub can_hold: bool,
    pub retries_webhooks: bool,
}

impl ProxyPlan {
    pub fn needs_proxy(&self) -> bool {
        !self.overrides.is_empty() || self.for_undo.changes_helms_wait() || self.retries_webhooks
    }
}

/// A request of Helm's is waiting for `answer`. To drop that is to say no.
pub enum ProxyQuestion {
    /// Helm's wait has passed, `waited` after the last object was applied. After a no, Helm waits until it is cancelled.
    MayFinish {
        waited: Duration,
        answer: oneshot::Sender<()>,
    },
    MayRetry {
        complaint: String,
        answer: oneshot::Sender<()>,
    },
}

pub struct Proxy {
    shared: Arc<ProxyShared>,
    kubeconfig: PathBuf,
}

impl Proxy {
    /// The proxy serves until the process ends.
    pub fn start(cluster: &ClusterClient, plan: ProxyPlan, folder: &Path) -> miette::Result<Self> {
        let mut random = [0; 32];
        getrandom::fill(&mut random).map_err(|error| miette::miette!("cannot make a password for Helm: {error}"))?;
        let login = format!("waitlint:{}", URL_SAFE_NO_PAD.encode(random));
        let (authorization, shared) = (format!("Basic {}", STANDARD.encode(&login)), Arc::new(ProxyShared::new(plan)));
        let (connect, for_thread, (started, start)) = (cluster.upstream(), shared.clone(), mpsc::channel());
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().into_diagnostic()?;
        let listen = async move || {
            let open = async || -> miette::Result<_> {
                let listener = TcpListener::bind("127.0.0.1:0").await.into_diagnostic()?;
                Ok((listener.local_addr().into_diagnostic()?, listener, connect()?))
            };
            match open().await {
                Ok((address, listener, upstream)) => {
                    let _ = started.send(Ok(address));
                    serve(listener, upstream, for_thread, authorization).await;
                }
                Err(error) => {
                    let _ = started.send(Err(error));
                }
            }
        };
        let thread = std::thread::Builder::new().name("proxy".to_owned());
        thread.spawn(move || LocalSet::new().block_on(&runtime, listen())).into_diagnostic()?;
        let address = start.recv().into_diagnostic().flatten().wrap_err("cannot start the proxy for Helm")?;

        // Go's client sends a token only over TLS, but it always sends the login in a URL, and hides it in its errors.
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "waitlint",
            "clusters": [{"name": "waitlint", "cluster": {"server": format!("http://{login}@{address}")}}],
            "contexts": [{"name": "waitlint", "context": {"cluster": "waitlint", "namespace": cluster.namespace()}}],
        });
        let kubeconfig = folder.join("kubeconfig");
        disk::replace(&kubeconfig, config.to_string().as_bytes()).into_diagnostic()?;
        // Helm 3 warns of a kubeconfig that others may read, even in a folder that they may not enter.
        std::fs::set_permissions(&kubeconfig, std::os::unix::fs::PermissionsExt::from_mode(0o600)).into_diagnostic()?;
        Ok(Self { shared, kubeconfig })
    }

    /// `line` with this as its cluster. The proxy's own connection follows the flags that are taken out.
    pub fn attach(&self, line: &CommandLine) -> CommandLine {
        let line = line.keeping(|flag| !flag.starts_with("kube-") && flag != "kubeconfig");
        line.with_flag("kubeconfig", &self.kubeconfig.display().to_string())
    }

    /// Takes out the variables that stand for those flags, and keeps this address out of the user's discovery cache.
    pub fn isolate(&self, command: &mut Command) {
        for (name, _) in std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"HELM_KUBE")) {
            command.env_remove(name);
        }
        command.env("KUBECACHEDIR", self.kubeconfig.with_file_name("discovery"));
    }

    pub fn has_question(&self) -> bool {
        !self.shared.state().questions.is_empty()
    }

    pub fn next_question(&self) -> Option<ProxyQuestion> {
        self.shared.state().questions.pop_front()
    }

    /// Whether Helm has applied this generation of the object, and has begun to wait since.
    pub fn awaits(&self, live: &Value) -> bool {
        self.shared.awaits(live)
    }

    /// Has Helm's present wait end in failure. A rollback that follows is not affected.
    pub fn fail_wait(&self) {
        self.shared.failing.send_replace(true);
    }

    pub fn is_failing(&self) -> bool {
        *self.shared.failing.borrow()
    }
}

async fn serve(listener: TcpListener, upstream: Upstream, shared: Arc<ProxyShared>, authorization: String) {
    let exchange = Rc::new(Exchange { upstream, shared, authorization });
    let while_helm_renders = exchange.clone();
    spawn_local(async move { while_helm_renders.upstream.open_connections().await });
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            // Out of file descriptors, until a connection ends.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        let _ = stream.set_nodelay(true);
        let exchange = exchange.clone();
        let service = service_fn(move |request| exchange.clone().answer(request));
        spawn_local(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

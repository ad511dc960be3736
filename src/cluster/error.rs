//! What can go wrong between us and a cluster.

use std::fmt::Display;
use std::time::Duration;

use crate::base::text::printable;

/// The text in each is fit to print.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use the kubeconfig: {0}")]
    Kubeconfig(String),
    #[error("no cluster is configured")]
    NoCluster,
    #[error("cannot get credentials for the cluster: {0}")]
    Credentials(String),
    #[error("the API server at {server} does not accept the credentials")]
    Unauthorized { server: String },
    #[error("no right to {verb} {resource}{}", .namespace.as_ref().map_or(String::new(), |name| format!(" in the namespace {name}")))]
    Forbidden { verb: &'static str, resource: String, namespace: Option<String>, said: String },
    #[error("cannot reach the API server at {server}: {cause}")]
    Unreachable { server: String, cause: String },
    #[error("the API server answered {code} when asked to {verb} {resource}: {said}")]
    Refused { verb: &'static str, resource: String, code: u16, said: String, retry_after: Option<Duration> },
    #[error("cannot read the Helm release {release}: {cause}")]
    Record { release: String, cause: String },
    #[error("Helm's `{0}` storage driver is not supported: only `secret` and `configmap` are")]
    Driver(String),
    #[error("{object} has a bad `{annotation}` annotation: {cause}")]
    Annotation { object: String, annotation: &'static str, cause: String },
    #[error("cannot start the Kubernetes client: {0}")]
    Runtime(std::io::Error),
}

impl Error {
    /// Whether asking again may give another answer.
    pub(super) fn may_clear(&self) -> bool {
        matches!(self, Self::Unreachable { .. } | Self::Refused { code: 408 | 410 | 429 | 500.., .. })
    }

    pub(super) fn is_about_rights(&self) -> bool {
        matches!(self, Self::Forbidden { .. } | Self::Unauthorized { .. } | Self::Credentials(_))
    }

    pub(super) fn has_code(&self, wanted: u16) -> bool {
        matches!(self, Self::Refused { code, .. } if *code == wanted)
    }
}

impl miette::Diagnostic for Error {
    fn help<'a>(&'a self) -> Option<Box<dyn Display + 'a>> {
        Some(match self {
            Self::NoCluster => Box::new("set KUBECONFIG, or choose a context with `kubectl config use-context`"),
            Self::Unauthorized { .. } => Box::new("log in again, and check that `kubectl get --raw /api` works"),
            Self::Forbidden { said, .. } if !said.is_empty() => Box::new(format!("the API server said: {said}")),
            _ => return None,
        })
    }
}

/// Text from a cluster as one printable line of bounded length.
pub fn one_line(text: &str) -> String {
    cut_short(&text.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// Printable and of bounded length, with its spaces kept.
pub(super) fn cut_short(line: &str) -> String {
    const MAX_CHARACTERS: usize = 400;
    // Half of a secret would not be recognised.
    let line = &*crate::base::secrets::mask(line);
    match line.char_indices().nth(MAX_CHARACTERS).and_then(|(end, _)| line.get(..end)) {
        Some(start) => format!("{}…", printable(start)),
        None => printable(line).into_owned(),
    }
}

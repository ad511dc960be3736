//! One run of Helm, and what it means for the model.

use super::command_line::is_true;
use super::{CommandLine, Verb, WaitStrategy};
use crate::cluster::{ClusterTarget, WriteFlags};
use crate::model::release::{Operation, WaitSetup, Waiter};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HelmVersion {
    V3,
    V4,
}

impl HelmVersion {
    pub fn waiter(self) -> Waiter {
        match self {
            Self::V3 => Waiter::Helm3,
            Self::V4 => Waiter::Helm4,
        }
    }
}

#[derive(Clone)]
pub struct Invocation {
    pub version: HelmVersion,
    pub line: CommandLine,
}

impl Invocation {
    pub fn setup(&self) -> WaitSetup {
        let line = &self.line;
        let operation = match line.verb() {
            Some(Verb::Install) => Some(Operation::Install),
            Some(Verb::Upgrade) if !line.is_on("install") => Some(Operation::Upgrade),
            _ => None,
        };
        WaitSetup {
            operation,
            // Nothing says how a template's output will be deployed, so it is judged as `--waiter` would have it.
            waits: line.wait() != WaitStrategy::Nothing || line.verb() == Some(Verb::Template),
            waits_for_jobs: line.is_on("wait-for-jobs"),
            legacy: line.wait() == WaitStrategy::Legacy,
            no_hooks: line.is_on("no-hooks"),
            server_side: match self.version {
                HelmVersion::V3 => Some(false),
                HelmVersion::V4 if line.value("server-side") == Some("auto") => None,
                HelmVersion::V4 if line.has("server-side") => Some(line.is_on("server-side")),
                HelmVersion::V4 => (operation == Some(Operation::Install)).then_some(true),
            },
            replaces: line.is_on("force") || line.is_on("force-replace"),
            checks_ownership: true,
            ..WaitSetup::named(self.version.waiter())
        }
    }

    pub fn write_flags(&self) -> WriteFlags {
        WriteFlags {
            forces_conflicts: self.line.is_on("force-conflicts"),
            takes_ownership: self.line.is_on("take-ownership"),
            applies_unseen_crds: false,
        }
    }
}

impl CommandLine {
    /// A flag of Helm's, or else the variable that stands for it.
    fn setting(&self, flag: &str, variable: &str) -> Option<String> {
        let value = self.value(flag).map(str::to_owned).or_else(|| std::env::var(variable).ok());
        value.filter(|value| !value.is_empty())
    }

    /// `None` where it is the context's.
    pub fn namespace(&self) -> Option<String> {
        self.setting("namespace", "HELM_NAMESPACE")
    }

    /// The cluster, the user and the namespace that this Helm works with.
    pub fn target(&self) -> ClusterTarget {
        let mut as_groups: Vec<_> = self.values("kube-as-group").map(str::to_owned).collect();
        if as_groups.is_empty() {
            let listed = std::env::var("HELM_KUBEASGROUPS").unwrap_or_default();
            as_groups = listed.split(',').map(str::trim).filter(|group| !group.is_empty()).map(str::to_owned).collect();
        }
        let insecure = if self.has("kube-insecure-skip-tls-verify") {
            self.is_on("kube-insecure-skip-tls-verify")
        } else {
            std::env::var("HELM_KUBEINSECURE_SKIP_TLS_VERIFY").is_ok_and(|value| is_true(&value))
        };
        ClusterTarget {
            kubeconfig: self.value("kubeconfig").filter(|path| !path.is_empty()).map(Into::into),
            context: self.setting("kube-context", "HELM_KUBECONTEXT"),
            namespace: self.namespace(),
            api_server: self.setting("kube-apiserver", "HELM_KUBEAPISERVER"),
            token: self.setting("kube-token", "HELM_KUBETOKEN"),
            as_user: self.setting("kube-as-user", "HELM_KUBEASUSER"),
            as_groups,
            ca_file: self.setting("kube-ca-file", "HELM_KUBECAFILE").map(Into::into),
            tls_server_name: self.setting("kube-tls-server-name", "HELM_KUBETLS_SERVER_NAME"),
            insecure,
        }
    }
}

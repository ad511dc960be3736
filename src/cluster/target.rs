//! Chooses the cluster, the user and the namespace as kubectl and Helm do.

use std::fmt;
use std::path::{Path, PathBuf};

use kube::Config;
use kube::config::{AuthInfo, Cluster, ExecAuthCluster, Kubeconfig, KubeconfigError};

use super::error::{Error, one_line};
use super::http_proxy;

/// Where a pod finds its service account.
const POD_ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

/// Overrides of the kubeconfig. The default is its current context.
#[derive(Clone, Default)]
pub struct ClusterTarget {
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
    pub namespace: Option<String>,
    pub api_server: Option<String>,
    pub token: Option<String>,
    pub as_user: Option<String>,
    pub as_groups: Vec<String>,
    pub ca_file: Option<PathBuf>,
    pub tls_server_name: Option<String>,
    pub insecure: bool,
}

/// Leaves the token out.
impl fmt::Debug for ClusterTarget {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kubeconfig, context, namespace, .. } = self;
        write!(formatter, "Target({kubeconfig:?}, {context:?}, {namespace:?}, ..)")
    }
}

/// The parts of a kubeconfig that one context selects.
#[derive(Default)]
struct Selection {
    cluster: Cluster,
    user: AuthInfo,
    namespace: Option<String>,
}

impl ClusterTarget {
    pub(super) fn config(&self) -> Result<Config, Error> {
        let mut selection = match self.select(self.load()?)? {
            Some(selection) => selection,
            None if given(&self.api_server).is_some() => Selection::default(),
            None => self.in_cluster().ok_or(Error::NoCluster)?,
        };
        self.apply(&mut selection);
        selection.into_config()
    }

    fn named_files(&self) -> Option<Vec<PathBuf>> {
        if let Some(path) = self.kubeconfig.clone().filter(|path| !path.as_os_str().is_empty()) {
            return Some(vec![path]);
        }
        let list = std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty())?;
        Some(std::env::split_paths(&list).filter(|path| path.exists()).collect())
    }

    fn load(&self) -> Result<Kubeconfig, Error> {
        let usual = || std::env::home_dir().map(|home| home.join(".kube/config")).filter(|path| path.exists());
        let files = self.named_files().unwrap_or_else(|| usual().into_iter().collect());
        files.iter().try_fold(Kubeconfig::default(), |merged, path| {
            let next = Kubeconfig::read_from(path).map_err(|error| match error {
                // The parser's own message quotes the lines around the fault, which may hold a token.
                KubeconfigError::Parse(error) => {
                    let line = error.location().map_or(String::new(), |at| format!(" at line {}", at.line()));
                    Error::Kubeconfig(one_line(&format!("{} is malformed{line}", path.display())))
                }
                KubeconfigError::ReadConfig(cause, _) => {
                    Error::Kubeconfig(one_line(&format!("{}: {cause}", path.display())))
                }
                other => explain(other),
            })?;
            merged.merge(next).map_err(explain)
        })
    }

    fn select(&self, kubeconfig: Kubeconfig) -> Result<Option<Selection>, Error> {
        let Some(name) = given(&self.context).or(given(&kubeconfig.current_context)) else { return Ok(None) };
        let lacks = |what: &str, name: &str| Error::Kubeconfig(one_line(&format!("it has no {what} named `{name}`")));
        let context = kubeconfig.contexts.into_iter().find(|context| context.name == name);
        let context = context.and_then(|named| named.context).ok_or_else(|| lacks("context", name))?;
        let cluster = kubeconfig.clusters.into_iter().find(|cluster| cluster.name == context.cluster);
        let cluster =
            cluster.and_then(|named| named.cluster).or_else(|| given(&self.api_server).map(|_| Cluster::default()));
        let user = kubeconfig.auth_infos.into_iter().find(|user| Some(&user.name) == context.user.as_ref());
        Ok(Some(Selection {
            cluster: cluster.ok_or_else(|| lacks("cluster", &context.cluster))?,
            user: user.and_then(|named| named.auth_info).unwrap_or_default(),
            namespace: context.namespace,
        }))
    }

    /// The pod's own service account, unless the user has pointed at a kubeconfig and so meant another cluster.
    fn in_cluster(&self) -> Option<Selection> {
        if self.named_files().is_some() {
            return None;
        }
        let config = Config::incluster().ok()?;
        let cluster = Cluster {
            server: Some(config.cluster_url.to_string()),
            certificate_authority: config.root_cert_file.map(|path| path.display().to_string()),
            ..Cluster::default()
        };
        Some(Selection { cluster, user: config.auth_info, namespace: None })
    }

    fn apply(&self, Selection { cluster, user, namespace }: &mut Selection) {
        let overlay = |field: &mut Option<String>, value: &Option<String>| {
            *field = given(value).or(given(field)).map(str::to_owned);
        };
        overlay(namespace, &self.namespace);
        overlay(&mut cluster.server, &self.api_server);
        overlay(&mut cluster.tls_server_name, &self.tls_server_name);
        overlay(&mut user.impersonate, &self.as_user);
        if let Some(server) = cluster.server.as_mut().filter(|server| !server.contains("://")) {
            server.insert_str(0, "https://");
        }
        if self.insecure || self.ca_file.is_some() {
            cluster.insecure_skip_tls_verify = Some(self.insecure);
            cluster.certificate_authority = self.ca_file.as_ref().map(|path| path.display().to_string());
            cluster.certificate_authority_data = None;
        }
        if let Some(token) = given(&self.token) {
            user.token = Some(token.into());
            (user.auth_provider, user.exec, user.username, user.password) = (None, None, None, None);
        }
        if !self.as_groups.is_empty() {
            user.impersonate_groups = Some(self.as_groups.clone());
        }
    }
}

impl Selection {
    fn into_config(self) -> Result<Config, Error> {
        let Self { cluster, mut user, namespace } = self;
        let bad = |what: &str| Error::Kubeconfig(format!("its cluster has no valid {what}"));
        let server: http::Uri = given(&cluster.server).and_then(|url| url.parse().ok()).ok_or_else(|| bad("server"))?;
        let proxy = given(&cluster.proxy_url).map(str::to_owned).or_else(|| http_proxy::from_environment(&server));
        let described = ExecAuthCluster::try_from(&cluster).map_err(explain)?;
        let authorities = described.certificate_authority_data.as_ref().map(pem::parse_many).transpose();
        let authorities = authorities.map_err(|_| bad("certificate authority"))?.map(|blocks| {
            blocks.into_iter().filter(|block| block.tag() == "CERTIFICATE").map(pem::Pem::into_contents).collect()
        });
        // As with kubectl, a plugin is not run for a user who has other credentials.
        user.exec.take_if(|_| user.token.is_some() || user.token_file.is_some());
        if let Some(plugin) = &mut user.exec {
            plugin.cluster = Some(described);
        }
        let namespace = given(&namespace).map(str::to_owned).or_else(own_pods_namespace);
        let mut config = Config::new(server);
        config.default_namespace = namespace.unwrap_or_else(|| "default".to_owned());
        config.root_cert = authorities;
        config.accept_invalid_certs = cluster.insecure_skip_tls_verify.unwrap_or(false);
        config.tls_server_name = cluster.tls_server_name;
        config.proxy_url = proxy.map(|url| url.parse()).transpose().map_err(|_| bad("proxy"))?;
        config.auth_info = user;
        // The library's own retries would go on unseen for minutes.
        config.default_retry = false;
        Ok(config)
    }
}

/// In a pod, kubectl and Helm take its namespace wherever the kubeconfig names none, whichever cluster that points at.
fn own_pods_namespace() -> Option<String> {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let account = Path::new(POD_ACCOUNT);
    variable("KUBERNETES_SERVICE_HOST").and(variable("KUBERNETES_SERVICE_PORT"))?;
    let in_file = || Some(std::fs::read_to_string(account.join("namespace")).ok()?.trim().to_owned());
    variable("POD_NAMESPACE").or_else(in_file).filter(|name| !name.is_empty() && account.join("token").is_file())
}

/// Go programs make no difference between an empty setting and none.
fn given(value: &Option<String>) -> Option<&str> {
    value.as_deref().filter(|value| !value.is_empty())
}

fn explain(error: KubeconfigError) -> Error {
    Error::Kubeconfig(one_line(&error.to_string()))
}

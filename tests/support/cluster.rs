//! A real etcd and kube-apiserver on loopback, with RBAC and without nodes or controllers.
//!
//! Tests play the controllers by writing statuses. Service addresses are loopback ones too, so a webhook behind a
//! Service is refused until a test listens there.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::tools::{Helm, tool};
use super::{BINARY, Ran, run};

/// How long a test waits for what must happen. Only a failing test takes this long.
const PATIENCE: Duration = Duration::from_secs(180);

/// Polls until `probe` gives a value.
#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(200));
    }
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// A shell script that learns of this process's end, however that comes, from its stdin closing.
struct Tethered(Child);

impl Tethered {
    fn script(script: &str) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", script, "sh"]).process_group(0);
        // With the user's proxy settings, the API server would send its webhook calls there.
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    /// A server in a process group of its own, beside a watcher that kills the group.
    fn server(name: &str, args: &[String], folder: &Path) -> Self {
        let log = File::options().create(true).append(true).open(folder.join(format!("{name}.log"))).unwrap();
        let mut command = Self::script(r#"exec 3<&0; { read -r _ <&3; kill -9 0; } & exec "$@" </dev/null 3<&-"#);
        Self(command.arg(tool(name)).args(args).current_dir(folder).stderr(log).spawn().unwrap())
    }

    fn remover(folder: &Path) -> Self {
        let mut command = Self::script(r#"read -r _; rm -rf "$1" || { sleep 1; rm -rf "$1"; }"#);
        Self(command.arg(folder).spawn().unwrap())
    }

    fn has_ended(&mut self) -> bool {
        self.0.try_wait().unwrap().is_some()
    }
}

impl Drop for Tethered {
    fn drop(&mut self) {
        // `wait` closes stdin first.
        let _ = self.0.wait();
    }
}

pub struct Cluster {
    api_server: Mutex<Option<Tethered>>,
    etcd: Mutex<Tethered>,
    controller_manager: Mutex<Option<Tethered>>,
    _remover: Tethered,
    folder: PathBuf,
    flags: Vec<String>,
    token: String,
    /// `https://127.0.0.1:PORT`.
    pub server: String,
    /// For `etcdctl`.
    pub etcd_url: String,
}

impl Cluster {
    /// The one that the tests of this binary share. Each should keep to a [`Cluster::namespace`].
    pub fn shared() -> &'static Self {
        static SHARED: OnceLock<Cluster> = OnceLock::new();
        SHARED.get_or_init(|| Self::start(&[]))
    }

    /// A cluster for one test to disturb, with further flags for the API server. It ends when dropped.
    pub fn start(flags: &[&str]) -> Self {
        let mut failure = String::new();
        // Another process can take a port between our finding it free and the server binding it.
        for _ in 0..3 {
            let cluster = Self::with_etcd(flags);
            match cluster.try_start_api_server() {
                Ok(()) => return cluster,
                Err(logs) => failure = logs,
            }
        }
        panic!("the API server did not start:\n{failure}");
    }

    fn with_etcd(extra_flags: &[&str]) -> Self {
        let folder = tempfile::Builder::new().prefix("waitlint-cluster-").tempdir().unwrap().keep();
        let remover = Tethered::remover(&folder);
        let openssl = |args: &[&str]| run(Command::new("openssl").args(args), "").expect_code(0).stdout;
        let token = openssl(&["rand", "-hex", "16"]).trim().to_owned();
        fs::write(folder.join("accounts.key"), openssl(&["ecparam", "-name", "prime256v1", "-genkey", "-noout"]))
            .unwrap();
        fs::write(folder.join("tokens.csv"), format!("{token},admin,1,system:masters\n")).unwrap();

        let [etcd_url, peer] = [(); 2].map(|()| format!("http://127.0.0.1:{}", free_port()));
        let port = free_port();
        let words = |text: String| text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
        let etcd_flags = words(format!(
            "--data-dir=etcd --unsafe-no-fsync --listen-client-urls={etcd_url} --advertise-client-urls={etcd_url}
             --listen-peer-urls={peer} --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}"
        ));
        let mut flags = words(format!(
            "--etcd-servers={etcd_url} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={port}
             --endpoint-reconciler-type=none --cert-dir=certs --token-auth-file=tokens.csv --authorization-mode=RBAC
             --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key
             --service-account-issuer=https://localhost --service-cluster-ip-range=127.96.0.0/16
             --disable-admission-plugins=ServiceAccount --kubelet-preferred-address-types=InternalIP"
        ));
        flags.extend(extra_flags.iter().map(|&flag| flag.to_owned()));

        let cluster = Self {
            api_server: Mutex::new(None),
            etcd: Mutex::new(Tethered::server("etcd", &etcd_flags, &folder)),
            controller_manager: Mutex::new(None),
            _remover: remover,
            folder,
            flags,
            token,
            server: format!("https://127.0.0.1:{port}"),
            etcd_url,
        };
        cluster.write_kubeconfig(&cluster.kubeconfig(), &cluster.token, "default");
        cluster
    }

    fn try_start_api_server(&self) -> Result<(), String> {
        let mut slot = self.api_server.lock().unwrap();
        let server = slot.insert(Tethered::server("kube-apiserver", &self.flags, &self.folder));
        eventually("the API server", || {
            if server.has_ended() || self.etcd.lock().unwrap().has_ended() {
                let logs = ["etcd.log", "kube-apiserver.log"].map(|log| fs::read_to_string(self.folder.join(log)));
                return Some(Err(logs.map(Result::unwrap_or_default).join("\n")));
            }
            let mut probe = self.command(tool("kubectl"));
            (run(probe.args(["get", "--raw=/readyz", "--request-timeout=5s"]), "").code == 0).then_some(Ok(()))
        })
    }

    /// Runs these controllers of the real controller manager.
    pub fn start_controllers(&self, controllers: &[&str]) {
        let flags = format!(
            "--kubeconfig=kubeconfig --secure-port=0 --leader-elect=false --kube-api-qps=500 --kube-api-burst=500 --controllers={}",
            controllers.join(",")
        );
        let flags: Vec<String> = flags.split(' ').map(str::to_owned).collect();
        *self.controller_manager.lock().unwrap() =
            Some(Tethered::server("kube-controller-manager", &flags, &self.folder));
    }

    /// Kills the API server. etcd keeps the objects.
    pub fn stop_api_server(&self) {
        self.api_server.lock().unwrap().take();
    }

    /// Starts it again on the same port, and returns when it is ready.
    pub fn start_api_server(&self) {
        self.try_start_api_server().unwrap_or_else(|logs| panic!("the API server did not start again:\n{logs}"));
    }

    /// The servers' working folder, which holds their logs.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn admin_token(&self) -> &str {
        &self.token
    }

    /// The administrator's, with the context `local`.
    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.join("kubeconfig")
    }

    fn write_kubeconfig(&self, path: &Path, token: &str, namespace: &str) {
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "local",
            "clusters": [{"name": "local", "cluster": {"server": self.server, "insecure-skip-tls-verify": true}}],
            "users": [{"name": "local", "user": {"token": token}}],
            "contexts": [{"name": "local", "context": {"cluster": "local", "user": "local", "namespace": namespace}}],
        });
        fs::write(path, config.to_string()).unwrap();
        fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o600)).unwrap();
    }

    /// Any program, pointed at this cluster and at nothing of the user's.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = isolated(program, &self.folder);
        command.env("KUBECONFIG", self.kubeconfig()).env("KUBECACHEDIR", self.folder.join("discovery"));
        command
    }

    /// Creates a namespace whose name starts with `stem`.
    pub fn namespace(&self, stem: &str) -> Namespace<'_> {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        let name = format!("{stem}-{}", NEXT.fetch_add(1, Ordering::Relaxed));
        let namespace = Namespace { cluster: self, folder: self.folder.join(&name), name };
        fs::create_dir(&namespace.folder).unwrap();
        self.write_kubeconfig(&namespace.kubeconfig(), &self.token, &namespace.name);
        namespace.kubectl(&["create", "namespace", &namespace.name]).expect_code(0);
        namespace
    }
}

/// A program whose Helm folders are under `home`, with no cluster, proxy or Helm setting of the user's.
pub fn isolated(program: impl AsRef<OsStr>, home: &Path) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        let upper = name.to_string_lossy().to_uppercase();
        if upper.starts_with("HELM") || upper.starts_with("WAITLINT_") || upper.ends_with("_PROXY") {
            command.env_remove(name);
        }
    }
    for part in ["CACHE", "CONFIG", "DATA"] {
        command.env(format!("HELM_{part}_HOME"), home.join("helm").join(part.to_lowercase()));
    }
    command.env("KUBECONFIG", "/dev/null").env("NO_COLOR", "1").env_remove("GITHUB_ACTIONS");
    // With no configuration, clients fall back on the cluster whose pod they run in.
    command.env_remove("KUBERNETES_SERVICE_HOST");
    command
}

/// One test's part of a cluster. Its commands default to this namespace through their kubeconfig.
pub struct Namespace<'a> {
    pub cluster: &'a Cluster,
    pub name: String,
    /// For the test's own files.
    pub folder: PathBuf,
}

impl Namespace<'_> {
    pub fn kubeconfig(&self) -> PathBuf {
        self.folder.join("kubeconfig")
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.cluster.command(program);
        command.env("KUBECONFIG", self.kubeconfig());
        command
    }

    pub fn waitlint(&self, args: &[&str]) -> Command {
        let mut command = self.command(BINARY);
        command.args(args);
        command
    }

    /// A program that finds this version as `helm`, with plugins apart from the other version's and other tests'.
    pub fn with_helm(&self, helm: Helm, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.command(program);
        command.env("PATH", helm.path()).env("HELM_DATA_HOME", self.folder.join(format!("helm-{helm:?}")));
        command
    }

    pub fn helm(&self, helm: Helm, args: &[&str]) -> Command {
        let mut command = self.with_helm(helm, helm.binary());
        command.args(args);
        command
    }

    pub fn kubectl(&self, args: &[&str]) -> Ran {
        self.kubectl_with(args, "")
    }

    pub fn kubectl_with(&self, args: &[&str], input: &str) -> Ran {
        run(self.command(tool("kubectl")).args(args), input)
    }

    /// Applies manifests on the server's side, and waits until any CRDs among them are served.
    #[track_caller]
    pub fn apply(&self, manifests: &str) {
        let apply = ["apply", "--server-side", "--force-conflicts", "--validate=false", "--output=name", "-f", "-"];
        let applied = self.kubectl_with(&apply, manifests).expect_code(0).stdout;
        let crds: Vec<_> = applied.lines().filter(|line| line.starts_with("customresourcedefinition.")).collect();
        if !crds.is_empty() {
            let wait = [&["wait", "--for=condition=Established"], crds.as_slice()].concat();
            // `kubectl wait` fails on a CRD that has no conditions yet.
            eventually("the CRDs", || (self.kubectl(&wait).code == 0).then_some(()));
        }
    }

    /// The live object, named as `KIND/NAME`, if there is one.
    pub fn get(&self, object: &str) -> Option<Value> {
        let ran = self.kubectl(&["get", object, "--output=json", "--show-managed-fields"]);
        (ran.code == 0).then(|| ran.json())
    }

    #[track_caller]
    pub fn wait_for(&self, object: &str) -> Value {
        eventually(object, || self.get(object))
    }

    /// Merges `status` into the object's, as its controller would.
    #[track_caller]
    pub fn set_status(&self, object: &str, status: Value) {
        let patch = json!({"status": status}).to_string();
        self.kubectl(&["patch", object, "--subresource=status", "--type=merge", "--patch", &patch]).expect_code(0);
    }

    /// Reports one condition on the object's current generation, once it exists. `status` is "True", "False" or "Unknown".
    #[track_caller]
    pub fn set_condition(&self, object: &str, condition: &str, status: &str, reason: &str) {
        let generation = &self.wait_for(object)["metadata"]["generation"];
        let condition = json!({
            "type": condition, "status": status, "reason": reason, "message": reason,
            "observedGeneration": generation, "lastTransitionTime": "2020-01-01T00:00:00Z",
        });
        self.set_status(object, json!({"observedGeneration": generation, "conditions": [condition]}));
    }

    /// Plays a finished rollout of a Deployment, once it exists, with the ReplicaSet that Helm 3 reads.
    #[track_caller]
    pub fn roll_out(&self, name: &str) {
        let deployment = self.wait_for(&format!("deployment/{name}"));
        let (metadata, spec) = (&deployment["metadata"], &deployment["spec"]);
        let (generation, replicas) = (&metadata["generation"], &spec["replicas"]);
        let set = format!("{name}-{generation}");
        let owner = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": name, "uid": metadata["uid"], "controller": true});
        let replica_set = json!({
            "apiVersion": "apps/v1",
            "kind": "ReplicaSet",
            "metadata": {"name": set, "labels": spec["template"]["metadata"]["labels"], "ownerReferences": [owner]},
            "spec": {"replicas": replicas, "selector": spec["selector"], "template": spec["template"]},
        });
        self.apply(&replica_set.to_string());
        let mut status = json!({
            "observedGeneration": 1, "replicas": replicas, "readyReplicas": replicas, "availableReplicas": replicas,
        });
        self.set_status(&format!("replicaset/{set}"), status.clone());
        status["observedGeneration"] = generation.clone();
        status["updatedReplicas"] = replicas.clone();
        status["conditions"] = json!([
            {"type": "Available", "status": "True", "reason": "MinimumReplicasAvailable"},
            {"type": "Progressing", "status": "True", "reason": "NewReplicaSetAvailable"},
        ]);
        self.set_status(&format!("deployment/{name}"), status);
    }

    /// The kubeconfig of a new user whose only rights are these `rules` of a Role in this namespace.
    #[track_caller]
    pub fn user(&self, name: &str, rules: Value) -> PathBuf {
        let (rbac, metadata) = ("rbac.authorization.k8s.io", json!({"name": name}));
        let items = json!([
            {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata},
            {"apiVersion": format!("{rbac}/v1"), "kind": "Role", "metadata": metadata, "rules": rules},
            {
                "apiVersion": format!("{rbac}/v1"), "kind": "RoleBinding", "metadata": metadata,
                "roleRef": {"apiGroup": rbac, "kind": "Role", "name": name},
                "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": self.name}],
            },
        ]);
        self.apply(&json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string());
        let token = self.kubectl(&["create", "token", name]).expect_code(0).stdout;
        let path = self.folder.join(format!("kubeconfig-{name}"));
        self.cluster.write_kubeconfig(&path, token.trim(), &self.name);
        path
    }
}

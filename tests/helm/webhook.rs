//! What the API server calls, served on loopback: the backend of the `widgets` chart's webhook, and a kubelet.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::{Value, json};

use crate::site::Site;
use crate::support::cluster::{eventually, free_port};

/// Makes the backend's certificate, and gives the chart's arguments. Until [`come_up`], connections are refused.
pub fn prepare(site: &Site) -> String {
    site.sh("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=admission \
             -addext subjectAltName=DNS:admission.$NS.svc -keyout $DIR/key.pem -out $DIR/certificate.pem")
        .expect_code(0);
    format!("./widgets -n $NS --set port={} --set-file certificate=$DIR/certificate.pem", free_port())
}

/// Starts to admit everything, and reports the Deployment as rolled out.
pub fn come_up(site: &Site) {
    let spec = &site.namespace.wait_for("service/admission")["spec"];
    let address = format!("{}:{}", spec["clusterIP"].as_str().unwrap(), spec["ports"][0]["port"]);
    serve(site, TcpListener::bind(address).unwrap(), |request| {
        let review: Value = serde_json::from_slice(request).unwrap_or_default();
        let response = json!({"uid": review["request"]["uid"], "allowed": true});
        json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}).to_string()
    });
    site.namespace.roll_out("admission");
}

/// Adds a node, named as the site's namespace, on which every container has logged `log`.
pub fn serve_logs(site: &Site, log: &'static str) {
    prepare(site);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let status = json!({
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": listener.local_addr().unwrap().port()}},
        "allocatable": {"cpu": "64", "memory": "256Gi", "pods": "110"},
    });
    serve(site, listener, move |_| log.to_owned());
    let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": site.namespace.name}, "status": status});
    site.namespace.kubectl_with(&["create", "-f", "-"], &node.to_string()).expect_code(0);
}

fn serve(site: &Site, listener: TcpListener, answer: impl Fn(&[u8]) -> String + Copy + Send + 'static) {
    let folder = &site.namespace.folder;
    let certificate = CertificateDer::from_pem_file(folder.join("certificate.pem")).unwrap();
    let key = PrivateKeyDer::from_pem_file(folder.join("key.pem")).unwrap();
    #[allow(deprecated, reason = "ring is the one provider that kube builds")]
    let builder = ServerConfig::builder().with_no_client_auth();
    let config = Arc::new(builder.with_single_cert(vec![certificate], key).unwrap());
    std::thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let config = config.clone();
            std::thread::spawn(move || reply(stream, config, answer));
        }
    });
}

fn reply(stream: TcpStream, config: Arc<ServerConfig>, answer: impl Fn(&[u8]) -> String) -> io::Result<()> {
    let mut reader = BufReader::new(StreamOwned::new(ServerConnection::new(config).unwrap(), stream));
    let headers: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = headers.iter().find_map(|header| header.strip_prefix("Content-Length: ")?.parse().ok());
    let mut request = Vec::new();
    reader.by_ref().take(length.unwrap_or(0)).read_to_end(&mut request)?;
    let body = answer(&request);
    let head = "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: application/json";
    write!(reader.get_mut(), "{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len())?;
    reader.get_mut().flush()
}

/// Creates the webhook's configuration as the release's own, and returns once the API server calls it.
///
/// The server takes a moment to notice a new one, and an object that Helm sends right behind it sometimes slips through.
pub fn register(site: &Site, chart: &str) {
    let adopt = r#"select(.kind == "ValidatingWebhookConfiguration")
        | .metadata.labels."app.kubernetes.io/managed-by" = "Helm"
        | .metadata.annotations = {"meta.helm.sh/release-name": "widgets", "meta.helm.sh/release-namespace": env(NS)}"#;
    let apply = "kubectl apply --server-side --field-manager=helm -f -";
    site.sh(&format!("helm template widgets {chart} | yq '{adopt}' | {apply}")).expect_code(0);
    let probe = "{apiVersion: example.com/v1, kind: Widget, metadata: {name: probe}}";
    eventually("the webhook", || {
        let ran = site.namespace.kubectl_with(&["create", "--dry-run=server", "-f", "-"], &format!("---\n{probe}"));
        ran.stderr.contains("failed calling webhook").then_some(())
    });
}

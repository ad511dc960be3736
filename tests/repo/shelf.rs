//! A chart repository, an OCI registry and a web server on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::run;
use crate::support::tools::Helm;

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";

pub struct Shelf {
    pub url: String,
    pub requests: Arc<AtomicUsize>,
    pub is_down: Arc<AtomicBool>,
}

impl Shelf {
    /// Serves `manifest` as `/edge.yaml`, and as the chart `edge` 1.0.0, which the registry has as `charts/edge`.
    pub fn start(manifest: &str) -> Self {
        let mut served = published(&[("1.0.0", manifest)]);
        served.push(("/edge.yaml".to_owned(), manifest.into()));
        Self::serve(served)
    }

    /// The paths below `/private` need a login, and all others refuse one.
    pub fn serve(served: Vec<(String, Vec<u8>)>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let shelf = Self { url, requests: Arc::default(), is_down: Arc::default() };
        let (requests, is_down) = (shelf.requests.clone(), shelf.is_down.clone());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: String = lines.take_while(|line| !line.is_empty()).collect();
                requests.fetch_add(1, SeqCst);
                let wanted = head.split([' ', '?']).nth(1).unwrap_or_default();
                let is_open =
                    !is_down.load(SeqCst) && head.contains("Authorization:") == wanted.starts_with("/private");
                let file = served.iter().find(|(path, _)| path == wanted && is_open);
                let (status, body) = file.map_or(("404 Not Found", &[][..]), |(_, body)| ("200 OK", body));
                let kind = if head.contains("/manifests/") { MANIFEST } else { "application/octet-stream" };
                let (length, digest) = (body.len(), digest(body));
                let headers =
                    format!("Content-Type: {kind}\r\nContent-Length: {length}\r\nDocker-Content-Digest: {digest}");
                write!(stream, "HTTP/1.1 {status}\r\n{headers}\r\nConnection: close\r\n\r\n").unwrap();
                stream.write_all(if head.starts_with("HEAD") { &[] } else { body }).unwrap();
            }
        });
        shelf
    }
}

pub fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().fold("sha256:".to_owned(), |text, byte| format!("{text}{byte:02x}"))
}

/// The paths at which a chart repository and a registry serve the chart `edge`, given each version and its manifest.
/// The last version also has the tag `latest`.
pub fn published(versions: &[(&str, &str)]) -> Vec<(String, Vec<u8>)> {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let helm = |args: &[&str]| run(Command::new(Helm::V4.binary()).args(args).current_dir(&folder), "").expect_code(0);
    std::fs::create_dir_all(path("edge/templates")).unwrap();
    let mut served = Vec::new();
    for (position, (version, manifest)) in versions.iter().enumerate() {
        std::fs::write(path("edge/Chart.yaml"), format!("apiVersion: v2\nname: edge\nversion: {version}\n")).unwrap();
        std::fs::write(path("edge/templates/all.yaml"), manifest).unwrap();
        helm(&["package", "edge"]);
        let archive = std::fs::read(path(&format!("edge-{version}.tgz"))).unwrap();
        served.extend(in_registry(&archive, version, position + 1 == versions.len()));
        served.push((format!("/edge-{version}.tgz"), archive));
    }
    helm(&["repo", "index", "."]);
    let tags = json!({"name": "charts/edge", "tags": Vec::from_iter(versions.iter().map(|(version, _)| version))});
    served.push(("/v2/charts/edge/tags/list".to_owned(), tags.to_string().into()));
    served.push(("/index.yaml".to_owned(), std::fs::read(path("index.yaml")).unwrap()));
    served
}

/// The paths at which an OCI registry serves the archive as `charts/edge`.
fn in_registry(archive: &[u8], version: &str, is_latest: bool) -> Vec<(String, Vec<u8>)> {
    let config = json!({"apiVersion": "v2", "name": "edge", "version": version}).to_string();
    let config = config.as_bytes();
    let described = |kind: &str, bytes: &[u8]| json!({"mediaType": format!("application/vnd.cncf.helm.{kind}"), "digest": digest(bytes), "size": bytes.len()});
    let manifest = json!({
        "schemaVersion": 2,
        "mediaType": MANIFEST,
        "config": described("config.v1+json", config),
        "layers": [described("chart.content.v1.tar+gzip", archive)],
    });
    let manifest = manifest.to_string().into_bytes();
    let paths = [
        (format!("manifests/{}", if is_latest { "latest" } else { version }), &manifest[..]),
        (format!("manifests/{version}"), &manifest),
        (format!("manifests/{}", digest(&manifest)), &manifest),
        (format!("blobs/{}", digest(&manifest)), &manifest),
        (format!("blobs/{}", digest(config)), config),
        (format!("blobs/{}", digest(archive)), archive),
    ];
    paths.map(|(path, body)| (format!("/v2/charts/edge/{path}"), body.to_vec())).into()
}

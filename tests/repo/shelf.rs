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
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let folder = tempfile::tempdir().unwrap();
        let path = |name: &str| folder.path().join(name);
        std::fs::create_dir_all(path("edge/templates")).unwrap();
        std::fs::write(path("edge/Chart.yaml"), "apiVersion: v2\nname: edge\nversion: 1.0.0\n").unwrap();
        std::fs::write(path("edge/templates/all.yaml"), manifest).unwrap();
        for args in [&["package", "edge"][..], &["repo", "index", ".", "--url", &url]] {
            run(Command::new(Helm::V4.binary()).args(args).current_dir(&folder), "").expect_code(0);
        }
        let [index, archive] = ["index.yaml", "edge-1.0.0.tgz"].map(|name| std::fs::read(path(name)).unwrap());
        let mut served = in_registry(&archive);
        let files = [("/index.yaml", index), ("/edge-1.0.0.tgz", archive), ("/edge.yaml", manifest.into())];
        served.extend(files.map(|(path, body)| (path.to_owned(), body)));
        let shelf = Self { url, requests: Arc::default(), is_down: Arc::default() };
        let (requests, is_down) = (shelf.requests.clone(), shelf.is_down.clone());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: String = lines.take_while(|line| !line.is_empty()).collect();
                requests.fetch_add(1, SeqCst);
                let file =
                    served.iter().find(|(path, _)| head.split(' ').nth(1) == Some(path) && !is_down.load(SeqCst));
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

fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().fold("sha256:".to_owned(), |text, byte| format!("{text}{byte:02x}"))
}

/// The paths at which an OCI registry serves the archive as `charts/edge`.
fn in_registry(archive: &[u8]) -> Vec<(String, Vec<u8>)> {
    let config = br#"{"apiVersion": "v2", "name": "edge", "version": "1.0.0"}"#;
    let described = |kind: &str, bytes: &[u8]| json!({"mediaType": format!("application/vnd.cncf.helm.{kind}"), "digest": digest(bytes), "size": bytes.len()});
    let manifest = json!({
        "schemaVersion": 2,
        "mediaType": MANIFEST,
        "config": described("config.v1+json", config),
        "layers": [described("chart.content.v1.tar+gzip", archive)],
    });
    let manifest = manifest.to_string().into_bytes();
    let paths = [
        ("tags/list".to_owned(), &br#"{"name": "charts/edge", "tags": ["1.0.0"]}"#[..]),
        ("manifests/1.0.0".to_owned(), &manifest),
        (format!("manifests/{}", digest(&manifest)), &manifest),
        (format!("blobs/{}", digest(&manifest)), &manifest),
        (format!("blobs/{}", digest(config)), config),
        (format!("blobs/{}", digest(archive)), archive),
    ];
    paths.map(|(path, body)| (format!("/v2/charts/edge/{path}"), body.to_vec())).into()
}

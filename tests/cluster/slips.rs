//! Makes seeded slips in sound objects, and compares waitlint's verdict on each with the real API server's.
//!
//! `WAITLINT_SLIP_SEED` and `WAITLINT_SLIPS` choose other slips, or more.

use std::collections::{HashMap, HashSet};
use std::fs;

use kube::config::{KubeConfigOptions, Kubeconfig};
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::cluster::{Cluster, eventually};
use crate::support::{corpus, project, run, waitlint};

/// Of the slips that the server refuses, the share that must be found.
const RECALL: f64 = 0.95;

struct Server {
    runtime: tokio::runtime::Runtime,
    client: kube::Client,
    /// By API version.
    resources: HashMap<String, Value>,
    _cluster: Cluster,
}

impl Server {
    fn start() -> Self {
        let cluster = Cluster::start(&["--allow-privileged"]);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let client = runtime.block_on(async {
            let file = Kubeconfig::read_from(cluster.kubeconfig()).unwrap();
            let mut config = kube::Config::from_custom_kubeconfig(file, &KubeConfigOptions::default()).await.unwrap();
            config.proxy_url = None;
            kube::Client::try_from(config).unwrap()
        });
        Self { runtime, client, resources: HashMap::new(), _cluster: cluster }
    }

    /// The answer, or else the server's refusal.
    fn request(&self, method: &str, path: &str, body: &Value) -> Result<Value, String> {
        let media = if method == "PATCH" { "application/apply-patch+yaml" } else { "application/json" };
        let request = http::Request::builder().method(method).uri(path).header("content-type", media);
        let request = request.body(body.to_string().into_bytes()).unwrap();
        self.runtime.block_on(self.client.request(request)).map_err(|error| match error {
            kube::Error::Api(status) => status.message,
            other => panic!("{path}: {other}"),
        })
    }

    /// Where objects like this one are sent, if the server has that kind.
    fn collection(&mut self, object: &Value) -> Option<String> {
        let version = object["apiVersion"].as_str()?;
        let base = format!("/{}/{version}", if version.contains('/') { "apis" } else { "api" });
        let find = |listed: &Value| {
            let is_it = |it: &&Value| it["kind"] == object["kind"] && !it["name"].as_str().unwrap().contains('/');
            listed["resources"].as_array()?.iter().find(is_it).cloned()
        };
        let resource = self.resources.get(version).and_then(find).or_else(|| {
            self.resources.insert(version.to_owned(), self.request("GET", &base, &Value::Null).ok()?);
            find(&self.resources[version])
        })?;
        let namespace = object["metadata"]["namespace"].as_str().filter(|it| !it.is_empty()).unwrap_or("default");
        let scope =
            if resource["namespaced"] == true { format!("/namespaces/{}", escaped(namespace)) } else { String::new() };
        Some(format!("{base}{scope}/{}", resource["name"].as_str()?))
    }

    /// A dry run, by server-side apply as Helm 4 sends it, or by a create as Helm 3 does.
    fn refusal(&mut self, object: &Value, waiter: &str) -> Option<String> {
        let Some(collection) = self.collection(object) else { return Some("no such kind".to_owned()) };
        let name = escaped(object["metadata"]["name"].as_str().unwrap_or_default());
        match waiter {
            "helm4" => {
                self.request("PATCH", &format!("{collection}/{name}?dryRun=All&fieldManager=test&force=true"), object)
            }
            _ => self.request("POST", &format!("{collection}?dryRun=All"), object),
        }
        .err()
    }

    fn install(&mut self, crd: &Value) {
        let mut crd = crd.clone();
        // No webhook is there to convert.
        crd["spec"].as_object_mut().unwrap().remove("conversion");
        self.request("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", &crd).unwrap();
        let spec = &crd["spec"];
        let served = spec["versions"].as_array().unwrap().iter().find(|version| version["served"] == true).unwrap();
        let version = format!("{}/{}", spec["group"].as_str().unwrap(), served["name"].as_str().unwrap());
        eventually("the CRD", || self.collection(&json!({"apiVersion": version, "kind": spec["names"]["kind"]})));
    }
}

fn escaped(step: &str) -> String {
    step.bytes().map(|byte| format!("%{byte:02X}")).collect()
}

fn read(text: &str) -> Vec<Value> {
    let documents = serde_yaml::Deserializer::from_str(text).map_while(|document| Value::deserialize(document).ok());
    documents.filter(|document| document["kind"].is_string()).collect()
}

fn stream(objects: &[Value]) -> String {
    objects.iter().map(|object| format!("---\n{object}\n")).collect()
}

/// The JSON pointer of each value below `value`.
fn pointers(value: &Value, at: &str, found: &mut Vec<String>) {
    let fields =
        value.as_object().into_iter().flatten().map(|(key, field)| (key.replace('~', "~0").replace('/', "~1"), field));
    let items = value.as_array().into_iter().flatten().enumerate().map(|(index, item)| (index.to_string(), item));
    for (step, inner) in fields.chain(items) {
        found.push(format!("{at}/{step}"));
        pointers(inner, &format!("{at}/{step}"), found);
    }
}

/// What a person or a template might write in place of `value`.
fn mistakes(value: &Value) -> Vec<Value> {
    match value {
        Value::Bool(flag) => vec![json!(flag.to_string())],
        Value::Number(number) => vec![json!(number.to_string()), json!(-1), json!(0), json!(70000), json!(1.5)],
        Value::String(text) => {
            let spelt =
                [String::new(), text.to_uppercase(), text.to_lowercase(), format!("{text}_a b"), text.repeat(20)];
            spelt.into_iter().map(Value::from).chain([json!(1), json!(true), json!([text])]).collect()
        }
        Value::Array(items) => {
            let repeated = items.iter().chain(items.first()).cloned().collect();
            [json!([]), repeated].into_iter().chain(items.first().cloned()).collect()
        }
        _ => vec![json!({}), json!([value]), json!("text")],
    }
}

/// The object with one value replaced, left empty, lost, misspelt or indented too little.
fn slip(object: &Value, random: &mut TestRng) -> Value {
    let mut places = Vec::new();
    pointers(object, "", &mut places);
    places.retain(|place| !["/apiVersion", "/kind", "/status"].iter().any(|part| place.starts_with(part)));
    let place = &places[random.random_range(0..places.len())];
    let (around, key) = place.rsplit_once('/').unwrap();
    let (key, mut slipped) = (key.replace("~1", "/").replace("~0", "~"), object.clone());
    let choice = random.random_range(0..8);
    let is_field = object.pointer(around).unwrap().is_object();
    if choice >= 3 || !is_field {
        let value = slipped.pointer_mut(place).unwrap();
        let mut choices = if choice == 3 { vec![Value::Null] } else { mistakes(value) };
        *value = choices.swap_remove(random.random_range(0..choices.len()));
        return slipped;
    }
    let value = slipped.pointer_mut(around).unwrap().as_object_mut().unwrap().shift_remove(&key).unwrap();
    let above =
        around.rsplit_once('/').map(|(above, _)| above).filter(|above| object.pointer(above).unwrap().is_object());
    match (choice, above) {
        (0, _) => {}
        (1, Some(above)) if !above.is_empty() => slipped.pointer_mut(above).unwrap()[key] = value,
        _ => slipped.pointer_mut(around).unwrap()[format!("{key}s")] = value,
    }
    slipped
}

/// For each object, what waitlint says if it takes the object to be refused.
fn verdicts(objects: &[Value], crds: &[Value], waiter: &str) -> Vec<Option<String>> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("crds.yaml"), stream(crds)).unwrap();
    let mut command =
        waitlint(&["check", "--format=json", "--crds=crds.yaml", "--kube-version=1.34.3", "--waiter", waiter, "-"]);
    let report = run(command.current_dir(folder.path()), stream(objects)).json();
    let mut verdicts = vec![None; objects.len()];
    // Beside a ResourceQuota, the objects of one run would count against it.
    let is_refusal =
        |it: &&Value| it["rule"] == "refused-object" && !it["message"].as_str().unwrap().contains(": ResourceQuota/");
    for finding in report["findings"].as_array().unwrap().iter().filter(is_refusal) {
        let line = finding["location"]["line"].as_u64().unwrap() as usize;
        verdicts[line / 2 - 1] = Some(finding["message"].to_string());
    }
    verdicts
}

fn compare(objects: Vec<Value>) {
    let setting = |name: &str, default: u64| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let seed = setting("WAITLINT_SLIP_SEED", 1).to_le_bytes().repeat(4);
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &seed);
    let mut server = Server::start();

    let (mut crds, mut sound): (Vec<Value>, Vec<Value>) =
        objects.into_iter().partition(|object| object["kind"] == "CustomResourceDefinition");
    // Helm does not deploy its tests.
    sound.retain(|it| {
        !it["metadata"]["annotations"]["helm.sh/hook"].as_str().is_some_and(|events| events.contains("test"))
    });
    let group = |object: &Value| object["apiVersion"].as_str().unwrap().split('/').next().unwrap().to_owned();
    let mut wanted: HashSet<(Value, Value)> = sound.iter().map(|it| (group(it).into(), it["kind"].clone())).collect();
    crds.retain(|crd| wanted.remove(&(crd["spec"]["group"].clone(), crd["spec"]["names"]["kind"].clone())));
    crds.iter().for_each(|crd| server.install(crd));
    for name in sound.iter().filter_map(|object| object["metadata"]["namespace"].as_str()).collect::<HashSet<_>>() {
        let _ = server.request("POST", "/api/v1/namespaces", &json!({"metadata": {"name": name}}));
    }
    let refusals: Vec<Option<String>> = sound.iter().map(|object| server.refusal(object, "helm4")).collect();
    for (refusal, verdict) in refusals.iter().zip(verdicts(&sound, &crds, "helm4")) {
        assert!(refusal.is_some() || verdict.is_none(), "the server accepts it: {verdict:?}");
    }
    let mut refusals = refusals.into_iter();
    sound.retain(|_| refusals.next().flatten().is_none());

    // A large object has more places for a slip.
    let weighted: Vec<&Value> =
        sound.iter().flat_map(|it| std::iter::repeat_n(it, (it.to_string().len() / 300).clamp(1, 12))).collect();
    let slips = (0..setting("WAITLINT_SLIPS", 600))
        .map(|_| slip(weighted[random.random_range(0..weighted.len())], &mut random));
    let slips: Vec<Value> = slips.collect();
    for waiter in ["helm4", "helm3"] {
        let alarms: Vec<String> = verdicts(&sound, &crds, waiter).into_iter().flatten().collect();
        assert_eq!(alarms, [""; 0], "sound objects are called wrong");
        let (mut refused, mut missed) = (0, Vec::new());
        for (slipped, verdict) in slips.iter().zip(verdicts(&slips, &crds, waiter)) {
            let refusal = server.refusal(slipped, waiter);
            assert!(refusal.is_some() || verdict.is_none(), "the server accepts {slipped}\n{verdict:?}");
            refused += usize::from(refusal.is_some());
            missed.extend(refusal.filter(|_| verdict.is_none()));
        }
        let found = refused - missed.len();
        println!(
            "{waiter}: {} sound objects; {found} found of {refused} refused, of {} slips",
            sound.len(),
            slips.len()
        );
        assert!(refused > slips.len() / 3 && found as f64 >= RECALL * refused as f64, "{missed:#?}");
    }
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn slips_in_objects_of_every_usual_kind_are_judged_as_the_server_does() {
    let files =
        ["crd.yaml", "sound.yaml"].map(|name| fs::read_to_string(project("fixtures/refusals").join(name)).unwrap());
    compare(files.iter().flat_map(|text| read(text)).collect());
}

#[test]
#[ignore = "needs WAITLINT_CORPUS"]
fn slips_in_the_corpus_are_judged_as_the_server_does() {
    let mut files: Vec<_> = ["crds", "rendered"]
        .iter()
        .flat_map(|folder| fs::read_dir(corpus(folder)).unwrap())
        .map(|it| it.unwrap().path())
        .collect();
    files.sort();
    // yq reads the YAML as Helm does, where `0644` is a number.
    let as_json = |file: &std::path::PathBuf| {
        let mut yq = std::process::Command::new(crate::support::tools::tool("yq"));
        run(yq.args(["--output-format=json", "--indent=0", "select(.kind)"]).arg(file), "").expect_code(0).stdout
    };
    let texts: Vec<String> = files.iter().map(as_json).collect();
    compare(texts.iter().flat_map(|text| text.lines()).map(|line| serde_json::from_str(line).unwrap()).collect());
}

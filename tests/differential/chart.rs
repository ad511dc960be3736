//! A chart to deploy, and the values in it that differ from one render to the next.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use crate::site::text;
use crate::support::cluster::isolated;
use crate::support::tools::Helm;
use crate::support::{project, run};

/// As long as the release names of the sequences, so that a chart cuts both short alike.
const SAMPLE_RELEASE: &str = "s00000-v0";

pub struct Chart {
    pub folder: PathBuf,
    /// The chart has values that make each fault.
    pub is_staged: bool,
    /// Each as `Kind/name` and a JSON pointer.
    random: BTreeSet<(String, String)>,
}

impl Chart {
    pub fn staged() -> Self {
        Self { folder: project("fixtures/helm-charts/staged"), is_staged: true, random: BTreeSet::new() }
    }

    pub fn from_folder(folder: PathBuf) -> Self {
        let home = tempfile::tempdir().unwrap();
        let render = || {
            let mut helm = isolated(Helm::V4.binary(), home.path());
            documents(&run(helm.args(["template", SAMPLE_RELEASE]).arg(&folder), "").expect_code(0).stdout)
        };
        let mut random = BTreeSet::new();
        for (one, other) in render().iter().zip(&render()) {
            for pointer in differences(one, other, "") {
                let label = label(one, SAMPLE_RELEASE);
                random.insert((label.clone(), pointer.replace("/stringData/", "/data/")));
                random.insert((label, pointer));
            }
        }
        Self { folder, is_staged: false, random }
    }

    pub fn is_random(&self) -> bool {
        !self.random.is_empty()
    }

    /// Blanks what the chart draws at random, such as a password and each checksum of it.
    pub fn blank_random(&self, object: &mut Value, release: &str) {
        let own = label(object, release);
        for (_, pointer) in self.random.iter().filter(|(label, _)| *label == own) {
            object.pointer_mut(pointer).map(Value::take);
        }
    }
}

pub fn label(object: &Value, release: &str) -> String {
    format!("{}/{}", text(&object["kind"]), text(&object["metadata"]["name"]).replace(release, "RELEASE"))
}

pub fn documents(yaml: &str) -> Vec<Value> {
    let all = serde_yaml::Deserializer::from_str(yaml).map(|document| Value::deserialize(document).unwrap());
    all.filter(Value::is_object).collect()
}

/// The JSON pointers at which two values differ.
pub fn differences(one: &Value, other: &Value, pointer: &str) -> Vec<String> {
    match (one, other) {
        (Value::Object(fields), Value::Object(others)) => {
            let keys: BTreeSet<&String> = fields.keys().chain(others.keys()).collect();
            let below = |key: &str| format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"));
            keys.into_iter().flat_map(|key| differences(&one[key], &other[key], &below(key))).collect()
        }
        (Value::Array(items), Value::Array(others)) if items.len() == others.len() => (0..items.len())
            .flat_map(|index| differences(&one[index], &other[index], &format!("{pointer}/{index}")))
            .collect(),
        _ if one == other => Vec::new(),
        _ => vec![pointer.to_owned()],
    }
}

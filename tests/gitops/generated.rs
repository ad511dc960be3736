//! The expressions that `--fix` writes, for every kind of the catalogue: they give the intended verdicts, they mean the
//! same to cel-go as to us, and Flux's real CRDs accept the objects that hold them.

use std::fs;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::repository::{Report, Repository, kustomization, release};
use crate::support::cluster::{Cluster, eventually};
use crate::support::{BINARY, corpus, project, run, waitlint};

const IN_FORCE: &str = "the policy is in force";
const PROBES: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: probes.cel.example.com}
spec:
  group: cel.example.com
  scope: Namespaced
  names: {kind: Probe, plural: probes}
  versions:
    - {name: v1, served: true, storage: true,
       schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
";

/// What is asked for two objects of a kind, `first` and `second`.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Wish {
    RelaxBoth,
    RelaxFirst,
    WaitForBoth,
}

struct Generated {
    wish: Wish,
    /// The kind's entry in the catalogue.
    kind: Value,
    /// The entry of `healthCheckExprs`.
    entry: Value,
}

struct Harvest {
    entries: Vec<Generated>,
    owners: Vec<String>,
}

static HARVEST: LazyLock<Harvest> = LazyLock::new(|| {
    let mut harvest = Harvest { entries: Vec::new(), owners: Vec::new() };
    let files = fs::read_dir(project("rules")).unwrap().map(|file| file.unwrap().path());
    for (at, file) in files.filter(|file| file.extension().is_some_and(|extension| extension == "yaml")).enumerate() {
        let group = yaml(&fs::read_to_string(file).unwrap());
        for (turn, wish) in [Wish::RelaxBoth, Wish::RelaxFirst, Wish::WaitForBoth].into_iter().enumerate() {
            let owner = match (at + turn) % 2 {
                0 => release("owner", "./chart", ""),
                _ => kustomization("owner", "./path", "wait: true"),
            };
            harvest.add(&group, wish, &owner);
        }
    }
    harvest
});

fn yaml(text: &str) -> Value {
    let mut value: serde_yaml::Value = serde_yaml::from_str(text).unwrap();
    value.apply_merge().unwrap();
    serde_json::to_value(value).unwrap()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

impl Harvest {
    fn add(&mut self, group: &Value, wish: Wish, owner: &str) {
        let repository = Repository::new(&[("owner.yaml", owner)]);
        let mut command = repository.command(BINARY);
        command.args(["check", "--fix", "--unsafe-fixes", "--fail-on=never", "--flux-object=owner.yaml", "-"]);
        let mut manifests = String::new();
        let kinds: Vec<&Value> = items(&group["kinds"]).iter().filter(|kind| kind["ready"].is_string()).collect();
        for kind in &kinds {
            let [group, version, name] =
                [&group["group"], &kind["version"], &kind["kind"]].map(|text| text.as_str().unwrap());
            for object in ["first", "second"] {
                let api_version = if group.is_empty() { version.to_owned() } else { format!("{group}/{version}") };
                manifests += &format!("---\napiVersion: {api_version}\nkind: {name}\nmetadata: {{name: {object}}}\n");
            }
            command.args(match wish {
                Wish::RelaxBoth => vec![format!("--policy={name}=observed")],
                Wish::RelaxFirst => {
                    vec![format!("--policy={name}/first=observed"), format!("--policy={name}/second=ready")]
                }
                Wish::WaitForBoth => vec![format!("--policy={name}=ready")],
            });
        }
        run(&mut command, &manifests).expect_code(0);
        let fixed = repository.read("owner.yaml");
        for entry in items(&yaml(&fixed)["spec"]["healthCheckExprs"]) {
            let kind = (*kinds.iter().find(|kind| kind["kind"] == entry["kind"]).unwrap()).clone();
            self.entries.push(Generated { wish, kind, entry: entry.clone() });
        }
        self.owners.extend((fixed != owner).then_some(fixed));
    }
}

impl Generated {
    /// Each sample that has a status, on each of the two objects.
    fn objects(&self) -> Vec<(&Value, Value)> {
        let samples = items(&self.kind["samples"]).iter().filter(|sample| sample["status"].is_object());
        let object = |sample: &Value, name: &str| {
            json!({
                "apiVersion": self.entry["apiVersion"],
                "kind": self.entry["kind"],
                "metadata": {"name": name, "namespace": "default", "generation": 1},
                "spec": sample.get("spec").unwrap_or(&json!({})),
                "status": sample["status"],
            })
        };
        samples.flat_map(|sample| ["first", "second"].map(|name| (sample, object(sample, name)))).collect()
    }
}

/// The expression with an object's fields bound as Flux binds them, where `it` is the object.
fn bound(expression: &str) -> String {
    ["metadata", "spec", "status"]
        .iter()
        .fold(format!("({expression})"), |inner, field| format!("[it.{field}].all({field}, {inner})"))
}

fn statuses(objects: impl Iterator<Item = Value>) -> Vec<Value> {
    let stream: String = objects.map(|object| format!("---\n{object}\n")).collect();
    items(&run(&mut waitlint(&["status", "--format=json", "-"]), stream).json()["objects"]).to_vec()
}

/// What the real binary makes of each expression on its object, or `None` for an error.
fn ours(cases: &[(&str, &Value)]) -> Vec<Option<bool>> {
    let probe = |(expression, object): &(&str, &Value)| {
        let metadata = json!({"name": "probe", "annotations": {"waitlint/ready": format!("[sample].all(it, {})", bound(expression))}});
        json!({"apiVersion": "cel.example.com/v1", "kind": "Probe", "metadata": metadata, "sample": object})
    };
    let result = |judged: &Value| judged["reason"].as_str()?.strip_prefix("waitlint/ready is ")?.parse().ok();
    let mut results = statuses(cases.iter().filter(|(text, _)| text.parse::<bool>().is_err()).map(probe)).into_iter();
    cases.iter().map(|(text, _)| text.parse().ok().or_else(|| result(&results.next().unwrap()))).collect()
}

#[test]
fn each_expression_gives_the_intended_verdict() {
    let cases: Vec<_> = HARVEST
        .entries
        .iter()
        .flat_map(|it| it.objects().into_iter().map(move |(sample, object)| (it, sample, object)))
        .collect();
    let results = |key: &str| {
        ours(
            &cases
                .iter()
                .map(|(it, _, object)| (it.entry[key].as_str().unwrap_or("false"), object))
                .collect::<Vec<_>>(),
        )
    };
    let (failed, current, defaults) =
        (results("failed"), results("current"), statuses(cases.iter().map(|(_, _, object)| object.clone())));
    let mut wrong = Vec::new();
    for (at, (generated, sample, object)) in cases.iter().enumerate() {
        // Flux runs no expression on a status of an earlier generation.
        if object["status"]["observedGeneration"].as_i64().is_some_and(|observed| observed != 1) {
            continue;
        }
        let verdict = match (failed[at], current[at]) {
            (Some(true), _) => "fail",
            (Some(false), Some(true)) => "pass",
            (Some(false), Some(false)) => "wait",
            _ => "error",
        };
        let is_relaxed = generated.wish == Wish::RelaxBoth
            || generated.wish == Wish::RelaxFirst && object["metadata"]["name"] == "first";
        let keeps_default = generated.wish == Wish::RelaxFirst && defaults[at]["waiters"]["flux-kustomize"] == verdict;
        let is_right = match sample["state"].as_str().unwrap() {
            _ if is_relaxed => verdict == "pass",
            "ready" => verdict == "pass",
            "failed" => verdict == "fail" || verdict == "wait" || keeps_default,
            _ => verdict == "wait" || keeps_default,
        };
        if !is_right {
            wrong.push(format!("{:?}: {verdict} where {} by {}", generated.wish, sample["means"], generated.entry));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    for wish in [Wish::RelaxBoth, Wish::RelaxFirst, Wish::WaitForBoth] {
        let count = HARVEST.entries.iter().filter(|it| it.wish == wish).count();
        println!("{count} entries for {wish:?}");
        assert!(count >= 30, "only {count} entries for {wish:?}");
    }
}

#[test]
fn the_catalogues_tests_take_no_condition_of_an_earlier_generation() {
    let mut cases = Vec::new();
    for generated in HARVEST.entries.iter().filter(|it| it.wish == Wish::WaitForBoth) {
        for (_, mut object) in generated.objects() {
            let status = &object["status"];
            if status["observedGeneration"].is_null() && status.to_string().contains("observedGeneration") {
                object["metadata"]["generation"] = 2.into();
                let tests = ["current", "failed"].iter().filter_map(|key| generated.entry[key].as_str());
                cases.extend(tests.map(|test| (test, object.clone())));
            }
        }
    }
    let cases: Vec<(&str, &Value)> = cases.iter().map(|(test, object)| (*test, object)).collect();
    let wrong: Vec<_> = cases.iter().zip(ours(&cases)).filter(|(_, result)| *result != Some(false)).collect();
    assert!(cases.len() > 100 && wrong.is_empty(), "of {}: {wrong:#?}", cases.len());
}

#[test]
fn a_relaxed_object_passes_with_no_status() {
    let relaxed = HARVEST.entries.iter().filter(|it| it.wish != Wish::WaitForBoth);
    let probes = relaxed.map(|it| {
        let test = format!("!({}) && ({})", it.entry["failed"].as_str().unwrap_or("false"), it.entry["current"].as_str().unwrap());
        json!({"apiVersion": "cel.example.com/v1", "kind": "Probe", "metadata": {"name": "first", "annotations": {"waitlint/ready": test}}})
    });
    let judged = statuses(probes);
    assert!(!judged.is_empty() && judged.iter().all(|it| it["state"] == "ready"), "{judged:#?}");
}

#[test]
fn our_own_rules_find_nothing_in_them() {
    let owners =
        HARVEST.owners.iter().enumerate().map(|(at, owner)| owner.replace("name: owner", &format!("name: owner-{at}")));
    let mut command = waitlint(&["check", "--format=json", "--waiter=flux-kustomize", "-"]);
    if std::env::var_os("WAITLINT_CORPUS").is_some() {
        command.arg("--crds").arg(corpus("crds"));
    }
    let mut report = Report::of(&run(&mut command, owners.collect::<String>()));
    report.findings.retain(|finding| finding["rule"].as_str().unwrap().contains("-health-"));
    let messages: Vec<&Value> = report.findings.iter().map(|finding| &finding["message"]).collect();
    assert!(messages.is_empty(), "{messages:#?}");
}

#[test]
#[ignore = "needs the tools of scripts/test"]
fn cel_go_agrees_on_every_sample() {
    let objects: Vec<Vec<Value>> =
        HARVEST.entries.iter().map(|it| it.objects().into_iter().map(|(_, object)| object).collect()).collect();
    let mut tests = Vec::new();
    for (generated, objects) in HARVEST.entries.iter().zip(&objects) {
        tests.extend(["current", "failed"].iter().filter_map(|key| Some((generated.entry[key].as_str()?, objects))));
    }
    let cases: Vec<(&str, &Value)> =
        tests.iter().flat_map(|(text, objects)| objects.iter().map(move |object| (*text, object))).collect();
    let mut verdicts = ours(&cases).into_iter();
    println!("{} expressions, {} verdicts", tests.len(), cases.len());

    let (mut validations, mut lists) = (vec![json!({"expression": "false", "message": IN_FORCE})], Vec::new());
    let mut errors = 0;
    for (text, objects) in tests {
        let mut validate = |cases: Vec<Value>, test: String, message: &str| {
            validations.push(
                json!({"expression": format!("object.lists[{}].all(it, {test})", lists.len()), "message": message}),
            );
            lists.push(cases);
        };
        let case = |(object, verdict): (&Value, Option<bool>)| json!({"metadata": object["metadata"], "spec": object["spec"], "status": object["status"], "expected": verdict});
        let (erring, judged): (Vec<_>, Vec<_>) =
            objects.iter().zip(verdicts.by_ref()).map(case).partition(|it| it["expected"].is_null());
        validate(judged, bound(&format!("({text}) == it.expected")), &format!("disagreement on {text}"));
        // CEL cannot catch an error, so each one that we expect must give a warning of its own.
        for case in erring {
            errors += 1;
            validate(vec![case], bound(&format!("({text}) == ({text})")), "unreachable");
        }
    }

    let namespace = Cluster::shared().namespace("cel");
    namespace.apply(PROBES);
    let rule = yaml("{apiGroups: [cel.example.com], apiVersions: [v1], operations: [CREATE], resources: [probes]}");
    for (kind, spec) in [
        (
            "ValidatingAdmissionPolicy",
            json!({"matchConstraints": {"resourceRules": [rule]}, "validations": validations}),
        ),
        ("ValidatingAdmissionPolicyBinding", json!({"policyName": "probes", "validationActions": ["Warn"]})),
    ] {
        let object = json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": "probes"}, "spec": spec});
        namespace.kubectl_with(&["create", "--validate=false", "--filename=-"], &object.to_string()).expect_code(0);
    }
    let probe =
        json!({"apiVersion": "cel.example.com/v1", "kind": "Probe", "metadata": {"name": "all"}, "lists": lists});
    let warnings = eventually("the policy", || {
        let create = ["create", "--dry-run=server", "--validate=false", "--filename=-"];
        Some(namespace.kubectl_with(&create, &probe.to_string()).stderr).filter(|said| said.contains("Warning"))
    });
    assert!(warnings.contains(IN_FORCE) && !warnings.contains("disagreement"), "{warnings}");
    assert_eq!(warnings.lines().count(), 1 + errors, "{warnings}");
}

#[test]
#[ignore = "needs WAITLINT_CORPUS"]
fn fluxs_crds_in_the_corpus_accept_the_fixed_objects() {
    let crds = corpus("crds");
    let namespace = Cluster::shared().namespace("flux");
    for group in ["helm", "kustomize"] {
        namespace.apply(&fs::read_to_string(crds.join(format!("{group}.toolkit.fluxcd.io.yaml"))).unwrap());
    }
    let create = |manifests: &str| {
        namespace.kubectl_with(
            &["create", "--dry-run=server", "--validate=strict", "--filename=-"],
            &manifests.replace(", namespace: flux-system", ""),
        )
    };
    let created = create(&HARVEST.owners.concat()).expect_code(0).stdout;
    assert_eq!(created.lines().count(), HARVEST.owners.len());
    assert!(created.contains("helmrelease") && created.contains("kustomization"));
    create(&HARVEST.owners[0].replace("current", "misspelt")).expect_code(1);
}

//! The transformers that a kustomization names by a field: namespace, prefix, labels, replicas and images.

use foldhash::HashMap;
use serde_json::Value;

use super::regexes;
use super::resource::{KustomizeResource, ResourceNames, add_pairs, visit};
use crate::manifest::Fields;

pub fn rename(kustomization: &Value, built: &mut [KustomizeResource]) {
    let [namespace, prefix, suffix] = ["namespace", "namePrefix", "nameSuffix"].map(|key| kustomization[key].text());
    for resource in built {
        if !namespace.is_empty() {
            set_namespace(resource, namespace);
        }
        if !matches!(resource.kind(), "APIService" | "CustomResourceDefinition" | "Namespace") {
            if !prefix.is_empty() {
                resource.rename(format!("{prefix}{}", resource.name()));
            }
            if !suffix.is_empty() {
                resource.rename(format!("{}{suffix}", resource.name()));
            }
        }
    }
}

fn set_namespace(resource: &mut KustomizeResource, namespace: &str) {
    resource.remember_name();
    if !resource.is_cluster_scoped() && resource.stated_namespace() != namespace {
        resource.set("metadata/namespace", namespace);
    }
    match (resource.group_and_version().0, resource.kind()) {
        ("", "Namespace") => resource.set("metadata/name", namespace),
        ("apiregistration.k8s.io", "APIService") => resource.set("spec/service/namespace", namespace),
        ("apiextensions.k8s.io", "CustomResourceDefinition") => {
            let path = "spec/conversion/webhook/clientConfig/service/namespace";
            resource.change(|crd| visit(crd, path, false, &mut |value| *value = namespace.into()));
        }
        (_, "ClusterRoleBinding" | "RoleBinding") => visit(resource.value_mut(), "subjects", false, &mut |subjects| {
            for subject in subjects.as_array_mut().into_iter().flatten().filter(|subject| subject["name"] == "default")
            {
                visit(subject, "namespace", true, &mut |value| *value = namespace.into());
            }
        }),
        _ => {}
    }
}

pub fn label(kustomization: &Value, built: &mut [KustomizeResource]) -> Result<(), String> {
    let listed = kustomization["labels"].items().iter().map(|entry| {
        let selectors = entry["includeSelectors"].is_true();
        (&entry["pairs"], selectors || entry["includeTemplates"].is_true(), selectors)
    });
    for (pairs, templates, selectors) in listed.chain([(&kustomization["commonLabels"], true, true)]) {
        for resource in built.iter_mut().filter(|_| pairs.is_object()) {
            let mut places = vec![("metadata/labels".to_owned(), true)];
            if templates {
                places.extend(template_paths(resource).iter().map(|path| (format!("{path}/labels"), true)));
            }
            if selectors {
                places.extend(selector_paths(resource));
            }
            places.iter().for_each(|(path, create)| add_pairs(resource.value_mut(), path, *create, pairs));
            if templates && resource.kind() == "StatefulSet" && resource.group_and_version().0 == "apps" {
                visit(resource.value_mut(), "spec/volumeClaimTemplates", false, &mut |claims| {
                    add_pairs(claims, "metadata/labels", true, pairs);
                });
            }
        }
    }
    let annotations = &kustomization["commonAnnotations"];
    for resource in built.iter_mut().filter(|_| annotations.is_object()) {
        for path in std::iter::once(&"metadata").chain(template_paths(resource)) {
            add_pairs(resource.value_mut(), &format!("{path}/annotations"), true, annotations);
        }
    }
    let plain = |(key, _): (&String, &Value)| matches!(key.as_str(), "pairs" | "includeSelectors" | "includeTemplates");
    let understood = kustomization["labels"].items().iter().all(|entry| entry.entries().all(plain));
    understood.then_some(()).ok_or_else(|| "it chooses the fields that `labels` go in".to_owned())
}

fn template_paths(resource: &KustomizeResource) -> &'static [&'static str] {
    match (resource.group_and_version().0, resource.kind()) {
        ("batch", "CronJob") => &["spec/jobTemplate/metadata", "spec/jobTemplate/spec/template/metadata"],
        (_, "DaemonSet" | "Deployment" | "ReplicaSet" | "ReplicationController")
        | ("apps", "StatefulSet")
        | ("batch", "Job") => &["spec/template/metadata"],
        _ => &[],
    }
}

/// The selectors of a kind, each with whether it is made if missing.
fn selector_paths(resource: &KustomizeResource) -> Vec<(String, bool)> {
    let (group, version) = resource.group_and_version();
    let own: &[(&str, bool)] = match (group, resource.kind()) {
        (_, "ReplicationController" | "Service") if version == "v1" => &[("spec/selector", true)],
        (_, "DaemonSet" | "Deployment" | "ReplicaSet") | ("apps", "StatefulSet") => {
            &[("spec/selector/matchLabels", true)]
        }
        ("batch", "Job") | ("policy", "PodDisruptionBudget") => &[("spec/selector/matchLabels", false)],
        ("batch", "CronJob") => &[("spec/jobTemplate/spec/selector/matchLabels", false)],
        ("networking.k8s.io", "NetworkPolicy") => &[
            ("spec/podSelector/matchLabels", false),
            ("spec/ingress/from/podSelector/matchLabels", false),
            ("spec/egress/to/podSelector/matchLabels", false),
        ],
        _ => &[],
    };
    let mut paths: Vec<_> = own.iter().map(|&(path, create)| (path.to_owned(), create)).collect();
    if group == "apps" && matches!(resource.kind(), "Deployment" | "StatefulSet") {
        let terms = [
            "preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm",
            "requiredDuringSchedulingIgnoredDuringExecution",
        ];
        let affinities =
            ["podAffinity", "podAntiAffinity"].map(|side| terms.map(|term| format!("affinity/{side}/{term}")));
        let rules = affinities.into_iter().flatten().chain(["topologySpreadConstraints".to_owned()]);
        paths.extend(rules.map(|rule| (format!("spec/template/spec/{rule}/labelSelector/matchLabels"), false)));
    }
    paths
}

pub fn set_replicas(kustomization: &Value, built: &mut [KustomizeResource]) -> Result<(), String> {
    let mut names = None;
    for entry in kustomization["replicas"].items() {
        let name = entry["name"].text();
        let mut found = false;
        for index in names.get_or_insert_with(|| ResourceNames::of(built)).find(name) {
            let resource = &mut built[index];
            if matches!(resource.kind(), "Deployment" | "ReplicaSet" | "ReplicationController" | "StatefulSet") {
                resource.set("spec/replicas", entry["count"].clone());
                found = true;
            }
        }
        if !found {
            return Err(format!("`replicas` names {name}, which it does not hold"));
        }
    }
    Ok(())
}

/// `entries` are those of `images`. Each sees an image as the entries before it have left it.
pub fn set_images(entries: &[Value], built: &mut [KustomizeResource]) -> Result<(), String> {
    let (mut by_name, mut patterns) = (HashMap::<&str, Vec<usize>>::default(), Vec::new());
    for (position, entry) in entries.iter().enumerate() {
        if entry.entries().any(|(key, value)| key == "tagSuffix" || !value.is_string()) {
            return Err("an image has a `tagSuffix`, or a tag that is not a string".to_owned());
        }
        let name = entry["name"].text();
        if regexes::is_plain(name) {
            by_name.entry(name).or_default().push(position);
        } else {
            // Go's `\w` is ASCII, and the Unicode one takes long to compile.
            let pattern = format!(r"{name}(?-u)(:[\w.{{}}-]*)?(@[\w.+-]+:[\w.{{}}-]*)?");
            regexes::matches(&pattern, "").ok_or("an image's name is no regular expression")?;
            patterns.push((position, pattern));
        }
    }
    let next_entry = |image: &str, from: usize| {
        let (name, tag, _) = parts_of(image);
        let named = [name, &format!("{name}:{tag}")].map(|name| by_name.get(name)).into_iter().flatten().flatten();
        let matched = patterns.iter().filter(|(_, pattern)| regexes::matches(pattern, image) == Some(true));
        named.chain(matched.map(|(position, _)| position)).copied().filter(|position| *position >= from).min()
    };
    let mut replace = |image: &mut Value| {
        let mut from = 0;
        while let Some(position) = next_entry(image.text(), from) {
            *image = replaced_image(image.text(), &entries[position]).into();
            from = position + 1;
        }
    };
    for resource in built.iter_mut().filter(|it| !entries.is_empty() && it.kind() != "CustomResourceDefinition") {
        resource.change(|value| {
            visit_images(value, &mut replace);
            for path in ["spec/volumes/image/reference", "spec/template/spec/volumes/image/reference"] {
                visit(value, path, false, &mut replace);
            }
        });
    }
    Ok(())
}

/// kustomize takes any list named `containers` or `initContainers` for one, at any depth and in any kind.
fn visit_images(value: &mut Value, action: &mut dyn FnMut(&mut Value)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| visit_images(item, action)),
        Value::Object(fields) => {
            for (key, field) in fields {
                visit_images(field, action);
                if field.is_array() && (key == "containers" || key == "initContainers") {
                    visit(field, "image", false, action);
                }
            }
        }
        _ => {}
    }
}

/// The name, the tag and the digest.
fn parts_of(image: &str) -> (&str, &str, &str) {
    let (rest, digest) = image.split_once('@').unwrap_or((image, ""));
    let (name, tag) = rest.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((rest, ""));
    (name, tag, digest)
}

fn replaced_image(image: &str, entry: &Value) -> String {
    let (name, tag, digest) = parts_of(image);
    let name = Some(entry["newName"].text()).filter(|new| !new.is_empty()).unwrap_or(name);
    let (tag, digest) = match (entry["newTag"].text(), entry["digest"].text()) {
        ("", "") => (tag, digest),
        new => new,
    };
    let marked = |mark: char, part: &str| if part.is_empty() { String::new() } else { format!("{mark}{part}") };
    format!("{name}{}{}", marked(':', tag), marked('@', digest))
}

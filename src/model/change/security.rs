//! Checks a pod against the Pod Security level that its namespace enforces.
//!
//! The checks follow https://kubernetes.io/docs/concepts/security/pod-security-standards/. Those that differ between
//! versions of the standard, on sysctls and SELinux, are left out.

use serde_json::Value;

use super::{Obstacle, ObstacleFinder, ObstacleKind};
use crate::manifest::{FieldPath, Fields, field};
use crate::model::release::Id;
use crate::model::release::pods::Pods;

const ENFORCE: &str = "pod-security.kubernetes.io/enforce";

const BASELINE_CAPABILITIES: &str = "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP \
    SETGID SETPCAP SETUID SYS_CHROOT";
/// The types of volume that `restricted` forbids. The API server drops a key that is no type at all.
const FORBIDDEN_VOLUMES: &str = "awsElasticBlockStore azureDisk azureFile cephfs cinder fc flexVolume flocker \
    gcePersistentDisk gitRepo glusterfs hostPath iscsi nfs photonPersistentDisk portworxVolume quobyte rbd scaleIO \
    storageos vsphereVolume";
const APP_ARMOR_PREFIX: &str = "container.apparmor.security.beta.kubernetes.io/";

/// A field below the pod's `spec`, and the requirement that it violates.
type SecurityViolation = (FieldPath, &'static str);

impl ObstacleFinder<'_, '_> {
    pub(super) fn pod_security(&self, id: Id, pods: Pods) -> Vec<Obstacle> {
        let namespace = self.namespace_of(id);
        let Some(own) = &namespace.own else { return Vec::new() };
        let level = own.object.label(ENFORCE).unwrap_or_default();
        let violations = match level {
            "baseline" => baseline(pods),
            "restricted" => [baseline(pods), restricted(pods)].concat(),
            _ => Vec::new(),
        };
        let Some((field, _)) = violations.first() else { return Vec::new() };
        // These checks match the standard from Kubernetes 1.25 on.
        let is_old = |version: &&str| {
            version.strip_prefix("v1.").and_then(|minor| minor.parse::<u32>().ok()).is_some_and(|minor| minor < 25)
        };
        let pinned = own.object.label(&format!("{ENFORCE}-version")).filter(is_old);
        let wanted: indexmap::IndexSet<&str> = violations.iter().map(|(_, wanted)| *wanted).collect();
        let wanted = Vec::from_iter(wanted).join("; ");
        let cause = format!("{} refuses its pods, since the Pod Security level `{level}` wants {wanted}", own.object);
        let obstacle =
            Obstacle::new(ObstacleKind::Admission, pods.path(field.clone()), format!("not `{level}`"), cause)
                .perhaps_if(pinned.map(|version| format!("version {version} of the standard wants that too")))
                .perhaps_if(self.unless_mutated())
                .help(format!("Give the pod what the level wants, or lower `{ENFORCE}` on the namespace."));
        vec![own.imposes(obstacle, field!["metadata", "labels", ENFORCE], "enforced here")]
    }
}

fn lists(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// A setting of a container's security context, or else of its pod's.
pub(super) fn effective<'v>(pods: Pods<'v>, container: &'v Value, key: &str) -> &'v Value {
    let own = &container["securityContext"][key];
    if own.is_null() { &pods.spec()["securityContext"][key] } else { own }
}

fn baseline(pods: Pods) -> Vec<SecurityViolation> {
    let spec = pods.spec();
    let shared = ["hostNetwork", "hostPID", "hostIPC"].into_iter().filter(|key| spec[key].is_true());
    let mut found: Vec<SecurityViolation> =
        shared.map(|key| (field![key], "no `hostNetwork`, `hostPID` or `hostIPC`")).collect();
    let volumes = spec["volumes"].items().iter().enumerate();
    found.extend(
        volumes.filter(|(_, it)| it["hostPath"].is_object()).map(|(at, _)| (field!["volumes", at], "no `hostPath`")),
    );
    for (list, position, container) in pods.containers() {
        let context = &container["securityContext"];
        let mut added = context["capabilities"]["add"].texts();
        // The pod's own setting is refused even where each container overrides it.
        let is_unconfined = |key| [context, &spec["securityContext"]].iter().any(|it| it[key]["type"] == "Unconfined");
        let annotation = format!("{APP_ARMOR_PREFIX}{}", container["name"].text());
        let is_annotated = pods.template()["metadata"]["annotations"][annotation] == "unconfined";
        let checks = [
            (context["privileged"].is_true(), "no privileged container"),
            (added.any(|it| !lists(BASELINE_CAPABILITIES, it)), "no capability beyond the default ones"),
            (container["ports"].items().iter().any(|it| it["hostPort"].as_u64() > Some(0)), "no `hostPort`"),
            (
                is_unconfined("seccompProfile") || is_unconfined("appArmorProfile") || is_annotated,
                "no `Unconfined` profile",
            ),
        ];
        found.extend(checks.into_iter().filter(|check| check.0).map(|(_, wanted)| (field![list, position], wanted)));
    }
    found
}

fn restricted(pods: Pods) -> Vec<SecurityViolation> {
    let spec = pods.spec();
    let is_other = |volume: &Value| volume.entries().any(|(key, it)| !it.is_null() && lists(FORBIDDEN_VOLUMES, key));
    let volumes = spec["volumes"].items().iter().enumerate().filter(|(_, volume)| is_other(volume));
    let mut found: Vec<SecurityViolation> =
        volumes.map(|(at, _)| (field!["volumes", at], "no volume of that type")).collect();
    let (is_linux, shares_users) = (spec["os"]["name"] != "windows", spec["hostUsers"] != false);
    let own = &spec["securityContext"];
    for (list, position, container) in pods.containers() {
        let (context, setting) = (&container["securityContext"], |key| effective(pods, container, key));
        let capabilities = &context["capabilities"];
        let checks = [
            (is_linux && context["allowPrivilegeEscalation"] != false, "`allowPrivilegeEscalation: false`"),
            (is_linux && !capabilities["drop"].texts().any(|it| it == "ALL"), "`capabilities.drop: [ALL]`"),
            (capabilities["add"].texts().any(|it| it != "NET_BIND_SERVICE"), "no capability but NET_BIND_SERVICE"),
            (
                shares_users && (!setting("runAsNonRoot").is_true() || own["runAsNonRoot"] == false),
                "`runAsNonRoot: true`",
            ),
            (shares_users && (setting("runAsUser") == 0 || own["runAsUser"] == 0), "a user other than 0"),
            (is_linux && setting("seccompProfile")["type"].is_null(), "`seccompProfile.type: RuntimeDefault`"),
        ];
        let field = field![list, position, "securityContext"];
        found.extend(checks.into_iter().filter(|check| check.0).map(|(_, wanted)| (field.clone(), wanted)));
    }
    found
}

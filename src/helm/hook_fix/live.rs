//! What the cluster says of a release, and of each object that might become a hook.

use miette::bail;
use serde_json::json;

use super::ownership::{SharedField, others_keep, shared_fields};
use super::recipe::{RELEASE_NAME, RELEASE_NAMESPACE, RESOURCE_POLICY, holds_data, is_kept};
use crate::base::text::printable;
use crate::cluster::{CONVERTED_ANNOTATION, ClusterClient, Driver, Error, LiveLookup};
use crate::helm::{HelmVersion, Invocation, Verb};
use crate::manifest::Object;
use crate::model::release::LiveKey;

/// Helm writes under this name, whatever its program is called.
const FIELD_MANAGER: &str = "helm";

pub struct LiveRelease<'a> {
    pub helm: &'a Invocation,
    pub name: String,
    cluster: &'a ClusterClient,
    /// The converted hooks of the revisions that Helm upgrades from and would roll back to.
    converted: Vec<Object>,
    was_client_side: bool,
}

pub enum Convertibility {
    Convertible {
        pinned: bool,
    },
    Converted {
        pinned: bool,
    },
    /// With the reason, as a sentence in lower case.
    Refused(String),
}

impl<'a> LiveRelease<'a> {
    pub fn read(helm: &'a Invocation, name: &str, cluster: &'a ClusterClient) -> Result<Self, Error> {
        let driver = Driver::from_env()?;
        let history = cluster.history(name, driver)?;
        let latest = history.last().filter(|latest| latest.status != "uninstalled");
        let deployed = history.iter().rfind(|revision| revision.status == "deployed");
        let mut live = Self { helm, name: name.to_owned(), cluster, converted: Vec::new(), was_client_side: false };
        for revision in latest.into_iter().chain(deployed.filter(|_| deployed != latest)) {
            let Some(record) = live.cluster.revision(name, revision.number, driver)? else { continue };
            live.was_client_side |= !record.is_server_side();
            if record.hooks.iter().any(|hook| hook.manifest.contains(CONVERTED_ANNOTATION)) {
                live.converted.extend(record.hook_objects()?.into_iter().filter(is_marked));
            }
        }
        Ok(live)
    }

    pub fn namespace(&self) -> &str {
        self.cluster.namespace()
    }

    fn namespace_of<'b>(&'b self, object: &'b Object) -> &'b str {
        object.namespace().unwrap_or(self.namespace())
    }

    fn is_same(&self, hook: &Object, object: &Object) -> bool {
        LiveKey::of(hook.value(), self.namespace()) == LiveKey::of(object.value(), self.namespace())
    }

    pub fn lists_as_converted(&self, object: &Object) -> bool {
        self.converted.iter().any(|hook| self.is_same(hook, object))
    }

    pub fn converted_but_not_in(&self, objects: &[Object]) -> Option<&Object> {
        self.converted.iter().find(|hook| !objects.iter().any(|object| self.is_same(hook, object)))
    }

    /// Fails where the object can neither stay a hook nor safely stop being one.
    pub fn convertibility(&self, object: &Object) -> miette::Result<Convertibility> {
        let live = match self.cluster.get(object) {
            Ok(LiveLookup::Found(live)) => live,
            Ok(LiveLookup::Absent | LiveLookup::UnknownKind) => return Ok(self.convertibility_of_absent(object)),
            Err(error) if self.lists_as_converted(object) => {
                bail!("cannot read {}, which was converted to a hook: {error}", printable(&object.to_string()))
            }
            Err(error) => return Ok(Convertibility::Refused(format!("the live object cannot be read: {error}."))),
        };
        if let Some(why) = self.foreign_owner(&live) {
            return Ok(Convertibility::Refused(why));
        }
        let pinned = is_kept(&live) && (is_kept(object) || others_keep(&live, FIELD_MANAGER));
        let converted = is_kept(&live) && is_marked(&live);
        let shared = shared_fields(object, &live, FIELD_MANAGER);
        let conflict = shared.iter().find(|shared| shared.differs || !converted).map(conflict);
        let obstacle = self.mode_obstacle().map(str::to_owned).or(conflict);
        Ok(match obstacle {
            // Under `--no-hooks` a hook is left as it is, which is safe.
            None if converted && !(pinned && self.skips_hooks()) => Convertibility::Converted { pinned },
            Some(why) if converted && !pinned => bail!(
                help = printable(&self.pin_advice("Pin it first", object)).into_owned(),
                "{} was converted to a hook and cannot stay one: {}",
                printable(&object.to_string()),
                printable(&why)
            ),
            Some(why) => Convertibility::Refused(why),
            None if self.skips_hooks() => Convertibility::Refused(NO_HOOKS.to_owned()),
            None if pinned => Convertibility::Convertible { pinned },
            None => Convertibility::Refused(format!(
                "Helm would delete it as it leaves the manifest. Pin it, then run this again: {}",
                self.pin_command(object)
            )),
        })
    }

    fn convertibility_of_absent(&self, object: &Object) -> Convertibility {
        if let Some(why) = self.mode_obstacle().or(self.skips_hooks().then_some(NO_HOOKS)) {
            Convertibility::Refused(why.to_owned())
        } else if holds_data(object) && !is_kept(object) {
            Convertibility::Refused(format!(
                "it holds data, and nothing pins it. Give it `{RESOURCE_POLICY}: keep` in the chart."
            ))
        } else {
            Convertibility::Convertible { pinned: is_kept(object) }
        }
    }

    /// Helm checks no ownership before it applies a hook.
    fn foreign_owner(&self, live: &Object) -> Option<String> {
        match (live.annotation(RELEASE_NAME), live.annotation(RELEASE_NAMESPACE)) {
            _ if !live["metadata"]["deletionTimestamp"].is_null() => Some("the live object is being deleted.".into()),
            (Some(name), Some(namespace)) if name == self.name && namespace == self.namespace() => None,
            (Some(name), Some(namespace)) => Some(format!("it belongs to the release {name} in {namespace}.")),
            _ => Some("it exists and belongs to no release.".into()),
        }
    }

    fn skips_hooks(&self) -> bool {
        self.helm.line.is_on("no-hooks")
    }

    /// Only server-side apply updates a hook in place.
    fn mode_obstacle(&self) -> Option<&'static str> {
        let line = &self.helm.line;
        if self.helm.version == HelmVersion::V3 {
            Some(HELM_3)
        } else if line.is_on("force-replace") || line.is_on("force") {
            Some("--force-replace applies client-side, where a hook that exists fails.")
        } else if line.has("server-side") && !line.is_on("server-side") {
            Some("--server-side=false applies client-side, where a hook that exists fails.")
        } else if self.was_client_side && line.verb() == Some(Verb::Upgrade) {
            Some(
                "the release is applied client-side, where a hook that exists fails. \
                 Run one upgrade with --server-side=true and without --unsafe-fixes first.",
            )
        } else {
            None
        }
    }

    pub fn remarks_on_converted(&self, object: &Object, pinned: bool) -> impl Iterator<Item = String> {
        let unpinned = (!pinned).then(|| self.pin_advice(&format!("{object} was converted to a hook. Pin it"), object));
        let skipped = self.skips_hooks().then(|| format!("{object} stays a hook, so --no-hooks leaves it as it is."));
        unpinned.into_iter().chain(skipped)
    }

    pub fn pin_advice(&self, lead: &str, object: &Object) -> String {
        format!(
            "{lead}, or a rollback could delete it once it is an ordinary object again: {}",
            self.pin_command(object)
        )
    }

    /// `kubectl annotate` would not do: it takes no ownership of an annotation that is there already.
    fn pin_command(&self, object: &Object) -> String {
        // Not JSON, whose quotes Helm's log would escape. The tag keeps kubectl from taking it for JSON.
        let [version, kind, name] = [object.api_version(), object.kind(), object.name()].map(scalar);
        let metadata = format!("{{name: {name}, annotations: {{{RESOURCE_POLICY}: keep}}}}");
        let pin = format!("!!map {{apiVersion: {version}, kind: {kind}, metadata: {metadata}}}");
        let target = self.helm.line.target();
        let mut kubectl = vec!["kubectl".to_owned()];
        kubectl
            .extend(target.kubeconfig.into_iter().flat_map(|path| ["--kubeconfig".into(), path.display().to_string()]));
        kubectl.extend(target.context.into_iter().flat_map(|context| ["--context".into(), context]));
        kubectl.extend(["-n".into(), self.namespace_of(object).to_owned()]);
        let (pin, kubectl) = (shell_words::quote(&pin), shell_words::join(kubectl));
        format!("`echo {pin} | {kubectl} apply --server-side --field-manager=pin -f -`")
    }
}

pub const HELM_3: &str = "Helm 3 ignores a hook that a post-renderer makes.";
const NO_HOOKS: &str = "--no-hooks would leave it out of the deploy.";

/// A string in YAML's flow style, quoted only if it must be.
fn scalar(text: &str) -> String {
    const KEYWORDS: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "./-".contains(c))
        && !KEYWORDS.iter().any(|keyword| keyword.eq_ignore_ascii_case(text));
    if is_plain { text.to_owned() } else { json!(text).to_string() }
}

fn is_marked(object: &Object) -> bool {
    object.annotation(CONVERTED_ANNOTATION).is_some()
}

fn conflict(SharedField { manager, field, .. }: &SharedField) -> String {
    format!("`{manager}` manages its {field}, which the chart sets too, and --force-conflicts does not reach a hook.")
}

//! `waitlint helm`: judges a revision, and then has Helm deploy it.
//!
//! The wait, the hooks, the history and any rollback are Helm's own work. We watch and explain, and only where a policy
//! differs from Helm's verdict does Helm reach the cluster through the [`proxy`].

mod arguments;
mod brief;
mod child;
mod launch;
mod proxy;
mod readiness;
mod rehearsal;
mod relay;
mod rollback;
mod supervisor;
mod their_renderer;
mod uninstall;
mod values;

use std::cell::OnceCell;
use std::path::Path;

use miette::{IntoDiagnostic, bail};
pub use relay::carry;
pub use their_renderer::outer_waiter;
pub use uninstall::uninstall;

use self::proxy::{Proxy, ProxyPlan};
use self::readiness::WaitOwner;
use self::rehearsal::Rehearsal;
use self::relay::Relay;
use self::supervisor::Supervisor;
use self::their_renderer::TheirRenderer;
use super::overrides::Overrides;
use super::why::Latest;
use super::{CommandLine, HelmProgram, HelmVersion, Invocation, PostRendered, PostRenderer, Verb, say, show};
use super::{WaitStrategy, ancestors, caller};
use crate::cluster::{CONVERTED_ANNOTATION, LineBudget, ProgressMode, WriteFlags};
use crate::cluster::{ClusterClient, Driver, Error, Interrupt, ReleaseRevision, WaitOptions};
use crate::model::release::Settings;

/// A healthy deploy prints at most this many lines, and then one on how it ended.
const MAX_BRIEF_LINES: usize = 4;

/// The way to show a deploy whose findings and progress nobody has asked to see in full.
pub fn brief_progress() -> ProgressMode {
    ProgressMode::Brief(LineBudget::new(MAX_BRIEF_LINES))
}

/// Shows what the post-renderer found. Gives the reason to stop the deploy, if there is one.
pub type DeployReview<'a> = &'a dyn Fn(&PostRendered) -> miette::Result<Option<String>>;

/// Runs an install, an upgrade or a rollback. True if it succeeded. Of `options`, the timeout is Helm's to give.
pub fn run(
    line: &CommandLine,
    renderer: PostRenderer,
    review: DeployReview,
    options: WaitOptions,
) -> miette::Result<bool> {
    let folder = relay::private_folder()?;
    let timeout = arguments::timeout(line)?;
    let line = arguments::with_rereadable_values(&arguments::with_newer_flags(line), folder.path())?;
    let (access, helm) = rayon::join(|| ReleaseAccess::open(&line), HelmProgram::find);
    let helm = &helm?;
    let asked = helm.invocation(line);
    let wrapper = Wrapper {
        helm,
        theirs: TheirRenderer::find(&asked.line, helm)?,
        access,
        asked,
        folder: folder.path(),
        relay: OnceCell::new(),
        options: WaitOptions { timeout, interrupt: Interrupt::on_signals().into_diagnostic()?, ..options },
        renderer,
    };
    wrapper.run(review)
}

struct Wrapper<'a> {
    helm: &'a HelmProgram,
    asked: Invocation,
    /// Helm may reach a cluster or a store of releases that we cannot.
    access: Result<ReleaseAccess, Error>,
    folder: &'a Path,
    theirs: Option<TheirRenderer>,
    relay: OnceCell<Relay>,
    options: WaitOptions,
    renderer: PostRenderer<'a>,
}

struct ReleaseAccess {
    cluster: ClusterClient,
    driver: Driver,
    /// The release's history when this began.
    before: Vec<ReleaseRevision>,
}

impl ReleaseAccess {
    fn open(line: &CommandLine) -> Result<Self, Error> {
        let (cluster, driver) = (ClusterClient::connect(&line.target())?, Driver::from_env()?);
        let before = line.release().map(|name| cluster.history(name, driver)).transpose()?;
        Ok(Self { cluster, driver, before: before.unwrap_or_default() })
    }

    /// The overrides for a stored revision that Helm may roll back to.
    fn overrides(&self, helm: &Invocation, number: Option<u64>, settings: &Settings) -> Result<Overrides, Error> {
        let Some((name, number)) = helm.line.release().zip(number) else { return Ok(Overrides::default()) };
        let objects = self.cluster.revision(name, number, self.driver)?.map(|record| record.readable_objects());
        Ok(Overrides::of_stored(objects.unwrap_or_default(), &self.cluster, settings, &helm.setup()))
    }
}

/// What is known of a revision before Helm starts.
struct Forecast {
    rehearsal: Rehearsal,
    rendered: PostRendered,
}

/// How closely waitlint follows the Helm that deploys.
enum Oversight<'a> {
    /// Helm only prints, or waitlint cannot reach the release.
    Unwatched,
    Watched(&'a ReleaseAccess, &'a str),
    Proxied(&'a ReleaseAccess, &'a str, Proxy),
}

impl Wrapper<'_> {
    fn cluster(&self) -> Option<&ClusterClient> {
        self.access.as_ref().ok().map(|access| &access.cluster)
    }

    fn is_install(&self) -> bool {
        let is_new = self.access.as_ref().is_ok_and(|access| ReleaseRevision::replaced(&access.before).is_none());
        self.asked.line.verb() == Some(Verb::Install) || is_new && self.asked.line.is_on("install")
    }

    /// With `--install`, Helm unpacks each stored revision only to learn that the release exists.
    fn without_needless_install(&self, line: &CommandLine) -> CommandLine {
        let exists = |(access, name): (&ReleaseAccess, &str)| {
            access.cluster.history(name, access.driver).is_ok_and(|now| ReleaseRevision::replaced(&now).is_some())
        };
        let is_needless = line.is_on("install") && self.access.as_ref().ok().zip(line.release()).is_some_and(exists);
        line.without(if is_needless { &["install"] } else { &[] })
    }

    fn is_rollback(&self) -> bool {
        self.asked.line.verb() == Some(Verb::Rollback)
    }

    fn wait_owner(&self) -> WaitOwner {
        let line = &self.asked.line;
        // helmfile passes `--wait` for `wait: true`, and nothing for `wait: false`.
        let is_under_helmfile =
            || ancestors::lineage(std::os::unix::process::parent_id()).any(|process| caller::is_helmfile(&process));
        if line.wait() != WaitStrategy::Nothing {
            WaitOwner::Helm
        } else if line.has("wait") || is_under_helmfile() {
            WaitOwner::Nobody
        } else {
            WaitOwner::Waitlint
        }
    }

    fn run(self, review: DeployReview) -> miette::Result<bool> {
        let (helm, forecast) = match self.cluster() {
            Some(cluster) => cluster.reusing_reads(|| self.look_ahead()),
            None => self.look_ahead(),
        }?;
        let rendered = forecast.as_ref().map(|forecast| &forecast.rendered);
        let of_rollback = if self.is_rollback() { self.review_rollback() } else { None };
        if let Some(why) =
            rendered.or(of_rollback.as_ref()).map(review).transpose()?.flatten().or_else(|| self.overtaken())
        {
            say(why.trim_start_matches("waitlint "));
            return Ok(false);
        }
        if let (Some(rendered), ProgressMode::Brief(budget)) = (rendered, &self.options.progress) {
            brief::summarise(&rendered.report, budget);
        }
        let succeeded = self.deploy(&helm, forecast.as_ref())?;
        self.conclude(&helm.line, succeeded)
    }

    /// The command that will deploy, and what it will apply.
    fn look_ahead(&self) -> miette::Result<(Invocation, Option<Forecast>)> {
        let rehearsal = if self.is_rollback() { None } else { self.rehearse()? };
        let mut helm = self.asked.clone();
        helm.line =
            arguments::with_name(&helm.line, rehearsal.as_ref().and_then(|rehearsal| rehearsal.name.as_deref()));
        let forecast = rehearsal.map(|rehearsal| self.forecast(&helm, rehearsal)).transpose()?;
        Ok((helm, forecast))
    }

    fn post_renderer<'s>(&'s self, helm: &'s Invocation) -> PostRenderer<'s> {
        PostRenderer { helm: Some(helm), cluster: self.cluster(), ..self.renderer }
    }

    fn forecast(&self, helm: &Invocation, rehearsal: Rehearsal) -> miette::Result<Forecast> {
        // Only server-side apply updates a CRD of `crds/` that exists.
        let applies_crds =
            self.is_install() && helm.setup().server_side != Some(false) && !helm.line.is_on("skip-crds");
        let flags = WriteFlags { applies_unseen_crds: applies_crds && rehearsal.may_hide_crds, ..helm.write_flags() };
        let renderer = self.post_renderer(helm);
        let rendered = renderer.run_over(rehearsal.manifests.clone().into_bytes(), renderer.stored_release(), flags)?;
        Ok(Forecast { rehearsal, rendered })
    }

    /// Runs Helm. True if Helm succeeded, and all that is to be waited for became ready.
    fn deploy(&self, helm: &Invocation, forecast: Option<&Forecast>) -> miette::Result<bool> {
        let rendered = forecast.map(|forecast| &forecast.rendered);
        let rewrites = self.needs_post_renderer(rendered)?;
        let settings = rendered.and_then(|rendered| rendered.settings.as_ref()).unwrap_or(self.renderer.settings);
        let plan = self.plan(helm, rendered, settings)?;
        let oversight = self.oversight(helm, &plan)?;
        let proxy = match &oversight {
            Oversight::Proxied(.., proxy) => Some(proxy),
            _ => None,
        };
        let line = self.without_needless_install(&helm.line);
        let line = proxy.map_or_else(|| line.clone(), |proxy| proxy.attach(&line));
        let launch = self.launch(&line, rewrites, |command| {
            proxy.iter().for_each(|proxy| proxy.isolate(command));
            forecast.iter().for_each(|forecast| forecast.rehearsal.ease_collector(command));
        })?;
        let rewrite = |input| if rewrites { self.post_render(helm, forecast, input) } else { Ok(input) };
        let succeeded = match oversight {
            Oversight::Unwatched => Ok(launch.child.finish(|| launch.serve(&rewrite))),
            Oversight::Watched(access, name) | Oversight::Proxied(access, name, _) => {
                let supervisor = Supervisor {
                    access,
                    name,
                    helm,
                    launch: &launch,
                    proxy,
                    plan: &plan,
                    was_judged: self.is_rollback() || forecast.is_some(),
                    wait_owner: self.wait_owner(),
                    settings,
                    options: &self.options,
                };
                supervisor.run(&rewrite)
            }
        };
        launch.into_result()?;
        succeeded
    }

    fn oversight<'s>(&'s self, helm: &'s Invocation, plan: &ProxyPlan) -> miette::Result<Oversight<'s>> {
        match (&self.access, helm.line.release()) {
            _ if !helm.line.deploys() => Ok(Oversight::Unwatched),
            (Ok(access), Some(name)) if plan.needs_proxy() || self.options.fail_fast => {
                Ok(Oversight::Proxied(access, name, Proxy::start(&access.cluster, plan.clone(), self.folder)?))
            }
            (Ok(access), Some(name)) => Ok(Oversight::Watched(access, name)),
            // Only a stated `ready` is a reason not to deploy as Helm alone would.
            _ if !plan.overrides.holds_any() => Ok(Oversight::Unwatched),
            (Ok(_), None) => bail!("cannot tell the release's name: write it before the chart"),
            (Err(error), _) => bail!("cannot hold this deploy to its policies: {error}"),
        }
    }

    /// A post-renderer is added only to make a fix, or to record a policy that the user has stated.
    fn needs_post_renderer(&self, rendered: Option<&PostRendered>) -> miette::Result<bool> {
        let Some(rendered) = rendered else { return Ok(!self.is_rollback() && self.has_converted_hooks()) };
        let has_theirs = self.asked.line.value("post-renderer").is_some_and(|name| !name.is_empty());
        let only_helm_runs_theirs = has_theirs && self.theirs.is_none();
        if only_helm_runs_theirs && rendered.needs_rewrite {
            bail!(
                "this deploy needs a fix of waitlint's, and only Helm can run the post-renderer that must come first"
            );
        }
        // Helm 4 rewrites even a document that waitlint cannot read, and so could not restore.
        let may_lose_values = self.helm.version == HelmVersion::V4 && rendered.has_unread;
        Ok(rendered.needs_rewrite || rendered.is_rewritten() && !only_helm_runs_theirs && !may_lose_values)
    }

    /// Our step of the post-rendering, when Helm renders the revision that it deploys.
    fn post_render(&self, helm: &Invocation, forecast: Option<&Forecast>, input: Vec<u8>) -> miette::Result<Vec<u8>> {
        let renderer = PostRenderer { cluster: None, ..self.post_renderer(helm) };
        let rendered = match forecast {
            Some(Forecast { rehearsal, rendered }) if helm.version == HelmVersion::V4 => {
                renderer.run_again(values::restore(input, &rehearsal.objects()), rendered)?
            }
            Some(Forecast { rendered, .. }) => renderer.run_again(input, rendered)?,
            None => renderer.run(input)?,
        };
        Ok(rendered.manifests().concat())
    }

    /// Converted hooks must stay hooks even in a revision that could not be rehearsed, or a rollback could delete them.
    fn has_converted_hooks(&self) -> bool {
        let (Ok(access), Some(name)) = (&self.access, self.asked.line.release()) else { return false };
        let replaced = access.cluster.replaced(name, access.driver).ok().flatten();
        replaced.is_some_and(|record| record.hooks.iter().any(|hook| hook.manifest.contains(CONVERTED_ANNOTATION)))
    }

    /// Why the deploy must not start after all: an interrupt, or a revision that another deploy began meanwhile.
    fn overtaken(&self) -> Option<String> {
        if self.options.interrupt.is_raised() {
            return Some("interrupted before anything was applied".to_owned());
        }
        let (access, name) = (self.access.as_ref().ok()?, self.asked.line.release()?);
        let latest = |history: &[ReleaseRevision]| history.last().map(|revision| revision.number);
        let now = access.cluster.history(name, access.driver).ok()?;
        (self.asked.line.deploys() && latest(&now) > latest(&access.before))
            .then(|| format!("another deploy of {name} began meanwhile, so this one has applied nothing"))
    }

    fn plan(
        &self,
        helm: &Invocation,
        rendered: Option<&PostRendered>,
        settings: &Settings,
    ) -> Result<ProxyPlan, Error> {
        let mut plan = ProxyPlan {
            is_install: self.is_install(),
            // Helm cannot be made to fail a rollback: a signal would leave the release locked.
            can_hold: !self.is_rollback(),
            retries_webhooks: rendered.is_some_and(|rendered| rendered.meets_own_webhook),
            overrides: rendered.map(|rendered| rendered.overrides.clone()).unwrap_or_default(),
            for_undo: Overrides::default(),
        };
        let Ok(access) = &self.access else { return Ok(plan) };
        if !plan.can_hold {
            let target = access.before.last().and_then(|latest| arguments::rollback_target(&helm.line, latest.number));
            plan.overrides = access.overrides(helm, target, settings)?;
        } else if helm.line.undoes_failure() && !plan.is_install {
            let good = access.before.iter().rfind(|revision| matches!(&*revision.status, "deployed" | "superseded"));
            plan.for_undo = access.overrides(helm, good.map(|revision| revision.number), settings)?;
        }
        Ok(plan)
    }

    /// Where Helm has refused to start, adds what holds the release.
    fn conclude(self, line: &CommandLine, succeeded: bool) -> miette::Result<bool> {
        match self.access {
            Err(error) if succeeded || matches!(error, Error::Driver(_)) => {
                say(&format!("this deploy was not watched: {error}"));
            }
            Err(error) => return Err(error.into()),
            Ok(_) if succeeded => {}
            Ok(access) => {
                let latest = line.release().and_then(|name| Latest::read(&access.cluster, name).ok());
                let takes_the_name = |latest: &Latest| {
                    line.verb() == Some(Verb::Install)
                        && access.before.last().is_some_and(|old| old.number == latest.record.revision)
                };
                if let Some(latest) = latest.filter(|latest| latest.is_locked() || takes_the_name(latest)) {
                    show(&format!("waitlint: {}\n", latest.describe()));
                }
            }
        }
        Ok(succeeded)
    }
}
